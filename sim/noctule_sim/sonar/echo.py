"""The nearest visible echo in a sonar's cone, found exactly and with no fan of rays.

In the sonar's frame a ray is (1, slope), and one over a face's depth is linear in the slope.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from noctule_sim.sonar.outline import A_IS_CORNER, AX, AY, B_IS_CORNER, BX, BY, RADIUS, Floats
from noctule_sim.sonar.scenery import BLOCK, Blocks

SILENCE_M = 1e3
# `scratch[_SOLIDS]` lists what is in the cone. A face has two slopes and the line of its inverse depth,
# and a pole has an empty span of slopes: its radius, minus one, x and y.
_SOLIDS, _SPOTS = 0, 1
# `scratch[_SPOTS]` lists x, y and the squared distance of what may echo, and a side: 0 for a spot that echoes,
# and else the side on which sound passes a silent corner.
_NEARER_M = 3e-4  # a spot is tested for cover this far in front, so that its own face does not hide it


class Beam(NamedTuple):
    x: float
    y: float
    cos: float
    sin: float
    edge_slope: float
    edge_cos: float
    incidence_cos: float
    corner_reach_m: float


def nearest_echo_m(blocks: Blocks, first: int, end: int, beam: Beam, scratch: Floats) -> float:
    solids = spots = np.int64(0)
    for block in range(first, end):
        hits = _sift(blocks, block, beam)
        while hits:
            piece = trailing_zeros(hits)
            hits = np.uint32(hits & (hits - np.uint32(1)))
            if blocks[block, RADIUS, piece] > 0:
                spots = _see_pole(blocks, block, piece, beam, scratch, solids, spots)
            else:
                spots = _see_face(blocks, block, piece, beam, scratch, solids, spots)
            solids += 1
    least = SILENCE_M * SILENCE_M
    for spot in range(spots):
        if (
            scratch[_SPOTS, spot, 3] == 0
            and scratch[_SPOTS, spot, 2] < least
            and _shows(scratch, solids, spot)
        ):
            least = scratch[_SPOTS, spot, 2]
    # What is half hidden by a silent corner is nearest just at the edge of that corner's shadow.
    for spot in range(spots):
        if scratch[_SPOTS, spot, 3] != 0 and scratch[_SPOTS, spot, 2] < least:
            slope = scratch[_SPOTS, spot, 1] / scratch[_SPOTS, spot, 0] + 1e-7 * scratch[_SPOTS, spot, 3]
            least = min(least, _cast(scratch, solids, slope, beam.incidence_cos))
    return math.sqrt(least)


def _sift(blocks: Blocks, block: int, beam: Beam) -> np.uint32:
    """A bit for each piece that faces the sonar and reaches into its cone."""
    x, y = np.float32(beam.x), np.float32(beam.y)
    ahead, aside = beam.edge_cos, beam.edge_cos * beam.edge_slope
    left_x, left_y = (
        np.float32(beam.cos * ahead - beam.sin * aside),
        np.float32(beam.sin * ahead + beam.cos * aside),
    )
    right_x, right_y = (
        np.float32(beam.cos * ahead + beam.sin * aside),
        np.float32(beam.sin * ahead - beam.cos * aside),
    )
    hits = np.uint32(0)
    for piece in range(BLOCK):
        ax, ay = blocks[block, AX, piece] - x, blocks[block, AY, piece] - y
        ex, ey = (
            blocks[block, BX, piece] - blocks[block, AX, piece],
            blocks[block, BY, piece] - blocks[block, AY, piece],
        )
        slack = -blocks[block, RADIUS, piece]
        inside = (ax * left_y - ay * left_x > slack) & (right_x * (ay + ey) - right_y * (ax + ex) > slack)
        hits = np.uint32(hits | (_BITS[piece] if inside & (ax * ey - ay * ex > slack) else np.uint32(0)))
    return hits


_BITS = 1 << np.arange(BLOCK, dtype=np.uint32)


def _see_face(
    blocks: Blocks, block: int, piece: int, beam: Beam, scratch: Floats, solid: int, spots: int
) -> int:
    ax, ay = _in_frame(beam, blocks[block, AX, piece], blocks[block, AY, piece])
    bx, by = _in_frame(beam, blocks[block, BX, piece], blocks[block, BY, piece])
    edge = beam.edge_slope
    a_is_in, b_is_in = abs(ay) < edge * ax, abs(by) < edge * bx
    low, high = ay / ax if a_is_in else -edge, by / bx if b_is_in else edge
    scale = 1 / max(ax * by - ay * bx, 1e-12)
    base, rise = (by - ay) * scale, (ax - bx) * scale
    _write(scratch, _SOLIDS, solid, low, high, base, rise)
    slope = min(max(rise / max(base, 1e-9), low), high)
    inverse, stretch = base + rise * slope, 1 + slope * slope
    depth = 1 / inverse
    # Each spot is written, and kept only if it counts, since a branch here is hard to predict.
    _write(scratch, _SPOTS, spots, depth, slope * depth, stretch * depth * depth, 0.0)
    spots += inverse * abs(inverse) >= beam.incidence_cos**2 * stretch * (base * base + rise * rise)
    reach, to_a, to_b = beam.corner_reach_m**2, ax * ax + ay * ay, bx * bx + by * by
    _write(scratch, _SPOTS, spots, ax, ay, to_a, 0.0 if to_a <= reach else -1.0)
    spots += a_is_in & (blocks[block, A_IS_CORNER, piece] > 0)
    _write(scratch, _SPOTS, spots, bx, by, to_b, 0.0 if to_b <= reach else 1.0)
    return int(spots + (b_is_in & (blocks[block, B_IS_CORNER, piece] > 0)))


def _see_pole(
    blocks: Blocks, block: int, piece: int, beam: Beam, scratch: Floats, solid: int, spots: int
) -> int:
    x, y = _in_frame(beam, blocks[block, AX, piece], blocks[block, AY, piece])
    radius = float(blocks[block, RADIUS, piece])
    _write(scratch, _SOLIDS, solid, radius, -_NO_SLOPE, x, y)
    slope = min(max(y / max(x, 1e-9), -beam.edge_slope), beam.edge_slope)
    depth = _pole_depth(x, y, radius, slope)
    _write(scratch, _SPOTS, spots, depth, slope * depth, depth * depth * (1 + slope * slope), 0.0)
    return spots + (depth > 0)


_NO_SLOPE = 100.0


def _pole_depth(x: float, y: float, radius: float, slope: float) -> float:
    """Where a ray meets a pole, or less than 0 if it misses."""
    stretch = 1 + slope * slope
    chord = radius * radius * stretch - (y - slope * x) ** 2
    return (x + slope * y - math.sqrt(chord)) / stretch if chord >= 0 else -1.0


def _shows(scratch: Floats, solids: int, spot: int) -> bool:
    """Poles hide nothing here: one that is in the way is itself the nearer echo."""
    depth = scratch[_SPOTS, spot, 0]
    slope, hidden = scratch[_SPOTS, spot, 1] / depth, False
    for solid in range(solids):
        spans = (scratch[_SOLIDS, solid, 0] <= slope + 1e-9) & (slope - 1e-9 <= scratch[_SOLIDS, solid, 1])
        hidden |= spans & (
            (scratch[_SOLIDS, solid, 2] + scratch[_SOLIDS, solid, 3] * slope) * (depth - _NEARER_M) > 1
        )
    return not hidden


def _cast(scratch: Floats, solids: int, slope: float, incidence_cos: float) -> float:
    """The squared distance of the echo along one ray."""
    nearest, echoes, stretch = 1 / SILENCE_M, False, 1 + slope * slope
    for solid in range(solids):
        low, high = scratch[_SOLIDS, solid, 0], scratch[_SOLIDS, solid, 1]
        base, rise = scratch[_SOLIDS, solid, 2], scratch[_SOLIDS, solid, 3]
        if high == -_NO_SLOPE:
            inverse = 1 / _pole_depth(base, rise, low, slope)
            if inverse > nearest:
                nearest, echoes = inverse, True
        elif (low <= slope) & (slope <= high) & (base + rise * slope > nearest):
            nearest = base + rise * slope
            echoes = nearest * nearest >= incidence_cos**2 * stretch * (base * base + rise * rise)
    return stretch / (nearest * nearest) if echoes else SILENCE_M * SILENCE_M


def _in_frame(beam: Beam, x: float, y: float) -> tuple[float, float]:
    dx, dy = x - beam.x, y - beam.y
    return dx * beam.cos + dy * beam.sin, dy * beam.cos - dx * beam.sin


def _write(scratch: Floats, table: int, row: int, a: float, b: float, c: float, d: float) -> None:
    scratch[table, row, 0], scratch[table, row, 1], scratch[table, row, 2], scratch[table, row, 3] = (
        a,
        b,
        c,
        d,
    )
