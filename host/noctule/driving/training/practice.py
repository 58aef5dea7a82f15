"""Training runs, of which some are pointed along a route as the navigator would point them."""

import math

from noctule.driving.training.sway import swayed, sways
from noctule.driving.training.training_rooms import TrainingRooms, Ways, way_left_m
from noctule_fw.control.signals import DETOUR, FRUSTRATION, STALLED
from noctule_sim.kernels.arrays import Integers
from noctule_sim.kernels.compiled import compiled
from noctule_sim.sonar.bodies import Bodies
from noctule_sim.sonar.fleet import Fleet
from noctule_sim.sonar.noise import normal

_STEP_M, _STEPS_AHEAD = 0.1, 5
_ASTRAY_M = 0.07  # a route runs through the middles of cells, from a pose that is a little wrong


class Practice(Fleet):
    def __init__(self, rooms: TrainingRooms, bodies: Bodies) -> None:
        self._ways, self._sways = rooms.ways, sways(rooms.robot)
        super().__init__(rooms.scenery, rooms.robot, bodies)

    def step(self, steer_deg: Integers, slots: int = 1) -> int:
        _point(self.bodies, self.seen.state, self._ways)
        return super().step(swayed(steer_deg, self.seen.state) if self._sways else steer_deg, slots)


@compiled
def _point(bodies: Bodies, states: Integers, ways: Ways) -> None:
    """At a spot a little farther along the shortest way. As on a mission, being held up is not remembered."""
    for robot in range(len(bodies)):
        body, state = bodies[robot], states[robot]
        if body.follows:
            x = y = 0.0
            for _ in range(_STEPS_AHEAD):
                east = way_left_m(ways, body, x - _STEP_M / 2, y) - way_left_m(ways, body, x + _STEP_M / 2, y)
                north = way_left_m(ways, body, x, y - _STEP_M / 2) - way_left_m(ways, body, x, y + _STEP_M / 2)
                scale = _STEP_M / math.sqrt(east * east + north * north + 1e-9)
                x, y = x + scale * east, y + scale * north
            body.aim_x, body.aim_y = body.x + x + _ASTRAY_M * normal(body), body.y + y + _ASTRAY_M * normal(body)
            state[DETOUR] = state[STALLED] = state[FRUSTRATION] = 0
