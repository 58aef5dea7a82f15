"""A first robot.toml, with pins that suit the board."""

import tomllib
from collections.abc import Callable

from noctule.errors import BadInput
from noctule.robot.boards import BOARD_TYPES, BoardType
from noctule.robot.file import RobotFile
from noctule.robot.wiring import WheelWiring
from noctule_fw.control.state import MAX_SONARS
from noctule_sim.spec.robot import Robot
from noctule_sim.spec.settings import validated

_SPACING_DEG = 30  # one cone's width
_WHEEL_PINS = {"tb6612": ("pwm", "in1", "in2"), "l298n": ("pwm", "in1", "in2"), "drv8833": ("in1", "in2"), "none": ()}


def robot_toml(
    board: str = "pico",
    sonars: int = 7,
    driver: str = "tb6612",
    bluetooth: str | None = None,
    *,
    measured: bool = False,
) -> str:
    """Only a virtual robot's wheels are `measured` already, since its motors are made to the file."""
    board, driver = board.lower(), driver.lower()
    for option, value, choices in (("board", board, BOARD_TYPES), ("driver", driver, _WHEEL_PINS)):
        if value not in choices:
            raise BadInput(f"`{option}` is one of {', '.join(choices)}, not {value!r}.")
    if not 1 <= sonars <= MAX_SONARS:
        raise BadInput(f"`sonars` is from 1 to {MAX_SONARS}, not {sonars}.")
    pins = _Pins(BOARD_TYPES[board])
    needed = 2 * sonars + 2 * len(_WHEEL_PINS[driver]) + (driver == "tb6612")
    if needed > (usable := len(pins.outputs) + min(sonars, len(pins.inputs))):
        raise BadInput(
            f"{sonars} sonars and a {driver} need {needed} pins, and an {board} has {usable}; "
            "use fewer sonars, or `driver='drv8833'`."
        )
    angles = [_SPACING_DEG * (sonars - 1) // 2 - _SPACING_DEG * index for index in range(sonars)]
    names = ["front" if not angle else f"{'left' if angle > 0 else 'right'}_{abs(angle)}" for angle in angles]
    # A DRV8833 can do without its standby pin, so a last pin goes to the button.
    has_standby = driver == "tb6612" or (driver == "drv8833" and usable - needed > 1)
    others = 2 * len(_WHEEL_PINS[driver]) + has_standby + (driver != "none")
    echoes = pins.inputs_for(angles, spare=len(pins.outputs) - sonars - others)
    sonar_pins = [
        f"{name} = {{ trigger = {pins.output()}, echo = {echoes.get(angle) or pins.output()} }}"
        for name, angle in zip(names, angles, strict=True)
    ]
    motors = _motors(driver, pins.output, has_standby, measured)
    button = f"button = {pins.output()}" if motors and pins.outputs else "# button = PIN"
    text = "\n".join([_robot(names, angles), _board(board, button, bluetooth), "[board.sonars]", *sonar_pins, motors])
    parse_robot_toml(text)
    return text


def parse_robot_toml(text: str) -> RobotFile:
    return RobotFile.of(validated(Robot, tomllib.loads(text), "robot.toml"), "robot.toml")


class _Pins:
    def __init__(self, board: BoardType) -> None:
        self.outputs, self.inputs = list(board.pins), list(board.input_only)
        self._dipping = board.dipping

    def output(self) -> int:
        return self.outputs.pop(0)

    def inputs_for(self, angles_deg: list[int], spare: int) -> dict[int, int]:
        """The echoes that take an input-only pin, by angle. One that dips is a last resort, for a side sonar."""
        steady = [pin for pin in self.inputs if pin not in self._dipping]
        dipping = self._dipping[: max(0, len(angles_deg) - len(steady) - spare)]
        outermost_first = sorted(angles_deg, key=abs, reverse=True)
        return dict(zip(outermost_first, [*dipping, *steady], strict=False))


def _robot(names: list[str], angles_deg: list[int]) -> str:
    robot = Robot()
    sonars = "".join(
        f'\n[[sonar]]\nname = "{name}"\nangle_deg = {angle}\n' for name, angle in zip(names, angles_deg, strict=True)
    )
    return f"""# A Noctule robot. After any change, run `noctule flash`.
format = 1
slot_ms = {robot.slot_ms}  # one sonar pings in each slot
range_mm = {robot.range_mm}  # a farther echo counts as none

[body]
radius_mm = {robot.body.radius_mm}  # of a disc, centred between the wheels, that holds the whole robot
sonar_mount_mm = {robot.body.sonar_mount_mm}  # from that centre to each sonar's face

[wheels]
track_mm = {robot.wheels.track_mm}  # between the tyres' middles; measure it before `noctule check --wheels`
top_speed_mm_s = {robot.wheels.top_speed_mm_s}

# Angles count from straight ahead, and left is positive.{sonars}"""


def _board(board: str, button: str, bluetooth: str | None) -> str:
    import tomlkit

    radio = f"bluetooth = {tomlkit.item(bluetooth).as_string()}" if bluetooth else '# bluetooth = "noctule"'
    return f"""[board]
type = "{board}"
temperature_c = 20  # sets the speed of sound
{button}  # to GND. Hold it for a second to wander; any press stops
run_limit_s = 120  # for a run that the button starts
# led = PIN  # shows faults. Left out, it is the board's own
{radio}  # a name turns the radio on
"""


def _motors(driver: str, take_pin: Callable[[], int], has_standby: bool, measured: bool) -> str:
    if driver == "none":
        return ""
    unmeasured = WheelWiring(in1=0, in2=0)
    wheels = "".join(
        f"\n[board.motors.{side}]\n"
        + "".join(f"{key} = {take_pin()}\n" for key in _WHEEL_PINS[driver])
        + "# `noctule check --wheels` measures these three.\nreversed = false\n"
        + f"start_duty = {unmeasured.start_duty}\nfull_speed_mm_s = {unmeasured.full_speed_mm_s}\n"
        for side in ("left", "right")
    )
    standby = f"standby = {take_pin()}  # low turns the driver off\n" if has_standby else ""
    state = f"measured = {str(measured).lower()}  # the robot drives only once `noctule check --wheels` has set this\n"
    return f'\n[board.motors]\ndriver = "{driver}"\n{state}{standby}{wheels}'
