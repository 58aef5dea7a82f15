"""Draws wiring.png and one-pin.png in docs/images, for a Pico with one sonar, and pins.png as `init` would."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, Rectangle

from noctule.plots.canvas import new_figure, save_figure
from noctule.robot.describing.drawing import draw_wiring
from noctule.robot.describing.template import parse_robot_toml, robot_toml

_GROUND_Y = 0.4
_COLOURS = {"5 V": "tab:red", "battery": "tab:orange", "ground": "black", "signal": "tab:blue"}


def _part(axes: Axes, name: str, left: float, bottom: float, width: float, height: float) -> None:
    axes.add_patch(FancyBboxPatch((left, bottom), width, height, "round,pad=0.02", facecolor="0.95", zorder=3))
    axes.text(left + width / 2, bottom + height / 2, name, ha="center", va="center", weight="bold", zorder=4)


def _wire(axes: Axes, kind: str, *points: tuple[float, float], start: str = "", end: str = "") -> None:
    axes.plot(*zip(*points, strict=True), color=_COLOURS[kind], linewidth=1.6)
    for text, (x, y), (next_x, next_y) in ((start, points[0], points[1]), (end, points[-1], points[-2])):
        if next_y == y:
            side = "right" if next_x > x else "left"
            axes.text(x + (-0.06 if next_x > x else 0.06), y, text, ha=side, va="center", size=8, zorder=5)
        else:
            side = "top" if next_y > y else "bottom"
            axes.text(x, y + (-0.06 if next_y > y else 0.06), text, ha="center", va=side, size=8, zorder=5)


def _resistor(axes: Axes, value: str, x: float, y: float, *, upright: bool = False) -> None:
    width, height = (0.36, 0.55) if upright else (0.6, 0.3)
    axes.add_patch(Rectangle((x - width / 2, y - height / 2), width, height, fc="white", ec="black", zorder=3))
    axes.text(x, y, value, ha="center", va="center", size=8, zorder=4)


def _draw_sonar(axes: Axes, trigger: str, echo: str) -> None:
    _part(axes, "HC-SR04\n(one of seven)", 0, 3, 2.1, 2.4)
    _wire(axes, "5 V", (1, 5.4), (1, 6.7), (5.3, 6.7), (5.3, 6), start="VCC", end="VBUS")
    if trigger == echo:
        _wire(axes, "signal", (2.1, 4.9), (3.7, 4.9), (3.7, 3.5), start="Trig")
    else:
        _wire(axes, "signal", (2.1, 4.9), (4.6, 4.9), start="Trig", end=trigger)
        axes.text(3.3, 3.85, "5 V down to 3.3 V", ha="center", size=8)
    _wire(axes, "signal", (2.1, 3.5), (4.6, 3.5), start="Echo", end=echo)
    _resistor(axes, "1k", 2.9, 3.5)
    _wire(axes, "ground", (3.7, 3.5), (3.7, _GROUND_Y))
    _resistor(axes, "2k", 3.7, 2.5, upright=True)
    _wire(axes, "ground", (1, 3), (1, _GROUND_Y), start="GND")
    axes.plot([3.7], [3.5], "o", color=_COLOURS["signal"], markersize=5)


def _draw_power(axes: Axes) -> None:
    _part(axes, "Battery\n4 × AA", 13.4, 1.2, 1.5, 1.6)
    _wire(axes, "battery", (14.5, 2.8), (14.5, 6.7), (10.4, 6.7), (10.4, 6), start="+", end="VM")
    _part(axes, "switch", 13.9, 4.2, 1.2, 0.45)
    _wire(axes, "ground", (14.5, 1.2), (14.5, _GROUND_Y), (1, _GROUND_Y), start="−")
    _part(axes, "USB cable or power bank", 4.7, 7.1, 3.1, 0.45)
    _wire(axes, "5 V", (6.3, 7.1), (6.3, 6), end="USB")
    axes.text(8, 0, "One common ground for everything", ha="center")


def _draw_one_pin() -> None:
    figure = new_figure(5.2, 5)
    axes = figure.add_subplot(xlim=(-0.2, 7.1), ylim=(0.1, 7), aspect="equal")
    axes.axis("off")
    _part(axes, "Pico", 4.6, 1.2, 2.3, 4.8)
    _draw_sonar(axes, "GP3", "GP3")
    _wire(axes, "ground", (5.75, 1.2), (5.75, _GROUND_Y), (1, _GROUND_Y), start="GND")
    save_figure(figure, Path("docs/images/one-pin.png"))


def main() -> None:
    _draw_one_pin()
    wiring = parse_robot_toml(robot_toml(sonars=1)).wiring
    figure = new_figure(11, 5.8)
    axes = figure.add_subplot(xlim=(-0.2, 15.3), ylim=(-0.2, 7.7), aspect="equal")
    axes.axis("off")
    _part(axes, "Pico", 4.6, 1.2, 2.3, 4.8)
    _part(axes, "TB6612", 9.2, 1.2, 2.5, 4.8)
    _draw_sonar(axes, *map(wiring.pin_name, wiring.sonars["front"].pair))
    _draw_power(axes)
    _wire(axes, "signal", (6.9, 5.5), (9.2, 5.5), start="3V3", end="VCC")
    for row, wire in enumerate(wiring.motors.wires() if wiring.motors else ()):
        y = 5 - 0.5 * row
        _wire(axes, "signal", (6.9, y), (9.2, y), start=wiring.pin_name(wire.pin), end=wire.goes_to.split()[1])
    for name, letter, y in (("left\nmotor", "A", 4.9), ("right\nmotor", "B", 3.1)):
        _part(axes, name, 12.3, y, 1.1, 0.9)
        for number, offset in ((1, 0.65), (2, 0.25)):
            _wire(axes, "battery", (11.7, y + offset), (12.3, y + offset), start=f"{letter}O{number}")
    for x in (5.75, 10.4):
        _wire(axes, "ground", (x, 1.2), (x, _GROUND_Y), start="GND")
    _wire(axes, "signal", (4.6, 1.7), (4.2, 1.7), (4.2, 1.1), start=wiring.pin_name(wiring.button or 0))
    _wire(axes, "ground", (4.2, 1.1), (4.2, _GROUND_Y))
    axes.plot([4.2], [1.0], "o", color="white", markeredgecolor="black", markersize=11)
    axes.text(4.42, 0.75, "button", size=8)
    save_figure(figure, Path("docs/images/wiring.png"))
    full = robot_toml(bumpers=True, encoders="slotted", gyro="mpu6050")
    draw_wiring(parse_robot_toml(full).wiring, Path("docs/images/pins.png"))


if __name__ == "__main__":
    main()
