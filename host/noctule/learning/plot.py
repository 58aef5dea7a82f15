"""A log's distances and steering, and where a model would have steered otherwise."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import NullFormatter, ScalarFormatter
from numpy.typing import NDArray

from noctule.gcn.model import Model
from noctule.learning.labelling import classes_for_model, label_degrees
from noctule.learning.replay import model_inputs
from noctule.learning.score import check_sensors
from noctule.logs.log import Log, LogFormat, log_from_table, open_table, steering_column
from noctule.logs.names import label_key, label_numbers
from noctule.plots.canvas import new_figure, save_figure
from noctule_fw.control.state import NO_ECHO_MM

_NEAREST_MM = 100


def plot_log(path: Path, out: Path, form: LogFormat | None = None, model: Model | None = None) -> list[str]:
    """Returns sentences about what was dropped."""
    table, form = open_table(path, form or LogFormat(), model)
    log = log_from_table(table, form, labelled=False)
    label = steering_column(table, form)
    steered = log_from_table(table, replace(form, label=label), labelled=True) if label else None
    answers = np.arange(0)
    if model:
        check_sensors(model, log)
        answers = model.decide(model_inputs(model, log))
    panels = 2 if steered or model else 1
    figure = new_figure(11, 1.4 + 0.28 * len(log.sensors) + 2.8 * (panels - 1))
    heights = [0.6 + 0.28 * len(log.sensors), 2.8][:panels]
    all_axes = figure.subplots(panels, sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    _draw_distances(all_axes[0], log)
    all_axes[0].set_title(path.name, parse_math=False)
    if panels == 2:
        _draw_steering(all_axes[1], log, steered, model, answers)
    all_axes[-1].set_xlabel("row (white: left out)" if form.keep else "row")
    save_figure(figure, out)
    return list(log.notes)


def _draw_distances(axes: Axes, log: Log) -> None:
    """Each row stands where it does in the file, and those that were left out are white."""
    rows = log.positions()
    distances = np.ones((len(log.sensors), rows[-1] - rows[0] + 1), np.float32)
    distances[:, rows - rows[0]] = np.maximum(log.distances_mm.T, _NEAREST_MM)
    picture = axes.imshow(
        np.ma.masked_equal(distances, NO_ECHO_MM),
        aspect="auto",
        interpolation="nearest",
        cmap=colormaps["magma"].with_extremes(bad="0.85", under="white"),
        norm=LogNorm(_NEAREST_MM - 1, 4000),
        extent=(rows[0] - 0.5, rows[-1] + 0.5, len(log.sensors) - 0.5, -0.5),
    )
    axes.set_yticks(range(len(log.sensors)), [sensor.name for sensor in log.sensors], parse_math=False)
    bar = axes.figure.colorbar(picture, ax=axes, pad=0.01, label="mm (grey: no echo)", ticks=[100, 300, 1000, 3000])
    bar.ax.yaxis.set_major_formatter(ScalarFormatter())
    bar.ax.yaxis.set_minor_formatter(NullFormatter())


def _draw_steering(axes: Axes, log: Log, steered: Log | None, model: Model | None, answers: NDArray[np.intp]) -> None:
    """Numbers stand at their values, and words on lines of their own."""
    names = model.class_names if model else []
    if model and model.angles_known and (steered is None or label_degrees(steered, model) is not None):
        names = [str(angle_deg) for _, angle_deg in model.classes]
    labels = steered.labels.tolist() if steered else []
    texts = list(dict.fromkeys([*names, *sorted(set(labels))]))
    height = dict(zip(texts, label_numbers(texts).tolist(), strict=True))
    if np.isnan(list(height.values())).any():
        spellings = {label_key(text): text for text in reversed(texts)}
        height = {text: list(spellings).index(label_key(text)) for text in texts}
        axes.set_yticks(range(len(spellings)), list(spellings.values()), parse_math=False)
    places = log.positions()
    rows = np.searchsorted(places, steered.positions()) if steered else np.arange(0)
    if steered:
        axes.plot(places[rows], [height[text] for text in labels], "s", markersize=5, color="0.75", label="logged")
    if model:
        chosen = np.array([height[name] for name in names])[answers]
        axes.plot(places, chosen, ".", markersize=2, color="tab:blue", label="model")
        if steered:
            wrong = rows[answers[rows] != classes_for_model(steered, model).indices]
            label = f"model steers otherwise ({len(wrong) / len(rows):.1%})"
            axes.plot(places[wrong], chosen[wrong], "x", markersize=4, color="tab:red", label=label)
    axes.set_ylabel("steering")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, markerscale=1.5)
