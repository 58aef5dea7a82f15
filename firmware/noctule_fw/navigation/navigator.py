"""The navigator as a board holds it: its arrays, its plan's file, and the orders that a host has left."""

import json
from array import array
from collections.abc import Iterable, Iterator
from typing import Any

from noctule_fw import codes
from noctule_fw.control.native import ptr32
from noctule_fw.interfaces import Files
from noctule_fw.navigation.integers import HALF_TURN, TURN, zero
from noctule_fw.navigation.map import plan_file
from noctule_fw.navigation.map.planner import CELLS_BYTES
from noctule_fw.navigation.pose import health
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.slot import navigate
from noctule_fw.navigation.tasks import layout as task
from noctule_fw.navigation.tasks import queue
from noctule_fw.navigation.tasks.home import head_home, is_last_leg_home
from noctule_fw.storage import parked, store

_LEAST_EXPLORING_MS = 4000


class Navigator:
    def __init__(self, files: Files) -> None:
        self.cells = bytearray(CELLS_BYTES)
        self.nav = array("i")
        self._make_room(pose.LEARNED_WALLS * pose.WALL_SIZE)
        self.hazards = array("i")
        self.fence: Any = None  # if there are any
        self.home: list[Any] = []  # empty with no plan
        self.file_name = ""  # the stored plan, which an exploration leaves alone
        self.places_at = 0
        self.orders: list[int] = []  # legs, for the next start only
        self.is_drawing = False  # from when it starts to explore, until that map is stored
        self.explored_to: list[int] = []  # its `report` at the end of the last run, if that drew a map
        self._files = files
        self._legs = array("i")
        self._parked: list[Any] = []
        self._parked_digest = -1
        self._before: list[int] = []  # its report as it set out, if it knew where it was

    def load(self, name: str) -> None:
        """The robot is then taken to be at the plan's home."""
        self.home, self.file_name, self.orders, self.fence = [], "", [], None
        store.check_seal(self._files, name)
        with self._files.open(name) as file:
            self._make_room(plan_file.wall_words(file))
            self.hazards = plan_file.load(file, self.nav, self.cells)
            self.places_at = file.tell()
        if self.hazards:
            from noctule_fw.navigation.fence import Fence

            self.fence = Fence(self)
        self.home = self._place(name, plan_file.HOME)
        if not self.home:
            raise codes.Refusal(codes.UNKNOWN_FORMAT)
        self.file_name = name
        self.nav[pose.HOME_X_MM], self.nav[pose.HOME_Y_MM] = self.home[:2]
        self.put_down(self.home[0], self.home[1], self.home[2], False)

    def wake(self, is_new: bool) -> None:
        """After `load`, when nobody has said where the robot is: where it last parked on this plan, or else at home."""
        self._parked = parked.recall(self._files, self.file_name)
        x_mm, y_mm, heading_deg = (self._parked or self.home)[:3]
        health.wake(self.nav, x_mm, y_mm, heading_deg, health.NEW_PLAN if is_new else health.OWN_GUESS)

    def park(self) -> None:
        """Once the robot stands, it saves a pose that it was told or that has been borne out."""
        nav = self.nav
        is_told = nav[pose.HEALTH] == health.UNKNOWN and not (nav[pose.UNTOLD] or nav[pose.FACES_ANYWHERE])
        digest = nav[pose.X_MM] + nav[pose.Y_MM] + nav[pose.HEADING]  # so that an idle board allocates nothing
        if digest != self._parked_digest and self.file_name and (is_told or not nav[pose.IS_GUESS]):
            self._parked_digest = digest
            self._parked = parked.remember(self._files, self.file_name, self.report()[:3], self._parked)

    def put_down(self, x_mm: int, y_mm: int, heading_deg: int | None, is_exact: bool) -> None:
        health.put_down(self.nav, x_mm, y_mm, heading_deg, is_exact)
        self.nav[task.OUTCOME] = 0

    def lose(self, code: int) -> None:
        health.lose(self.nav, code)

    def is_lost(self) -> bool:
        return self.nav[pose.HEALTH] == health.LOST

    def is_guessing(self) -> bool:
        """By its memory or its search, with too little to show for it."""
        return self.nav[pose.UNTOLD] == health.OWN_GUESS

    def miss_turns(self, code: int) -> None:
        """The gyro cannot tell what happens to the robot. After a short gap, with no code, it only looks round."""
        if health.is_placed(self.nav):
            x_mm, y_mm, heading_deg = self.report()[:3]
            self.lose(code) if code else self.put_down(x_mm, y_mm, heading_deg, False)

    def take_legs(self, mission: str | list[str] | None, limit_ms: int) -> list[int]:
        """The button's mission, or else the host's orders. A Refusal says why it cannot set out on them."""
        legs, self.orders = self.orders, []
        if mission == "explore":
            legs = queue.exploring_legs(limit_ms)
        elif mission:
            legs = []
            for name in mission if self.file_name else ():
                if not (place := self._place(self.file_name, name)):
                    raise codes.Refusal(codes.NO_SUCH_PLACE, name)
                legs += queue.leg_to(place[0], place[1])
        if not legs:
            raise codes.Refusal(codes.NO_ORDERS if self.home else codes.NO_PLAN)
        return legs

    def start(self, legs: list[int], state: ptr32) -> None:
        self.is_drawing, self.explored_to = legs[task.LEG_TASK] == task.EXPLORE, []
        self._before = self.report() if self.home and health.is_placed(self.nav) else []
        is_afresh = self.is_drawing and legs[task.LEG_X_MM] == legs[task.LEG_Y_MM] == plan_file.EXPLORING_HOME_MM
        if is_afresh:
            plan_file.load_blank(self.nav, self.cells)
            if self.fence and self._before:
                self.fence.start_exploring()
            else:
                self.hazards, self.fence = array("i"), None
            self.home = [plan_file.EXPLORING_HOME_MM, plan_file.EXPLORING_HOME_MM, 0]
            self.nav[pose.HOME_X_MM] = self.nav[pose.HOME_Y_MM] = plan_file.EXPLORING_HOME_MM
            self.put_down(self.home[0], self.home[1], 0, True)
        self._legs = array("i", legs)
        queue.start(self.nav, self._legs, state, len(legs) // task.LEG_SIZE)

    def step(self, state: ptr32, config: ptr32, sonar: int, may_move: bool) -> None:
        navigate(self.nav, self.cells, self._legs, state, config, sonar, may_move)

    def leads_home(self, legs: ptr32, done: int) -> bool:
        """Whether only the way home is left of these."""
        return is_last_leg_home(legs, len(legs) // task.LEG_SIZE, done, *self.home[:2]) if self.home else False

    def head_home(self, state: ptr32) -> int:
        """Returns the code with which to end there, or 0 if it does not know the way."""
        nav = self.nav
        if nav[task.TASK] and self.leads_home(self._legs, nav[task.LEGS_DONE]):
            return 0 if self.fence and self.fence.later is not None else codes.ARRIVED
        if not (self.home and health.is_placed(nav)):
            return 0
        if self.fence:
            self.fence.later = None
        self._legs = self._legs or array("i", queue.leg_to(0, 0))
        head_home(nav, self._legs, state, self.home[0], self.home[1])
        return codes.WENT_HOME

    def call_off(self) -> None:
        if self.nav[task.TASK]:  # it was between two legs
            self.nav[task.OUTCOME] = 0
        queue.end(self.nav)

    def keep_drawing(self) -> None:
        """An exploration's map is stored beside the plan, and takes its place only on a board that had none."""
        self.is_drawing = False
        has_moved = self.nav[task.LEGS_DONE] or self.nav[task.CLOCK_MS]
        plan, home = self.file_name, [json.dumps({plan_file.HOME: self.home}).encode()]
        try:
            if self.nav[task.LEGS_DONE] or self.nav[task.CLOCK_MS] >= _LEAST_EXPLORING_MS:
                store.save(self._files, "explored", self._parts(home))
                self.explored_to = self.report()
                if not plan:
                    self.save_plan(home)
        finally:
            if plan:
                self.load(plan)
                if has_moved or not self._before:
                    self.lose(codes.EXPLORED_SINCE)
                else:
                    self.put_down(self._before[0], self._before[1], self._before[2], True)
            elif not self.file_name:
                self.home = []

    def save_plan(self, places: Iterable[bytes]) -> None:
        """With all that the robot has added, and these places. The pose stays as it is."""
        places_at = sum([len(part) for part in plan_file.dump(self.nav, self.cells, self.hazards)])
        self.file_name, self.places_at = store.save(self._files, "plan", self._parts(places)), places_at
        self._parked_digest = -1  # the saved pose names its plan's file

    def report(self) -> list[int]:
        """As telemetry.py's POSE_LAYOUT."""
        nav = self.nav
        heading_deg = (nav[pose.HEADING] * 360 + HALF_TURN) // TURN % 360
        outcome = nav[pose.LOST_BY] if self.is_lost() else nav[task.OUTCOME]
        where = [nav[pose.X_MM], nav[pose.Y_MM], heading_deg, nav[pose.UNCERTAINTY_MM], nav[pose.HEALTH]]
        return where + [nav[task.TASK], nav[task.LEGS_DONE], outcome]

    def _make_room(self, wall_words: int) -> None:
        """It only grows, so a plan that has been loaded once can always be loaded again."""
        if (size := task.FIXED_SIZE + wall_words) > len(self.nav):
            nav = array("i", range(size))  # zeros would need a second copy for a moment
            zero(nav, 0, size)
            self.nav = nav

    def _parts(self, places: Iterable[bytes]) -> Iterator[bytes]:
        yield from plan_file.dump(self.nav, self.cells, self.hazards)
        yield from places

    def _place(self, file_name: str, name: str) -> list[int]:
        """A board can match letter case only in ASCII."""
        with self._files.open(file_name) as file:
            file.seek(self.places_at)
            for other, place in plan_file.places(file):
                if other.encode().lower() == name.encode().lower():
                    return place
        return []
