"""Running lives. A life's outcome depends on its weights and layout alone, never on the lives beside it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noctule_sim.arena.block import (
    BLOCK,
    Block,
    Sightings,
    WorldConstants,
    constants_of,
    hit_steps,
    new_blocks,
    new_sightings,
    running_sums,
)
from noctule_sim.arena.layouts import Layouts
from noctule_sim.arena.motion import advance, remove_touched, turn
from noctule_sim.arena.network import feed_hidden, feed_motors
from noctule_sim.arena.retina import look, paint
from noctule_sim.arena.world import ArenaWorld
from noctule_sim.kernels.arrays import Integers, Singles
from noctule_sim.kernels.jit import kernel
from noctule_sim.kernels.lanes import inlined

_LIVES_IN_MEMORY = 16 * BLOCK


@dataclass(frozen=True)
class Trace:
    """Lives step by step. Step `t` sees `retinas[t - 1]` from `poses[t - 1]` and ends at `poses[t]`."""

    layouts: Layouts
    hit_steps: Integers
    """[life, circle], as `live` gives them."""
    poses: Singles
    """[life, step, (x, y, heading)]"""
    retinas: Singles
    """[life, step, receptor], from left to right. Empty unless asked for."""


def live(world: ArenaWorld, weights: Singles, layouts: Layouts, agents: NDArray[np.intp] | None = None) -> Integers:
    """[life, circle]: the step, from 1, at which each circle was hit, or 0.

    `weights` is one agent's, or a row for each agent with `agents` naming the row of each life.
    """
    agents = np.zeros(len(layouts), np.intp) if agents is None else agents
    parts = [slice(first, first + _LIVES_IN_MEMORY) for first in range(0, len(layouts), _LIVES_IN_MEMORY)]
    return np.concatenate([_run(world, weights, layouts[part], agents[part]).hit_steps for part in parts])


def trace(world: ArenaWorld, weights: Singles, layouts: Layouts, *, retinas: bool = False) -> Trace:
    """The same lives as `live` gives one agent, recorded."""
    return _run(world, weights, layouts, np.zeros(len(layouts), np.intp), poses=True, retinas=retinas)


def _run(
    world: ArenaWorld,
    weights: Singles,
    layouts: Layouts,
    agents: NDArray[np.intp],
    *,
    poses: bool = False,
    retinas: bool = False,
) -> Trace:
    if weights.shape[-1] != world.weight_count or len(agents) != len(layouts):
        raise ValueError(f"This world needs {world.weight_count} weights an agent, and an agent for each layout.")
    used, agents = np.unique(agents, return_inverse=True)
    weights = np.atleast_2d(weights)[used].astype(np.float32)
    blocks = new_blocks(world, weights, agents, layouts)
    all_poses = np.zeros((len(layouts), (world.life_steps + 1) * poses, 3), np.float32)
    all_retinas = np.zeros((len(layouts), (world.life_steps + 1) * retinas, world.receptors), np.float32)
    constants, sums = constants_of(world, layouts.diameters), running_sums(world, weights)
    retina, depths = np.zeros((2, world.receptors), np.float32)
    _live_blocks(blocks, new_sightings(constants.circles), constants, sums, retina, depths, all_poses, all_retinas)
    return Trace(layouts, hit_steps(blocks, layouts), all_poses, all_retinas)


@inlined
def _record(
    block: Block, sightings: Sightings, first_life: int, step: int, depths: Singles, poses: Singles, retinas: Singles
) -> None:
    for life in range(block.lives):
        pose = poses[first_life + life, step]
        pose[0], pose[1], pose[2] = block.x[life], block.y[life], block.heading[life]
        if retinas.size:
            paint(sightings, life, retinas[first_life + life, step], depths)


@kernel(_nrt=False)
def _live_blocks(
    blocks: NDArray[np.void],
    all_sightings: NDArray[np.void],
    constants: WorldConstants,
    sums: Singles,
    retina: Singles,
    depths: Singles,
    poses: Singles,
    retinas: Singles,
) -> None:
    for index in range(len(blocks)):
        block, sightings = blocks[index], all_sightings[0]
        for word in range(len(sightings.bits)):
            sightings.bits[word] = 0
        turn(block, constants)  # The motors are still off, so this only fills in the cosine and sine.
        for step in range(constants.steps + 1):
            look(block, sightings, constants)
            if poses.size:
                _record(block, sightings, index * BLOCK, step, depths, poses, retinas)
            if step == constants.steps:
                break
            feed_hidden(block, sightings, sums, retina, depths)
            feed_motors(block)
            turn(block, constants)
            advance(block, constants)
            remove_touched(block, sightings, constants, step + 1)
