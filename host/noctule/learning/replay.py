"""A model's inputs for the rows of a log. One from the simulator also reads the bearing and its own past."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.model import Model
from noctule.logs.layout import fold
from noctule.logs.log import OWN_TURN, Log, LogFormat, log_from_table, own_sensor_columns
from noctule.logs.table import read_table
from noctule_fw.memory import Memory

_MOTION = ("time_ms", "bearing_deg", OWN_TURN, "overridden")


def model_inputs(model: Model, log: Log) -> tuple[NDArray[np.int16], list[str]]:
    """[row, input], for `Model.decide`; and a sentence for each file that cannot tell the signals, which are then 0."""
    inputs, notes = np.pad(log.distances_mm, ((0, 0), (0, len(model.signals)))), []
    for index, path in enumerate(log.paths if model.signals else ()):
        if replayed := _replay(model, path):
            lines, signals = replayed
            rows = log.origins[:, 0] == index
            inputs[rows, len(log.sensors) :] = signals[np.searchsorted(lines, log.origins[rows, 1])]
        else:
            notes.append(
                f"{path} tells no bearing or motion, so the model answers each row as if it set off to wander."
            )
    return inputs, notes


def _replay(model: Model, path: Path) -> tuple[NDArray[np.int32], NDArray[np.int16]] | None:
    """Each row's line and signals. All rows count, whichever of them are then kept."""
    table = read_table(path, _MOTION)
    if not (own_sensor_columns(table) and set(_MOTION) <= {fold(column.heading) for column in table.columns}):
        return None
    whole = log_from_table(table, LogFormat(), labelled=False)
    time_ms, bearing_deg, steer_deg, overridden = (table.numbers(table.column(name), "a number") for name in _MOTION)
    inputs = np.pad(whole.distances_mm, ((0, 0), (0, len(model.signals)))).tolist()
    elapsed_ms, bearing_deg = np.diff(time_ms, prepend=time_ms[0]), np.nan_to_num(bearing_deg)
    memory = Memory(list(whole.sensors), list(model.signals))
    for row, values in enumerate(inputs):
        memory.fill(values, bearing_deg[row], elapsed_ms[row])
        if np.isnan(steer_deg[row]):
            memory.forget()
        else:
            memory.steered(round(np.clip(steer_deg[row], -180, 180)), is_blocked=overridden[row] > 0)
    return table.lines, np.array(inputs, np.int16)[:, len(whole.sensors) :]
