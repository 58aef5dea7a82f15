"""Reads a turn on the spot from the sonars: the room comes round again once a lap."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from noctule.robot.running.session import Reading

_GRID_MS = 10
_SHORTEST_LAP_MS = 1200
_OVERLAP = 0.8  # of a second lap, to match against the first
_MOST_MISMATCH = 0.5  # in log distance, so that one lost echo counts little
_MOST_MISFIT = 1.5
_BLUR_PINGS = 0.5
_STANDING_MISFIT = 0.25  # below this, one sonar's stray readings could pass for a lap; those of several cancel out
_LAP_MISFIT_SHARE = 0.5
_LAP_DOUBT = 0.1  # how much a lap by an odometer may differ from one by the clock
GYRO = 2  # among the odometers, after the two encoders

Panorama = NDArray[np.float64]
"""[sonar, time]: the log of the distance, on an even grid."""


@dataclass(frozen=True)
class Spin:
    """About two laps round a wheel that stands."""

    wheel: int
    """The one that rolls: 0 for the left."""
    is_forward: bool
    heard: Sequence[Reading]
    lap_ms: int
    range_mm: int
    counts: NDArray[np.float64]
    """[odometer, reading]: the ticks of robot.toml's left and right encoders, and the gyro's degrees."""

    @property
    def turns_left(self) -> bool:
        return self.is_forward == bool(self.wheel)

    def per_lap(self, odometer: int) -> float:
        """What it counts in one lap. The view is laid out by its count, so an unsteady speed does no harm."""
        counts, span_ms = self.counts[odometer], self.heard[-1].time_ms - self.heard[0].time_ms
        per_ms = float(counts[-1] - counts[0]) / span_ms
        if not per_ms:
            return 0
        view = panorama(self.heard, self.range_mm, np.maximum.accumulate((counts - counts[0]) / per_ms))
        lags = np.arange(*(round(self.lap_ms * (1 + way * _LAP_DOUBT) / _GRID_MS) for way in (-1, 1)))
        return per_ms * _GRID_MS * min(lags.tolist(), key=lambda lag: _misfit(view, lag))

    def headings_deg(self) -> NDArray[np.float64]:
        """At each reading, by the gyro if there is one, or else by the clock."""
        if lap_deg := self.per_lap(GYRO):
            laps = self.counts[GYRO] / lap_deg
        else:
            laps = np.array([reading.time_ms for reading in self.heard]) / self.lap_ms
        return np.asarray(laps * (360 if self.turns_left else -360))


def panorama(heard: Sequence[Reading], range_mm: int, times_ms: NDArray[np.float64] | None = None) -> Panorama:
    """`times_ms` take the place of the readings' own.

    It is blurred, since in the next lap the pings fall at other angles. That also flattens a reading that is too near.
    """
    times_ms = np.array([reading.time_ms for reading in heard], float) if times_ms is None else times_ms
    grid_ms = np.arange(times_ms[0], times_ms[-1], _GRID_MS)
    rows = []
    for sonar in range(len(heard[0].distances_mm)):
        own = [at for at, reading in enumerate(heard) if reading.pinged == sonar] or list(range(len(heard)))
        distances_mm = [heard[at].distances_mm[sonar] or range_mm for at in own]
        row = np.interp(grid_ms, times_ms[own], np.log(distances_mm))
        rows.append(gaussian_filter1d(row, _BLUR_PINGS * len(row) / len(own), mode="nearest"))
    return np.array(rows)


def lap_ms(view: Panorama) -> int | None:
    """The time of one lap, once the view has come round again."""
    lags = np.arange(1, int(view.shape[1] / (1 + _OVERLAP)))
    if len(lags) <= _SHORTEST_LAP_MS // _GRID_MS:
        return None
    misfit = np.array([_misfit(view, lag) for lag in lags.tolist()])
    usual = np.median(misfit)
    # The view must first have changed, and the match must be a dip and not the end of a slope.
    start = max(int((misfit >= usual).argmax()), _SHORTEST_LAP_MS // _GRID_MS)
    dips = np.flatnonzero(misfit[start:] < _LAP_MISFIT_SHARE * usual) + start
    if usual * np.sqrt(len(view)) < _STANDING_MISFIT or not dips.size:
        return None
    end = int(dips[0] * 1.25)
    best = int(dips[0] + misfit[dips[0] : end].argmin())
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


def _misfit(view: Panorama, lag: int) -> float:
    """Squared, so that the near wall counts for more than the many small errors in the far echoes."""
    gaps = (view[:, :-lag] - view[:, lag:]).ravel()
    gaps.clip(-_MOST_MISFIT, _MOST_MISFIT, out=gaps)
    return float(gaps @ gaps) / len(gaps)
