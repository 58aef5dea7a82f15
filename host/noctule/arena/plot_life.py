"""One life in the arena, with the retina beside it."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Wedge

from noctule.plots.animation import save_animation
from noctule.plots.canvas import new_figure, save_figure
from noctule.progress import Report
from noctule_sim.arena.engine import Trace
from noctule_sim.arena.world import ArenaWorld

SMALL_COLOUR, BIG_COLOUR = "#0072b2", "#d55e00"

_MAX_FRAMES = 400
_TRAIL_STEPS = 400
_CLOSE_UP_CELLS = 0.35
_RETINA_STEPS = 300


def plot_life(world: ArenaWorld, life: Trace, steps: int, path: Path) -> None:
    figure = new_figure(9, 5)
    arena, retina = figure.subplots(1, 2, width_ratios=[3, 2])
    _frame_arena(arena, world)
    _Scene(arena, world, life, trail_steps=steps, magnified=2).show(steps)
    arena.set_title(_tally(world, life, steps))
    shown = min(steps, _RETINA_STEPS)
    extent = (0.5, world.receptors + 0.5, shown + 0.5, 0.5)
    image = retina.imshow(
        life.retinas[0, :shown], cmap="Greys", vmin=0, vmax=1, aspect="auto", extent=extent, interpolation="none"
    )
    for circle, step in enumerate(life.hit_steps[0]):
        if 0 < step <= shown:
            retina.axhline(step + 0.5, color=SMALL_COLOUR if circle < world.small_circles else BIG_COLOUR, lw=1)
    retina.set(
        title=f"Retina in the first {shown} steps; a line is a hit", xlabel="receptor, left to right", ylabel="step"
    )
    figure.colorbar(image, label="activation", aspect=35)
    save_figure(figure, path)


def animate_life(world: ArenaWorld, life: Trace, steps: int, path: Path, report: Report) -> None:
    figure = new_figure(6.8, 4.7)
    axes = figure.subplot_mosaic("ac;ar", width_ratios=[5, 3], height_ratios=[5, 2])
    arena, close_up, retina = axes["a"], axes["c"], axes["r"]
    _frame_arena(arena, world)
    close_up.set(aspect="equal", xticks=[], yticks=[], title="Close up, to scale")
    scenes = [_Scene(arena, world, life, _TRAIL_STEPS, magnified=2), _Scene(close_up, world, life, 40, magnified=1)]
    bars = retina.stairs(life.retinas[0, 0], np.arange(world.receptors + 1) + 0.5, fill=True, color="0.2")
    retina.set(xlim=(0.5, world.receptors + 0.5), ylim=(0, 1), title="Retina", xlabel="receptor, left to right")
    shown = [*range(0, steps, math.ceil(steps / _MAX_FRAMES)), steps]

    def draw(frame: int) -> list[Artist]:
        step, half = shown[frame], _CLOSE_UP_CELLS * world.cell_size
        x, y, _ = life.poses[0, step]
        close_up.set(xlim=(x - half, x + half), ylim=(y - half, y + half))
        bars.set_data(life.retinas[0, step])
        title = arena.set_title(_tally(world, life, step))
        return [*scenes[0].show(step), *scenes[1].show(step), bars, title]

    save_animation(figure, draw, len(shown), path, report=report)


@dataclass
class _Scene:
    """The circles, the agent, its view and its trail on one pair of axes."""

    axes: Axes
    world: ArenaWorld
    life: Trace
    trail_steps: int
    magnified: float
    """How many times their true size the circles are drawn."""

    def __post_init__(self) -> None:
        world, axes, layouts = self.world, self.axes, self.life.layouts
        sizes = layouts.diameters * self.magnified
        self._colours = np.repeat([SMALL_COLOUR, BIG_COLOUR], [world.small_circles, world.big_circles])
        self._view = Wedge((0, 0), world.fog_distance, 0, 0, color="#f0c000", alpha=0.2, lw=0)
        self._trail = Line2D([], [], color="0.45", lw=0.6)
        self._circles = EllipseCollection(
            sizes, sizes, 0, units="xy", offsets=layouts.centres[0], offset_transform=axes.transData, zorder=3
        )
        self._circles.set_edgecolor(self._colours.tolist())
        self._body = Circle((0, 0), world.agent_diameter / 2 * self.magnified, color="black", lw=1.5, zorder=4)
        for artist in (self._view, self._trail, self._circles, self._body):
            axes.add_artist(artist)

    def show(self, step: int) -> list[Artist]:
        poses, hit_steps = self.life.poses[0], self.life.hit_steps[0]
        x, y, heading = poses[step].tolist()
        self._view.set_center((x, y))
        self._view.set_theta1(math.degrees(heading) - self.world.field_of_view_deg / 2)
        self._view.set_theta2(math.degrees(heading) + self.world.field_of_view_deg / 2)
        self._trail.set_data(*poses[max(0, step - self.trail_steps) : step + 1, :2].T)
        self._circles.set_facecolor(np.where((hit_steps > 0) & (hit_steps <= step), "white", self._colours).tolist())
        self._body.set_center((x, y))
        return [self._view, self._trail, self._circles, self._body]


def _frame_arena(axes: Axes, world: ArenaWorld) -> None:
    axes.set(xlim=(0, world.arena_size), ylim=(0, world.arena_size), aspect="equal")
    axes.set_xlabel("circles at twice their size, hollow once hit")


def _tally(world: ArenaWorld, life: Trace, step: int) -> str:
    is_hit = (life.hit_steps[0] > 0) & (life.hit_steps[0] <= step)
    small, big = np.split(is_hit, [world.small_circles])
    return f"Step {step}: {small.sum()} small and {big.sum()} big hit"
