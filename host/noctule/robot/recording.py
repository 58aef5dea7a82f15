"""Writing telemetry to a CSV log as it arrives, through lost connections."""

import csv
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from noctule.errors import BadInput, Failure
from noctule.files import as_text, claim
from noctule.link.board import Board
from noctule.link.holding import Stopped
from noctule.link.port import Disconnected
from noctule.link.telemetry import Reading, Telemetry
from noctule_fw.link import protocol

Watch = Callable[[Telemetry, Reading], None]
"""Shown each reading as it comes."""

_RECONNECT_EVERY_S = 0.5


def claim_log(path: Path, force: bool) -> None:
    claim(path, force=force, suffixes=[".csv", ".txt", ".log"] if path.suffix else [])


class Recording:
    """Each row reaches the file at once and whole, so even a kill leaves a readable log."""

    def __init__(self, path: Path, sonars: Sequence[tuple[str, int]], force: bool = False) -> None:
        claim_log(path, force)
        path.parent.mkdir(parents=True, exist_ok=True)
        self.rows = self.lost = 0
        self.is_complete = True
        self._file = path.open("w", encoding="utf-8", newline="")
        self._writer = csv.writer(self._file, lineterminator="\n")
        distances = [f"{name}@{angle_deg}_mm" for name, angle_deg in sonars]
        statuses = [f"{name}_status" for name, _ in sonars]
        marks = ["bearing_deg", "decision", "steer_deg", "turned_deg", "moving", "overridden", "train", "lost"]
        self._write(["time_ms", *distances, *statuses, *marks])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._file.close()

    def add(self, reading: Reading) -> None:
        by_person = reading.mode == protocol.BY_PERSON
        is_example = by_person and reading.moving and not reading.overridden
        steering = [reading.bearing_deg, reading.decision, reading.steer_deg if by_person else None, reading.turned_deg]
        marks = [int(reading.moving), int(reading.overridden), int(is_example), reading.lost]
        self._write([reading.time_ms, *reading.distances_mm, *reading.statuses, *steering, *marks])
        self.rows += 1
        self.lost += reading.lost

    def _write(self, cells: Sequence[object]) -> None:
        self._writer.writerow(map(as_text, cells))
        self._file.flush()


def record(
    connect: Callable[[], Board],
    out: Path,
    *,
    seconds: float | None = None,
    force: bool = False,
    watch: Watch = lambda telemetry, reading: None,
    tell: Callable[[str], None] = lambda sentence: None,
) -> Recording:
    """Log for `seconds` of the board's time, or until Ctrl-C. `connect` is called again after a lost connection."""
    claim_log(out, force)
    limit_ms = float("inf") if seconds is None else 1000 * seconds
    with connect() as first_board:
        telemetry = Telemetry(first_board)
        with Recording(out, telemetry.sonars, force) as recording, suppress(KeyboardInterrupt):
            time_ms = 0
            try:
                while time_ms < limit_ms:
                    try:
                        for reading in telemetry.read():
                            time_ms = reading.time_ms
                            if time_ms < limit_ms:
                                recording.add(reading)
                                watch(telemetry, reading)
                    except Disconnected as error:
                        tell(f"{error} Waiting for it.")
                        if not _reconnect(telemetry, connect, (limit_ms - time_ms) / 1000):
                            recording.lost += int((limit_ms - time_ms) // telemetry.config["pilot"]["slot_ms"])
                            recording.is_complete = False
                            break
                        tell("The board is back.")
            finally:
                with telemetry.board:
                    telemetry.leave()
    return recording


def _reconnect(telemetry: Telemetry, connect: Callable[[], Board], within_s: float) -> bool:
    telemetry.board.link.port.close()
    deadline_s = time.monotonic() + within_s
    while time.monotonic() < deadline_s:
        try:
            telemetry.board = connect()
            is_same_robot = telemetry.board.config()["pilot"] == telemetry.config["pilot"]
            if is_same_robot:
                telemetry.start(telemetry.board)
                return True
        except Stopped:
            raise
        except (BadInput, Failure):
            telemetry.board.link.port.close()
            time.sleep(_RECONNECT_EVERY_S)
        else:
            raise Failure("The board came back with other sonars, so this log ends here; start a new one.")
    return False
