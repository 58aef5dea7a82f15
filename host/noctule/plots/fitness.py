"""A run's figures by generation."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.ticker import MaxNLocator

from noctule.plots.canvas import new_figure, save_figure


def plot_generations(
    history: Sequence[Mapping[str, float]], panels: Mapping[str, Sequence[str]], path: Path, title: str = ""
) -> None:
    """Draw one panel for each axis label in `panels`, with a line for each of its columns."""
    figure = new_figure(7, 1 + 2.2 * len(panels))
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, (label, columns) in zip(all_axes, panels.items(), strict=True):
        for column in columns:
            points = [(row["generation"], row[column]) for row in history if column in row]
            axes.plot(*zip(*points, strict=True), marker=".", label=column.replace("_", " "))
        axes.set_ylabel(label)
        axes.grid(alpha=0.3)
        if len(columns) > 1:
            axes.legend()
    all_axes[0].set_title(title)
    all_axes[-1].set_xlabel("generation")
    all_axes[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    save_figure(figure, path)
