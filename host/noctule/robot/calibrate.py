"""Measures the wheels with the sonars: which way each turns, where it starts, and how fast it goes."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median_low
from typing import Any, NamedTuple

from noctule.errors import BadInput, Failure
from noctule.files import write_whole
from noctule.robot.file import RobotFile, load_robot_file
from noctule.robot.session import Mode, Reading, Session
from noctule.robot.spin import lap_ms, panorama, turns_left
from noctule_fw.control.state import NO_ECHO_MM
from noctule_sim.spec.robot import Robot
from noctule_sim.spec.settings import validated
from noctule_sim.spec.text import decode, encoding_of

WALL_MM = (350, 900)
_DUTIES = (0.4, 0.55, 0.7)  # tried in turn, until the robot moves
_NUDGE_S = 0.6
_APPROACH_MM = 40  # well above the sonar's noise
_DOUBT_SHARE = 0.3
_LONGEST_SPIN_S = 26
_SPIN_TRIES = 3
_MOST_TRIM = 2
_UNSURE = (
    "The robot made no clear move toward the wall, so nothing was saved; "
    "face it squarely to a bare wall, and check the motors' battery and wires."
)


class _Nudge(NamedTuple):
    signs: tuple[int, int]
    """Of the two duties that brought the wall nearer."""
    duty: float
    travel_mm: float


@dataclass(frozen=True)
class WheelFigures:
    reversed: bool
    start_duty: float
    full_speed_mm_s: int

    def speed_mm_s(self, duty: float) -> float:
        return max(0, duty - self.start_duty) / (1 - self.start_duty) * self.full_speed_mm_s


@dataclass(frozen=True)
class Calibration:
    left: WheelFigures
    right: WheelFigures
    """Of the motors on the pins that robot.toml calls left and right."""
    swapped: bool | None
    """Whether those are really the other way round. None if the sonars cannot tell."""


def calibrate(session: Session, tell: Callable[[str], None] = lambda sentence: None) -> Calibration:
    """The robot must face a wall, with a clear floor around it. It will nudge forward, and turn about each wheel."""
    try:
        return _Calibrator(session, tell).run()
    finally:
        with suppress(Failure):  # a board that cannot be told stops by itself
            session.stop()


class _Calibrator:
    def __init__(self, session: Session, tell: Callable[[str], None]) -> None:
        self._session, self._tell = session, tell
        self._pilot = session.config["pilot"]
        self._angles_deg = [angle_deg for _, angle_deg in session.sonars]
        self._front = min(range(len(self._angles_deg)), key=lambda sonar: abs(self._angles_deg[sonar]))
        self._left_turns: list[bool | None] = []

    def run(self) -> Calibration:
        if not WALL_MM[0] <= self._wall_mm() <= WALL_MM[1]:
            raise BadInput(f"The front sonar sees no wall at {WALL_MM[0]} to {WALL_MM[1]} mm; face the robot to one.")
        self._session.arm(Mode.DUTY)
        self._tell("Finding which way is forward.")
        nudges = self._straight_nudges()
        left, right = self._measure(0), self._measure(1)
        if not 1 / _MOST_TRIM < left.full_speed_mm_s / right.full_speed_mm_s < _MOST_TRIM:
            raise Failure("The wheels' speeds differ too much to believe; check that both turn freely.")
        believed = [nudge for nudge in nudges if self._agrees(nudge, left, right)]
        if len(believed) != 1:
            raise Failure(_UNSURE)
        signs = believed[0].signs
        forward_turns = self._forward_turns_left(signs)
        # The left wheel going forward should turn the robot right, and the right wheel left.
        swapped = next((turn != bool(side) for side, turn in forward_turns.items()), None)
        return Calibration(replace(left, reversed=signs[0] < 0), replace(right, reversed=signs[1] < 0), swapped)

    def _forward_turns_left(self, signs: tuple[int, int]) -> dict[int, bool]:
        """For each motor whose pivot the sonars could follow."""
        return {side: turn == (signs[side] > 0) for side, turn in enumerate(self._left_turns) if turn is not None}

    def _agrees(self, nudge: _Nudge, *wheels: WheelFigures) -> bool:
        """A spin among furniture can pass for a straight move. The pivots and the speeds are second opinions."""
        forward_turns = list(self._forward_turns_left(nudge.signs).values())
        expected_mm = _NUDGE_S * mean(wheel.speed_mm_s(nudge.duty) for wheel in wheels)
        is_as_far = abs(nudge.travel_mm - expected_mm) < _DOUBT_SHARE * expected_mm + _APPROACH_MM / 2
        return is_as_far and len(set(forward_turns)) == len(forward_turns)

    def _move(self, left: float, right: float, seconds: float) -> list[Reading]:
        heard = []
        for reading in self._session.readings(seconds):
            heard.append(reading)
            if self._session.mode:
                self._session.set_duties(left, right)
        return heard

    def _wall_mm(self) -> int:
        self._move(0, 0, 0.4)
        heard = self._move(0, 0, 6 * max(2, len(self._angles_deg)) * self._pilot["slot_ms"] / 1000)
        return median_low(reading.distances_mm[self._front] or NO_ECHO_MM for reading in heard)

    def _straight_nudges(self) -> list[_Nudge]:
        """A straight move brings the wall as much nearer one way as it takes it farther the other."""
        nudges: list[_Nudge] = []
        for duty in _DUTIES:
            found = []
            for right in (1, -1):
                there_mm, back_mm = (self._nudge(way * duty, way * right * duty) for way in (1, -1))
                travel_mm, way = abs(there_mm - back_mm) / 2, 1 if there_mm < 0 else -1
                if travel_mm > _APPROACH_MM and abs(there_mm + back_mm) < _DOUBT_SHARE * travel_mm:
                    found.append(_Nudge((way, way * right), duty, travel_mm))
            nudges = found or nudges
            if len(found) == 1:
                break
        if not nudges:
            raise Failure(_UNSURE)
        return nudges

    def _nudge(self, left: float, right: float) -> int:
        """How much farther off the wall then is. The move is undone."""
        before_mm = self._wall_mm()
        self._move(left, right, _NUDGE_S)
        after_mm = self._wall_mm()
        self._move(-left, -right, _NUDGE_S)
        return after_mm - before_mm

    def _measure(self, side: int) -> WheelFigures:
        """Speed is a straight line in duty, so two speeds give the dead band and the top."""
        self._tell(f"Turning on the {('left', 'right')[side]} motor, one way and then the other.")
        slow = next(((duty, spin) for duty in _DUTIES if (spin := self._spin(side, duty))), None)
        if slow is None:
            raise Failure(f"The {('left', 'right')[side]} motor turned no lap; check its wires and the battery.")
        slow_duty, (slow_mm_s, turn) = slow
        self._left_turns.append(turn)
        step = 0.18 * (self._pilot["top_speed_mm_s"] / slow_mm_s - 1)  # aims near the speed of a real drive
        fast_duty = min(1, slow_duty + min(0.45, max(0.12, step)))
        fast = self._spin(side, -fast_duty)  # the other way, which also unwinds the cable
        if fast is None or fast[0] <= slow_mm_s:
            raise Failure("The laps gave no clear speed; try on a smooth floor, with a charged battery.")
        slope_mm_s = (fast[0] - slow_mm_s) / (fast_duty - slow_duty)
        start_duty = max(0.0, slow_duty - slow_mm_s / slope_mm_s)
        return WheelFigures(False, round(start_duty, 3), round(fast[0] + slope_mm_s * (1 - fast_duty)))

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
