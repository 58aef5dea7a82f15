"""What hangs on a board's pins: HC-SR04s and a motor driver, in a simulated room."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from noctule.errors import BadInput
from noctule.robot.file import RobotFile
from noctule.robot.wiring import MotorWiring, WheelWiring
from noctule_fw.control.readings import NO_RESPONSE, OK

_SHORTEST_TRIGGER_US = 10
_STRAY_ECHO_LIFE_US = 40_000
_STRAY_ECHO_MM = 150

Levels = Callable[[int], float]
"""A pin's mean level, from 0 to 1."""


class Chassis(Protocol):
    """What carries the sonars and is moved by the wheels. A `Rover` is one."""

    def ping(self, sonar: int) -> tuple[int, int]: ...

    def move(self, left_mm_s: float, right_mm_s: float, duration_ms: float) -> None: ...


@dataclass(frozen=True)
class Quirks:
    """Sonars go by their names."""

    unplugged: Collection[str] = ()
    jammed: Collection[str] = ()
    """Echo stays high."""
    crossed: tuple[str, str] | None = None
    """Their Echo wires are exchanged."""
    crosstalk: Collection[str] = ()
    """They hear the ping before their own."""
    rise_us: int = 460
    no_echo_us: int = 38_000


class Pulse(NamedTuple):
    pin: int
    rises_us: int
    falls_us: int


class Rig:
    """The motors have the dead band, speed and direction that the robot file gives them."""

    def __init__(self, built: RobotFile, surroundings: Chassis, quirks: Quirks | None = None) -> None:
        self.built, self.surroundings = built, surroundings
        self.quirks = quirks = quirks or Quirks()
        self._names = [sonar.name for sonar in built.robot.sonar]
        for name in (*quirks.unplugged, *quirks.jammed, *quirks.crosstalk, *(quirks.crossed or ())):
            if name not in self._names:
                raise BadInput(f"The robot has no sonar {name!r}; it has {', '.join(self._names)}.")
        self.triggers = {built.wiring.sonars[name].trigger: index for index, name in enumerate(self._names)}
        self.echo_pins = {name: built.wiring.sonars[name].echo for name in self._names}
        if quirks.crossed:
            one, other = quirks.crossed
            self.echo_pins[one], self.echo_pins[other] = self.echo_pins[other], self.echo_pins[one]
        self._raised_us: dict[int, int] = {}
        self._busy_until_us = [0] * len(self._names)
        self._last_ping_us = -_STRAY_ECHO_LIFE_US
        self._moved_until_us = 0

    @property
    def jammed_pins(self) -> list[int]:
        return [self.echo_pins[name] for name in self.quirks.jammed]

    def trigger(self, pin: int, is_high: bool, now_us: int) -> Pulse | None:
        """The echo pulse that this edge on a trigger pin starts, if it starts one."""
        if is_high:
            self._raised_us[pin] = now_us
            return None
        sonar, quirks = self.triggers[pin], self.quirks
        name, width_us = self._names[sonar], now_us - self._raised_us.pop(pin, now_us)
        is_deaf = name in quirks.unplugged or name in quirks.jammed or now_us < self._busy_until_us[sonar]
        if width_us < _SHORTEST_TRIGGER_US or is_deaf:
            return None
        status, distance_mm = self.surroundings.ping(sonar)
        if name in quirks.crosstalk and now_us - self._last_ping_us < _STRAY_ECHO_LIFE_US:
            status, distance_mm = OK, _STRAY_ECHO_MM
        self._last_ping_us = now_us
        if status == NO_RESPONSE:
            return None
        high_us = round(2e6 * distance_mm / self.built.wiring.sound_mm_s) if status == OK else quirks.no_echo_us
        self._busy_until_us[sonar] = now_us + quirks.rise_us + high_us
        return Pulse(self.echo_pins[name], now_us + quirks.rise_us, self._busy_until_us[sonar])

    def advance(self, levels: Levels, now_us: int) -> None:
        """Move the robot as if the pins had held these levels since the last call."""
        if now_us > self._moved_until_us:
            self.surroundings.move(*self.wheel_speeds_mm_s(levels), (now_us - self._moved_until_us) / 1000)
            self._moved_until_us = now_us

    def wheel_speeds_mm_s(self, levels: Levels) -> tuple[float, float]:
        motors = self.built.wiring.motors
        return (_speed(motors, motors.left, levels), _speed(motors, motors.right, levels)) if motors else (0, 0)


def _speed(motors: MotorWiring, wheel: WheelWiring, levels: Levels) -> float:
    duty = levels(wheel.in1) - levels(wheel.in2)
    for gate in (wheel.pwm, motors.standby):
        duty *= 1 if gate is None else levels(gate)
    speed_mm_s = max(0, abs(duty) - wheel.start_duty) / (1 - wheel.start_duty) * wheel.full_speed_mm_s
    return speed_mm_s if (duty > 0) != wheel.reversed else -speed_mm_s
