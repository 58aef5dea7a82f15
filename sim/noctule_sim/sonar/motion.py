"""A differential drive with lagging wheels, and how a run ends."""

import math

from noctule_sim.kernels.lanes import WIDTH, load, maximum, minimum, spread, sqrt
from noctule_sim.rooms.outline import AX, AY, BX, BY, RADIUS
from noctule_sim.rooms.scenery import BLOCK, TILE_M, Surroundings
from noctule_sim.sonar.bodies import COLLISION, GOAL, TIME_OUT, BodyRecord
from noctule_sim.sonar.echo import least_lane

_SURE_M = 2.0  # a tile holds every piece that is nearer than this


def move(body: BodyRecord, left_mm_s: float, right_mm_s: float, step_ms: float, lag: float) -> None:
    """`lag` is the share of a wheel's speed error that is left after the step."""
    left, right = body.left_gain * left_mm_s / 1000, body.right_gain * right_mm_s / 1000
    seconds, behind_s = step_ms / 1000, (1 - lag) * body.lag_ms / 1000
    left_m = left * seconds + (body.left_m_s - left) * behind_s
    right_m = right * seconds + (body.right_m_s - right) * behind_s
    body.left_m_s = left + (body.left_m_s - left) * lag
    body.right_m_s = right + (body.right_m_s - right) * lag
    ahead_m, turn = (left_m + right_m) / 2, (right_m - left_m) / body.track_m
    # Along an exact arc, by the tangent of half the turn. For a small turn its series is quicker.
    half = turn / 2
    ratio = 1 + half * half * (1 / 3 + half * half * 2 / 15) if abs(half) < 0.1 else math.tan(half) / half
    tangent = half * ratio
    scale = 2 / (1 + tangent * tangent)
    sum_x, sum_y = (body.cos - body.sin * tangent) * scale, (body.sin + body.cos * tangent) * scale
    body.x += ahead_m * ratio / 2 * sum_x
    body.y += ahead_m * ratio / 2 * sum_y
    body.cos, body.sin = sum_x - body.cos, sum_y - body.sin
    body.distance_m += abs(ahead_m)
    body.slack_m -= abs(ahead_m)


def judge(body: BodyRecord, around: Surroundings) -> None:
    """Set the outcome if the run has ended. Nothing can be hit until the last known slack is used up."""
    if body.slack_m <= 0:
        body.slack_m = _clearance_m(around, tile_of(body), body) - body.radius_m
    if body.slack_m <= 0:
        body.outcome = COLLISION
    elif not body.wanders and (body.goal_x - body.x) ** 2 + (body.goal_y - body.y) ** 2 <= body.goal_radius_m**2:
        body.outcome = GOAL
    elif body.time_ms >= body.time_limit_ms:
        body.outcome = TIME_OUT


def tile_of(body: BodyRecord) -> int:
    return int(body.first_tile + int(body.y / TILE_M) * body.tile_columns + int(body.x / TILE_M))


def _clearance_m(around: Surroundings, tile: int, body: BodyRecord) -> float:
    blocks, least = around.blocks, spread(_SURE_M)
    for at in range(around.tile_starts[tile] * BLOCK, around.tile_starts[tile + 1] * BLOCK, BLOCK):
        ax, ay = load(blocks, at + AX * WIDTH), load(blocks, at + AY * WIDTH)
        ex, ey = load(blocks, at + BX * WIDTH) - ax, load(blocks, at + BY * WIDTH) - ay
        dx, dy = body.x - ax, body.y - ay
        along = minimum(maximum((dx * ex + dy * ey) / (ex * ex + ey * ey + 1e-12), 0.0), 1.0)
        dx, dy = dx - along * ex, dy - along * ey
        least = minimum(least, sqrt(dx * dx + dy * dy) - load(blocks, at + RADIUS * WIDTH))
    return least_lane(around.scratch, least)
