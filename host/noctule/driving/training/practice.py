"""Reward training as a search for the run loop: in each round, learners practise apart and are then averaged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from noctule.driving.drivers.layout import steering_deg
from noctule.driving.drivers.tracking import Tracks, Trail, follow, new_tracks, new_trail, recount
from noctule.driving.settings import Training
from noctule.driving.training.actor_critic import Diary, act, judge_choices, new_diary
from noctule.driving.training.course import Course
from noctule.driving.training.optimiser import Adam, improve, step
from noctule.driving.training.policy import Policy
from noctule.runs.folder import Arrays, Figures
from noctule_sim.kernels.lanes import WIDTH
from noctule_sim.sonar.bodies import COLLISION, GOAL, OUTCOMES, TIME_OUT, Bodies
from noctule_sim.sonar.fleet import Fleet

_STEPS = 32  # decisions in a stretch
_WARM_UP_UPDATES = 10
_LAST_RATE_SHARE = 0.05
_HINT_RATE = 0.01


class Skill(NamedTuple):
    tables: Adam
    hints: Adam
    outcomes: NDArray[np.float64]
    """How the last round's runs to a goal ended."""
    rounds: int


@dataclass(frozen=True, eq=False)
class Practice:
    policy: Policy
    course: Course
    training: Training
    generations: int

    def finished(self, state: Skill) -> Policy:
        return replace(self.policy, tables=state.tables.weights, hint_weights=state.hints.weights)

    def start(self, rng: Generator) -> Skill:
        return Skill(Adam.of(self.policy.tables), Adam.of(self.policy.hint_weights), np.zeros(len(OUTCOMES)), 0)

    def ask(self, state: Skill, rng: Generator) -> list[tuple[Skill, int]]:
        return [(state, seed) for seed in rng.integers(1 << 62, size=self.training.learners).tolist()]

    def evaluate(self, candidate: tuple[Skill, int]) -> Skill:
        skill, seed = candidate
        learner = _Learner(self, skill, np.random.default_rng(seed))
        updates = self.training.updates_a_round
        for update in range(skill.rounds * updates + 1, (skill.rounds + 1) * updates + 1):
            learner.drive()
            learner.learn(update, left=1 - update / (self.generations * updates))
            learner.restart_ended()
        return Skill(learner.tables, learner.hints, learner.outcomes, skill.rounds + 1)

    def tell(self, state: Skill, candidates: Sequence[tuple[Skill, int]], results: Sequence[Skill]) -> Skill:
        tables = Adam(*np.mean([result.tables for result in results], axis=0))
        hints = Adam(*np.mean([result.hints for result in results], axis=0))
        return Skill(tables, hints, np.sum([result.outcomes for result in results], axis=0), state.rounds + 1)

    def figures(self, state: Skill) -> Figures:
        """These runs explore, under stress, and repeat their failures. So they look worse than any score."""
        shares = state.outcomes / max(state.outcomes.sum(), 1)
        return {"goal_rate": float(shares[GOAL]), "collision_rate": float(shares[COLLISION])}

    def status(self, state: Skill) -> str:
        return "{goal_rate:.0%} goals in hard practice runs".format(**self.figures(state))

    def pack(self, state: Skill) -> Arrays:
        return {name: np.asarray(value) for name, value in state._asdict().items()}

    def unpack(self, arrays: Arrays) -> Skill:
        return Skill(Adam(*arrays["tables"]), Adam(*arrays["hints"]), arrays["outcomes"], int(arrays["rounds"]))


class _Learner:
    def __init__(self, practice: Practice, skill: Skill, rng: Generator) -> None:
        self.policy, self.course, self.training, self.rng = practice.policy, practice.course, practice.training, rng
        self.tables, self.hints = (Adam(*(part.copy() for part in adam)) for adam in (skill.tables, skill.hints))
        self.outcomes = np.zeros(len(OUTCOMES))
        robots = self.training.robots
        self.waiting: Bodies = self.course.draw_runs(32 * robots, self.training, rng)
        self.current, self.taken = np.arange(robots), robots
        self.fleet = Fleet(self.course.scenery, self.course.robot, self.waiting[self.current])
        self.tracks: Tracks = new_tracks(self.policy.wires, len(self.tables.weights), robots)
        self.trail: Trail = new_trail(self.policy.wires, self.tracks, _STEPS + 1)
        self.diary: Diary = new_diary(_STEPS + 1, *self.tracks.totals.shape)

    def drive(self) -> None:
        wires, tables, classes = self.policy.wires, self.tables.weights, self.policy.architecture.classes
        fleet, tracks, diary, angles_deg = self.fleet, self.tracks, self.diary, steering_deg(classes)
        dice, everyone = self.rng.random(diary.choices.shape), np.ones(len(fleet.bodies), np.bool_)
        truth = fleet.bodies, fleet.visits, self.course.to_goal_m, self.training.collision_m
        states, slots = fleet.seen.state[None], self.training.slots_a_step(self.course.robot)
        recount(wires, tracks, tables)
        for at in range(_STEPS + 1):
            follow(wires, tracks, tables, states, everyone, classes, self.trail, at)
            act(diary, at, tracks.totals, self.hints.weights, classes, dice, *truth)
            if at < _STEPS:
                fleet.step(angles_deg.take(diary.choices[at]), slots)

    def learn(self, update: int, left: float) -> None:
        """`left` is the share of the training that is still to come."""
        training, hint_gradient = self.training, np.zeros_like(self.hints.weights)
        rules = training.discount, training.trace, training.entropy_m * left
        judge_choices(self.diary, self.policy.architecture.classes, *rules, hint_gradient)
        pace = min(1, update / _WARM_UP_UPDATES) * max(_LAST_RATE_SHARE, min(1, 2 * left))
        rates = self.policy.rates(pace * training.actor_rate, pace * training.critic_rate)
        improve(self.tables, self.policy.wires, self.tracks, self.trail, self.diary.pulls, rates, update)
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
