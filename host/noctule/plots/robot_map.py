"""A robot's own map, and its track."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba

from noctule.plots.canvas import new_figure, save_figure
from noctule.plots.room import FLOOR, SOLID, draw_room, draw_zones, label_metres, room_axes
from noctule_sim.rooms.hazards import shapes_of
from noctule_sim.rooms.robot_map import RobotMap
from noctule_sim.rooms.room import Room
from noctule_sim.rooms.shapes import Point

if TYPE_CHECKING:
    from noctule_sim.rooms.refit.world import Refit

TRACK = "#1f5fa8"
HEARD = "#f2a33c"
_UNSEEN = "#c3c9d0"
_ROOMS = ("#f6d5d5", "#cfe3f7", "#d8efd0", "#fbeec1", "#e4d9f3", "#cdeeea", "#fadfc6")


def draw_map(axes: Axes, plan: RobotMap) -> None:
    """Grey is unseen, and orange is what the robot heard or touched. Dark lines are walls to measure from."""
    (x_m, y_m), kinds = plan.window()
    height_m, width_m = np.array(kinds.shape) * plan.cell_mm / 1000
    colours = ListedColormap([_UNSEEN, FLOOR, HEARD, SOLID])
    axes.imshow(kinds, colours, vmin=0, vmax=3, origin="lower", extent=(x_m, x_m + width_m, y_m, y_m + height_m))
    for ends in plan.wall_ends():
        axes.plot(*ends.T, color=SOLID, linewidth=1.5)
    zones = shapes_of(plan.hazards)[0]
    boxes, drops = np.reshape([zone.boxes() for zone in zones], (-1, 5)), np.array([zone.drop for zone in zones], bool)
    draw_zones(axes, boxes, drops, np.zeros_like(drops))
    axes.set(facecolor=_UNSEEN if plan.is_learned else SOLID, aspect="equal")
    label_metres(axes)


def side_by_side(size: Point) -> tuple[Axes, Axes]:
    """Two panels of a new figure, for plans of this size."""
    is_wide = size[0] > 1.25 * size[1]
    long_in, short_in = 7, float(np.clip(7 * min(size) / max(size), 2, 5.6))
    figure = new_figure(long_in, 2 * short_in + 1) if is_wide else new_figure(2 * short_in + 1, long_in)
    first, second = figure.subplots(*((2, 1) if is_wide else (1, 2)))
    return first, second


def draw_exploration(fit: "Refit", path: Path) -> None:
    from noctule_sim.rooms.partition import rooms_of

    room = fit.world.room()
    heard, fitted = side_by_side(room.size)
    heard.plot(fit.track.real, fit.track.imag, color=TRACK, linewidth=0.7)
    heard.plot(fit.echoes.real, fit.echoes.imag, ".", color=SOLID, markersize=1.5 if len(fit.track) else 4)
    heard.set(xlim=(0, room.size[0]), ylim=(0, room.size[1]), aspect="equal", facecolor=FLOOR)
    label_metres(heard)
    heard.set_title("What the robot heard" + ", and its track" * bool(len(fit.track)), fontsize=11)
    rooms, cell_m = rooms_of(fit.world)
    tints = np.array([to_rgba(colour) for colour in _ROOMS])[rooms % len(_ROOMS)] * (rooms > 0)[..., None]
    fitted.imshow(tints, origin="lower", extent=(0, rooms.shape[1] * cell_m, 0, rooms.shape[0] * cell_m))
    draw_room(fitted, room)
    fitted.set_title("The rooms that were fitted to that, with furniture in brown", fontsize=11)
    for axes in (heard, fitted):
        axes.plot(*room.start, "o", color=TRACK, markerfacecolor="white", zorder=6)
    save_figure(heard.figure.figure, path)


def draw_track(room: Room, track: Sequence[Point], title: str, path: Path, lost_points: int = 0) -> None:
    """The robot did not know where it was for the first `lost_points`."""
    axes = room_axes(room, 6.5, 0.8)
    points = np.reshape(track, (-1, 2))
    for part, colour, label in (
        (points[:lost_points], HEARD, "searching"),
        (points[lost_points:], TRACK, "on its way"),
    ):
        if len(part):
            axes.plot(*part.T, "o-", color=colour, markerfacecolor="white", markevery=[0], zorder=6, label=label)
    if lost_points:
        axes.figure.legend(loc="outside lower center", ncols=2, frameon=False)
    axes.set_title(title, fontsize=11)
    save_figure(axes.figure.figure, path)
