"""Driving from the host, by a person's keys or by the model."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from noctule.errors import Failure
from noctule.link.board import Board
from noctule.link.telemetry import Telemetry
from noctule.robot.keyboard import Keys
from noctule.robot.recording import Recording, Watch, check_unused
from noctule_fw import protocol
from noctule_fw.wheel_law import SPIN_DEG

STEP_DEG = 30
IDLE_STOP_S = 3.0


class Helm(Protocol):
    mode: int

    def command(self, now_s: float) -> tuple[int, int] | None:
        """An angle, and 1 to move or 0 to stand. None ends the drive."""


class PersonHelm:
    """A terminal sends no key-up, so each arrow steps an angle that then stays set."""

    mode = protocol.BY_PERSON

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._steer_deg = 0
        self._moves_until_s = float("-inf")

    def command(self, now_s: float) -> tuple[int, int] | None:
        if now_s >= self._moves_until_s:
            self._steer_deg = 0
        for key in self._keys():
            if key == "quit":
                return None
            self._steer_deg = _stepped(self._steer_deg, key, SPIN_DEG)
            self._moves_until_s = now_s + IDLE_STOP_S if key in ("up", "left", "right") else now_s
        return self._steer_deg, int(now_s < self._moves_until_s)


class ModelHelm:
    """The arrows point and the model avoids. A bearing of 0 wanders."""

    mode = protocol.BY_MODEL

    def __init__(self, keys: Keys = list, bearing_deg: int = 0) -> None:
        self._keys = keys
        self._bearing_deg = bearing_deg
        self._moves = True

    def command(self, now_s: float) -> tuple[int, int] | None:
        for key in self._keys():
            if key == "quit":
                return None
            self._bearing_deg = _stepped(self._bearing_deg, key, 180)
            self._moves = key in ("up", "left", "right")
        return self._bearing_deg, int(self._moves)


def _stepped(angle_deg: int, key: str, limit_deg: int) -> int:
    step_deg = {"left": STEP_DEG, "right": -STEP_DEG}.get(key)
    return max(-limit_deg, min(limit_deg, angle_deg + step_deg)) if step_deg else 0


@dataclass
class Drive:
    rows: int = 0
    lost: int = 0
    overridden: int = 0
    """The slots in which the guard overrode the steering."""
    seconds: float = 0.0


def drive(
    board: Board,
    helm: Helm,
    *,
    seconds: float | None = None,
    log: Path | None = None,
    watch: Watch = lambda telemetry, reading: None,
) -> Drive:
    """Until the helm quits, Ctrl-C, or `seconds` of the board's time. A robot that has stopped is never rearmed."""
    if log:
        check_unused(log)
    telemetry, tally = Telemetry(board), Drive()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.callback(telemetry.leave)
        while not telemetry.read():  # the guard would only hold a robot whose sonars have not all reported
            pass
        telemetry.arm(helm.mode)
        recording = stack.enter_context(Recording(log, telemetry.sonars)) if log else None
        while (seconds is None or tally.seconds < seconds) and (command := helm.command(board.link.port.time_s())):
            telemetry.command = command
            for reading in telemetry.read():
                if reading.mode != helm.mode:
                    status = board.status()
                    raise Failure(f"The robot stopped: {status['fault'] or status['stop_reason']}.")
                tally.rows, tally.lost = tally.rows + 1, tally.lost + reading.lost
                tally.overridden += reading.overridden
                tally.seconds = reading.time_ms / 1000
                if recording:
                    recording.add(reading)
                watch(telemetry, reading)
    return tally
