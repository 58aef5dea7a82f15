"""Sensor columns as whole millimetres, once they are plausible as distances."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from noctule.errors import BadInput
from noctule.gcn.model import whole_millimetres
from noctule.logs.numbers import groups_thousands
from noctule.logs.table import Column, Table

MM_PER_UNIT = {"mm": 1, "cm": 10, "m": 1000}
_UNIT_IN_HEADING = re.compile(r"[_ (\[](mm|cm|m)[)\]]?$", re.IGNORECASE)
_SMALLEST_ROOM_MM = 60  # an HC-SR04 starts at 20 mm
_SMALLEST_ROOM_UNSTATED_MM = 450  # its whole range in centimetres
_LARGEST_USUAL_MM = 7000  # its range is 4 m
_ROWS_TO_JUDGE = 20


def read_distances(
    table: Table, columns: Sequence[Column], kept: NDArray[np.bool_], unit: str | None, no_echo_above: float | None
) -> NDArray[np.int16]:
    """[row, sensor]. Without a `unit`, a heading such as `front_cm` gives it, or else it is millimetres."""
    units = [unit or heading_unit(column) for column in columns]
    distances_mm = np.empty((kept.sum(), len(columns)))
    # A sonar that never reads under 1,000 mm cannot show by itself what its marks mean.
    all_grouped = groups_thousands([text for column in columns for text in column.texts])
    for index, column in enumerate(columns):
        scale = MM_PER_UNIT[units[index] or "mm"]
        thousands = scale == 1 and (all_grouped or groups_thousands(column.texts))
        readings = table.numbers(column, "a distance", kept=kept, thousands=thousands)
        if counts_up(readings) and len(readings) >= 100:
            raise BadInput(f"{table.path}: {column.name} only counts up, like a clock; leave it out of --sensors.")
        too_far = readings > (np.inf if no_echo_above is None else no_echo_above)
        distances_mm[:, index] = np.where(too_far | (readings <= 0), np.nan, readings) * scale
    _check_scale(table, distances_mm, units[0] if all(units) else None)
    return whole_millimetres(distances_mm)


def heading_unit(column: Column) -> str | None:
    found = _UNIT_IN_HEADING.search(column.heading)
    return found[1].lower() if found else None


def counts_up(values: NDArray[np.float64]) -> bool:
    """As a clock or a row number does."""
    return len(values) >= _ROWS_TO_JUDGE and bool((np.diff(values) > 0).all())


def _check_scale(table: Table, distances_mm: NDArray[np.float64], unit: str | None) -> None:
    echoes = distances_mm[~np.isnan(distances_mm)]
    if not echoes.size and len(distances_mm) >= _ROWS_TO_JUDGE:
        raise BadInput(f"{table.path} has no echo in any row; check --sensors and --no-echo-above.")
    # The largest value is often a logger's code for no echo, such as 65535.
    below_top = echoes[echoes < echoes.max(initial=0)]
    usual = below_top if below_top.size else echoes
    if not usual.size:
        return
    far_mm, middle_mm = np.percentile(usual, [90, 50])
    may_be_cm = unit is None and len(distances_mm) >= _ROWS_TO_JUDGE and far_mm < _SMALLEST_ROOM_UNSTATED_MM
    if far_mm < _SMALLEST_ROOM_MM or may_be_cm:
        raise BadInput(
            f"{table.path}, read in {unit or 'mm'}, shows a room only {far_mm:.3g} mm wide; "
            "give its real unit with --unit mm, cm or m."
        )
    if middle_mm > _LARGEST_USUAL_MM:
        raise BadInput(
            f"{table.path}, read in {unit or 'mm'}, has a usual distance of {middle_mm / 1000:,.0f} m; "
            "give its real unit with --unit mm, cm or m."
        )
