"""Many robots on missions at once, each with the firmware's own navigator, which never sees the true pose."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from noctule_fw.control.slot import halt, take_bearing
from noctule_fw.control.state import TRAPPED
from noctule_fw.control.wheel_law import SPIN_DEG
from noctule_fw.navigation import plan_file
from noctule_fw.navigation.grid import CELLS
from noctule_fw.navigation.layout import BEARING_DEG, MISSION, NAV_SIZE, SPINNING, X_MM, Y_MM
from noctule_fw.navigation.mission import ARRIVED, EXPLORING, GOING, MISSION_NAMES, begin, navigate, put_down
from noctule_sim.errors import BadInput
from noctule_sim.kernels.arrays import Floats, Integers
from noctule_sim.kernels.compiled import compiled
from noctule_sim.rooms.robot_map import RobotMap, Spot
from noctule_sim.rooms.room import Room
from noctule_sim.rooms.scenery import Scenery, Surroundings
from noctule_sim.rooms.shapes import Mask, Point
from noctule_sim.rooms.tracing import traced
from noctule_sim.sonar.bodies import COLLISION, Bodies
from noctule_sim.sonar.fleet import act, sense
from noctule_sim.sonar.observations import Controller
from noctule_sim.sonar.runs import Trial
from noctule_sim.sonar.world import as_heard
from noctule_sim.spec.physics import Physics
from noctule_sim.spec.robot import Robot

if TYPE_CHECKING:
    from noctule_fw.control.state import Numbers

TRIP_LIMIT_S = 150
NEAR_M = 0.5
TRACK_CELL_M = 0.1
_WAY_POINTS = 50
ENDINGS = (*MISSION_NAMES, "wrong place", "trapped", "collision", "time-out")
WRONG, _TRAPPED, _COLLIDED, _TIMED_OUT = range(len(MISSION_NAMES), len(ENDINGS))
_TRIP = np.dtype([("x_m", "f8"), ("y_m", "f8"), ("x_mm", "i8"), ("y_mm", "i8"), ("ending", "i8"), ("time_ms", "i8")])


class Navigators(NamedTuple):
    """The arrays have a row for each robot."""

    navs: Integers
    cells: NDArray[np.int8]
    trips: NDArray[np.void]
    """[robot, trip]: the goal in the room and on the plan, one of ENDINGS, and the time taken."""
    counts: NDArray[np.int64]
    current: NDArray[np.int64]
    """The trip that it is on, or that it ended with."""
    tracks: Mask
    """[robot, x, y]: where it has truly been."""
    limit_ms: int


class MissionFleet:
    """A run in each room, which tours its places and comes home, or explores for `explore_s`."""

    def __init__(
        self, rooms: Sequence[Room], robot: Robot, physics: Physics, noise: Floats, explore_s: float = 0
    ) -> None:
        if not robot.parts.gyro:
            raise BadInput(
                "A robot needs a gyro to navigate; run `noctule init --gyro mpu6050`, or give `robot` a file with one."
            )
        count, scale = len(noise), physics.plan_scale
        self.rooms = rooms
        plans = {room: plan_file.blank() if explore_s else _plan(room, scale) for room in set(rooms)}
        tours = [[room.start] if explore_s else [*_stops(room), room.start] for room in rooms]
        endless = physics.model_copy(update={"time_limit_s": 1e6})
        scenery = Scenery.of([as_heard(room, physics) for room in rooms])
        self.fleet = Trial(scenery, robot, endless, noise, wander=True).fleet()
        for body, room, row in zip(self.fleet.bodies, rooms, noise, strict=True):
            _put_down_badly(body, room, physics, row)
        self.own = own = Navigators(
            np.zeros((count, NAV_SIZE), np.int32),
            np.zeros((count, 2 * CELLS), np.int8),
            np.zeros((count, max(map(len, tours))), _TRIP),
            np.array([len(tour) for tour in tours]),
            np.zeros(count, np.int64),
            np.zeros((count, *(scenery.sizes.max(axis=0) // TRACK_CELL_M + 1).astype(int)), np.bool_),
            round(1000 * (explore_s or TRIP_LIMIT_S)),
        )
        self.explores, self._places = bool(explore_s), []
        for run, (room, tour) in enumerate(zip(rooms, tours, strict=True)):
            nav, cells = self._arrays(run)
            self._places.append(plan_file.load(plans[room], nav, cells))
            x_mm, y_mm, heading_deg = self._places[run][plan_file.HOME]
            put_down(nav, x_mm, y_mm, heading_deg, self.explores)
            own.trips[run, : len(tour)] = [(x, y, 1000 * scale * x, 1000 * scale * y, 0, 0) for x, y in tour]
            first = own.trips[run, 0].tolist()
            begin(nav, EXPLORING if explore_s else GOING, first[2], first[3], own.limit_ms)

    def step(self, driver: Controller) -> int:
        """One slot. Returns how many robots still run."""
        fleet = self.fleet
        steer_deg, seen = np.asarray(driver(fleet.seen), np.int32), fleet.seen
        return _step(
            fleet.bodies, seen.state, seen.running, fleet._config, steer_deg, fleet._around, fleet.visits, self.own
        )

    def believed(self, run: int) -> Point:
        """Where a robot takes itself to be, on its plan."""
        return self.own.navs[run, X_MM] / 1000, self.own.navs[run, Y_MM] / 1000

    def robot_map(self, run: int) -> RobotMap:
        return RobotMap.from_bytes(plan_file.dump(*self._arrays(run), self._places[run]))

    def _arrays(self, run: int) -> tuple["Numbers", bytearray]:
        """As the firmware takes them."""
        return cast("Numbers", self.own.navs[run].data), cast(bytearray, self.own.cells[run].data.cast("B"))


def _stops(room: Room) -> list[Point]:
    if not (room.places or room.goal):
        raise BadInput(f"{room.name} has no place to go to; add a [[place]].")
    return list(room.places.values()) if room.places or room.goal is None else [room.goal]


def _plan(room: Room, scale: float) -> bytes:
    shapes, home = room.plan(), Spot(room.start[0] * scale, room.start[1] * scale, room.heading_deg)
    size, boxes = (room.size[0] * scale, room.size[1] * scale), shapes.boxes * [scale, scale, scale, scale, 1]
    return traced(size, boxes, shapes.silent_boxes, shapes.poles * scale, {plan_file.HOME: home}, room.name).to_bytes()


def _put_down_badly(body: np.void, room: Room, physics: Physics, noise: Floats) -> None:
    """Crookedly, and up to two deviations from the start, but only on floor that is clear all the way."""
    x, y, turn = np.random.default_rng(int(noise[-1] * 2**53)).normal(size=3)
    heading = math.atan2(body["sin"], body["cos"]) + math.radians(turn * physics.start_error_deg)
    body["cos"], body["sin"] = math.cos(heading), math.sin(heading)
    if physics.start_error_mm:
        offset_m = np.clip([x, y], -2, 2) * physics.start_error_mm / 1000
        way = room.start + np.linspace(0, 1, _WAY_POINTS)[:, None] * offset_m
        is_clear = np.logical_and.accumulate(room.clearances_m(way) > body["radius_m"])
        body["x"], body["y"] = way[max(is_clear.sum() - 1, 0)]


@compiled
def _step(
    bodies: Bodies,
    states: Integers,
    running: NDArray[np.bool_],
    config: "Numbers",
    steer_deg: Integers,
    around: Surroundings,
    visits: NDArray[np.bool_],
    own: Navigators,
) -> int:
    still_running = 0
    for robot in range(len(bodies)):
        if not running[robot]:
            continue
        body, state, nav, trip = bodies[robot], states[robot], own.navs[robot], own.trips[robot, own.current[robot]]
        act(body, state, config, SPIN_DEG * nav[SPINNING] or steer_deg[robot], around, visits[robot])
        own.tracks[robot, int(body.x / TRACK_CELL_M), int(body.y / TRACK_CELL_M)] = True
        navigate(nav, own.cells[robot], state, config, sense(body, state, config, around))
        trip.time_ms += body.slot_ms
        trip.ending = _COLLIDED if body.outcome == COLLISION else _TRAPPED if state[TRAPPED] else nav[MISSION]
        if trip.ending == ARRIVED and (trip.x_m - body.x) ** 2 + (trip.y_m - body.y) ** 2 > NEAR_M**2:
            trip.ending = WRONG
        elif trip.ending < ARRIVED and trip.time_ms >= own.limit_ms:
            trip.ending = _TIMED_OUT
        if trip.ending == ARRIVED and own.current[robot] + 1 < own.counts[robot]:
            own.current[robot] += 1
            trip = own.trips[robot, own.current[robot]]
            begin(nav, GOING, trip.x_mm, trip.y_mm, 0)
            halt(state, config)
        take_bearing(state, config, nav[BEARING_DEG])
        running[robot] = trip.ending < ARRIVED
        still_running += running[robot]
    return still_running
