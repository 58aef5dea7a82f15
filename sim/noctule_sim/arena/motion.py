"""Turning, moving along the walls, and hitting circles."""

import math

from noctule_sim.arena.block import AWAY, BLOCK, Block, Sightings, WorldConstants
from noctule_sim.kernels.lanes import WIDTH, Lanes, floor, fma, inlined, load, maximum, minimum, store


@inlined
def turn(block: Block, constants: WorldConstants) -> None:
    for life in range(0, block.lives, WIDTH):
        share = load(block.motors, life + 2 * BLOCK) - load(block.motors, life + 3 * BLOCK)
        heading = fma(share, constants.max_turn_rad, load(block.heading, life))
        store(block.heading, life, fma(floor(fma(heading, 1 / math.tau, 0.5)), -math.tau, heading))
    for life in range(0, block.lives, WIDTH):
        cos, sin = _cos_and_sin(load(block.heading, life) * 0.5)
        store(block.cos, life, (cos - sin) * (cos + sin))
        store(block.sin, life, (sin + sin) * cos)


@inlined
def advance(block: Block, constants: WorldConstants) -> None:
    for life in range(0, block.lives, WIDTH):
        length = (load(block.motors, life) - load(block.motors, life + BLOCK)) * constants.max_speed
        x, y = load(block.x, life), load(block.y, life)
        store(block.last_x, life, x)
        store(block.last_y, life, y)
        x, y = fma(length, load(block.cos, life), x), fma(length, load(block.sin, life), y)
        store(block.x, life, minimum(maximum(x, constants.near_wall), constants.far_wall))
        store(block.y, life, minimum(maximum(y, constants.near_wall), constants.far_wall))


@inlined
def remove_touched(block: Block, sightings: Sightings, constants: WorldConstants, step: int) -> None:
    """Contact counts anywhere along the step, so a fast agent cannot jump over a circle."""
    for place in range(sightings.near_count):
        slot = sightings.slot[sightings.near[place]]
        circle, life = slot // BLOCK, slot % BLOCK
        step_x, step_y = block.x[life] - block.last_x[life], block.y[life] - block.last_y[life]
        dx, dy = block.circle_x[slot] - block.last_x[life], block.circle_y[slot] - block.last_y[life]
        along = (dx * step_x + dy * step_y) / max(step_x * step_x + step_y * step_y, 1e-30)
        along = min(max(along, 0.0), 1.0)
        gap_x, gap_y = dx - along * step_x, dy - along * step_y
        if gap_x * gap_x + gap_y * gap_y <= (block.radius[circle] + constants.body_radius) ** 2:
            block.circle_x[slot], block.hit_step[slot] = AWAY, step


@inlined
def _cos_and_sin(angle_rad: Lanes) -> tuple[Lanes, Lanes]:
    """Taylor series, which reach float32's precision within a quarter turn either way."""
    x = angle_rad * angle_rad
    cos = fma(fma(fma(1 / 479001600, x, -1 / 3628800), x, 1 / 40320), x, -1 / 720)
    sin = fma(fma(fma(-1 / 39916800, x, 1 / 362880), x, -1 / 5040), x, 1 / 120)
    return fma(fma(fma(cos, x, 1 / 24), x, -1 / 2), x, 1), fma(fma(sin, x, -1 / 6), x, 1) * angle_rad
