"""Driving from the host, by a person's keys or by the model."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from noctule.errors import BadInput, Failure
from noctule.link.board import Board
from noctule.link.telemetry import Telemetry
from noctule.robot.keyboard import Keys
from noctule.robot.recording import Recording, Watch, claim_log
from noctule_fw.control.wheel_law import SPIN_DEG
from noctule_fw.link import protocol

_STEPS_DEG = {"left": 30, "right": -30}
IDLE_STOP_S = 3.0


class Helm(Protocol):
    mode: int

    def command(self, now_s: float) -> tuple[int, int] | None:
        """The two numbers that protocol.py gives for the mode. None ends the drive."""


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
            steer_deg = self._steer_deg + _STEPS_DEG[key] if key in _STEPS_DEG else 0
            self._steer_deg = max(-SPIN_DEG, min(SPIN_DEG, steer_deg))
            self._moves_until_s = now_s + IDLE_STOP_S if key in ("up", "left", "right") else now_s
        return self._steer_deg, int(now_s < self._moves_until_s)


class ModelHelm:
    """The arrows point to a direction in the room, and the model avoids what is in the way. A bearing of 0 wanders."""

    mode = protocol.BY_MODEL

    def __init__(self, keys: Keys = list, bearing_deg: int = 0) -> None:
        self._keys = keys
        self._direction_deg = bearing_deg % 360
        self._moves = self._can_point = True

    def fit(self, telemetry: Telemetry) -> None:
        self._can_point = telemetry.reads_bearing
        if self._direction_deg and not self._can_point:
            raise BadInput("The board's model reads no bearing, so it cannot be pointed; flash one from the simulator.")

    def command(self, now_s: float) -> tuple[int, int] | None:
        for key in self._keys():
            if key == "quit":
                return None
            points = self._can_point and key in _STEPS_DEG
            self._direction_deg = (self._direction_deg + _STEPS_DEG[key] - 1) % 360 + 1 if points else 0
            self._moves = points or key == "up"
        return self._direction_deg, protocol.KEEPS_TO if self._moves else 0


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
    force: bool = False,
    watch: Watch = lambda telemetry, reading: None,
) -> Drive:
    """Until the helm quits, Ctrl-C, or `seconds` of the board's time. A robot that has stopped is never rearmed."""
    if log:
        claim_log(log, force)
    telemetry, tally = Telemetry(board), Drive()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.callback(telemetry.leave)
        if isinstance(helm, ModelHelm):
            helm.fit(telemetry)
        while not telemetry.read():  # the guard would only hold a robot whose sonars have not all reported
            pass
        telemetry.arm(helm.mode)
        recording = stack.enter_context(Recording(log, telemetry.sonars, force)) if log else None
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
