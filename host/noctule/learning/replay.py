"""A model's inputs for the rows of a log. One from the simulator also reads the bearing and its own past."""

import numpy as np
from numpy.typing import NDArray

from noctule.errors import BadInput
from noctule.gcn.model import Model
from noctule.learning.labelling import checked_degrees
from noctule.logs.log import OWN_LABEL, OWN_TURN, Log, own_sensor_columns
from noctule.logs.motion import TIME_HEADING, elapsed_ms, named_numbers, time_column
from noctule.logs.names import label_key
from noctule.logs.table import Column, Table
from noctule_fw.control.state import NO_ECHO_MM
from noctule_fw.model.memory import Memory

_TIME, _BEARING, _STEERING = "time_ms", "bearing_deg", OWN_TURN
_BEARING_HEADING = r"bearing([ _(\[]+deg[)\]]?)?"
_CURES = {
    _TIME: "a column time_ms",
    _BEARING: "a column bearing_deg (0 for a drive with no goal)",
    _STEERING: "the steering in degrees as `label`",
}
_NEEDS = {
    **dict.fromkeys(("bearing", "bearing_wound", "direction"), (_BEARING,)),
    **dict.fromkeys(("bearing_slow", "off_course"), (_TIME, _BEARING)),
    **dict.fromkeys(("turn_fast", "turn_slow"), (_TIME, _STEERING)),
    "obstacle": (_BEARING, _STEERING),
}
"""Any other signal needs all three."""
_LONGEST_ROW_MS = 60_000


def model_inputs(model: Model, log: Log) -> NDArray[np.int16]:
    """[row, input], for `Model.decide`. Refuses a log from which the model's signals cannot be worked out."""
    inputs = np.pad(log.distances_mm, ((0, 0), (0, len(model.signals))))
    for index, table in enumerate(log.tables if model.signals else ()):
        rows, positions = log.origins[:, 0] == index, log.positions(index)
        # Rows that were left out still moved the robot. No signal remembers their distances.
        whole = np.full((len(table.lines), inputs.shape[1]), NO_ECHO_MM, np.int16)
        whole[positions] = inputs[rows]
        _replay(model, table, _motion_columns(model, table, log.form.label), whole)
        inputs[rows] = whole[positions]
    return inputs


def row_ms(log: Log) -> int:
    """The usual time from one row to the next, or 0 if the log does not tell."""
    table = log.tables[0]
    if not (column := time_column(table)):
        return 0
    return round(min(float(np.median(np.nan_to_num(elapsed_ms(table, column)))), _LONGEST_ROW_MS))


def _motion_columns(model: Model, table: Table, label: str | None) -> dict[str, Column]:
    steering = table.headed(OWN_TURN) or table.headed(OWN_LABEL)  # the guard may have overridden a person's
    if not steering and label and "," not in label:
        steering = table.column(label)
    time = time_column(table) or table.headed(TIME_HEADING)  # one that cannot be read is then refused by name
    columns = {_TIME: time, _BEARING: table.headed(_BEARING_HEADING), _STEERING: steering}
    found = {need: column for need, column in columns.items() if column}
    needs = {need for signal in model.signals for need in _NEEDS.get(signal, _CURES)}
    if lacking := [cure for need, cure in _CURES.items() if need in needs and need not in found]:
        raise BadInput(
            f"The model also reads the bearing or its own past, which {table.path} does not tell; "
            f"give {' and '.join(lacking)}, or evolve a model from this log."
        )
    return {need: found[need] for need in needs}


def _replay(model: Model, table: Table, columns: dict[str, Column], inputs: NDArray[np.int16]) -> None:
    zeros = np.zeros(len(inputs))
    steps_ms = elapsed_ms(table, columns[_TIME]) if _TIME in columns else zeros
    bearing_deg = np.nan_to_num(table.numbers(columns[_BEARING], "a bearing")) if _BEARING in columns else zeros
    steer_deg = _steer_deg(model, table, columns[_STEERING]) if _STEERING in columns else zeros
    overridden = named_numbers(table, "overridden") > 0
    stands = np.isnan(steer_deg) | ((named_numbers(table, "moving") == 0) & ~overridden)
    memory = Memory(list(model.sensors), list(model.signals))
    for row in range(len(inputs)):
        values = inputs[row].tolist()
        memory.fill(values, bearing_deg[row], steps_ms[row])
        inputs[row] = values
        if stands[row]:
            memory.forget()
        else:
            memory.steered(round(steer_deg[row]), is_blocked=overridden[row])


def _steer_deg(model: Model, table: Table, column: Column) -> NDArray[np.float64]:
    """NaN where the robot stood. The steering may also be written as the model's classes."""
    angles = {label_key(name): angle_deg for name, angle_deg in model.classes}
    if any(column.texts) and all(label_key(text) in angles for text in column.texts if text):
        return np.array([angles.get(label_key(text)) for text in column.texts], float)[column.codes]
    steer_deg = table.numbers(column, "steering in degrees")
    if own_sensor_columns(table):
        return np.clip(steer_deg, -180, 180)
    return checked_degrees(steer_deg, f"{table.path}: {column.name}")
