"""The `[board]` table of robot.toml: which wire is on which pin, and what the motors are like."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, StrictBool, StrictInt, field_validator, model_validator

from noctule.robot.boards import BOARD_TYPES, BoardType
from noctule_fw.devices.motors import FULL_DUTY
from noctule_sim.spec.settings import Settings

DriverName = Literal["tb6612", "drv8833", "l298n"]
Role = Literal["trigger", "echo", "pwm", "motor", "button", "led"]


class MotorDriver(NamedTuple):
    """By the names on the module. It lacks a terminal whose name is empty."""

    left: tuple[str, str, str]
    """The wheel's pwm, in1 and in2."""
    right: tuple[str, str, str]
    standby: str
    logic: str
    battery: str
    pwm_hz: int = 20_000  # above hearing, where the driver is quick enough


DRIVERS = {
    "tb6612": MotorDriver(
        ("PWMA", "AIN1", "AIN2"), ("PWMB", "BIN1", "BIN2"), "STBY", "VCC", "VM: 4 × AA, or 4.5 to 13.5 V"
    ),
    "drv8833": MotorDriver(("", "AIN1", "AIN2"), ("", "BIN1", "BIN2"), "nSLEEP", "", "VM: 4 × AA, or 2.7 to 10.8 V"),
    # Its bridge drops 2 V, and its module's regulator needs 7 V.
    "l298n": MotorDriver(("ENA", "IN1", "IN2"), ("ENB", "IN3", "IN4"), "", "", "+12V: 6 × AA, or 7 to 12 V", 1000),
}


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


class MotorWiring(Settings):
    driver: DriverName
    standby: StrictInt | None = None
    measured: StrictBool = False
    """Whether each wheel's direction and speeds are facts. Until they are, only the wheel check moves them."""
    left: WheelWiring
    right: WheelWiring

    @field_validator("driver", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _suits_the_driver(self) -> Self:
        needs_pwm = bool(DRIVERS[self.driver].left[0])
        if any((wheel.pwm is not None) != needs_pwm for wheel in (self.left, self.right)):
            raise ValueError(f"each wheel of a {self.driver} {'needs a' if needs_pwm else 'has no'} pwm pin")
        if not DRIVERS[self.driver].standby and self.standby is not None:
            raise ValueError(f"an {self.driver} has no standby pin")
        return self

    def wires(self) -> Iterator[Wire]:
        chip = DRIVERS[self.driver]
        for side, wheel, terminals in (("left", self.left, chip.left), ("right", self.right, chip.right)):
            for key, terminal in zip(("pwm", "in1", "in2"), terminals, strict=True):
                if (pin := getattr(wheel, key)) is not None:
                    role: Role = "pwm" if key == "pwm" or wheel.pwm is None else "motor"
                    yield Wire(pin, role, f"motors.{side}.{key}", f"{self.driver.upper()} {terminal} ({side} motor)")
        if self.standby is not None:
            yield Wire(self.standby, "motor", "motors.standby", f"{self.driver.upper()} {chip.standby}")

    def supplies(self) -> Iterator[tuple[str, str]]:
        """The wires that lead to no pin, and where each goes."""
        chip, name = DRIVERS[self.driver], self.driver.upper()
        if chip.logic:
            yield "3.3 V", f"{name} {chip.logic}"
        if chip.standby and self.standby is None:  # it is pulled low, and then no wheel turns
            yield "3.3 V", f"{name} {chip.standby}"
        yield "Battery", f"{name} {chip.battery}, through a switch"

    def firmware_config(self) -> dict[str, Any]:
        def wheel(wiring: WheelWiring) -> dict[str, Any]:
            return {**wiring.model_dump(), "start_duty": round(wiring.start_duty * FULL_DUTY)}

        wheels = {"left": wheel(self.left), "right": wheel(self.right)}
        return {"standby": self.standby, "pwm_hz": DRIVERS[self.driver].pwm_hz, "measured": self.measured, **wheels}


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
