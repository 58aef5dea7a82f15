"""What a learner is paid for, in metres, and what its critic may know of the map."""

import math

import numpy as np
from numpy.typing import NDArray

from noctule.driving.training.training_rooms import way_left_m
from noctule_sim.kernels.arrays import Singles, Unsigned
from noctule_sim.sonar.bodies import COLLISION, GOAL, BodyRecord
from noctule_sim.spec.physics import CELL_M

HINTS = 4
HINT_VALUES = 128
_NEW_CELL_M = 0.3
_GOAL_M = 1.0


def potential_m(body: BodyRecord, to_goal_m: Singles, collision_m: float) -> float:
    """The potential of reward shaping: a step's reward is the change in this."""
    potential = _NEW_CELL_M * body.cells if body.wanders else -way_left_m(to_goal_m, body, 0.0, 0.0)
    return float(potential + (_GOAL_M if body.outcome == GOAL else -collision_m if body.outcome == COLLISION else 0))


def write_hints(body: BodyRecord, to_goal_m: Singles, visits: NDArray[np.bool_], hints: Unsigned) -> None:
    """Four small numbers that the driver cannot know, each of which picks one weight of the critic."""
    if body.wanders:
        ahead = 0
        for step in range(1, 4):
            ahead = 2 * ahead + _is_new(visits, body.x + 0.4 * step * body.cos, body.y + 0.4 * step * body.sin)
        around = 0
        for cell in range(16):
            around += _is_new(visits, body.x + (cell // 4 - 1.5) * 0.7, body.y + (cell % 4 - 1.5) * 0.7)
        hints[0], hints[1], hints[2], hints[3] = 96 + min(body.cells // 3, 31), 96 + ahead, 96 + around, 96
        return
    dx, dy = body.goal_x - body.x, body.goal_y - body.y
    here, direct = way_left_m(to_goal_m, body, 0.0, 0.0), math.sqrt(dx * dx + dy * dy) + 1e-6
    detour = _bin(math.sqrt(max(here - direct, 0.0)) * 4, 8)
    near = way_left_m(to_goal_m, body, 0.1 * body.cos, 0.1 * body.sin) - here
    far = way_left_m(to_goal_m, body, 0.35 * body.cos, 0.35 * body.sin) - here
    tempting = way_left_m(to_goal_m, body, 0.3 * dx / direct, 0.3 * dy / direct) - here
    hints[0] = _bin(here * 4, 48)
    hints[1] = 12 * detour + _bin(near * 45 + 5, 12)
    hints[2] = 12 * detour + _bin(tempting * 12 + 4, 12)
    hints[3] = 8 * _bin(far * 10 + 4, 12) + _bin(near * 30 + 3.5, 8)


def _is_new(visits: NDArray[np.bool_], x: float, y: float) -> int:
    column, row = int(x / CELL_M), int(y / CELL_M)
    inside = x > 0 and y > 0 and column < visits.shape[0] - 1 and row < visits.shape[1] - 1
    return 1 if inside and not visits[column, row] else 0


def _bin(value: float, bins: int) -> int:
    return min(max(int(value), 0), bins - 1)
