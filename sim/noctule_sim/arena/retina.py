"""Which circles each life sees, and on which receptors.

The stages avoid branches that depend on what is seen: a wrong guess by the processor costs half a step.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from noctule_sim.arena.block import BLOCK, Block, Sightings, WorldConstants
from noctule_sim.kernels.arrays import Singles
from noctule_sim.kernels.lanes import (
    WIDTH,
    floor,
    fma,
    inlined,
    load,
    maximum,
    minimum,
    sqrt,
    store,
    store_all_negative,
    where_positive,
)

_BITS_AT_ONCE = 4


@inlined
def look(block: Block, sightings: Sightings, constants: WorldConstants) -> None:
    _mark_candidates(block, sightings, constants)
    _list_candidates(sightings, constants)
    _turn_to_body_frame(block, sightings)
    _project(sightings, constants)
    _sift(sightings, constants)


@inlined
def paint(sightings: Sightings, life: int, retina: Singles, depths: Singles) -> None:
    """Write what each receptor of `life` reads. The nearest circle wins."""
    for receptor in range(len(retina)):
        retina[receptor], depths[receptor] = 0, np.inf
    for place in range(sightings.seen_count):
        entry = sightings.seen[place]
        if sightings.slot[entry] % BLOCK == life:
            for receptor in range(int(sightings.first[entry]), int(sightings.end[entry])):
                if sightings.distance[entry] < depths[receptor]:
                    retina[receptor], depths[receptor] = (sightings.brightness[entry], sightings.distance[entry])


@inlined
def _mark_candidates(block: Block, sightings: Sightings, constants: WorldConstants) -> None:
    """Set a slot's bit if it is in the field of view, widened so as to hold every circle within reach."""
    for life in range(0, block.lives, WIDTH):
        x, y, cos, sin = (load(block.x, life), load(block.y, life), load(block.cos, life), load(block.sin, life))
        behind_x, behind_y = cos * -constants.edge_sin, sin * -constants.edge_sin
        left_x, left_y = sin * -constants.edge_cos, cos * constants.edge_cos
        for slot in range(life, constants.circles * BLOCK, BLOCK):
            dx, dy = load(block.circle_x, slot) - x, load(block.circle_y, slot) - y
            past_left = fma(behind_x + left_x, dx, fma(behind_y + left_y, dy, -constants.reach))
            past_right = fma(behind_x - left_x, dx, fma(behind_y - left_y, dy, -constants.reach))
            past_horizon = fma(dx, dx, fma(dy, dy, -constants.horizon * constants.horizon))
            store_all_negative(sightings.bits, slot, past_left, past_right, past_horizon)


@inlined
def _list_candidates(sightings: Sightings, constants: WorldConstants) -> None:
    count = np.uint32(0)
    for word in range(constants.circles * BLOCK // 64):
        bits = sightings.bits[word]
        while bits:
            # Past the last bit this writes entries that are not counted.
            for _ in range(_BITS_AT_ONCE):
                sightings.slot[count] = word * 64 + trailing_zeros(bits)
                count = np.uint32(count + (bits != 0))
                bits &= bits - np.uint64(1)
    sightings.count = count


@inlined
def _turn_to_body_frame(block: Block, sightings: Sightings) -> None:
    for entry in range(sightings.count):
        slot = sightings.slot[entry]
        circle, life = slot // BLOCK, slot % BLOCK
        dx, dy = block.circle_x[slot] - block.x[life], block.circle_y[slot] - block.y[life]
        cos, sin = block.cos[life], block.sin[life]
        sightings.ahead[entry], sightings.left[entry] = dx * cos + dy * sin, dy * cos - dx * sin
        sightings.radius[entry], sightings.fog_scale[entry] = block.radius[circle], block.fog_scale[circle]


@inlined
def _project(sightings: Sightings, constants: WorldConstants) -> None:
    """A circle lights the receptors from `first` up to `end`: those between its two tangents."""
    receptors, focal_length = constants.receptors, constants.focal_length
    middle = (receptors + 1) / 2
    for entry in range(0, sightings.count, WIDTH):
        ahead, left = load(sightings.ahead, entry), load(sightings.left, entry)
        radius, squared = load(sightings.radius, entry), fma(ahead, ahead, left * left)
        distance, tangent = sqrt(squared), sqrt(maximum(squared - radius * radius, 0))
        left_x, left_y = ahead * tangent - left * radius, left * tangent + ahead * radius
        right_x, right_y = ahead * tangent + left * radius, left * tangent - ahead * radius
        # A tangent that points backward has left the retina on its own side.
        first = where_positive(left_x, floor(middle - focal_length * left_y / left_x), 0)
        end = where_positive(right_x, floor(middle - focal_length * right_y / right_x), receptors)
        seeming = distance * load(sightings.fog_scale, entry)
        in_sight = minimum(maximum(left_x, right_x), constants.fog_distance - seeming)
        store(sightings.first, entry, maximum(first, 0))
        store(sightings.end, entry, where_positive(in_sight, minimum(end, receptors), 0))
        store(sightings.brightness, entry, 1 - seeming * constants.fading)
        store(sightings.distance, entry, distance)


@inlined
def _sift(sightings: Sightings, constants: WorldConstants) -> None:
    """List the entries that light a receptor, and those that the next step may hit."""
    seen = near = np.uint32(0)
    for entry in range(sightings.count):
        sightings.seen[seen] = sightings.near[near] = entry
        seen = np.uint32(seen + (sightings.first[entry] < sightings.end[entry]))
        near = np.uint32(near + (sightings.distance[entry] < np.float32(constants.reach)))
    sightings.seen_count, sightings.near_count = seen, near
