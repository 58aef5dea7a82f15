"""A room seen from above."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke

from noctule.plots.canvas import new_figure
from noctule_sim.kernels.arrays import Floats
from noctule_sim.rooms.room import Room
from noctule_sim.rooms.shapes import Mask

SOLID = "#3d4852"
FLOOR = "#edeff2"
GOAL = "#2e9e5b"
_OFF_PLAN = "#b08d62"
_SILENT = "#9b59b6"
_ZONE = "#d1495b"
_PLACE = "#1d6b3d"
_CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j]) / 2


def room_axes(room: Room, width_in: float, margins_in: float) -> Axes:
    """A new figure of the room, with that much more height for a title and a key."""
    height_in = np.clip((width_in - 0.5) * room.size[1] / room.size[0], 1.2, 7)
    axes = new_figure(width_in, float(height_in) + margins_in).subplots()
    draw_room(axes, room)
    return axes


def label_metres(axes: Axes) -> None:
    axes.tick_params(labelsize=8, colors="#7a8691", length=2)
    axes.xaxis.set_major_formatter("{x:g} m")
    axes.yaxis.set_major_formatter("{x:g} m")


def draw_room(axes: Axes, room: Room) -> None:
    """What is off the plan is brown, and what is silent is hatched or ringed in purple."""
    outlines = _outlines(room.boxes)
    draw_zones(axes, room.zones, room.drops, room.off_plan_zones)
    axes.add_collection(PolyCollection(list(outlines), color=_colours(room.off_plan_boxes), linewidth=0.3, zorder=3))
    hatched = list(outlines[room.silent_boxes])
    axes.add_collection(PolyCollection(hatched, facecolor="none", edgecolor=_SILENT, hatch="xxxx", zorder=3))
    across, colours = 2 * room.poles[:, 2], _colours(room.off_plan_poles)
    placed = {"offsets": room.poles[:, :2], "offset_transform": axes.transData}
    axes.add_collection(EllipseCollection(across, across, 0, units="xy", color=colours, zorder=3, **placed))
    silent = room.poles[room.silent_poles]
    axes.scatter(silent[:, 0], silent[:, 1], 36, facecolor="none", edgecolor=_SILENT, zorder=3)
    _name_places(axes, room)
    axes.set(xlim=(0, room.size[0]), ylim=(0, room.size[1]), aspect="equal", facecolor=FLOOR)
    label_metres(axes)
    for spine in axes.spines.values():
        spine.set(color=SOLID, linewidth=2.5)


def draw_zones(axes: Axes, zones: Floats, drops: Mask, off_plan: Mask) -> None:
    """Striped in red, or in brown if off the plan. A drop is darker, and striped both ways."""
    for outline, is_drop, is_off in zip(_outlines(zones), drops, off_plan, strict=True):
        colour, hatch = _OFF_PLAN if is_off else _ZONE, "xx" if is_drop else "//"
        fill = to_rgba(colour, 0.45 if is_drop else 0.15)
        axes.add_artist(Polygon(outline, facecolor=fill, edgecolor=colour, hatch=hatch, zorder=2))


def _outlines(boxes: Floats) -> Floats:
    x, y, width, height, radians = boxes.T[..., None]
    corners = x + 1j * y + (_CORNERS.real * width + 1j * _CORNERS.imag * height) * np.exp(1j * radians)
    return np.stack([corners.real, corners.imag], axis=-1)


def _colours(off_plan: Mask) -> list[str]:
    return [_OFF_PLAN if is_off else SOLID for is_off in off_plan]


def _name_places(axes: Axes, room: Room) -> None:
    for name, at in room.places.items():
        axes.plot(*at, "D", color=_PLACE, markersize=3.5, zorder=5)
        label = axes.annotate(name, at, (0, 5), textcoords="offset points", ha="center", zorder=7)
        label.set(color=_PLACE, fontsize=8, in_layout=False, path_effects=[withStroke(linewidth=2, foreground=FLOOR)])
