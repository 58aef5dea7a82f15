"""The `[board]` table of robot.toml: which wire is on which pin, and what the motors are like."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, StrictBool, StrictInt, field_validator, model_validator

from noctule.errors import BadInput
from noctule.link.bundle import NAVIGATION_HEAP_BYTES
from noctule.robot.describing.boards import BOARD_TYPES, BoardType
from noctule.robot.describing.motor_drivers import DRIVERS
from noctule.robot.describing.part_wiring import PartTables, PartWiring
from noctule.robot.describing.parts import PARTS, Part
from noctule_fw.devices.motors import FULL_DUTY
from noctule_sim.spec.settings import Settings

_MOST_STOPS = 32
_LONGEST_RUN_S = 3600
_RUN_S = {"wander": 120, "explore": 480}
_PULSED = ("pwm", *(part.name for part in PARTS if part.is_pulsed))  # each of these roles has its own frequency
WHEEL_KEYS = ("pwm", "in1", "in2")


class Wire(NamedTuple):
    pin: int
    role: str
    """trigger, echo, sonar (for both), pwm, motor, button, led, or an optional part's name."""
    key: str
    """Its place in robot.toml."""
    goes_to: str


class SonarPins(Settings):
    trigger: StrictInt | None = None
    echo: StrictInt | None = None
    pin: StrictInt | None = None
    """In place of those two, for both."""

    @model_validator(mode="after")
    def _has_one_pin_or_two(self) -> Self:
        if list(self.model_dump(exclude_none=True)) not in (["trigger", "echo"], ["pin"]):
            raise ValueError("give trigger and echo, or only pin")
        return self

    @property
    def pair(self) -> tuple[int, int]:
        """The pin that triggers it, and the one that it answers on."""
        pins = [pin for pin in (self.trigger, self.echo, self.pin) if pin is not None]
        return pins[0], pins[-1]


class WheelWiring(Settings):
    pwm: StrictInt | None = None
    in1: StrictInt
    in2: StrictInt | None = None
    reversed: bool = False
    start_duty: float = Field(default=0.25, ge=0, le=0.9)
    full_speed_mm_s: int = Field(default=700, ge=20, le=5000)


class MotorWiring(Settings):
    driver: str
    standby: StrictInt | None = None
    virtual: StrictBool = False
    """They were measured on a virtual robot, so a real one does not count them as measured."""
    measured: StrictBool = False
    """Whether each wheel's direction and speeds are facts. Until they are, only the wheel check moves them."""
    left: WheelWiring
    right: WheelWiring

    @field_validator("driver")
    @classmethod
    def _is_known(cls, value: str) -> str:
        if value.lower() not in DRIVERS:
            raise ValueError(f"the drivers are {', '.join(DRIVERS)}")
        return value.lower()

    @model_validator(mode="after")
    def _suits_the_driver(self) -> Self:
        chip = DRIVERS[self.driver]
        for key, terminal in zip(WHEEL_KEYS, chip.left, strict=True):
            given = {getattr(wheel, key) is not None for wheel in (self.left, self.right)}
            if given != {bool(terminal)} and not (key == "pwm" and chip.pwm_is_optional and given == {False}):
                raise ValueError(f"each wheel of a {self.driver} {'needs a' if terminal else 'has no'} {key} pin")
        if not chip.standby and self.standby is not None:
            raise ValueError(f"an {self.driver} has no standby pin")
        return self

    def wires(self) -> Iterator[Wire]:
        chip = DRIVERS[self.driver]
        for side, wheel, terminals in (("left", self.left, chip.left), ("right", self.right, chip.right)):
            for key, terminal in zip(WHEEL_KEYS, terminals, strict=True):
                if (pin := getattr(wheel, key)) is not None:
                    role = "pwm" if key == "pwm" or wheel.pwm is None else "motor"
                    yield Wire(pin, role, f"motors.{side}.{key}", f"{chip.name} {terminal} ({side} motor)")
        if self.standby is not None:
            yield Wire(self.standby, "motor", "motors.standby", f"{chip.name} {chip.standby}")

    def supplies(self) -> Iterator[tuple[str, str]]:
        """The wires that lead to no pin, and where each goes."""
        chip = DRIVERS[self.driver]
        name = chip.name
        yield from ((supply, f"{name} {terminal}") for supply, terminal in chip.ties)
        if chip.left[0] and self.left.pwm is None:
            yield "3.3 V", f"{name} {chip.left[0]} and {chip.right[0]}"
        if chip.standby and self.standby is None:  # it is pulled low, and then no wheel turns
            yield "3.3 V", f"{name} {chip.standby}"
        if chip.battery:
            yield "Battery", f"{name} {chip.battery}, through a switch"

    def firmware_config(self) -> dict[str, Any]:
        def wheel(wiring: WheelWiring) -> dict[str, Any]:
            return {**wiring.model_dump(), "start_duty": round(wiring.start_duty * FULL_DUTY)}

        chip, wheels = DRIVERS[self.driver], {"left": wheel(self.left), "right": wheel(self.right)}
        return {"standby": self.standby, "pwm_hz": chip.pwm_hz, "brakes_low": chip.brakes_low, **wheels}


class Wiring(PartTables):
    type: str
    sonars: dict[str, SonarPins]
    motors: MotorWiring | None = None
    button: StrictInt | None = None
    run_limit_s: int | None = Field(default=None, ge=1, le=_LONGEST_RUN_S)
    mission: Literal["wander", "explore"] | tuple[str, ...] = "wander"
    """What the button starts. A list names places to go to in turn."""
    led: StrictInt | None = None
    """Left out, it is the board's own."""
    temperature_c: float = Field(default=20, ge=-20, le=60)
    bluetooth: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{1,24}$")

    @property
    def board(self) -> BoardType:
        return BOARD_TYPES[self.type]

    @property
    def parts(self) -> list[tuple[Part, PartWiring]]:
        """Those that are fitted."""
        return [(part, table) for part in PARTS if (table := getattr(self, part.name))]

    @property
    def has_one_pin_sonars(self) -> bool:
        return any(pins.pin is not None for pins in self.sonars.values())

    @property
    def button_run_s(self) -> int:
        """A tour needs no tight limit, since each of its trips gives up by itself when it gets no nearer."""
        return self.run_limit_s or (_RUN_S[self.mission] if isinstance(self.mission, str) else _LONGEST_RUN_S)

    @property
    def sound_mm_s(self) -> float:
        return 331_300 + 606 * self.temperature_c

    @property
    def is_measured(self) -> bool:
        """Whether the wheel check has seen the motors, and each part whose sign or scale it finds."""
        return all(getattr(table, "measured", True) for table in (self.motors, *(table for _, table in self.parts)))

    def pin_name(self, pin: int) -> str:
        return f"{self.board.prefix}{pin}"

    def wires(self) -> Iterator[Wire]:
        divider = ", through the divider" if self.board.sonar_supply == "5 V" else ""
        for name, pins in self.sonars.items():
            trigger, echo = pins.pair
            if pins.pin is None:
                yield Wire(trigger, "trigger", f"sonars.{name}.trigger", f"sonar {name} Trig")
                yield Wire(echo, "echo", f"sonars.{name}.echo", f"sonar {name} Echo{divider}")
            else:
                through = divider[1:] or " through 1k"
                yield Wire(pins.pin, "sonar", f"sonars.{name}.pin", f"sonar {name} Trig, and its Echo{through}")
        if self.motors:
            yield from self.motors.wires()
        for part, table in self.parts:
            yield from (Wire(pin, part.name, f"{part.name}.{key}", goes_to) for pin, key, goes_to in table.ends())
        if self.button is not None:
            yield Wire(self.button, "button", "button", "a push button to GND")
        if self.led is not None:
            yield Wire(self.led, "led", "led", "an LED and 330 ohms to GND")

    def supplies(self) -> Iterator[tuple[str, str]]:
        """The wires that lead to no pin, and where each goes."""
        added = {wire.role for wire in self.wires() if wire.pin not in self.board.built_in}
        yield self.board.sonar_supply, "every sonar's VCC"
        if powered := [part.powered for part in PARTS if part.powered and part.name in added]:
            yield "3.3 V", "VCC of " + " and ".join(powered)
        is_driver_added = "pwm" in added
        others = ", the motor driver and the battery's minus" if is_driver_added else ""
        yield "GND", ", ".join(["every sonar", *powered]) + others
        if self.motors and is_driver_added:
            yield from self.motors.supplies()

    def cautions(self) -> Iterator[str]:
        if self.board.sonar_supply == "5 V":
            yield "Echo swings to 5 V, which harms the board: 1k from Echo to the pin, and 2k from the pin to GND."
        else:
            yield "Use sonars that run on 3.3 V, such as the HC-SR04P. They need no divider."
        if self.has_one_pin_sonars:
            yield "Where a sonar has one pin, Trig goes straight to that pin. Echo must reach it only through the 1k."
        if self.board.kit and any("Servo" in self.board.position(wire.pin) for wire in self.wires()):
            yield "A servo socket's supply is more than 3.3 V, so use only its signal and its ground."
        if self.board.kit and any("Motor" in self.board.position(wire.pin) for wire in self.wires()):
            yield "Of a spare motor socket, use only the encoder's pins: A, B, 3.3 V and GND."
        if self.gyro and not self.board.can_navigate:
            yield f"The {self.type} has too little memory to find its way, so its gyro only helps it to get free."
        if self.encoders and self.encoders.left.b is None and self.board.chip.startswith("esp32"):
            yield "An ESP32 counts each flicker of a light gate, so put 100 nF from each encoder's OUT to GND."
        if self.servo:
            yield "Give the servo 5 V from the motors' side, and join its GND. On the board's supply it causes resets."
        if self.motors and self.button is None:
            yield "There is no button, so only a host can start and stop this robot."
        if self.motors and (caution := DRIVERS[self.motors.driver].caution):
            yield caution

    @field_validator("mission", mode="before")
    @classmethod
    def _is_a_mission(cls, value: object) -> object:
        if isinstance(value, str) and value.lower() in ("wander", "explore"):
            return value.lower()
        names = value if isinstance(value, list | tuple) else ()
        if 1 <= len(names) <= _MOST_STOPS and all(isinstance(name, str) and name for name in names):
            return value
        raise ValueError(f'give "wander", "explore", or up to {_MOST_STOPS} places, as in ["kitchen", "home"]')

    @field_validator("type")
    @classmethod
    def _is_known(cls, value: str) -> str:
        if value.lower() not in BOARD_TYPES:
            raise ValueError(f"the boards are {', '.join(BOARD_TYPES)}")
        return value.lower()

    def problem(self) -> str:
        """Why this cannot be built, as a cause and a cure."""
        if self.bluetooth and not self.board.has_radio:
            return f"a {self.type} has no radio, so remove bluetooth or change the type"
        if (kit := self.board.kit) and self.motors and self.motors.driver != kit.driver:
            return f"motors.driver must be {kit.driver}, which a {self.type} has on its board"
        if self.mission != "wander" and not self.gyro:
            return 'a mission needs a gyro, so add one or set mission = "wander"'
        wires = list(self.wires())
        for at, wire in enumerate(wires):
            if problem := self.pin_problem(wire, wires[:at]):
                return f"{wire.key} is on {self.pin_name(wire.pin)}, which {problem}; choose another pin"
        return ""

    def check_memory(self) -> None:
        """Apart from `problem`, since such a file still suits the simulator, or a module with extra memory."""
        if self.mission != "wander" and not self.board.can_navigate:
            raise BadInput(
                f"A mission needs {NAVIGATION_HEAP_BYTES // 1000} kB of memory, and the {self.type} has "
                f'{self.board.heap_bytes // 1000} kB; set mission = "wander", or choose another `board`.'
            )

    def pin_problem(self, wire: Wire, earlier: list[Wire]) -> str:
        """An SCL comes straight after its SDA."""
        board = self.board
        is_its_own = board.built_in.get(wire.pin) == wire.key.partition(".")[0]
        if wire.pin not in board.pins + board.input_only and not is_its_own:
            return f"a {self.type} lacks or reserves"
        if board.chip.startswith("rp"):
            if wire.key.endswith(".sda") and wire.pin % 2:
                return "cannot be SDA, as only an even pin can"
            if wire.key.endswith(".scl") and wire.pin % 4 != earlier[-1].pin % 4 + 1:
                return f"is no SCL of the same bus, as {self.pin_name(earlier[-1].pin + 1)} is"
        if wire.role == "battery" and wire.pin not in board.analog:
            return f"cannot measure a voltage, as {self.pin_name(board.analog[0])} can"
        if wire.pin in board.input_only and wire.role not in ("echo", "battery"):
            return "is only an input, with no pull-up"
        if wire.pin in board.restless and wire.role in ("pwm", "motor"):
            return "can toggle while the board boots"
        for other in earlier:
            if other.pin == wire.pin:
                return f"{other.key} has too"
            if wire.role == other.role == "pwm" and board.pwm_channel(other.pin) == board.pwm_channel(wire.pin):
                return f"shares a PWM channel with {other.key}"
            are_pulsed = wire.role != other.role and wire.role in _PULSED and other.role in _PULSED
            if are_pulsed and board.pwm_timer(other.pin) == board.pwm_timer(wire.pin):
                return f"must have the same PWM frequency as {other.key}"
        return ""
