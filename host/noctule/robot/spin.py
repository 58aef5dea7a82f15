"""Reads a turn on the spot from the sonars: the room comes round again once a lap."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from noctule.robot.session import Reading

_GRID_MS = 10
_SHORTEST_LAP_MS = 1200
_OVERLAP = 0.8  # of a second lap, to match against the first
_MOST_MISMATCH = 0.5  # in log distance, so that one lost echo counts little
_STANDING_MISMATCH = 0.08
_LAP_MISMATCH_SHARE = 0.5

Panorama = NDArray[np.float64]
"""[sonar, time]: the log of the distance, on an even grid."""


def panorama(heard: Sequence[Reading], range_mm: int) -> Panorama:
    grid_ms = np.arange(heard[0].time_ms, heard[-1].time_ms, _GRID_MS)
    rows = []
    for sonar in range(len(heard[0].distances_mm)):
        own = [reading for reading in heard if reading.pinged == sonar] or heard
        distances_mm = [reading.distances_mm[sonar] or range_mm for reading in own]
        rows.append(np.interp(grid_ms, [reading.time_ms for reading in own], np.log(distances_mm)))
    return np.array(rows)


def lap_ms(view: Panorama) -> int | None:
    """The time of one lap, once the view has come round again."""
    lags = np.arange(1, int(view.shape[1] / (1 + _OVERLAP)))
    if len(lags) <= _SHORTEST_LAP_MS // _GRID_MS:
        return None
    mismatch = np.array([_mismatch(view, view, lag) for lag in lags.tolist()])
    usual = np.median(mismatch)
    # The view must first have changed, and the match must be a dip and not the end of a slope.
    start = max(int((mismatch >= usual).argmax()), _SHORTEST_LAP_MS // _GRID_MS)
    dips = np.flatnonzero(mismatch[start:] < _LAP_MISMATCH_SHARE * usual) + start
    if usual < _STANDING_MISMATCH or not dips.size:
        return None
    end = int(dips[0] * 1.25)
    best = int(dips[0] + mismatch[dips[0] : end].argmin())
    return int(lags[best]) * _GRID_MS if best * 1.05 < len(lags) else None


def turns_left(view: Panorama, angles_deg: Sequence[int], lap_ms: int) -> bool | None:
    """In a left turn, a thing passes the left sonar before the right one. None if these sonars cannot tell."""
    left = right = 0.0
    for first, second in combinations(range(len(angles_deg)), 2):
        apart_deg = angles_deg[first] - angles_deg[second]
        leftmost, rightmost = (view[first], view[second]) if apart_deg > 0 else (view[second], view[first])
        if 10 <= abs(apart_deg) <= 120:
            lag = round(abs(apart_deg) / 360 * lap_ms / _GRID_MS)
            left += _mismatch(leftmost, rightmost, lag)
            right += _mismatch(rightmost, leftmost, lag)
    return left < right if min(left, right) < 0.8 * max(left, right) else None


def _mismatch(earlier: NDArray[np.float64], later: NDArray[np.float64], lag: int) -> float:
    return float(np.minimum(np.abs(earlier[..., :-lag] - later[..., lag:]), _MOST_MISMATCH).mean())
