"""A few hashes of the training rows, by which `score` knows those rows in any file, order or unit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MARKS = 48
_READINGS_PER_HASH = 7  # fewer would match by chance
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def training_marks(distances_mm: NDArray[np.int16]) -> dict[str, Any]:
    """From each stretch of the log, its rarest readings: those of a parked robot can recur on another day."""
    hashes = _hashes(distances_mm)
    _, kinds, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    stretches = np.array_split(np.arange(len(hashes)), min(_MARKS, len(hashes)))
    marks = [hashes[rows[counts[kinds[rows]].argmin()]] for rows in stretches]
    return {"training_rows": len(distances_mm), "training_marks": "".join(f"{mark:010x}" for mark in marks)}


def training_rows_among(distances_mm: NDArray[np.int16], notes: Mapping[str, Any]) -> int:
    """About how many of these rows the model was trained on."""
    text = notes.get("training_marks", "")
    marks = np.array([int(text[at : at + 10], 16) for at in range(0, len(text), 10)], np.uint64)
    found = int(np.isin(marks, _hashes(distances_mm)).sum())
    return 0 if found < 2 else min(len(distances_mm), round(int(notes["training_rows"]) * found / len(marks)))


def _hashes(distances_mm: NDArray[np.int16]) -> NDArray[np.uint64]:
    window = -(-_READINGS_PER_HASH // distances_mm.shape[1])
    hashes = np.zeros(max(0, len(distances_mm) - window + 1), np.uint64)
    for step in range(window):
        for readings in distances_mm[step : step + len(hashes)].T:
            hashes = (hashes + readings.astype(np.uint64)) * _MULTIPLIER
            hashes ^= hashes >> np.uint64(29)
    return hashes >> np.uint64(24)
