"""A map beside the world that was made of it."""

import math

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from noctule.plots.canvas import new_figure
from noctule.plots.room import draw_room, label_metres
from noctule_sim.rooms.floor_plan import FittedWorld
from noctule_sim.rooms.maps.masks import grown

_START, _IN_REACH, _SHUT_OFF = "#1f5fa8", to_rgba("#4aa3df", 0.25), to_rgba("#f2a33c", 0.4)
_LEFT_OUT = to_rgba("#d62839", 0.7)
_MOST_PIXELS = 1200


def fit_figure(fit: FittedWorld) -> Figure:
    room = fit.world.room()
    width_m, height_m = room.size
    figure = new_figure(13, float(np.clip(6 * height_m / width_m, 2, 9)) + 1)
    read, made = figure.subplots(1, 2, sharex=True, sharey=True)
    extent, step = (0, width_m, 0, height_m), math.ceil(max(fit.floor.shape) / _MOST_PIXELS)
    kinds = fit.floor[::step, ::step].astype(int) + fit.reachable[::step, ::step]
    if fit.source.left_out is not None:
        kinds[grown(fit.source.left_out, step // 2)[::step, ::step]] = 3
    read.imshow(fit.source.image.reduce(step), extent=extent)
    read.imshow(np.array([(0, 0, 0, 0), _SHUT_OFF, _IN_REACH, _LEFT_OUT])[kinds], extent=extent, origin="lower")
    read.set_title("The map, and the floor found in it", fontsize=11)
    label_metres(read)
    draw_room(made, room)
    made.set_title(f"The world: {len(room.boxes) + len(room.poles):,} shapes", fontsize=11)
    made.tick_params(labelleft=True)
    made.grid(color="white")
    made.set_axisbelow(True)
    heading = math.radians(room.heading_deg or 0)
    made.quiver(*room.start, math.cos(heading), math.sin(heading), color=_START, scale=18, width=0.004, zorder=5)
    key = [
        Patch(color=_IN_REACH, label="floor in reach"),
        Patch(color=_SHUT_OFF, label="floor shut off"),
        Patch(color=_LEFT_OUT, label="drawn, but left out"),
        *made.plot(*room.start, "o", color=_START, markerfacecolor="white", zorder=6, label="start"),
    ]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False, fontsize=9)
    return figure
