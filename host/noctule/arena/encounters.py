"""What an agent does when it first comes up to a circle: approach, oscillate, then hit or avoid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from noctule.arena.agent import Agent
from noctule.arena.score import fresh_layouts
from noctule_sim.arena.engine import trace
from noctule_sim.arena.world import ArenaWorld
from noctule_sim.kernels.arrays import Singles

NEAR_CELLS = 5 / 12
"""An encounter is a stay within this many cells of a circle: under half, so that it is with one circle."""
MIN_SWING = 0.05
"""A shorter move, forward or back, is a tremor and is not counted."""
MIN_REVERSALS = 3
"""To oscillate is to go back at least twice."""

_LIVES = 64
_MAX_STEPS = 20_000

Ending = Literal["hit", "left", "stayed"]


@dataclass(frozen=True)
class Encounter:
    is_small: bool
    outcome: Ending
    distances: Singles
    """From centre to centre, at each step."""
    reversals: NDArray[np.intp]
    """Where in `distances` the agent changed between forward and backward."""

    @property
    def oscillates(self) -> bool:
        return len(self.reversals) >= MIN_REVERSALS


@dataclass(frozen=True)
class Pattern:
    """Figures over encounters. One that nothing was there to measure is None."""

    encounters: int
    hit_rate: float | None
    closest_distance: float | None
    """The median of each encounter's least distance from centre to centre."""
    oscillation_rate: float | None
    oscillation_distance: float | None
    """The median, over the encounters that oscillate, of the median distance at which each reverses."""
    oscillation_distance_quartiles: list[float] | None
    hit_after_oscillation_rate: float | None
    left_after_oscillation_rate: float | None


def observe(agent: Agent, seed: int = 0) -> list[Encounter]:
    """The first encounter with each circle in fresh lives. Later ones would count a loop many times."""
    world = agent.world.model_copy(update={"life_steps": min(agent.world.life_steps, _MAX_STEPS)})
    lives = trace(world, agent.weights, fresh_layouts(world, seed)[:_LIVES])
    encounters = [
        first_encounter(world, poses, centre, int(hit_step), is_small=circle < world.small_circles)
        for poses, centres, hit_steps in zip(lives.poses, lives.layouts.centres, lives.hit_steps, strict=True)
        for circle, (centre, hit_step) in enumerate(zip(centres, hit_steps, strict=True))
    ]
    return [encounter for encounter in encounters if encounter]


def first_encounter(
    world: ArenaWorld, poses: Singles, centre: Singles, hit_step: int, *, is_small: bool
) -> Encounter | None:
    """The first stay near `centre` during which the agent faces it or hits it."""
    poses = poses[: hit_step + 1] if hit_step else poses
    dx, dy = centre[0] - poses[:, 0], centre[1] - poses[:, 1]
    distances = np.sqrt(dx * dx + dy * dy)
    is_near = distances < NEAR_CELLS * world.cell_size
    for first, end in np.flatnonzero(np.diff(is_near, prepend=False, append=False)).reshape(-1, 2):
        stay = slice(first, end)
        outcome: Ending = "left" if end < len(poses) else "hit" if hit_step else "stayed"
        ahead = dx[stay] * np.cos(poses[stay, 2]) + dy[stay] * np.sin(poses[stay, 2])
        if outcome == "hit" or np.any(ahead > distances[stay] * math.cos(math.radians(world.field_of_view_deg / 2))):
            return Encounter(is_small, outcome, distances[stay].copy(), _reversals(poses[stay]))
    return None


def pattern(encounters: Sequence[Encounter]) -> Pattern:
    swinging = [encounter for encounter in encounters if encounter.oscillates]
    distances = [float(np.median(encounter.distances[encounter.reversals])) for encounter in swinging]
    return Pattern(
        encounters=len(encounters),
        hit_rate=_rate([encounter.outcome == "hit" for encounter in encounters]),
        closest_distance=_median([float(encounter.distances.min()) for encounter in encounters]),
        oscillation_rate=_rate([encounter.oscillates for encounter in encounters]),
        oscillation_distance=_median(distances),
        oscillation_distance_quartiles=np.quantile(distances, [0.25, 0.75]).tolist() if distances else None,
        hit_after_oscillation_rate=_rate([encounter.outcome == "hit" for encounter in swinging]),
        left_after_oscillation_rate=_rate([encounter.outcome == "left" for encounter in swinging]),
    )


def _reversals(poses: Singles) -> NDArray[np.intp]:
    if len(poses) < 2:
        return np.empty(0, np.intp)
    moves = np.diff(poses[:, 0]) * np.cos(poses[1:, 2]) + np.diff(poses[:, 1]) * np.sin(poses[1:, 2])
    starts = np.flatnonzero(np.diff(moves > 0, prepend=moves[0] <= 0))
    swings = np.add.reduceat(moves, starts)
    counted = np.abs(swings) >= MIN_SWING
    return starts[counted][1:][np.diff(swings[counted] > 0)]


def _median(values: Sequence[float]) -> float | None:
    return float(np.median(values)) if values else None


def _rate(happened: Sequence[bool]) -> float | None:
    return float(np.mean(happened)) if happened else None
