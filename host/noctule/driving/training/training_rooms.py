"""The training rooms with their maps, and the varied runs that a learner makes in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from noctule.driving.settings import Training
from noctule_sim.kernels.arrays import Floats, Singles
from noctule_sim.kernels.compiled import compiled
from noctule_sim.rooms.room import Room
from noctule_sim.rooms.scenery import Scenery
from noctule_sim.sonar.bodies import Bodies, BodyRecord, draw_noise, new_bodies
from noctule_sim.spec.physics import STRESSES, Physics
from noctule_sim.spec.robot import Robot

GRID_M = 0.1
_FAR_M = 1000.0
_SOLID_COST = 40  # times the cost of open floor, so that the map has a slope everywhere but no short cut
_BERTH_M = 0.07  # the guard stops this far short, so the map leads round a gap that the body would only just fit
_WANDER_BERTH_M = 0.025  # a wanderer has no gap that it must pass, so it learns to keep this much farther off
_MARGIN_M = 0.08  # nearer than this to the berth, a step starts to cost more


@dataclass(frozen=True, eq=False)
class TrainingRooms:
    robot: Robot
    physics: Physics
    scenery: Scenery
    to_goal_m: Singles
    """[room, x, y]: the length of the shortest way from each point of a grid."""

    @classmethod
    def of(cls, rooms: Sequence[Room], robot: Robot, physics: Physics) -> Self:
        scenery = Scenery.of(rooms)
        points = round(scenery.sizes.max() / GRID_M) + 2
        grid = np.moveaxis(np.mgrid[:points, :points], 0, -1).reshape(-1, 2) * GRID_M
        to_goal_m = np.full((len(rooms), points, points), _FAR_M, np.float32)
        for room, goal, field in zip(rooms, scenery.goals, to_goal_m, strict=True):
            gaps_m = room.clearances_m(grid).reshape(points, points) - robot.body.radius_mm / 1000 - _BERTH_M
            costs = GRID_M * (1 + (_SOLID_COST - 1) * np.clip(0.5 - gaps_m / (2 * _MARGIN_M), 0, 1) ** 4)
            field[tuple(np.rint(goal / GRID_M).astype(int))] = 0
            _sweep(field, costs)
        return cls(robot, physics, scenery, to_goal_m)

    def draw_runs(self, count: int, training: Training, rng: np.random.Generator) -> Bodies:
        """Runs in random rooms, some under one stress or several, so that no driver leans on the benchmark."""
        indices, noise = rng.integers(len(self.scenery), size=count), draw_noise(rng, count)
        bodies = new_bodies(self.scenery, indices, noise, self.robot, self.physics)
        plain = bodies.copy()
        for changes in STRESSES.values():
            if "dead_side_sonar" in changes and self._guard_needs_a_side_sonar:
                continue  # the robot would only stand, and learn nothing
            stressed = new_bodies(self.scenery, indices, noise, self.robot, self.physics.model_copy(update=changes))
            chosen = rng.random(count) < training.stress_share
            for name in bodies.dtype.names or ():
                if not np.array_equal(stressed[name], plain[name]):
                    bodies[name][chosen] = stressed[name][chosen]
        bodies["radius_m"] += training.caution * bodies["track_m"] * abs(bodies["left_gain"] - bodies["right_gain"]) / 2
        bodies["wanders"] = rng.random(count) < training.wander_share
        bodies["radius_m"] += _WANDER_BERTH_M * bodies["wanders"]
        return bodies

    @property
    def _guard_needs_a_side_sonar(self) -> bool:
        return any(self.robot.stop_mm(outermost(self.robot.angles_deg)) for outermost in (min, max))


def way_left_m(to_goal_m: Singles, body: BodyRecord, dx: float, dy: float) -> float:
    """The length of the shortest way to the goal, from a point this far from the robot."""
    last = to_goal_m.shape[1] - 1.001
    x, y = min(max((body.x + dx) / GRID_M, 0.0), last), min(max((body.y + dy) / GRID_M, 0.0), last)
    field, column, row = to_goal_m[body.room], int(x), int(y)
    low = field[column, row] + (x - column) * (field[column + 1, row] - field[column, row])
    high = field[column, row + 1] + (x - column) * (field[column + 1, row + 1] - field[column, row + 1])
    return float(low + (y - row) * (high - low))


@compiled
def _sweep(field: Singles, costs: Floats) -> None:
    """Solve the eikonal equation by sweeps from each corner in turn, until one changes nothing."""
    last = len(field) - 1
    for sweep in range(4 * len(field)):
        changed = False
        for i in range(1, last):
            x = i if sweep & 1 else last - i
            for j in range(1, last):
                y = j if (sweep + 1) & 2 else last - j
                a, b = min(field[x - 1, y], field[x + 1, y]), min(field[x, y - 1], field[x, y + 1])
                cost = costs[x, y]
                if min(a, b) + 0.7 * cost < field[x, y]:
                    way = min(a, b) + cost if abs(a - b) >= cost else (a + b + np.sqrt(2 * cost**2 - (a - b) ** 2)) / 2
                    if way < field[x, y] - 0.004:
                        field[x, y], changed = way, True
        if not changed:
            break
    for i in range(last + 1):
        field[i, 0], field[i, last] = field[i, 1] + costs[i, 0], field[i, last - 1] + costs[i, last]
    for i in range(last + 1):
        field[0, i], field[last, i] = field[1, i] + costs[0, i], field[last - 1, i] + costs[last, i]
