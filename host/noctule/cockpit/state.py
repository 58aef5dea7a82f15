"""What every page shows. The server keeps it all, so a reload or a second tab is never out of step."""

import math
import time
from collections import deque
from collections.abc import Callable
from itertools import count, islice
from threading import Lock
from typing import Any

from noctule.cockpit.wording import for_a_page

_KEPT_FRAMES = 400  # enough to fill a new page's chart; a page that is farther behind skips the rest

Values = dict[str, Any]


class Pace:
    """Works out when some work will end, by `time.monotonic`: from its steps, and until those tell, from `usual_s`."""

    def __init__(self, usual_s: float = math.inf) -> None:
        self._ends_s = time.monotonic() + usual_s
        self._first_s, self._first, self._done, self._total = 0.0, 0, 0, -1

    def shown(self, done: int, total: int, status: str, left_s: float | None = None) -> Values:
        """A `Report`, for a page. Work that knows better than its steps gives `left_s`."""
        now_s = time.monotonic()
        if total != self._total or done < self._done:  # a new stage
            self._first_s, self._first = now_s, done
        elif done > max(self._done, self._first + 1):
            self._ends_s = now_s + (total - done) * (now_s - self._first_s) / (done - self._first)
        self._done, self._total = done, total
        self._ends_s = self._ends_s if left_s is None else now_s + left_s
        ends_s = round(self._ends_s) if self._ends_s < math.inf else None
        return {"done": done, "total": total, "status": status, "ends_s": ends_s}


class PageState:
    """Named sections, each replaced whole, and the latest frames. Any thread may write."""

    def __init__(self) -> None:
        self.sections: Values = {}
        self.listeners = set[Callable[[], object]]()
        self._frames = deque[Values](maxlen=_KEPT_FRAMES)
        self._frame_count = 0
        self._notices = count(1)
        self._lock = Lock()

    def update(self, **sections: object) -> None:
        with self._lock:
            changed = {name: value for name, value in sections.items() if self.sections.get(name, ...) != value}
            self.sections = self.sections | changed
        if changed:
            self._call_listeners()

    def notify(self, sentence: str, *, is_trouble: bool = False) -> None:
        self.update(notice={"number": next(self._notices), "text": for_a_page(sentence), "is_trouble": is_trouble})

    def add(self, frame: Values) -> None:
        with self._lock:
            self._frames.append(frame)
            self._frame_count += 1
        self._call_listeners()

    def forget_frames(self) -> None:
        with self._lock:
            self._frames.clear()

    def reader(self) -> Callable[[], Values]:
        """Each call of the result gives what is new since the last."""
        seen: Values = {}
        seen_frames = 0

        def changes() -> Values:
            nonlocal seen, seen_frames
            with self._lock:
                sections = {name: value for name, value in self.sections.items() if seen.get(name, ...) is not value}
                frames = list(islice(reversed(self._frames), self._frame_count - seen_frames))
                seen, seen_frames = self.sections, self._frame_count
            return {"sections": sections, "frames": frames[::-1]}

        return changes

    def _call_listeners(self) -> None:
        for listener in tuple(self.listeners):
            listener()
