"""A differential drive with lagging wheels, and how a run ends."""

import math

import numpy as np
from numpy.typing import NDArray

from noctule_sim.sonar.bodies import COLLISION, GOAL, TIME_OUT, Body
from noctule_sim.sonar.outline import AX, AY, BX, BY, RADIUS
from noctule_sim.sonar.scenery import BLOCK, TILE_M, Blocks

_SURE_M = 2.0  # a tile holds every piece that is nearer than this


def move(body: Body, left_mm_s: float, right_mm_s: float, step_ms: float, lag: float) -> None:
    """`lag` is the share of a wheel's speed error that is left after the step."""
    left, right = body.left_gain * left_mm_s / 1000, body.right_gain * right_mm_s / 1000
    seconds, behind_s = step_ms / 1000, (1 - lag) * body.lag_ms / 1000
    left_m = left * seconds + (body.left_m_s - left) * behind_s
    right_m = right * seconds + (body.right_m_s - right) * behind_s
    body.left_m_s = left + (body.left_m_s - left) * lag
    body.right_m_s = right + (body.right_m_s - right) * lag
    ahead_m, turn = (left_m + right_m) / 2, (right_m - left_m) / body.track_m
    body.heading += turn
    cos, sin = math.cos(body.heading), math.sin(body.heading)
    # The chord of an arc lies along the mean of its end directions, stretched by tan(turn / 2) / (turn / 2).
    chord = ahead_m * (1 + turn * turn / 12) / 2
    body.x += chord * (body.cos + cos)
    body.y += chord * (body.sin + sin)
    body.cos, body.sin = cos, sin
    body.distance_m += abs(ahead_m)
    body.slack_m -= abs(ahead_m)


def judge(body: Body, blocks: Blocks, tile_starts: NDArray[np.int64]) -> None:
    """Set the outcome if the run has ended. Nothing can be hit until the last known slack is used up."""
    if body.slack_m <= 0:
        tile = tile_of(body)
        body.slack_m = _clearance_m(blocks, tile_starts[tile], tile_starts[tile + 1], body) - body.radius_m
    if body.slack_m <= 0:
        body.outcome = COLLISION
    elif (
        not body.wanders
        and (body.goal_x - body.x) ** 2 + (body.goal_y - body.y) ** 2 <= body.goal_radius_m**2
    ):
        body.outcome = GOAL
    elif body.time_ms >= body.time_limit_ms:
        body.outcome = TIME_OUT


def tile_of(body: Body) -> int:
    return int(body.first_tile + int(body.y / TILE_M) * body.tile_columns + int(body.x / TILE_M))


def _clearance_m(blocks: Blocks, first: int, end: int, body: Body) -> float:
    x, y, zero, one = np.float32(body.x), np.float32(body.y), np.float32(0), np.float32(1)
    # In whole micrometres, since a least integer is found by vector instructions and a least float is not.
    least = np.int32(_SURE_M * 1e6)
    for block in range(first, end):
        for piece in range(BLOCK):
            dx, dy = x - blocks[block, AX, piece], y - blocks[block, AY, piece]
            ex = blocks[block, BX, piece] - blocks[block, AX, piece]
            ey = blocks[block, BY, piece] - blocks[block, AY, piece]
            along = min(max((dx * ex + dy * ey) / (ex * ex + ey * ey + np.float32(1e-12)), zero), one)
            dx, dy = dx - along * ex, dy - along * ey
            gap = np.sqrt(dx * dx + dy * dy) - blocks[block, RADIUS, piece]
            least = min(least, np.int32(gap * np.float32(1e6)))
    return float(least) / 1e6
