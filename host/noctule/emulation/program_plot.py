"""A program's run as a still or a GIF: the true track, and what the robot did where it stood."""

from collections import Counter
from math import dist
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.patches import Circle

from noctule.emulation.program_trace import ProgramTrace
from noctule.plots.animation import save_animation
from noctule.plots.canvas import save_figure
from noctule.plots.robot_map import TRACK
from noctule.plots.room import room_axes
from noctule.progress import Report, silent
from noctule_fw.program.api import Action

_STOP = "#c2410c"
_WORDS = {"go": "go {}", "wait": "wait {:g} s", "servo": "servo {:g}°"}
_STANDING = ("beep", "wait", "button", "servo")
_SAME_SPOT_M = 0.5
_MOST_NOTES = 4
_MOST_FRAMES, _STILL_FRAMES, _FRAMES_PER_S = 240, 25, 16


def draw_program(trace: ProgramTrace, path: Path, report: Report = silent) -> None:
    """A name that ends in .gif gets an animation."""
    axes = room_axes(trace.room, 6.4, 0.7)
    figure = axes.figure.figure
    axes.set_title(trace.caption, fontsize=10, parse_math=False)
    poses = np.array([moment.pose for moment in trace.moments])
    axes.plot(*poses[0, :2], "o", color=TRACK, markerfacecolor="white", zorder=5.5)
    for spot, notes in _stops(trace).items():
        lines = [words + f" ×{count}" * (count > 1) for words, count in notes.items()]
        text = "\n".join(lines[:_MOST_NOTES] + ["…"] * (len(lines) > _MOST_NOTES))
        is_low = spot[1] < 0.25 * trace.room.size[1]
        label = axes.annotate(text, spot, (10, 10 if is_low else -10), textcoords="offset points", zorder=7)
        label.set(color=_STOP, fontsize=8, va="bottom" if is_low else "top", in_layout=False)
        axes.plot(*spot, ".", color=_STOP, zorder=6.5)
    (track,) = axes.plot([], [], color=TRACK, linewidth=1.4, zorder=4)
    (nose,) = axes.plot([], [], color=TRACK, linewidth=1.5, zorder=6.2)
    axes.add_patch(body := Circle((0, 0), trace.radius_m, facecolor="white", edgecolor=TRACK, linewidth=1.5, zorder=6))
    last = len(poses) - 1
    stride = max(3, -(-last // _MOST_FRAMES))

    def draw(frame: int) -> list[Artist]:
        at = min(frame * stride, last)
        seconds, (x_m, y_m, heading_deg), action = trace.moments[at]
        ahead = 1.6 * trace.radius_m * np.exp(1j * np.radians(heading_deg))
        track.set_data(*poses[: at + 1, :2].T)
        nose.set_data([x_m, x_m + ahead.real], [y_m, y_m + ahead.imag])
        body.set_center((x_m, y_m))
        axes.title.set_text(trace.caption if at == last else f"{seconds:,.0f} s   {_words(action)}")
        return [track, body, nose, axes.title]

    if path.suffix.lower() == ".gif":
        save_animation(figure, draw, last // stride + _STILL_FRAMES, path, frames_per_s=_FRAMES_PER_S, report=report)
    else:
        draw(last)
        save_figure(figure, path)


def _words(action: Action | None) -> str:
    return _WORDS.get(action.name, action.name).format(action.detail) if action else ""


def _stops(trace: ProgramTrace) -> dict[tuple[float, float], Counter[str]]:
    stops: dict[tuple[float, float], Counter[str]] = {}
    for action, pose in {moment.action: moment.pose for moment in trace.moments}.items():
        if action and action.name in _STANDING:
            spot = next((spot for spot in stops if dist(spot, pose[:2]) < _SAME_SPOT_M), pose[:2])
            stops.setdefault(spot, Counter())[_words(action)] += 1
    return stops
