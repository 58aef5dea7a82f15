"""The `[board]` table of robot.toml: which wire is on which pin, and what the motors are like."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, StrictInt, field_validator, model_validator

from noctule.robot.boards import BOARD_TYPES, BoardType
from noctule_fw.motors import FULL_DUTY
from noctule_sim.settings import Settings

Driver = Literal["tb6612", "drv8833", "l298n"]
Role = Literal["trigger", "echo", "pwm", "motor", "button", "led"]

# The driver's own names for each wheel's pwm, in1 and in2, and for the pin that turns it off.
_TERMINALS = {
    "tb6612": ({"left": ("PWMA", "AIN1", "AIN2"), "right": ("PWMB", "BIN1", "BIN2")}, "STBY"),
    "drv8833": ({"left": ("", "AIN1", "AIN2"), "right": ("", "BIN1", "BIN2")}, "nSLEEP"),
    "l298n": ({"left": ("ENA", "IN1", "IN2"), "right": ("ENB", "IN3", "IN4")}, ""),
}
_PWM_HZ = {"tb6612": 20_000, "drv8833": 20_000, "l298n": 1000}  # above hearing, where the driver is quick enough


class Wire(NamedTuple):
    pin: int
    role: Role
    key: str
    """Its place in robot.toml."""
    goes_to: str


class SonarPins(Settings):
    trigger: StrictInt
    echo: StrictInt


class WheelWiring(Settings):
    pwm: StrictInt | None = None
    in1: StrictInt
    in2: StrictInt
    reversed: bool = False
    start_duty: float = Field(default=0.25, ge=0, le=0.9)
    full_speed_mm_s: int = Field(default=700, ge=20, le=5000)
    """Until it is measured, a fast motor is presumed, so that the robot errs on the slow side."""


class MotorWiring(Settings):
    driver: Driver
    standby: StrictInt | None = None
    left: WheelWiring
    right: WheelWiring

    @field_validator("driver", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _suits_the_driver(self) -> Self:
        needs_pwm = self.driver != "drv8833"
        if any((wheel.pwm is not None) != needs_pwm for wheel in (self.left, self.right)):
            raise ValueError(f"each wheel of a {self.driver} {'needs a' if needs_pwm else 'has no'} pwm pin")
        if self.driver == "l298n" and self.standby is not None:
            raise ValueError("an l298n has no standby pin")
        return self

    def wires(self) -> Iterator[Wire]:
        terminals, standby = _TERMINALS[self.driver]
        for side, wheel in (("left", self.left), ("right", self.right)):
            for key, terminal in zip(("pwm", "in1", "in2"), terminals[side], strict=True):
                if (pin := getattr(wheel, key)) is not None:
                    role: Role = "pwm" if key == "pwm" or wheel.pwm is None else "motor"
                    yield Wire(pin, role, f"motors.{side}.{key}", f"{self.driver.upper()} {terminal} ({side} motor)")
        if self.standby is not None:
            yield Wire(self.standby, "motor", "motors.standby", f"{self.driver.upper()} {standby}")

    def firmware_config(self) -> dict[str, Any]:
        def wheel(wiring: WheelWiring) -> dict[str, Any]:
            return {**wiring.model_dump(), "start_duty": round(wiring.start_duty * FULL_DUTY)}

        pwm_hz = _PWM_HZ[self.driver]
        return {"standby": self.standby, "pwm_hz": pwm_hz, "left": wheel(self.left), "right": wheel(self.right)}


class Wiring(Settings):
    type: str
    sonars: dict[str, SonarPins]
    motors: MotorWiring | None = None
    button: StrictInt | None = None
    run_limit_s: int = Field(default=120, ge=1, le=3600)
    led: StrictInt | None = None
    """Left out, it is the board's own."""
    temperature_c: float = Field(default=20, ge=-20, le=60)
    bluetooth: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{1,24}$")

    @property
    def board(self) -> BoardType:
        return BOARD_TYPES[self.type]

    @property
    def sound_mm_s(self) -> float:
        return 331_300 + 606 * self.temperature_c

    def pin_name(self, pin: int) -> str:
        return f"{self.board.prefix}{pin}"

    def wires(self) -> Iterator[Wire]:
        for name, pins in self.sonars.items():
            yield Wire(pins.trigger, "trigger", f"sonars.{name}.trigger", f"sonar {name} Trig")
            yield Wire(pins.echo, "echo", f"sonars.{name}.echo", f"sonar {name} Echo, through the divider")
        if self.motors:
            yield from self.motors.wires()
        if self.button is not None:
            yield Wire(self.button, "button", "button", "a push button to GND")
        if self.led is not None:
            yield Wire(self.led, "led", "led", "an LED and 330 ohms to GND")

    @field_validator("type")
    @classmethod
    def _is_known(cls, value: str) -> str:
        if value.lower() not in BOARD_TYPES:
            raise ValueError(f"the boards are {', '.join(BOARD_TYPES)}")
        return value.lower()

    @model_validator(mode="after")
    def _pins_can_do_their_work(self) -> Self:
        if self.bluetooth and not self.board.has_radio:
            raise ValueError(f"a {self.type} has no radio, so remove bluetooth or change the type")
        earlier: list[Wire] = []
        for wire in self.wires():
            if problem := self._problem(wire, earlier):
                raise ValueError(f"{wire.key} is on {self.pin_name(wire.pin)}, which {problem}; choose another pin")
            earlier.append(wire)
        return self

    def _problem(self, wire: Wire, earlier: list[Wire]) -> str:
        board = self.board
        if wire.pin not in board.pins + board.input_only:
            return f"a {self.type} lacks or reserves"
        if wire.pin in board.input_only and wire.role != "echo":
            return "is only an input, with no pull-up"
        if wire.pin in board.restless and wire.role in ("pwm", "motor"):
            return "can toggle while the board boots"
        for other in earlier:
            if other.pin == wire.pin:
                return f"{other.key} has too"
            if wire.role == other.role == "pwm" and board.pwm_channel(other.pin) == board.pwm_channel(wire.pin):
                return f"shares a PWM channel with {other.key}"
        return ""
