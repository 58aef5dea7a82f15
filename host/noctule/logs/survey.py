"""What a log holds, column by column, and what is odd about it."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from noctule.logs.distances import counts_up
from noctule.logs.layout import fold
from noctule.logs.log import LogFormat, log_from_table, open_table, own_sensor_columns
from noctule.logs.names import label_key, label_name, label_or_gap, printable_name
from noctule.logs.numbers import format_number, is_missing, parse_numbers
from noctule.logs.steering import label_column
from noctule.logs.table import Column, Table
from noctule_fw.model_file import MAX_CLASSES, NO_ECHO_MM

_CAPPED_SHARE = 0.02
_STILL_ROWS = 40


@dataclass(frozen=True)
class ColumnSurvey:
    number: int
    name: str
    holds: str
    oddities: list[str]


@dataclass(frozen=True)
class Survey:
    rows: int
    columns: list[ColumnSurvey]
    classes: dict[str, int]
    """Rows by label. Without `--label`, those of the last column of a few words."""
    notes: list[str]


def survey_log(path: Path, form: LogFormat | None = None) -> Survey:
    """With sensors named, rows and sensor columns are counted as `evolve` would read them."""
    form = form or LogFormat()
    table = open_table(path, form)
    notes = list(table.notes)
    if table.misfit_header:
        notes.append(f"{path} has {len(table.misfit_header)} names over {len(table.columns)} columns.")
    kept = np.ones(len(table.lines), bool)
    sensors: dict[int, NDArray[np.int16]] = {}
    if sensor_columns := [table.column(name) for name in form.sensors] or own_sensor_columns(table):
        log = log_from_table(table, form, labelled=False)
        notes += parked_notes(log.distances_mm)
        kept = np.isin(table.lines, log.origins[:, 1])
        sensors = {column.number: log.distances_mm[:, at] for at, column in enumerate(sensor_columns)}
    columns = [
        _survey_sensor(column, sensors[column.number]) if column.number in sensors else _survey(column, kept)
        for column in table.columns
    ]
    label = label_column(table, form.label) if form.label else _likely_label(table)
    return Survey(int(kept.sum()), columns, _class_counts(label, kept) if label else {}, notes)


def parked_notes(distances_mm: NDArray[np.int16]) -> list[str]:
    """A sentence, if the robot seems to stand through much of the log."""
    whole = len(distances_mm) // _STILL_ROWS * _STILL_ROWS
    if not whole:
        return []
    stretches = distances_mm[:whole].reshape(-1, _STILL_ROWS, distances_mm.shape[1])
    low, high = np.percentile(stretches, [15, 85], axis=1)  # a parked sonar still loses an echo now and then
    share = (high - low <= 10 + 0.03 * low).all(axis=1).mean()
    cure = "leave those out with --keep, or they will flatter every score"
    return [f"The robot seems to stand still in {share:.0%} of the rows; {cure}."] if share > 0.2 else []


def _likely_label(table: Table) -> Column | None:
    if own_sensor_columns(table):
        return None
    wordy = (column for column in reversed(table.columns) if np.isnan(parse_numbers(column.texts)).all())
    return next((column for column in wordy if 2 <= len(set(map(fold, column.texts))) <= MAX_CLASSES), None)


def _class_counts(column: Column, kept: NDArray[np.bool_]) -> dict[str, int]:
    """Spellings of one label count together, under the commonest."""
    spellings = Counter(dict(zip(column.texts, np.bincount(column.codes[kept]).tolist(), strict=False)))
    names: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for text, rows in spellings.most_common():
        counts[names.setdefault(label_key(text), label_name(text))] += rows if label_or_gap(text) else 0
    return dict((+counts).most_common())


def _survey_sensor(column: Column, distances_mm: NDArray[np.int16]) -> ColumnSurvey:
    echoes = distances_mm[distances_mm != NO_ECHO_MM].astype(float)
    oddities = _oddities(echoes)
    if silent := len(distances_mm) - len(echoes):
        oddities.append(f"no echo in {silent / len(distances_mm):.1%} of rows")
    return ColumnSurvey(column.number, printable_name(column.heading), _span(echoes, " mm"), oddities)


def _survey(column: Column, kept: NDArray[np.bool_]) -> ColumnSurvey:
    codes, name = column.codes[kept], printable_name(column.heading)
    values = parse_numbers(column.texts)[codes]
    numbers = values[~np.isnan(values)]
    gaps = int(np.array([is_missing(text) for text in column.texts])[codes].sum())
    words = len(values) - len(numbers) - gaps
    if words > len(numbers):
        counts = _class_counts(column, kept)
        strays = [f"{label!r} occurs once" for label, rows in counts.items() if rows == 1]
        holds = ", ".join(list(counts)[:4]) + (f" and {len(counts) - 4} more" if len(counts) > 4 else "")
        return ColumnSurvey(column.number, name, holds, strays if len(strays) <= 3 else [])
    counted = [f"{rows} cells are {what}" for rows, what in ((gaps, "empty"), (words, "not numbers")) if rows]
    return ColumnSurvey(column.number, name, _span(numbers, ""), _oddities(numbers) + counted)


def _span(numbers: NDArray[np.float64], unit: str) -> str:
    return f"{format_number(numbers.min())} to {format_number(numbers.max())}{unit}" if numbers.size else "nothing"


def _oddities(numbers: NDArray[np.float64]) -> list[str]:
    values, rows = np.unique(numbers, return_counts=True)
    if len(values) == 1:
        return ["constant"]
    if counts_up(numbers):
        return ["counts up"]
    if len(values) <= MAX_CLASSES:
        return []
    # A few readings can lie just past a cap.
    cap = int(np.where(values >= 0.97 * values[-1], rows, 0).argmax())
    is_capped = rows[cap] > max(4, _CAPPED_SHARE * len(numbers), 5 * np.median(rows))
    return [f"capped at {format_number(values[cap])} in {rows[cap] / len(numbers):.0%} of rows"] if is_capped else []
