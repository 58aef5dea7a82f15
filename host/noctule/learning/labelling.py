"""From a log's labels to classes: named ones as they are, and steering values in bins."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from noctule.errors import BadInput
from noctule.gcn.model import Model
from noctule.logs.log import Log
from noctule.logs.names import label_key, label_name
from noctule.logs.numbers import format_number, parse_number
from noctule_fw.model_file import MAX_CLASSES

LabelKind = Literal["auto", "classes", "steering"]

_MOST_BINS = 11
_SAME_TURN_DEG = 15
_SMALLEST_BIN_SHARE = 0.005
_SMALLEST_BIN_ROWS = 5


@dataclass(frozen=True, eq=False)
class Labelling:
    names: tuple[str, ...]
    indices: NDArray[np.intp]
    """Each row's class."""
    edges: tuple[float, ...] = ()
    """Where the bins meet, if the classes are bins."""


def label_values(log: Log) -> NDArray[np.float64]:
    """Each row's label as a number, or NaN."""
    numbers = {text: parse_number(text) for text in set(log.labels)}
    values = np.array([numbers[text] for text in log.labels], float)
    return np.where(np.isfinite(values), values, np.nan)


def steering_values(log: Log) -> NDArray[np.float64]:
    values = label_values(log)
    if np.isnan(values).any():
        row = int(np.isnan(values).argmax())
        raise BadInput(f"{log.where(row)}: the steering value {log.labels[row]!r:.40} is not a number; mend it.")
    return values


def is_steering(log: Log, kind: LabelKind) -> bool:
    """Numbers are steering values when there are too many different ones for each to be a class."""
    if kind != "auto":
        return kind == "steering"
    values = label_values(log)
    _, rows = np.unique(values[~np.isnan(values)], return_counts=True)
    return log.labels_are_degrees or len(rows) > MAX_CLASSES or (len(rows) > _MOST_BINS and bool(rows.min() == 1))


def named_classes(log: Log) -> Labelling:
    """One class for each label, under its commonest spelling."""
    spellings = Counter(log.labels.tolist())
    keys = {text: label_key(text) for text in spellings}
    names: dict[str, str] = {}
    for text in sorted(spellings, key=lambda text: (-spellings[text], text)):
        names.setdefault(keys[text], label_name(text))
    order = {key: index for index, key in enumerate(sorted(names, key=lambda key: (parse_number(key) or 0, key)))}
    indices = np.array([order[keys[text]] for text in log.labels])
    rows = np.bincount(indices)
    if len(rows) > 2 * MAX_CLASSES or (len(rows) > MAX_CLASSES and rows.min() > 1):
        raise BadInput(f"The log has {len(rows)} different labels, over the limit of {MAX_CLASSES}; check --label.")
    if rows.min() == 1:
        row = int((rows[indices] == 1).argmax())
        raise BadInput(f"{log.where(row)}: the label {log.labels[row]!r:.40} occurs only once; mend or remove it.")
    if len(rows) == 1:
        raise _one_class(log)
    return Labelling(tuple(names[key] for key in order), indices)


def rarest_first(labelling: Labelling) -> Labelling:
    """Ties go to the first class, and set cells tie in favour of the common ones, which fill them up."""
    order = np.argsort(np.bincount(labelling.indices), kind="stable")
    return Labelling(tuple(labelling.names[index] for index in order), np.argsort(order)[labelling.indices])


def steering_classes(log: Log, counts: Iterable[int]) -> dict[int, Labelling]:
    """Bins for each of `counts`, by the number of bins that turn out to have enough rows."""
    values = steering_values(log)
    labellings: dict[int, Labelling] = {}
    for count in counts:
        centres = _centres(values, count)
        edges = tuple(((centres[:-1] + centres[1:]) / 2).tolist())
        if edges:
            labelling = Labelling(tuple(map(format_number, centres)), np.searchsorted(edges, values), edges)
            labellings.setdefault(len(centres), labelling)
    if not labellings:
        raise _one_class(log)
    return dict(sorted(labellings.items()))


def straight_value(values: NDArray[np.float64]) -> float:
    """Zero if the values have both signs. For a servo's 90 or 1500, the median."""
    return 0.0 if values.min() < 0 < values.max() else float(np.percentile(values, 50, method="nearest"))


def classes_for_model(log: Log, model: Model) -> Labelling:
    """Each row's class among the model's, and then among classes for the steering that the model lacks."""
    names, edges = tuple(model.class_names), model.notes.get("bin_edges")
    if log.labels_are_degrees and model.angles_known:
        return _by_angle(steering_values(log), model)
    if edges:
        values, low, high = steering_values(log), float(names[0]), float(names[-1])
        if not 2 * low - high <= (middle := np.median(values)) <= 2 * high - low:
            raise BadInput(f"The model steers from {low:g} to {high:g}, but the log round {middle:g}; check --label.")
        return Labelling(names, np.searchsorted(edges, values))
    known = {label_key(name): index for index, name in enumerate(names)}
    by_text = {text: known.get(label_key(text), -1) for text in set(log.labels)}
    indices = np.array([by_text[text] for text in log.labels])
    if indices.min() < 0:
        row = int(indices.argmin())
        raise BadInput(
            f"{log.where(row)}: the label {log.labels[row]!r:.40} is none of the model's classes "
            f"({', '.join(names)}); mend it, or leave it out with --keep."
        )
    return Labelling(names, indices)


def _by_angle(steer_deg: NDArray[np.float64], model: Model) -> Labelling:
    misses_deg = np.abs(steer_deg[:, None] - np.array([angle_deg for _, angle_deg in model.classes]))
    indices, is_far = misses_deg.argmin(axis=1), misses_deg.min(axis=1) > _SAME_TURN_DEG
    lacking, which = np.unique(np.rint(steer_deg[is_far] / _SAME_TURN_DEG) * _SAME_TURN_DEG, return_inverse=True)
    indices[is_far] = len(model.classes) + which
    return Labelling((*model.class_names, *(f"{format_number(angle)}° (no class)" for angle in lacking)), indices)


def _centres(values: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Evenly spread on each side of straight, then moved to the medians of their rows, as in k-means."""
    straight = straight_value(values)
    low, high = np.percentile(values, [0.2, 99.8])
    side = count // 2 + 1
    centres = np.unique([*np.linspace(low, straight, side), *np.linspace(straight, high, side)])
    ordered = np.sort(values)
    fewest = max(_SMALLEST_BIN_ROWS, _SMALLEST_BIN_SHARE * len(values))
    for _ in range(50):
        bins = np.split(ordered, np.searchsorted(ordered, (centres[:-1] + centres[1:]) / 2, side="right"))
        sizes = [len(rows) for rows in bins]
        if min(sizes) < fewest and len(centres) > 1:
            centres = np.delete(centres, np.argmin(sizes))
            continue
        medians = np.array([rows[len(rows) // 2] for rows in bins])
        moved = np.where(centres == straight, straight, medians)
        if (moved == centres).all():
            break
        centres = moved
    return centres


def _one_class(log: Log) -> BadInput:
    commonest = Counter(log.labels.tolist()).most_common(1)[0][0]
    return BadInput(f"The log has a single class, {commonest!r:.40}; check --label, or record some turns.")
