"""One drive as a still or a GIF: the room, the path, the sonar cones and the chosen direction."""

from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch, Patch, Wedge

from noctule.driving.trace import Drive
from noctule.plots.animation import save_animation
from noctule.plots.canvas import save_figure
from noctule.plots.room import GOAL, room_axes
from noctule.progress import Report, silent
from noctule_fw.control.state import NO_ECHO_MM
from noctule_sim.spec.physics import PERSON_RADIUS_M

_PATH, _CONE, _CHOICE, _GUARD = "#1f5fa8", "#f2a33c", "#111111", "#d62839"
_CONTACT, _PERSON = "#7b2cbf", "#2a9d8f"

_MOST_FRAMES = 240
_FRAMES_PER_S = 20
_STILL_FRAMES = 25  # at the end of a GIF
_POSES_IN_A_STILL = 4
_ENDINGS = {"goal": "Reached the goal", "collision": "Collided", "fall": "Fell", "time-out": "Ran out of time"}


def draw_drive(drive: Drive, path: Path, report: Report = silent) -> None:
    """A name that ends in .gif gets an animation."""
    figure, axes = _stage(drive)
    last = len(drive.seconds) - 1
    if path.suffix.lower() != ".gif":
        _Trail(axes, drive).show(last)
        for slot in np.linspace(last, 0, _POSES_IN_A_STILL, endpoint=False).astype(int):
            _RobotMarker(axes, drive).show(slot)
        axes.title.set_text(caption(drive))
        save_figure(figure, path)
        return
    trail, marker, stride = _Trail(axes, drive), _RobotMarker(axes, drive), max(4, -(-last // _MOST_FRAMES))

    def draw(frame: int) -> list[Artist]:
        slot = min(frame * stride, last)
        axes.title.set_text(caption(drive) if slot == last else f"{drive.seconds[slot]:.0f} s")
        return [*trail.show(slot), *marker.show(slot), axes.title]

    frames = last // stride + 1 + _STILL_FRAMES
    save_animation(figure, draw, frames, path, frames_per_s=_FRAMES_PER_S, report=report)


def caption(drive: Drive) -> str:
    ending = "Wandered" if drive.wanders and drive.outcome == "time-out" else _ENDINGS[drive.outcome]
    return f"{ending}: {drive.distance_m:.1f} m in {drive.seconds[-1]:.0f} s"


def _stage(drive: Drive) -> tuple[Figure, Axes]:
    axes = room_axes(drive.room, 5.4, 0.9)
    figure = axes.figure.figure
    axes.set_title(caption(drive), fontsize=11)
    key: list[Artist] = [
        *axes.plot(*drive.room.start, "o", color=_PATH, markerfacecolor="white", zorder=5.5, label="start"),
        Line2D([], [], color=_PATH, label="path"),
        Patch(color=_CONE, alpha=0.5, label="sonar echo"),
        Line2D([], [], color=_CHOICE, marker=">", markersize=4, label="steering"),
        Line2D([], [], color=_GUARD, marker=".", linestyle="", label="guard"),
    ]
    if drive.room.goal and not drive.wanders:
        axes.add_patch(Circle(drive.room.goal, drive.physics.goal_radius_m, color=GOAL, alpha=0.2))
        key += axes.plot(*drive.room.goal, "*", color=GOAL, markersize=11, label="goal")
    if drive.outcome in ("collision", "fall"):
        key += axes.plot(*drive.places_m[-1], "X", color=_GUARD, markersize=9, zorder=8, label=drive.outcome)
    if drive.touching.any():
        key.append(Line2D([], [], color=_CONTACT, marker="X", linestyle="", label="contact"))
    if drive.physics.people:
        key.append(Patch(color=_PERSON, label="person"))
    spacing = {"columnspacing": 0.8, "handlelength": 1.2, "handletextpad": 0.4}
    figure.legend(handles=key, loc="outside lower center", ncols=min(len(key), 7), frameon=False, fontsize=9, **spacing)
    return figure, axes


class _Trail:
    def __init__(self, axes: Axes, drive: Drive) -> None:
        self._drive = drive
        (self._line,) = axes.plot([], [], color=_PATH, linewidth=1.6, zorder=4)
        (self._guarded,) = axes.plot([], [], ".", color=_GUARD, markersize=5, zorder=5)
        (self._touched,) = axes.plot([], [], "X", color=_CONTACT, markersize=7, zorder=5.2)

    def show(self, slot: int) -> list[Artist]:
        places_m = self._drive.places_m[: slot + 1]
        self._line.set_data(*places_m.T)
        self._guarded.set_data(*places_m[self._drive.overridden[: slot + 1] > 0].T)
        self._touched.set_data(*places_m[np.diff(self._drive.touching[: slot + 1], prepend=0) > 0].T)
        return [self._line, self._guarded, self._touched]


class _RobotMarker:
    """The robot at one moment. Each cone reaches as far as its last reading, and a silent sonar has none."""

    def __init__(self, axes: Axes, drive: Drive) -> None:
        self._drive, self._radius_m = drive, drive.robot.body.radius_mm / 1000
        self._cones = [Wedge((0, 0), 1, 0, 1, color=_CONE, linewidth=0, zorder=2) for _ in drive.robot.sonar]
        self._body = Circle((0, 0), self._radius_m, facecolor="white", edgecolor=_PATH, linewidth=1.5, zorder=6)
        self._arrow = FancyArrowPatch((0, 0), (1, 1), arrowstyle="-|>", mutation_scale=9, color=_CHOICE, zorder=7)
        self._people = [Circle((0, 0), PERSON_RADIUS_M, color=_PERSON, zorder=6) for _ in range(drive.physics.people)]
        for patch in (*self._cones, *self._people, self._body, self._arrow):
            axes.add_patch(patch)

    def show(self, slot: int) -> list[Artist]:
        drive = self._drive
        heading_deg, centre = drive.headings_deg[slot], tuple(drive.places_m[slot])

        def toward(angle_deg: float, reach_m: float) -> tuple[float, float]:
            radians = np.radians(heading_deg + angle_deg)
            return centre[0] + reach_m * np.cos(radians), centre[1] + reach_m * np.sin(radians)

        for cone, angle_deg, distance_mm in zip(
            self._cones, drive.robot.angles_deg, drive.distances_mm[slot], strict=True
        ):
            cone.set_center(toward(angle_deg, drive.robot.body.sonar_mount_mm / 1000))
            cone.set_theta1(heading_deg + angle_deg - drive.physics.beam_deg)
            cone.set_theta2(heading_deg + angle_deg + drive.physics.beam_deg)
            cone.set_radius(distance_mm / 1000)
            cone.set_alpha(float(np.interp(distance_mm, (200, 1200, 3000), (0.7, 0.25, 0.08))))
            cone.set_visible(distance_mm < NO_ECHO_MM)
        self._body.set_center(centre)
        self._arrow.set_positions(centre, toward(drive.steer_deg[slot], self._radius_m + 0.3))
        for person, place_m in zip(self._people, drive.people_m[slot], strict=True):
            person.set_center(tuple(place_m))
        return [*self._cones, *self._people, self._body, self._arrow]
