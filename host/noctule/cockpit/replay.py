"""A log as columns, for the page's slider."""

import math
from pathlib import Path

import numpy as np

from noctule.cockpit.state import Values
from noctule.errors import BadInput
from noctule.logs.log import LogFormat, log_from_table, open_table, own_sensor_columns
from noctule.logs.table import Column
from noctule_fw.control.state import NO_ECHO_MM

_MOST_ROWS = 20_000  # ten minutes; a longer log is thinned
_COLUMNS = ("time_ms", "steer_deg", "turned_deg", "moving", "overridden", "x_m", "y_m", "heading_deg")
_TEXTS = ("decision", "guard")


def replay_of(path: Path) -> Values:
    table, form = open_table(path, LogFormat())
    headed = {column.heading: column for column in table.columns}
    if not (own_sensor_columns(table) and "time_ms" in headed):
        raise BadInput(f"{path.name} is not a log that Noctule wrote, and only those can be replayed.")
    log = log_from_table(table, form, labelled=False)
    step = math.ceil(len(log.distances_mm) / _MOST_ROWS)
    rows = log.positions()[::step]
    numbers = {name: table.numbers(headed[name], "a number")[rows] for name in _COLUMNS if name in headed}
    statuses = [headed.get(f"{sensor.name}_status") for sensor in log.sensors]
    texts = {name: _texts(headed[name], rows) for name in _TEXTS if name in headed}
    return {
        "name": path.name,
        "sonars": [sensor._asdict() for sensor in log.sensors],
        "distances_mm": _with_gaps(log.distances_mm[::step].T, log.distances_mm[::step].T == NO_ECHO_MM),
        "statuses": [column and _texts(column, rows) for column in statuses],
        "columns": {name: _with_gaps(values, ~np.isfinite(values)) for name, values in numbers.items()} | texts,
    }


def _texts(column: Column, rows: np.ndarray) -> object:
    return np.array(column.texts, object)[column.codes[rows]].tolist()


def _with_gaps(values: np.ndarray, is_gap: np.ndarray) -> object:
    return np.ma.masked_array(values, is_gap).tolist()
