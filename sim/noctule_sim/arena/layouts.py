"""Where the circles stand and where the agent starts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noctule_sim.arena.world import ArenaWorld
from noctule_sim.kernels.arrays import Floats, Singles


@dataclass(frozen=True)
class Layouts:
    """One layout for each life. All have the same circles, in different places."""

    centres: Singles
    """[life, circle, (x, y)]"""
    starts: Singles
    """[life, (x, y, heading)]"""
    diameters: Singles
    """[circle]"""

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, lives: slice | NDArray[np.intp]) -> "Layouts":
        return Layouts(self.centres[lives], self.starts[lives], self.diameters)


def random_layouts(world: ArenaWorld, lives: int, rng: np.random.Generator) -> Layouts:
    """The small circles come first. No agent starts in contact with a circle."""
    counts = [world.small_circles, world.big_circles]
    diameters = np.repeat(np.array([world.small_diameter, world.big_diameter], np.float32), counts)
    centres, starts = np.empty((lives, world.circles, 2), np.float32), np.empty((lives, 3), np.float32)
    pending = np.arange(lives)
    while len(pending):
        centres[pending] = _centres(world, len(pending), rng)
        starts[pending] = _starts(world, len(pending), rng)
        offsets = centres[pending] - starts[pending, None, :2]
        distances = np.hypot(offsets[..., 0], offsets[..., 1])
        pending = pending[(2 * distances <= diameters + world.agent_diameter).any(axis=1)]
    return Layouts(centres, starts, diameters)


def _centres(world: ArenaWorld, lives: int, rng: np.random.Generator) -> Floats:
    shape, radius = (lives, world.circles, 2), world.big_diameter / 2
    if world.placement == "scattered":
        return rng.uniform(radius, world.arena_size - radius, shape)
    cells = np.indices((world.grid_cells, world.grid_cells)).reshape(2, -1).T
    free = (cells[(2 * cells + 1 != world.grid_cells).any(axis=1)] + 0.5) * world.cell_size
    chosen = rng.permuted(np.tile(np.arange(len(free)), (lives, 1)), axis=1)[:, : world.circles]
    centres: Floats = free.take(chosen, axis=0)
    if world.placement == "jittered":
        centres += rng.uniform(-1, 1, shape) * (world.cell_size / 2 - radius)
    return centres


def _starts(world: ArenaWorld, lives: int, rng: np.random.Generator) -> Floats:
    starts = np.tile([world.arena_size / 2, world.arena_size / 2, 0.0], (lives, 1))
    if world.start != "centre":
        starts[:, 2] = rng.uniform(-np.pi, np.pi, lives)
    if world.start == "anywhere":
        radius = world.agent_diameter / 2
        starts[:, :2] = rng.uniform(radius, world.arena_size - radius, (lives, 2))
    return starts
