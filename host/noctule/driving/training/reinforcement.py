"""Reward training as a search for the run loop: in each round, learners train apart and are then averaged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from noctule.driving.drivers.layout import steering_deg
from noctule.driving.drivers.tracking import Tracks, Trail, follow, new_tracks, new_trail, recount
from noctule.driving.settings import Training
from noctule.driving.training.actor_critic import Rollout, act, new_rollout, policy_gradient
from noctule.driving.training.optimiser import Adam, improve, step
from noctule.driving.training.policy import Policy
from noctule.driving.training.training_rooms import TrainingRooms
from noctule.runs.folder import Arrays, Figures
from noctule_sim.kernels.arrays import Floats
from noctule_sim.kernels.lanes import WIDTH
from noctule_sim.sonar.bodies import COLLISION, GOAL, OUTCOMES, TIME_OUT, Bodies
from noctule_sim.sonar.fleet import Fleet

_STEPS = 32  # decisions in a rollout
_WARM_UP_UPDATES = 10
_LAST_RATE_SHARE = 0.05
_HINT_RATE = 0.01


class TrainingState(NamedTuple):
    tables: Adam
    hints: Adam
    outcomes: Floats
    """How the last round's runs to a goal ended."""
    rounds: int


@dataclass(frozen=True, eq=False)
class RewardTraining:
    policy: Policy
    rooms: TrainingRooms
    training: Training
    generations: int

    def finished(self, state: TrainingState) -> Policy:
        return replace(self.policy, tables=state.tables.weights, hint_weights=state.hints.weights)

    def start(self, rng: Generator) -> TrainingState:
        return TrainingState(Adam.of(self.policy.tables), Adam.of(self.policy.hint_weights), np.zeros(len(OUTCOMES)), 0)

    def ask(self, state: TrainingState, rng: Generator) -> list[tuple[TrainingState, int]]:
        return [(state, seed) for seed in rng.integers(1 << 62, size=self.training.learners).tolist()]

    def evaluate(self, candidate: tuple[TrainingState, int]) -> TrainingState:
        state, seed = candidate
        learner = _Learner(self, state, np.random.default_rng(seed))
        updates = self.training.updates_a_round
        for update in range(state.rounds * updates + 1, (state.rounds + 1) * updates + 1):
            learner.roll_out()
            learner.learn(update, left=1 - update / (self.generations * updates))
            learner.restart_ended()
        return TrainingState(learner.tables, learner.hints, learner.outcomes, state.rounds + 1)

    def tell(
        self, state: TrainingState, candidates: Sequence[tuple[TrainingState, int]], results: Sequence[TrainingState]
    ) -> TrainingState:
        tables = Adam(*np.mean([result.tables for result in results], axis=0))
        hints = Adam(*np.mean([result.hints for result in results], axis=0))
        return TrainingState(tables, hints, np.sum([result.outcomes for result in results], axis=0), state.rounds + 1)

    def figures(self, state: TrainingState) -> Figures:
        """These runs explore, under stress, and repeat their failures. So they look worse than any score."""
        shares = state.outcomes / max(state.outcomes.sum(), 1)
        return {"goal_rate": float(shares[GOAL]), "collision_rate": float(shares[COLLISION])}

    def status(self, state: TrainingState) -> str:
        return "{goal_rate:.0%} goals in hard practice runs".format(**self.figures(state))

    def pack(self, state: TrainingState) -> Arrays:
        return {name: np.asarray(value) for name, value in state._asdict().items()}

    def unpack(self, arrays: Arrays) -> TrainingState:
        return TrainingState(Adam(*arrays["tables"]), Adam(*arrays["hints"]), arrays["outcomes"], int(arrays["rounds"]))


class _Learner:
    def __init__(self, search: RewardTraining, state: TrainingState, rng: Generator) -> None:
        self.policy, self.rooms, self.training, self.rng = search.policy, search.rooms, search.training, rng
        self.tables, self.hints = (Adam(*(part.copy() for part in adam)) for adam in (state.tables, state.hints))
        self.outcomes = np.zeros(len(OUTCOMES))
        robots = self.training.robots
        self.waiting: Bodies = self.rooms.draw_runs(32 * robots, self.training, rng)
        self.current, self.taken = np.arange(robots), robots
        self.fleet = Fleet(self.rooms.scenery, self.rooms.robot, self.waiting[self.current])
        self.tracks: Tracks = new_tracks(self.policy.wires, len(self.tables.weights), robots)
        self.trail: Trail = new_trail(self.policy.wires, self.tracks, _STEPS + 1)
        self.rollout: Rollout = new_rollout(_STEPS + 1, *self.tracks.totals.shape)

    def roll_out(self) -> None:
        wires, tables, classes = self.policy.wires, self.tables.weights, self.policy.architecture.classes
        fleet, tracks, rollout, angles_deg = self.fleet, self.tracks, self.rollout, steering_deg(classes)
        uniforms, everyone = self.rng.random(rollout.choices.shape), np.ones(len(fleet.bodies), np.bool_)
        truth = fleet.bodies, fleet.visits, self.rooms.to_goal_m, self.training.collision_m
        states, slots = fleet.seen.state[None], self.training.slots_a_step(self.rooms.robot)
        recount(wires, tracks, tables)
        for at in range(_STEPS + 1):
            follow(wires, tracks, tables, states, everyone, classes, self.trail, at)
            act(rollout, at, tracks.totals, self.hints.weights, classes, uniforms, *truth)
            if at < _STEPS:
                fleet.step(angles_deg.take(rollout.choices[at]), slots)

    def learn(self, update: int, left: float) -> None:
        """`left` is the share of the training that is still to come."""
        training, hint_gradient = self.training, np.zeros_like(self.hints.weights)
        rules = training.discount, training.trace, training.entropy_m * left
        policy_gradient(self.rollout, self.policy.architecture.classes, *rules, hint_gradient)
        pace = min(1, update / _WARM_UP_UPDATES) * max(_LAST_RATE_SHARE, min(1, 2 * left))
        rates = self.policy.rates(pace * training.actor_rate, pace * training.critic_rate)
        improve(self.tables, self.policy.wires, self.tracks, self.trail, self.rollout.gradients, rates, update)
        hints = Adam(*(part.reshape(-1, WIDTH) for part in self.hints))
        unused, hint_rates = np.zeros(len(hints.weights), np.float32), np.full(WIDTH, pace * _HINT_RATE, np.float32)
        step(hints, hint_gradient.reshape(-1, WIDTH), unused, hint_rates, update)

    def restart_ended(self) -> None:
        """A run that failed is usually tried again, since failures are rare and teach the most."""
        ended = np.flatnonzero(~self.fleet.seen.running)
        outcomes, wandered = self.fleet.bodies["outcome"][ended], self.fleet.bodies["wanders"][ended] > 0
        self.outcomes += np.bincount(outcomes[~wandered], minlength=len(OUTCOMES))
        failed = (outcomes == COLLISION) | (outcomes == TIME_OUT) & ~wandered
        moves_on = ended[~failed | (self.rng.random(len(ended)) > self.training.replay_share)]
        self.current[moves_on] = (self.taken + np.arange(len(moves_on))) % len(self.waiting)
        self.taken += len(moves_on)
        bodies = self.waiting[self.current[ended]]
        bodies["random"] = self.rng.integers(1 << 62, size=len(ended))
        self.fleet.restart(ended, bodies)
