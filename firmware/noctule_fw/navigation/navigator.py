"""The navigator as a board holds it: its arrays, its plan's places, and the orders that it has been given."""

import json
from array import array

from noctule_fw.control.state import CONTACTS, ELAPSED_MS, EXPECTED_UM, YAW_MDEG_S
from noctule_fw.control.wheel_law import SPIN_DEG
from noctule_fw.navigation import plan_file
from noctule_fw.navigation.angles import HALF_TURN, TURN
from noctule_fw.navigation.grid import CELLS
from noctule_fw.navigation.layout import (
    BEARING_DEG,
    CELL_MM,
    CONTACTS_SEEN,
    HAS_HEADING,
    HEADING,
    IS_FACING_ANYWHERE,
    IS_LEARNED,
    MAX_ROUTE,
    MISSION,
    NAV_SIZE,
    PASSED_MS,
    ROUTE,
    ROUTE_CELLS,
    SPINNING,
    TO_LOOK,
    X_MM,
    Y_MM,
)
from noctule_fw.navigation.mission import (
    ARRIVED,
    EXPLORING,
    GOING,
    IDLE,
    LOST,
    MOVED,
    RETURNING,
    begin,
    navigate,
    put_down,
)
from noctule_fw.navigation.odometry import advance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from noctule_fw.control.state import Numbers

_CURE = "; say where it is with `noctule go --from PLACE`"
ARRIVAL = "it has arrived"
ENDINGS = (  # from ARRIVED on
    ARRIVAL,
    "it found no way to get there; open the door or clear the way",
    "it is lost, and cannot match the room to its plan" + _CURE,
    "it was picked up or moved, so it is lost" + _CURE,
)
_FACING_UNKNOWN = "it cannot tell which way it faces; say so with `noctule go --from PLACE --facing DEGREES`"
_ROUTE_POINTS = 20
_LEAST_EXPLORING_MS = 4000


class Navigator:
    """Once `attach` has given it a pilot's arrays, call `step` in every slot."""

    def __init__(self) -> None:
        self.cells = bytearray(2 * CELLS)
        self.nav = array("i", bytes(4 * NAV_SIZE))
        self.places: dict[str, list[int]] = {}  # empty with no plan
        self.goals: list[Sequence[int]] = []
        self.explore_ms = 0
        self.is_unsaved = False  # from when it starts to explore, until its map is stored
        self.keeps_pose = False  # through the next `load`, whose plan differs only in its places
        self._explored_ms = 0
        self.steer_deg = 0  # not 0 while it turns on the spot, in place of the model
        self.bearing_deg = 0
        self._state: Numbers = []
        self._config: Numbers = []

    def attach(self, state: "Numbers", config: "Numbers") -> None:
        self._state, self._config = state, config
        self.nav[CONTACTS_SEEN] = state[CONTACTS]

    def load(self, plan: bytes) -> None:
        """The robot is then taken to be at the plan's home."""
        self.places = plan_file.load(plan, self.nav, self.cells)
        if not self.keeps_pose:
            self._explored_ms = 0
            self.put_at_home()
        self.keeps_pose = False

    def put_at_home(self, is_exact: bool = False) -> None:
        x_mm, y_mm, heading_deg = self.places[plan_file.HOME][:3]
        put_down(self.nav, x_mm, y_mm, heading_deg, is_exact)

    def take_mission(self, mission: "str | list[str]", limit_ms: int) -> str:
        """The button's, which is to explore or to visit places. One who holds it has put a lost robot at its home."""
        self.goals, self.explore_ms = [], limit_ms if mission == "explore" else 0
        if not self.explore_ms and self.places:
            known = {name.lower(): place for name, place in self.places.items()}
            for name in mission:
                if name.lower() not in known:
                    return "its plan has no place " + name
                self.goals.append(known[name.lower()])
            if self.nav[MISSION] >= LOST:
                self.put_at_home()
        return ""

    def start(self) -> str:
        """Set out on `explore_ms` or `goals`, or say why not. An order is good for one start."""
        nav = self.nav
        if self.explore_ms:
            self.keeps_pose, self.is_unsaved = False, True
            self.load(plan_file.blank())
            self.put_at_home(True)
            begin(nav, EXPLORING, 0, 0, self.explore_ms)
            self.explore_ms = 0
        elif not self.goals:
            return "it was given no place to go to"
        elif nav[MISSION] >= LOST:
            return self.ending()
        else:
            self._next_goal()
        return ""

    def step(self, sonar: int, may_move: bool) -> None:
        """A robot that stands learns nothing, and its errors do not grow."""
        nav, state = self.nav, self._state
        if not self.places or nav[MISSION] >= LOST:
            return
        is_led = may_move and self.is_under_way()
        if is_led or state[EXPECTED_UM] or state[EXPECTED_UM + 1]:
            navigate(nav, self.cells, state, self._config, sonar)
            if is_led and self.is_unsaved:
                self._explored_ms += state[ELAPSED_MS]
            if is_led and nav[MISSION] == ARRIVED and self.goals:
                self._next_goal()
        elif state[YAW_MDEG_S]:
            advance(nav, state)
            nav[PASSED_MS] = 0
        self.steer_deg, self.bearing_deg = nav[SPINNING] * SPIN_DEG, nav[BEARING_DEG]

    def is_under_way(self) -> bool:
        return GOING <= self.nav[MISSION] <= RETURNING

    def has_explored(self) -> bool:
        """Whether the plan is what it has drawn since it was loaded, for long enough to be of use."""
        return self._explored_ms >= _LEAST_EXPLORING_MS

    def knows_heading(self) -> bool:
        return bool(self.nav[HAS_HEADING])

    def ending(self) -> str:
        """Why the mission is over, if it is."""
        nav = self.nav
        if nav[MISSION] == LOST and nav[IS_FACING_ANYWHERE] and not nav[HAS_HEADING]:
            return _FACING_UNKNOWN
        return ENDINGS[nav[MISSION] - ARRIVED] if nav[MISSION] >= ARRIVED else ""

    def call_off(self) -> None:
        if self.is_under_way():
            self.nav[MISSION] = IDLE
        self.nav[ROUTE_CELLS] = self.nav[TO_LOOK] = self.nav[SPINNING] = 0

    def lose_track(self, was_handled: bool) -> None:
        self.nav[MISSION] = MOVED if was_handled else LOST

    def pose(self) -> list[int]:
        """For telemetry."""
        nav = self.nav
        return (
            [nav[X_MM], nav[Y_MM], (nav[HEADING] * 360 + HALF_TURN) // TURN % 360, nav[MISSION]] if self.places else []
        )

    def summary(self) -> bytes:
        nav = self.nav
        plan = {"cell_mm": nav[CELL_MM], "is_learned": nav[IS_LEARNED], "places": self.places}
        own = {"pose": self.pose(), "faces_anywhere": nav[IS_FACING_ANYWHERE], "has_explored": self.has_explored()}
        return json.dumps(dict(plan, **own)).encode()

    def runs_from(self, at: int) -> bytes:
        return plan_file.runs_from(self.cells, at)

    def route(self) -> list[int]:
        """Some of its cells, from the robot on."""
        nav, count = self.nav, min(self.nav[ROUTE_CELLS], MAX_ROUTE)
        steps = range(0, count, count // _ROUTE_POINTS + 1)
        return [nav[ROUTE + (nav[ROUTE_CELLS] - 1 - step) % MAX_ROUTE] for step in steps]

    def plan(self) -> bytes:
        """The plan as it now stands, with all that the robot has added."""
        return plan_file.dump(self.nav, self.cells, self.places)

    def _next_goal(self) -> None:
        goal = self.goals.pop(0)
        begin(self.nav, GOING, goal[0], goal[1], 0)
