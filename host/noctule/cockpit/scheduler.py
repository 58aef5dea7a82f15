"""Who has the robot. One page steers at a time, any can stop, and what moves lasts only while its page answers.

The server stamps each message with the session's clock, and a page answers with the last stamp that it saw. A lease
runs from that stamp, not from the answer's arrival, so words that were held up on the way move nothing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event, Lock

from noctule.errors import BadInput

PAGE_LEASE_S = 0.45  # with a slot and its ping, the wheels stop within 600 ms
BY_HAND = "hand"


class Ended(Exception):
    """Unwinds the work of an activity that is over."""


@dataclass(eq=False)
class Activity:
    name: str
    page: str
    work: Callable[["Activity"], object]
    """Runs on the robot's thread. A sentence that it returns is shown."""
    until_s: float = math.inf
    """The end of its lease. One that turns no wheel needs none."""
    steer_deg: float | None = None
    """The page's keys or stick. None is let go."""
    ended: str | None = None
    """What follows "because", or "" if it was idle anyway."""

    @property
    def moves(self) -> bool:
        return self.until_s < math.inf

    @property
    def is_idle(self) -> bool:
        return self.ended is not None or (self.name == BY_HAND and self.steer_deg is None)

    def life_s(self, now_s: float) -> float:
        """What is left of the lease. Raises Ended if the activity is over."""
        if now_s >= self.until_s:
            self.end("its page fell silent")
        if self.ended is not None:
            raise Ended
        return self.until_s - now_s

    def end(self, reason: str) -> None:
        if self.ended is None:
            self.ended = "" if self.is_idle else reason


class Scheduler:
    """The server calls `start`, `heartbeat`, `leave` and `stop`. The robot's thread calls `take` and `finish`."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.running: Activity | None = None
        self.wants_stop = Event()
        self._clock = clock
        self._waiting: Activity | None = None
        self._lock = Lock()

    def start(self, activity: Activity, stamp_s: float | None = None) -> None:
        """One that moves gives a stamp. It takes over from its own page's drive, or from any that only stands."""
        if stamp_s is not None:
            if not 0 <= self._clock() - stamp_s < PAGE_LEASE_S:
                raise BadInput("The page is lagging behind the robot, so nothing was started; try again.")
            activity.until_s = stamp_s + PAGE_LEASE_S
        with self._lock:
            for other in self._activities():
                if not other.moves:
                    raise BadInput("The robot is busy; wait until that is done.")
                if other.page != activity.page and not other.is_idle:
                    raise BadInput("Another page is steering; press STOP first.")
                if other.name == activity.name == BY_HAND and other.page == activity.page and other.ended is None:
                    other.steer_deg = activity.steer_deg
                    return
            for other in self._activities():
                other.end("you took over")
            self._waiting = activity

    def heartbeat(self, page: str, stamp_s: float, steer_deg: float | None) -> None:
        """It never starts anything, and a lapsed lease stays lapsed."""
        now_s = self._clock()
        with self._lock:
            for activity in self._activities():
                if activity.page == page and stamp_s <= now_s < activity.until_s:
                    activity.until_s = max(activity.until_s, stamp_s + PAGE_LEASE_S)
                    activity.steer_deg = steer_deg

    def leave(self, page: str, reason: str) -> None:
        with self._lock:
            for activity in self._activities():
                if activity.page == page and activity.moves:
                    activity.end(reason)

    def stop(self) -> None:
        with self._lock:
            for activity in self._activities():
                activity.end("STOP was pressed")
            self.wants_stop.set()

    def take(self) -> Activity | None:
        """A STOP goes to the board before anything that was started after it."""
        with self._lock:
            if self.wants_stop.is_set() and self._waiting and self._waiting.moves:
                return None
            self.running, self._waiting = self._waiting, None
            return self.running

    def finish(self) -> None:
        self.running = None

    def drop_drives(self) -> None:
        """For a lost connection: nothing that waits may move the robot once it is back."""
        with self._lock:
            if self._waiting and self._waiting.moves:
                self._waiting = None

    def _activities(self) -> list[Activity]:
        return [activity for activity in (self.running, self._waiting) if activity]
