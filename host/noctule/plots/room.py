"""A room seen from above."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, PolyCollection

from noctule_sim.rooms.room import Room

SOLID = "#3d4852"
FLOOR = "#edeff2"
GOAL = "#2e9e5b"
_CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j]) / 2


def draw_room(axes: Axes, room: Room) -> None:
    x, y, width, height, radians = room.boxes.T[..., None]
    corners = x + 1j * y + (_CORNERS.real * width + 1j * _CORNERS.imag * height) * np.exp(1j * radians)
    outlines = list(np.stack([corners.real, corners.imag], axis=-1))
    axes.add_collection(PolyCollection(outlines, color=SOLID, linewidth=0.3, zorder=3))
    across = 2 * room.poles[:, 2]
    placed = {"offsets": room.poles[:, :2], "offset_transform": axes.transData}
    axes.add_collection(EllipseCollection(across, across, 0, units="xy", color=SOLID, zorder=3, **placed))
    axes.set(xlim=(0, room.size[0]), ylim=(0, room.size[1]), aspect="equal", facecolor=FLOOR)
    axes.tick_params(labelsize=8, colors="#7a8691", length=2)
    axes.xaxis.set_major_formatter("{x:g} m")
    axes.yaxis.set_major_formatter("{x:g} m")
    for spine in axes.spines.values():
        spine.set(color=SOLID, linewidth=2.5)
