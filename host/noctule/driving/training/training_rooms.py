"""The training rooms with their maps, and the varied runs that a learner makes in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from noctule.driving.settings import Training
from noctule_sim.kernels.arrays import Floats, Singles
from noctule_sim.kernels.compiled import compiled
from noctule_sim.rooms.room import Room
from noctule_sim.rooms.scenery import Scenery
from noctule_sim.sonar.bodies import Bodies, BodyRecord, draw_noise, new_bodies
from noctule_sim.sonar.world import as_heard
from noctule_sim.spec.physics import STRESSES, Physics
from noctule_sim.spec.robot import Robot

GRID_M = 0.1
_FAR_M = 1000.0
_SOLID_COST = 40  # times the cost of open floor, so that the map has a slope everywhere but no short cut
_BERTH_M = 0.07  # the guard stops this far short, so the map leads round a gap that the body would only just fit
_WANDER_BERTH_M = 0.025  # a wanderer has no gap that it must pass, so it learns to keep this much farther off
_MARGIN_M = 0.08  # nearer than this to the berth, a step starts to cost more
# How often each stress comes up. People and silent furniture are left out, since no steering avoids them.
_PRACTISED = dict.fromkeys(("uneven wheels", "slow slots", "ideal sonar", "dead side sonar"), 1.0) | {
    "echo bursts": 2.0,
    "narrow beams": 3.0,
    "wide beams": 1.0,
    "smooth walls": 0.3,
    "second echoes": 0.3,
    "crosstalk": 0.3,
    "other motors": 0.3,
}


class Ways(NamedTuple):
    """The length of the shortest way to the goal, from each point of each room's grid."""

    lengths_m: Singles
    """[room, x, y], flattened, since the rooms differ in size."""
    starts: NDArray[np.int64]
    shapes: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class TrainingRooms:
    robot: Robot
    physics: Physics
    scenery: Scenery
    ways: Ways
    chances: Floats
    """[room]"""

    @classmethod
    def of(cls, drawn: Sequence[Room], robot: Robot, physics: Physics, own: Sequence[Room] = ()) -> Self:
        """The user's `own` rooms get half of the runs."""
        rooms = [*drawn, *own]
        scenery = Scenery.of([as_heard(room, physics) for room in rooms])
        fields = [_ways_m(room, goal, robot) for room, goal in zip(rooms, scenery.goals, strict=True)]
        starts, shapes = np.cumsum([0, *(field.size for field in fields)]), np.array([field.shape for field in fields])
        weights = np.concatenate([np.ones(len(part)) / len(part) for part in (drawn, own) if part])
        ways = Ways(np.concatenate(fields, axis=None), starts, shapes)
        return cls(robot, physics, scenery, ways, weights / weights.sum())

    def draw_runs(self, count: int, training: Training, rng: np.random.Generator) -> Bodies:
        """Runs in random rooms, some under one stress or several, so that no driver leans on the benchmark."""
        indices, noise = rng.choice(len(self.scenery), count, p=self.chances), draw_noise(rng, count)
        bodies = new_bodies(self.scenery, indices, noise, self.robot, self.physics)
        wanders = rng.random(count) < training.wander_share
        plain = bodies.copy()
        for stress, weight in _PRACTISED.items():
            changes = STRESSES[stress]
            if "dead_side_sonar" in changes and self._guard_needs_a_side_sonar:
                continue  # the robot would only stand, and learn nothing
            stressed = new_bodies(self.scenery, indices, noise, self.robot, self.physics.model_copy(update=changes))
            chosen = rng.random(count) < weight * training.stress_share
            if stress == "smooth walls":  # a wanderer can shun the jambs that a seeker must pass
                chosen |= wanders & (rng.random(count) < training.smooth_share)
            for name in bodies.dtype.names or ():
                if not np.array_equal(stressed[name], plain[name]):
                    bodies[name][chosen] = stressed[name][chosen]
        bodies["radius_m"] += training.caution * bodies["track_m"] * abs(bodies["left_gain"] - bodies["right_gain"]) / 2
        bodies["wanders"], bodies["recover"] = wanders, False
        bodies["follows"] = ~wanders & (rng.random(count) < training.route_share)
        bodies["radius_m"] += _WANDER_BERTH_M * bodies["wanders"]
        return bodies

    @property
    def _guard_needs_a_side_sonar(self) -> bool:
        return any(self.robot.stop_mm(outermost(self.robot.angles_deg)) for outermost in (min, max))


def _ways_m(room: Room, goal: Floats, robot: Robot) -> Singles:
    shape = [round(side / GRID_M) + 2 for side in room.size]
    grid = np.moveaxis(np.indices(shape), 0, -1) * GRID_M
    gaps_m = room.clearances_m(grid).reshape(shape) - robot.body.radius_mm / 1000 - _BERTH_M
    costs = GRID_M * (1 + (_SOLID_COST - 1) * np.clip(0.5 - gaps_m / (2 * _MARGIN_M), 0, 1) ** 4)
    field = np.full(shape, _FAR_M, np.float32)
    field[tuple(np.rint(goal / GRID_M).astype(int))] = 0
    _sweep(field, costs)
    return field


def way_left_m(ways: Ways, body: BodyRecord, dx: float, dy: float) -> float:
    """The length of the shortest way to the goal, from a point this far from the robot."""
    field, columns, rows = ways.lengths_m, ways.shapes[body.room, 0], ways.shapes[body.room, 1]
    x, y = min(max((body.x + dx) / GRID_M, 0.0), columns - 1.001), min(max((body.y + dy) / GRID_M, 0.0), rows - 1.001)
    column, row = int(x), int(y)
    at = ways.starts[body.room] + column * rows + row
    low = field[at] + (x - column) * (field[at + rows] - field[at])
    high = field[at + 1] + (x - column) * (field[at + rows + 1] - field[at + 1])
    return float(low + (y - row) * (high - low))


@compiled
def _sweep(field: Singles, costs: Floats) -> None:
    """Solve the eikonal equation by sweeps from each corner in turn, until one changes nothing."""
    last_x, last_y = field.shape[0] - 1, field.shape[1] - 1
    for sweep in range(2 * (last_x + last_y)):
        changed = False
        for i in range(1, last_x):
            x = i if sweep & 1 else last_x - i
            for j in range(1, last_y):
                y = j if (sweep + 1) & 2 else last_y - j
                a, b = min(field[x - 1, y], field[x + 1, y]), min(field[x, y - 1], field[x, y + 1])
                cost = costs[x, y]
                if min(a, b) + 0.7 * cost < field[x, y]:
                    way = min(a, b) + cost if abs(a - b) >= cost else (a + b + np.sqrt(2 * cost**2 - (a - b) ** 2)) / 2
                    if way < field[x, y] - 0.004:
                        field[x, y], changed = way, True
        if not changed:
            break
    for x in range(last_x + 1):
        field[x, 0], field[x, last_y] = field[x, 1] + costs[x, 0], field[x, last_y - 1] + costs[x, last_y]
    for y in range(last_y + 1):
        field[0, y], field[last_x, y] = field[1, y] + costs[0, y], field[last_x - 1, y] + costs[last_x, y]
