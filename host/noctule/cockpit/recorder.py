"""Recording a drive, and counting its examples of each direction."""

import math
import os
from bisect import bisect
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import BinaryIO

from noctule.cockpit.folder import WorkFolder
from noctule.cockpit.state import PageState, Values
from noctule.cockpit.wording import for_a_page
from noctule.errors import BadInput
from noctule.files import write_whole
from noctule.robot.running.recording import Recording
from noctule.robot.running.session import Mode, Reading, Session

_EDGES_DEG = (-67.5, -15, 15, 67.5)
_ROWS_AN_UPDATE = 8
_READING = RLock()  # one log at a time, or their threads would crowd out the robot's


def by_direction(angles_deg: Iterable[float]) -> list[int]:
    """How many are hard left, left, straight, right and hard right."""
    counts = Counter(bisect(_EDGES_DEG, -angle_deg) for angle_deg in angles_deg)
    return [counts[direction] for direction in range(len(_EDGES_DEG) + 1)]


def facts_of(path: Path) -> Values:
    """How long a drive lasts, and the examples that `evolve` would learn from. It takes only logs of equal `sonars`."""
    from noctule.logs.log import LogFormat, log_from_table, open_table
    from noctule.logs.names import label_numbers

    facts: Values = {}
    with _READING:
        table, form = open_table(path, LogFormat())
        with suppress(BadInput):
            times_ms = table.numbers(clock, "a time").tolist() if (clock := table.headed("time.ms")) else []
            if times_ms := list(filter(math.isfinite, times_ms)):
                facts["seconds"] = (max(times_ms) - min(times_ms)) / 1000
        try:
            log = log_from_table(table, form, labelled=True)
        except BadInput as error:
            return facts | {"trouble": for_a_page(str(error))}
    angles_deg = filter(math.isfinite, label_numbers(log.labels.tolist()))
    return facts | {"examples": by_direction(angles_deg), "sonars": _sonars_key(log.sensors)}


def _sonars_key(sonars: Iterable[tuple[str, int | None]]) -> str:
    return " ".join(f"{name.casefold()}@{angle_deg}" for name, angle_deg in sonars)


class Recorder:
    def __init__(self, state: PageState, folder: WorkFolder) -> None:
        self._state, self._folder, self._lock = state, folder, RLock()
        self._written: BinaryIO
        self._recording: Recording | None = None
        self._name, self._sonars, self._started_ms, self._examples = "", "", 0, by_direction([])

    def start(self, path: Path, session: Session) -> None:
        with self._lock:
            if self._recording:
                raise BadInput(f"{self._name} is being recorded; finish that first.")
            self._recording = Recording(
                path, session.sonars, has_pose=session.has_gyro, has_battery=session.has_battery
            )
            self._written = path.open("rb")  # an open file can still be read after it is deleted
            self._name, self._sonars, self._examples = path.name, _sonars_key(session.sonars), by_direction([])
            self._publish(0)

    def add(self, reading: Reading) -> None:
        with self._lock:
            if not (recording := self._recording):
                return
            if not recording.rows:
                self._started_ms = reading.time_ms
            time_ms = reading.time_ms - self._started_ms
            try:
                recording.add(replace(reading, time_ms=time_ms))
            except OSError as error:
                self.finish()
                self._state.notify(f"Cannot write {self._name}: {error.strerror}.", is_trouble=True)
                return
            if reading.mode == Mode.HOST and reading.moving and not reading.overridden:
                self._examples = [
                    sum(pair) for pair in zip(self._examples, by_direction([reading.steer_deg]), strict=True)
                ]
            if recording.rows % _ROWS_AN_UPDATE == 0:
                self._publish(time_ms)

    def finish(self) -> None:
        with self._lock:
            recording, self._recording = self._recording, None
            if not recording:
                return
            written = self._written
            self._state.update(recording=None)
        with suppress(OSError), recording:  # closing repeats the error of a write that failed
            pass
        try:
            with written:
                self._state.notify(self._keep(recording.path, written))
        except OSError as error:
            self._state.notify(f"The recording {recording.path.name} is lost: {error.strerror}.", is_trouble=True)

    def _keep(self, path: Path, written: BinaryIO) -> str:
        """Writes the log anew if it was deleted or replaced meanwhile. Says what is on the disk."""
        data = written.read()
        rows = max(0, data.count(b"\n") - 1)
        if path.exists() and os.path.samestat(path.stat(), os.fstat(written.fileno())):
            return f"Wrote {rows:,} rows to {path.name}."
        free = path.with_name(self._folder.free_name("drive", path.suffix)) if os.path.lexists(path) else path
        write_whole(free, data)
        return f"{path.name} was removed during the recording, so its {rows:,} rows were written anew to {free.name}."

    def _publish(self, time_ms: int) -> None:
        counted = {"examples": self._examples, "sonars": self._sonars}
        self._state.update(recording={"name": self._name, "seconds": time_ms // 1000, **counted})
