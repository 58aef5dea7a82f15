"""Measures the wheels with the sonars: which way each turns, where it starts, and how fast it goes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low
from typing import Any

from noctule.errors import BadInput, Failure
from noctule.files import write_whole
from noctule.link.board import Board
from noctule.link.telemetry import Reading, Telemetry
from noctule.robot.check import listen
from noctule.robot.file import RobotFile, load_robot_file
from noctule.robot.spin import lap_ms, panorama, turns_left
from noctule_fw.control.state import NO_ECHO_MM
from noctule_fw.devices.motors import FULL_DUTY
from noctule_fw.link import protocol
from noctule_sim.spec.robot import Robot
from noctule_sim.spec.settings import validated
from noctule_sim.spec.text import decode, encoding_of

WALL_MM = (350, 900)
_DUTIES = (0.4, 0.55, 0.7)  # tried in turn, until the robot moves
_NUDGE_S = 0.6
_APPROACH_MM = 40  # more than a turn about one wheel can bring the front sonar nearer
_LONGEST_SPIN_S = 26
_SPIN_TRIES = 3
_MOST_TRIM = 2


@dataclass(frozen=True)
class WheelFigures:
    reversed: bool
    start_duty: float
    full_speed_mm_s: int


@dataclass(frozen=True)
class Calibration:
    left: WheelFigures
    right: WheelFigures
    """Of the motors on the pins that robot.toml calls left and right."""
    swapped: bool | None
    """Whether those are really the other way round. None if the sonars cannot tell."""


def calibrate(board: Board, tell: Callable[[str], None] = lambda sentence: None) -> Calibration:
    """The robot must face a wall, with a clear floor around it. It will nudge forward, and turn about each wheel."""
    telemetry = Telemetry(board)
    try:
        return _Calibrator(telemetry, tell).run()
    finally:
        telemetry.leave()


class _Calibrator:
    def __init__(self, telemetry: Telemetry, tell: Callable[[str], None]) -> None:
        self._telemetry, self._tell = telemetry, tell
        self._pilot = telemetry.config["pilot"]
        self._angles_deg = [angle_deg for _, angle_deg in telemetry.sonars]
        self._front = min(range(len(self._angles_deg)), key=lambda sonar: abs(self._angles_deg[sonar]))
        self._is_armed = False
        self._left_turns: list[bool | None] = []

    def run(self) -> Calibration:
        if not WALL_MM[0] <= self._wall_mm() <= WALL_MM[1]:
            raise BadInput(f"The front sonar sees no wall at {WALL_MM[0]} to {WALL_MM[1]} mm; face the robot to one.")
        self._telemetry.arm(protocol.BY_DUTY)
        self._is_armed = True
        self._tell("Finding which way is forward.")
        signs = self._forward_signs()
        left, right = (self._measure(side, signs[side]) for side in (0, 1))
        if not 1 / _MOST_TRIM < left.full_speed_mm_s / right.full_speed_mm_s < _MOST_TRIM:
            raise Failure("The wheels' speeds differ too much to believe; check that both turn freely.")
        # The left wheel going forward should turn the robot right, and the right wheel left.
        verdicts = {turn != bool(side) for side, turn in enumerate(self._left_turns) if turn is not None}
        return Calibration(left, right, verdicts.pop() if len(verdicts) == 1 else None)

    def _move(self, left: float, right: float, seconds: float) -> list[Reading]:
        self._telemetry.command = (round(left * FULL_DUTY), round(right * FULL_DUTY))
        heard = list(listen(self._telemetry, seconds))
        if self._is_armed and any(reading.mode != protocol.BY_DUTY for reading in heard):
            raise Failure(f"The robot stopped: {self._telemetry.board.status()['stop_reason']}.")
        return heard

    def _wall_mm(self) -> int:
        self._move(0, 0, 0.4)
        heard = self._move(0, 0, 6 * max(2, len(self._angles_deg)) * self._pilot["slot_ms"] / 1000)
        return median_low(reading.distances_mm[self._front] or NO_ECHO_MM for reading in heard)

    def _forward_signs(self) -> tuple[int, int]:
        """Of the four ways to drive two motors, only one brings the wall nearer. Each try is undone."""
        for duty in _DUTIES:
            for left, right in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
                before_mm = self._wall_mm()
                self._move(left * duty, right * duty, _NUDGE_S)
                after_mm = self._wall_mm()
                self._move(-left * duty, -right * duty, _NUDGE_S)
                if before_mm <= 1.5 * WALL_MM[1] and after_mm < before_mm - _APPROACH_MM:
                    return left, right
        raise Failure("The robot never came nearer the wall; check the motors' battery and wires.")

    def _measure(self, side: int, sign: int) -> WheelFigures:
        """Speed is a straight line in duty, so two speeds give the dead band and the top."""
        self._tell(f"Turning on the {('left', 'right')[side]} motor, forward and then back.")
        slow = next(((duty, spin) for duty in _DUTIES if (spin := self._spin(side, sign * duty))), None)
        if slow is None:
            raise Failure(f"The {('left', 'right')[side]} motor turned no lap; check its wires and the battery.")
        slow_duty, (slow_mm_s, turn) = slow
        self._left_turns.append(turn)
        step = 0.18 * (self._pilot["top_speed_mm_s"] / slow_mm_s - 1)  # aims near the speed of a real drive
        fast_duty = min(1, slow_duty + min(0.45, max(0.12, step)))
        fast = self._spin(side, -sign * fast_duty)  # backward, which also unwinds the cable
        if fast is None or fast[0] <= slow_mm_s:
            raise Failure("The laps gave no clear speed; try on a smooth floor, with a charged battery.")
        slope_mm_s = (fast[0] - slow_mm_s) / (fast_duty - slow_duty)
        start_duty = max(0.0, slow_duty - slow_mm_s / slope_mm_s)
        return WheelFigures(sign < 0, round(start_duty, 3), round(fast[0] + slope_mm_s * (1 - fast_duty)))

    def _spin(self, side: int, duty: float) -> tuple[float, bool | None] | None:
        """The wheel's speed, and whether the robot turned left. None if it makes no lap."""
        duties = (0.0, duty) if side else (duty, 0.0)
        for _ in range(_SPIN_TRIES):
            self._move(*duties, 0.5)
            heard: list[Reading] = []
            for _ in range(_LONGEST_SPIN_S):
                heard += self._move(*duties, 1)
                if any(reading.overridden for reading in heard):
                    break
                view = panorama(heard, self._pilot["range_mm"])
                if lap := lap_ms(view):
                    self._move(0, 0, 0.4)
                    return 2 * math.pi * self._pilot["track_mm"] * 1000 / lap, turns_left(view, self._angles_deg, lap)
            else:
                return None
        raise Failure("The guard kept stopping the turn; clear half a metre around the robot.")


def save_calibration(path: Path, calibration: Calibration) -> RobotFile:
    """Edit the file in place, keeping its comments, its encoding and its line ends.

    The top speed falls to what the slower wheel can do, or the robot would veer.
    """
    import tomlkit

    before = load_robot_file(path)
    data = path.read_bytes()
    text = decode(data)
    document: Any = tomlkit.parse(text.replace("\r\n", "\n"))
    motors = document["board"]["motors"]
    motors["measured"] = True
    sides = ("right", "left") if calibration.swapped else ("left", "right")
    pins = [
        {key: int(motors[side][key]) for key in ("pwm", "in1", "in2") if key in motors[side]}
        for side in ("left", "right")
    ]
    for side, wheel_pins, figures in zip(sides, pins, (calibration.left, calibration.right), strict=True):
        motors[side].update({**wheel_pins, **vars(figures)})
    slower_mm_s = min(calibration.left.full_speed_mm_s, calibration.right.full_speed_mm_s)
    if slower_mm_s < before.robot.wheels.top_speed_mm_s:
        document.setdefault("wheels", {})["top_speed_mm_s"] = slower_mm_s
    after = RobotFile.of(validated(Robot, document.unwrap(), str(path)), str(path))
    edited = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
    write_whole(path, edited.encode(encoding_of(data), errors="replace"))
    return after
