"""Many robots on missions at once, each with the firmware's own navigator, which never sees the true pose."""

import io
from array import array
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from noctule_fw import codes
from noctule_fw.control import state as at
from noctule_fw.control.native import ptr32
from noctule_fw.control.slot import halt, take_bearing
from noctule_fw.control.wheel_law import SPIN_DEG
from noctule_fw.control.zeroing import take_rate
from noctule_fw.navigation.fence import barring, carry_over
from noctule_fw.navigation.finding.finder import guess_mm, guesses_left
from noctule_fw.navigation.hazards import layout as hazard
from noctule_fw.navigation.hazards.layout import MAX_HAZARDS
from noctule_fw.navigation.integers import TURN
from noctule_fw.navigation.keep_off import is_looking, keep_off, kinds_in
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.map import plan_file
from noctule_fw.navigation.map.planner import CELLS_BYTES
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.health import LOST, is_placed, put_down, wake
from noctule_fw.navigation.slot import navigate
from noctule_fw.navigation.tasks import layout as task
from noctule_fw.navigation.tasks import queue
from noctule_fw.navigation.tasks.find import SEARCH_MS
from noctule_fw.navigation.tasks.home import head_home, is_last_leg_home
from noctule_sim.errors import BadInput
from noctule_sim.kernels.arrays import Floats, Integers
from noctule_sim.kernels.compiled import compiled
from noctule_sim.rooms.hazards import hazards_in
from noctule_sim.rooms.robot_map import RobotMap, Spot, places_text
from noctule_sim.rooms.room import Room
from noctule_sim.rooms.scenery import Scenery, Surroundings
from noctule_sim.rooms.shapes import Mask, Point
from noctule_sim.rooms.tracing import MAX_PLAN_M, fenced, traced
from noctule_sim.sonar.bodies import COLLISION, RUNNING, Bodies, BodyRecord
from noctule_sim.sonar.fleet import Fleet, act, roll, sense
from noctule_sim.sonar.observations import Controller
from noctule_sim.sonar.people import LIFT_MS, lift, put_down_badly, random_spots
from noctule_sim.sonar.runs import Trial
from noctule_sim.sonar.senses import bearing_deg
from noctule_sim.sonar.world import as_drawn, as_heard
from noctule_sim.spec.physics import Physics
from noctule_sim.spec.robot import Robot

TRIP_LIMIT_S = 150
NEAR_M = 0.5
TRACK_CELL_M = 0.1
_WRONG, _COLLIDED, _TIMED_OUT, _FELL = -1, -2, -3, -4  # only the simulator knows these
ENDINGS = {
    codes.ARRIVED: "arrived",
    codes.SHUT_OUT: "shut out",
    codes.LOST: "lost",
    codes.ALIKE: "lost",
    codes.MOVED: "moved",
    codes.GYRO_MOVED: "moved",
    codes.TRAPPED: "trapped",
    codes.NO_FLOOR: "no floor",
    codes.NO_MOTOR_POWER: "flat battery",
    codes.BATTERY_FLAT: "flat battery",
    codes.BATTERY_LOW: "low battery",
    codes.NEAR_A_DROP: "lost",
    codes.STALLED: "trapped",
    codes.WHEELS_WEAK: "weak wheels",
    _FELL: "fall",
    _WRONG: "wrong place",
    _COLLIDED: "collision",
    _TIMED_OUT: "time-out",
}
_TRIP = np.dtype([("x_m", "f8"), ("y_m", "f8"), ("ending", "i8"), ("time_ms", "i8")])


class Navigators(NamedTuple):
    """The arrays have a row for each robot."""

    navs: Integers
    cells: NDArray[np.int8]
    legs: Integers
    trips: NDArray[np.void]
    """[robot, trip]: the goal in the room, a key of ENDINGS, and the time taken. An exploration is one trip."""
    current: NDArray[np.int64]
    """The trip that it is on, or that it ended with."""
    tracks: Mask
    """[robot, x, y]: where it has truly been."""
    hazards: Integers
    """Each row is as long as the longest, and `fences` has the words that count, and their `kinds_in`."""
    fences: Integers
    is_homing: Mask
    """It has given up its tour, as its battery is low."""
    roams: bool
    spots: Floats
    """[robot]: where a hand puts it down. With no rows, that is where it stood."""
    found_ms: NDArray[np.int64]
    """When it first went by a pose that was right, or 0."""
    limit_ms: int
    lifted_ms: int


class MissionFleet:
    """A run in each room, which tours its places and comes home, or explores for `explore_s`.

    One that `roams` is a trial of the driver alone. The navigator looks round, and then only keeps track of the robot.
    With `anywhere`, the robot wakes on any clear floor, and remembers having parked at home.
    """

    def __init__(
        self,
        rooms: Sequence[Room],
        robot: Robot,
        physics: Physics,
        noise: Floats,
        explore_s: float = 0,
        *,
        roams: Fleet | None = None,
        anywhere: bool = False,
    ) -> None:
        if not robot.parts.gyro:
            raise BadInput("A robot needs a gyro to navigate; add one to robot.toml, or give `robot` a file with one.")
        count, scale = len(noise), physics.plan_scale
        self.rooms, self.starts_anywhere = rooms, anywhere
        plans = [] if explore_s else _plans(rooms, physics, noise)
        tours = [[room.start] if explore_s or roams else [*_stops(room), room.start] for room in rooms]
        endless = physics.model_copy(update={"time_limit_s": 1e6})
        scenery = roams.scenery if roams else Scenery.of([as_heard(room, physics) for room in rooms])
        self.fleet = roams or Trial(scenery, robot, endless, noise, wander=True).fleet()
        headings_deg = np.degrees(np.arctan2(self.fleet.bodies["sin"], self.fleet.bodies["cos"])).tolist()
        for body, room, row in zip(self.fleet.bodies, rooms, noise, strict=True):
            put_down_badly(body, room, physics, row)
        if anywhere:
            bodies = self.fleet.bodies
            bodies["x"], bodies["y"], bodies["cos"], bodies["sin"] = random_spots(bodies, rooms, noise, 2).T
        may_search = anywhere or physics.picked_up_s is not None
        self.own = own = Navigators(
            np.zeros((count, task.NAV_SIZE), np.int32),
            np.zeros((count, CELLS_BYTES), np.int8),
            np.zeros((count, (max(map(len, tours)) + 1) * task.LEG_SIZE), np.int32),
            np.zeros((count, max(map(len, tours))), _TRIP),
            np.zeros(count, np.int64),
            np.zeros((count, *(scenery.sizes.max(axis=0) // TRACK_CELL_M + 1).astype(int)), np.bool_),
            np.zeros((count, MAX_HAZARDS * hazard.SIZE), np.int32),
            np.zeros((count, 2), np.int32),
            np.zeros(count, np.bool_),
            bool(roams),
            random_spots(self.fleet.bodies, rooms, noise, 3) if physics.carried else np.zeros((0, 4)),
            np.zeros(count, np.int64),
            round(1000 * explore_s) or 1000 * TRIP_LIMIT_S + SEARCH_MS * may_search,
            -LIFT_MS if physics.picked_up_s is None else round(1000 * physics.picked_up_s),
        )
        self.explores, self._homes = bool(explore_s), list[Spot]()
        for run, (room, tour) in enumerate(zip(rooms, tours, strict=True)):
            (nav, cells), state = self._arrays(run), cast(ptr32, self.fleet.seen.state[run].data)
            if explore_s:
                hazards = _start_map(nav, cells, room, headings_deg[run])
                home = Spot(plan_file.EXPLORING_HOME_MM / 1000, plan_file.EXPLORING_HOME_MM / 1000, 0)
                legs = queue.exploring_legs(own.limit_ms)
            else:
                hazards = plan_file.load(io.BytesIO(plans[run]), nav, cells)
                home = _home(replace(room, heading_deg=headings_deg[run]) if roams else room, scale)
                legs = [word for x, y in tour for word in queue.leg_to(*Spot(scale * x, scale * y).in_mm()[:2])]
            self._homes.append(home)
            own.hazards[run, : len(hazards)], own.fences[run] = hazards, (len(hazards), kinds_in(hazards))
            deque(barring(nav, cells, hazards, robot.body.radius_mm), 0)
            own.legs[run, : len(legs)], own.trips[run, : len(tour)] = legs, [(x, y, 0, 0) for x, y in tour]
            nav[pose.HOME_X_MM], nav[pose.HOME_Y_MM] = home.in_mm()[:2]
            wake(nav, *home.in_mm()) if anywhere else put_down(nav, *home.in_mm(), self.explores)
            queue.start(nav, cast(ptr32, own.legs[run].data), state, len(legs) // task.LEG_SIZE)

    def step(self, driver: Controller) -> int:
        """One slot. Returns how many robots still run."""
        fleet = self.fleet
        steer_deg, seen = np.asarray(driver(fleet.seen), np.int32), fleet.seen
        return _step(
            fleet.bodies, seen.state, seen.running, fleet._config, steer_deg, fleet._around, fleet.visits, self.own
        )

    def believed(self, run: int) -> Point:
        """Where a robot takes itself to be, on its plan, or NaN if it is lost."""
        nav = self.own.navs[run]
        return (np.nan, np.nan) if nav[pose.HEALTH] == LOST else (nav[pose.X_MM] / 1000, nav[pose.Y_MM] / 1000)

    def guesses(self, run: int) -> list[Point]:
        """The spots between which a lost robot cannot yet decide."""
        nav = self._arrays(run)[0]
        ranks = range(guesses_left(nav))
        return [(guess_mm(nav, rank, 0) / 1000, guess_mm(nav, rank, 1) / 1000) for rank in ranks]

    def robot_map(self, run: int) -> RobotMap:
        places = places_text({plan_file.HOME: self._homes[run]}, ())
        hazards = array("i", self.own.hazards[run, : self.own.fences[run, 0]].tobytes())
        return RobotMap.from_bytes(b"".join([*plan_file.dump(*self._arrays(run), hazards), places]))

    def _arrays(self, run: int) -> tuple[ptr32, bytearray]:
        """As the firmware takes them."""
        return cast(ptr32, self.own.navs[run].data), cast(bytearray, self.own.cells[run].data.cast("B"))


class _RoamingFleet(Fleet):
    """Robots that carry their room's plan, so that its hazards reach their guards."""

    def __init__(self, trial: Trial, room: Room, guarded: bool) -> None:
        plain = trial.fleet(guarded=guarded)
        vars(self).update(vars(plain))
        self._missions = MissionFleet([room] * len(trial.noise), trial.robot, trial.physics, trial.noise, roams=plain)

    def step(self, steer_deg: Integers, slots: int = 1) -> int:
        return [self._missions.step(lambda seen: steer_deg) for _ in range(slots)][-1]


def carries_plan(room: Room, robot: Robot) -> bool:
    """Whether a robot that only wanders or seeks a goal is given the plan: it has hazards, and a board can hold it."""
    plan = room.plan()
    hazards = len(plan.zones) + plan.silent_boxes.sum() + plan.silent_poles.sum()
    return bool(robot.parts.gyro and 0 < hazards <= MAX_HAZARDS and max(room.size) <= MAX_PLAN_M)


def fleet_in(trial: Trial, room: Room, *, guarded: bool = True) -> Fleet:
    """For a trial whose runs are all in this room."""
    return _RoamingFleet(trial, room, guarded) if carries_plan(room, trial.robot) else trial.fleet(guarded=guarded)


def _start_map(nav: ptr32, cells: bytearray, room: Room, heading_deg: float) -> "array[int]":
    """Returns the hazards. In a room with zones, an exploration is taken to start from an earlier plan."""
    hazards, square = array("i"), -1
    if len((plan := room.plan()).zones):
        hazards, square = plan_file.load(io.BytesIO(_plan(plan, 1)), nav, cells), nav[chart.SQUARE]
    plan_file.load_blank(nav, cells)
    carry_over(nav, hazards, square, *Spot(*room.start).in_mm()[:2], round(heading_deg * TURN / 360))
    return hazards


def _stops(room: Room) -> list[Point]:
    if not (room.places or room.goal):
        raise BadInput(f"{room.name} has no place to go to; add a [[place]].")
    return list(room.places.values()) if room.places or room.goal is None else [room.goal]


def _home(room: Room, scale: float) -> Spot:
    return Spot(room.start[0] * scale, room.start[1] * scale, room.heading_deg)


def _plans(rooms: Sequence[Room], physics: Physics, noise: Floats) -> list[bytes]:
    """Each run has mistakes of its own. With none, the runs in one room share a plan."""
    if physics.plan_error_mm or physics.doorway_error_mm:
        rngs = (np.random.default_rng([int(row[-1] * 2**53), 1]) for row in noise)
        return [_plan(as_drawn(room, physics, rng), physics.plan_scale) for room, rng in zip(rooms, rngs, strict=True)]
    plans = {room: _plan(room.plan(), physics.plan_scale) for room in set(rooms)}
    return [plans[room] for room in rooms]


def _plan(drawn: Room, scale: float) -> bytes:
    size, boxes = (drawn.size[0] * scale, drawn.size[1] * scale), drawn.boxes * [scale, scale, scale, scale, 1]
    places = {plan_file.HOME: _home(drawn, scale)}
    plan = traced(size, boxes, drawn.silent_boxes, drawn.poles * scale, places, drawn.name)
    return fenced(plan, hazards_in(drawn, scale)).to_bytes()


def _ending(body: BodyRecord, state: ptr32, nav: ptr32, has_run_out: bool) -> int:
    """As the board's supervisor would end the run, or 0."""
    if body.outcome == COLLISION:
        return _FELL if body.fell else _COLLIDED
    if state[at.TRAPPED] or state[at.ZEROING_MS] < 0:
        return codes.TRAPPED if state[at.TRAPPED] else codes.GYRO_MOVED
    if not nav[task.TASK] or nav[task.SKIPPED]:  # a tour that skips a place has failed
        return nav[task.OUTCOME]
    if body.trouble:
        return body.trouble
    return _TIMED_OUT if has_run_out else 0


def _retreat(body: BodyRecord, state: ptr32, nav: ptr32, own: Navigators, robot: int) -> None:
    """As a board does on a low battery. Every mission here ends at home."""
    legs, last = own.legs[robot], (nav[task.LEGS] - 1) * task.LEG_SIZE
    x_mm, y_mm, body.trouble = legs[last + task.LEG_X_MM], legs[last + task.LEG_Y_MM], 0
    if (
        nav[task.TASK]
        and not own.is_homing[robot]
        and not is_last_leg_home(legs, nav[task.LEGS], nav[task.LEGS_DONE], x_mm, y_mm)
    ):
        own.is_homing[robot] = True
        head_home(nav, legs, state, x_mm, y_mm)


@compiled
def _step(
    bodies: Bodies,
    states: Integers,
    running: NDArray[np.bool_],
    config: ptr32,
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
        x, y, cos, sin = body.x, body.y, body.cos, body.sin
        is_guided = nav[task.TASK] != task.IDLE
        if (nav[task.WAITS] and is_guided) or state[at.ZEROING_MS]:
            halt(state, config)
            roll(body, state, around, visits[robot])
        else:
            act(
                body,
                state,
                config,
                SPIN_DEG * nav[task.SPINNING] * is_guided or steer_deg[robot],
                around,
                visits[robot],
            )
        if own.lifted_ms <= body.time_ms < own.lifted_ms + LIFT_MS:
            if len(own.spots) and body.time_ms + body.slot_ms >= own.lifted_ms + LIFT_MS:
                x, y, cos, sin = own.spots[robot]
            lift(body, x, y, cos, sin)
        own.tracks[robot, int(body.x / TRACK_CELL_M), int(body.y / TRACK_CELL_M)] = True
        sonar, legs_done = sense(body, state, config, around), nav[task.LEGS_DONE]
        # The gyro's own offset is there from the start, and its bias comes after the first zeroing.
        unfelt_deg_s = body.gyro_offset_deg_s - (0 if state[at.ZEROINGS] else body.gyro_bias_deg_s)
        take_rate(state, state[at.YAW_MDEG_S] + round(1000 * unfelt_deg_s), True)
        navigate(nav, own.cells[robot], own.legs[robot], state, config, sonar, True)
        if own.fences[robot, 0]:
            blindness = keep_off(nav, own.hazards[robot], own.fences[robot, 0], own.fences[robot, 1], state, config)
            body.trouble = body.trouble or blindness
        if own.roams:
            if not is_looking(nav):
                queue.end(nav)
            take_bearing(state, config, nav[task.BEARING_DEG] if nav[task.TASK] else bearing_deg(body))
            running[robot] = body.outcome == RUNNING
            still_running += running[robot]
            continue
        if body.trouble == codes.BATTERY_LOW:
            _retreat(body, state, nav, own, robot)
        if is_placed(nav) and not own.found_ms[robot]:
            astray = (nav[pose.X_MM] / 1000 - body.x) ** 2 + (nav[pose.Y_MM] / 1000 - body.y) ** 2
            own.found_ms[robot] = body.time_ms * (astray <= NEAR_M**2)
        trip.time_ms += body.slot_ms
        trip.ending = _ending(body, state, nav, trip.time_ms >= own.limit_ms)
        if own.is_homing[robot]:
            trip.ending = codes.BATTERY_LOW if trip.ending == codes.ARRIVED else trip.ending
        elif nav[task.LEGS_DONE] != legs_done and nav[task.OUTCOME] == codes.ARRIVED:
            if (trip.x_m - body.x) ** 2 + (trip.y_m - body.y) ** 2 > NEAR_M**2:
                trip.ending = _WRONG
            elif not trip.ending:
                own.current[robot] += 1
        take_bearing(state, config, nav[task.BEARING_DEG])
        running[robot] = trip.ending == 0
        still_running += running[robot]
    return still_running
