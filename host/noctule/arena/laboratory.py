"""Tests with one circle, or with none."""

import math
from dataclasses import dataclass, replace

import numpy as np

from noctule.arena.agent import Agent
from noctule_sim.arena.block import AWAY
from noctule_sim.arena.engine import live, trace
from noctule_sim.arena.layouts import Layouts
from noctule_sim.arena.world import ArenaWorld
from noctule_sim.kernels.arrays import Singles

DIAMETERS = tuple(0.25 + 0.125 * step for step in range(11))
TRIAL_STEPS = 500
FRAME_DISTANCES = (1.0, 6.0)
"""The distances at which agents decide, and over which single frames are compared."""

_START_FOG_SHARES = (0.4, 0.8)
_MAX_TRIALS = 10_000
_MIN_PEAK_RATE = 0.1


@dataclass(frozen=True)
class Curve:
    """A psychometric curve."""

    diameters: tuple[float, ...]
    hit_rates: list[float]
    threshold: float | None
    """The diameter at which the rate has fallen to half of its peak, if there is a clear peak."""


def psychometric_curve(agent: Agent, *, trials: int = 1000, seed: int = 0) -> Curve:
    """Each trial starts with one circle somewhere in view. Every diameter gets the same places."""
    world = agent.world.model_copy(update={"life_steps": min(TRIAL_STEPS, agent.world.life_steps)})
    nearest, farthest = np.multiply(_START_FOG_SHARES, min(world.fog_distance, world.arena_size / 2))
    layouts = _in_view(world, nearest, farthest, min(trials, _MAX_TRIALS), np.random.default_rng(seed))
    rates = [float(np.mean(live(world, agent.weights, _sized(layouts, diameter)) > 0)) for diameter in DIAMETERS]
    return Curve(DIAMETERS, rates, threshold(rates))


def threshold(rates: list[float]) -> float | None:
    peak = max(rates)
    for index in range(rates.index(peak) + 1, len(rates)):
        if peak >= _MIN_PEAK_RATE and rates[index] < peak / 2:
            return float(
                np.interp(peak / 2, [rates[index], rates[index - 1]], [DIAMETERS[index], DIAMETERS[index - 1]])
            )
    return None


def blind_motion(agent: Agent) -> tuple[float, float]:
    """The speed and the turn in radians of a step with nothing in view, which never vary."""
    world = agent.world.model_copy(update={"life_steps": 1})
    layouts = _one_circle(world, np.full((1, 2), AWAY, np.float32))
    before, after = trace(world, agent.weights, layouts).poses[0].tolist()
    turn_rad = after[2]
    return (after[0] - before[0]) * math.cos(turn_rad) + (after[1] - before[1]) * math.sin(turn_rad), turn_rad


def one_frame_accuracy(world: ArenaWorld, frames: int = 8000) -> float:
    """How often a circle's size can be told from one frame: by its width, and its shade in 100 grades.

    A table of the commoner size for each look is made from half of the frames and tried on the rest.
    """
    world = world.model_copy(update={"life_steps": 1})
    layouts = _in_view(world, *FRAME_DISTANCES, frames, np.random.default_rng(0))
    votes, tests = np.zeros((world.receptors + 1, 101)), []
    for vote, diameter in [(1, world.small_diameter), (-1, world.big_diameter)]:
        retinas = trace(
            world, np.zeros(world.weight_count, np.float32), _sized(layouts, diameter), retinas=True
        ).retinas[:, 0]
        looks = np.stack([(retinas > 0).sum(axis=1), (100 * retinas.max(axis=1)).astype(int)])
        np.add.at(votes, tuple(looks[:, ::2]), vote)
        tests.append(tuple(looks[:, 1::2]))
    return float(np.mean([votes[tests[0]] > 0, votes[tests[1]] <= 0]))


def _in_view(world: ArenaWorld, nearest: float, farthest: float, count: int, rng: np.random.Generator) -> Layouts:
    distances = rng.uniform(nearest, farthest, count)
    bearings = rng.uniform(-1, 1, count) * math.radians(world.field_of_view_deg / 2)
    offsets = np.stack([np.cos(bearings), np.sin(bearings)], axis=1) * distances[:, None]
    return _one_circle(world, (world.arena_size / 2 + offsets).astype(np.float32))


def _one_circle(world: ArenaWorld, centres: Singles) -> Layouts:
    start = np.array([world.arena_size / 2, world.arena_size / 2, 0], np.float32)
    return Layouts(centres[:, None], np.tile(start, (len(centres), 1)), np.ones(1, np.float32))


def _sized(layouts: Layouts, diameter: float) -> Layouts:
    return replace(layouts, diameters=np.array([diameter], np.float32))
