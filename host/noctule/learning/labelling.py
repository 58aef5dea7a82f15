"""From a log's labels to classes: those that it names, or those of a model."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from noctule.errors import BadInput
from noctule.gcn.model import Model
from noctule.logs.log import Log
from noctule.logs.names import key_among, label_key, label_numbers, merged_labels
from noctule.logs.numbers import format_number, parse_number
from noctule_fw.model.model_file import MAX_CLASSES

LabelKind = Literal["auto", "classes", "steering"]

MOST_BINS = 11
SAME_TURN_DEG = 15


@dataclass(frozen=True, eq=False)
class Labelling:
    names: tuple[str, ...]
    indices: NDArray[np.intp]
    """Each row's class."""
    edges: tuple[float, ...] = ()
    """Where the bins meet, if the classes are bins."""
    notes: tuple[str, ...] = ()
    """Sentences on the labels that were counted as others."""


def label_values(log: Log) -> NDArray[np.float64]:
    """Each row's label as a number, or NaN."""
    texts = list(set(log.labels))
    numbers = dict(zip(texts, label_numbers(texts).tolist(), strict=True))
    return np.array([numbers[text] for text in log.labels], float)


def steering_values(log: Log) -> NDArray[np.float64]:
    values = label_values(log)
    if np.isnan(values).any():
        row = int(np.isnan(values).argmax())
        raise _stray(log, row, "is not a number, as steering must be")
    return values


def is_steering(log: Log, kind: LabelKind) -> bool:
    """Numbers are steering values when there are too many different ones for each to be a class."""
    if kind != "auto":
        return kind == "steering"
    values = label_values(log)
    _, rows = np.unique(values[~np.isnan(values)], return_counts=True)
    return log.labels_are_degrees or len(rows) > MAX_CLASSES or (len(rows) > MOST_BINS and bool(rows.min() == 1))


def named_classes(log: Log) -> Labelling:
    """One class for each label, under its commonest spelling."""
    classes, notes = merged_labels(Counter(log.labels.tolist()))
    names = sorted(set(classes.values()), key=lambda name: (parse_number(name) or 0, label_key(name)))
    order = {name: index for index, name in enumerate(names)}
    indices = np.array([order[classes[text]] for text in log.labels])
    rows = np.bincount(indices)
    if len(rows) > 2 * MAX_CLASSES or (len(rows) > MAX_CLASSES and rows.min() > 1):
        raise BadInput(f"The log has {len(rows)} different labels, over the limit of {MAX_CLASSES}; check `label`.")
    if rows.min() == 1:
        raise _stray(log, int((rows[indices] == 1).argmax()), "occurs only once")
    if len(rows) == 1:
        raise one_class(log)
    return Labelling(tuple(names), indices, notes=tuple(notes))


def rarest_first(labelling: Labelling) -> Labelling:
    """Ties go to the first class, and set cells tie in favour of the common ones, which fill them up."""
    order = np.argsort(np.bincount(labelling.indices), kind="stable")
    names = tuple(labelling.names[index] for index in order)
    return replace(labelling, names=names, indices=np.argsort(order)[labelling.indices])


def classes_for_model(log: Log, model: Model) -> Labelling:
    """Each row's class among the model's, and then among classes for the steering that the model lacks."""
    names, edges = tuple(model.class_names), model.notes.get("bin_edges")
    if model.angles_known and (steer_deg := label_degrees(log, model)) is not None:
        return _by_angle(steer_deg, model)
    if edges:
        values, low, high = steering_values(log), float(names[0]), float(names[-1])
        if not 2 * low - high <= (middle := np.median(values)) <= 2 * high - low:
            raise BadInput(f"The model steers from {low:g} to {high:g}, but the log round {middle:g}; check `label`.")
        return Labelling(names, np.searchsorted(edges, values))
    spellings = Counter(log.labels.tolist())
    known = {key_among(name, spellings): index for index, name in enumerate(names)}
    known |= {label_key(name): index for index, name in enumerate(names)}
    by_text = {text: known.get(label_key(text), -1) for text in spellings}
    indices = np.array([by_text[text] for text in log.labels])
    if indices.min() < 0:
        raise _stray(log, int(indices.argmin()), f"is none of the model's classes ({', '.join(names)})")
    return Labelling(names, indices, notes=tuple(merged_labels(spellings)[1]))


def label_degrees(log: Log, model: Model) -> NDArray[np.float64] | None:
    """Numbers are degrees in Noctule's own logs, and for a model that has angles but only words for its classes."""
    if log.labels_are_degrees:
        return steering_values(log)
    if not (model.angles_known and np.isnan(label_numbers(model.class_names)).all()):
        return None
    if np.isnan(label_values(log)).mean() > 0.5:
        return None
    return checked_degrees(steering_values(log), f"{log.paths[0]}: the label")


def checked_degrees(values: NDArray[np.float64], source: str) -> NDArray[np.float64]:
    """Codes such as -1, 0 and 1 would all pass for straight on, and a servo's 90 for a hard left."""
    sizes = np.abs(values[~np.isnan(values)])
    is_servo = sizes.size and np.nanmin(values) > 0 and np.percentile(sizes, 90) > 90
    if is_servo or sizes.max(initial=0) > 180 or 0 < sizes.max(initial=0) <= np.pi:
        raise BadInput(
            f"{source} runs from {np.nanmin(values):g} to {np.nanmax(values):g}, which are no degrees of steering; "
            "give it in degrees, with 0 straight on and left positive."
        )
    return values


def _by_angle(steer_deg: NDArray[np.float64], model: Model) -> Labelling:
    misses_deg = np.abs(steer_deg[:, None] - np.array([angle_deg for _, angle_deg in model.classes]))
    indices, is_far = misses_deg.argmin(axis=1), misses_deg.min(axis=1) > SAME_TURN_DEG
    lacking, which = np.unique(np.rint(steer_deg[is_far] / SAME_TURN_DEG) * SAME_TURN_DEG, return_inverse=True)
    indices[is_far] = len(model.classes) + which
    return Labelling((*model.class_names, *(f"{format_number(angle)}° (no class)" for angle in lacking)), indices)


def _stray(log: Log, row: int, fault: str) -> BadInput:
    return BadInput(
        f"{log.where(row)}: the label {log.labels[row]!r:.40} {fault}; mend it, or leave it out with `keep`."
    )


def one_class(log: Log) -> BadInput:
    commonest = Counter(log.labels.tolist()).most_common(1)[0][0]
    return BadInput(f"The log has a single class, {commonest!r:.40}; check `label`, or record some turns.")
