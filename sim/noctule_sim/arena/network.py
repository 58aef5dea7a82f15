"""From the retina to the motors."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from noctule_sim.arena.block import BLOCK, Block, Sightings
from noctule_sim.arena.retina import paint
from noctule_sim.arena.world import MOTORS
from noctule_sim.kernels.arrays import Singles
from noctule_sim.kernels.lanes import (
    WIDTH,
    Lanes,
    floor,
    fma,
    inlined,
    ldexp,
    load,
    maximum,
    minimum,
    spread,
    store,
    transpose,
)

_SATURATION = 40.0


@inlined
def feed_hidden(block: Block, sightings: Sightings, sums: Singles, retina: Singles, depths: Singles) -> None:
    """Add each circle's input to the hidden units, then do again the few lives in which one hides another."""
    for life in range(0, BLOCK, WIDTH):
        store(sightings.lit_first, life, np.inf)
        store(sightings.lit_end, life, 0)
    overlapping = np.uint64(0)
    for place in range(sightings.seen_count):
        entry = sightings.seen[place]
        life, first, end = sightings.slot[entry] % BLOCK, sightings.first[entry], sightings.end[entry]
        lit_first, lit_end = sightings.lit_first[life], sightings.lit_end[life]
        overlapping |= np.uint64((first < lit_end) & (lit_first < end)) << np.uint64(life)
        sightings.lit_first[life], sightings.lit_end[life] = min(first, lit_first), max(end, lit_end)
        _add_run(block, life, sums, np.uint32(first), np.uint32(end), sightings.brightness[entry])
    while overlapping:
        life = int(trailing_zeros(overlapping))
        overlapping &= overlapping - np.uint64(1)
        paint(sightings, life, retina, depths)
        _feed_from_retina(block, life, sums, retina)


@inlined
def feed_motors(block: Block) -> None:
    """This uses up the hidden units' input, and leaves it at 0 for the next step.

    Several short loops beat one long one: the processor overlaps their turns.
    """
    units = len(block.motor_weights) // (MOTORS * BLOCK)
    for life in range(0, block.lives, WIDTH):
        for unit in range(0, units, WIDTH):
            transpose(block.hidden, _hidden_index(unit, life))
    for life in range(0, block.lives, WIDTH):
        for unit in range(units):
            index = _hidden_index(unit, life)
            store(block.hidden, index, _power_of_two(load(block.hidden, index)))
    for life in range(0, block.lives, WIDTH):
        _weigh_hidden(block, life, units)
        for unit in range(len(block.hidden) // BLOCK):
            store(block.hidden, _hidden_index(unit, life), 0)
    for life in range(0, block.lives, WIDTH):
        for index in range(life, MOTORS * BLOCK, BLOCK):
            store(block.motors, index, 1 / (1 + _power_of_two(load(block.motors, index))))


@inlined
def _hidden_index(unit: int, life: int) -> int:
    """Input gathers in squares of lives by units, a life to a row. This is a unit's row once transposed."""
    return (unit - unit % WIDTH) * BLOCK + (life + unit % WIDTH) * WIDTH


@inlined
def _weigh_hidden(block: Block, life: int, units: int) -> None:
    forward = backward = left = right = spread(0)
    for unit in range(units):
        activation = 1 / (1 + load(block.hidden, _hidden_index(unit, life)))
        row = unit * MOTORS * BLOCK + life
        forward = fma(activation, load(block.motor_weights, row), forward)
        backward = fma(activation, load(block.motor_weights, row + BLOCK), backward)
        left = fma(activation, load(block.motor_weights, row + 2 * BLOCK), left)
        right = fma(activation, load(block.motor_weights, row + 3 * BLOCK), right)
    store(block.motors, life, forward)
    store(block.motors, life + BLOCK, backward)
    store(block.motors, life + 2 * BLOCK, left)
    store(block.motors, life + 3 * BLOCK, right)


@inlined
def _add_run(block: Block, life: int, sums: Singles, first: np.uint32, end: np.uint32, brightness: float) -> None:
    units = len(block.hidden) // BLOCK
    table = block.agent[life] * sums.shape[1]
    for unit in range(0, units, WIDTH):
        run = load(sums, (table + end) * units + unit) - load(sums, (table + first) * units + unit)
        index = unit * BLOCK + life * WIDTH
        store(block.hidden, index, fma(run, brightness, load(block.hidden, index)))


@inlined
def _feed_from_retina(block: Block, life: int, sums: Singles, retina: Singles) -> None:
    for unit in range(0, len(block.hidden) // BLOCK, WIDTH):
        store(block.hidden, unit * BLOCK + life * WIDTH, 0)
    first = 0
    for end in range(1, len(retina) + 1):
        if end == len(retina) or retina[end] != retina[first]:
            _add_run(block, life, sums, np.uint32(first), np.uint32(end), retina[first])
            first = end


@inlined
def _power_of_two(exponent: Lanes) -> Lanes:
    """To within 4 parts in a million. The polynomial is a least-squares fit, exact at 0 and 1."""
    bounded = minimum(maximum(exponent, -_SATURATION), _SATURATION)
    whole = floor(bounded)
    part = bounded - whole
    power = fma(fma(fma(fma(0.01354243, part, 0.05205482), part, 0.24136979), part, 0.69303297), part, 1)
    return ldexp(power, whole)
