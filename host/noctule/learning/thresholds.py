"""Which distances matter: the cuts that bagged decision trees make, best first."""

from collections.abc import Sequence

import numpy as np
from joblib import parallel_config
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from noctule.gcn.architecture import Threshold

_TREES = 20
_MOST_LEAVES = 160
_ALIKE_RATIO = 0.03  # two cuts this close on one sensor say nearly the same
_SAME_RATIO = 0.002
_SHARED_LEVELS = 12
_MOST_CANDIDATES = 1000


def ranked_thresholds(
    distances_mm: NDArray[np.int16], labels: NDArray[np.intp], weights: NDArray[np.float64], count: int, seed: int
) -> list[Threshold]:
    """Exactly `count` of them. A log with fewer cuts to offer repeats its best."""
    limits = {"max_features": None, "min_samples_leaf": 2, "max_leaf_nodes": _MOST_LEAVES}
    forest = RandomForestClassifier(_TREES, criterion="entropy", random_state=seed, **limits)
    with parallel_config("sequential"):  # or each tree would go to a cluster by itself
        forest.fit(distances_mm, labels, weights)
    gains: dict[Threshold, float] = {}
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        disorder = tree.weighted_n_node_samples * tree.impurity
        for node in np.flatnonzero(tree.children_left >= 0):
            cut = Threshold(int(tree.feature[node]), int(tree.threshold[node]))
            gain = disorder[node] - disorder[tree.children_left[node]] - disorder[tree.children_right[node]]
            gains[cut] = gains.get(cut, 0) + max(gain, 0)
    cuts, worth = _shared(gains or {Threshold(0, int(distances_mm[0, 0])): 0}, distances_mm.shape[1])
    places = np.array(cuts)
    ranked = []
    for _ in range(min(count, len(cuts))):
        best = int(worth.argmax())
        ranked.append(cuts[best])
        worth *= 1 - 0.9 * _likeness(_gaps(places, cuts[best]), _ALIKE_RATIO)
        worth[best] = -np.inf
    return (ranked * count)[:count]


def _shared(gains: dict[Threshold, float], sensors: int) -> tuple[list[Threshold], NDArray[np.float64]]:
    """The candidate cuts and their worth.

    A sensor's own rows say roughly where it matters. But "too near" tends to be one distance for all sensors, so the
    others' cuts help to say exactly where.
    """
    best = sorted(gains, key=lambda cut: -gains[cut])[:_MOST_CANDIDATES]
    offered = (Threshold(sensor, cut.level) for cut in best[:_SHARED_LEVELS] for sensor in range(sensors))
    cuts = list(dict.fromkeys([*best, *offered]))
    places, own = np.array(cuts), np.array([gains.get(cut, 0.0) for cut in cuts])
    levels = np.log(places[:, 1] + 1)
    apart = levels[:, None] - levels
    alike = _likeness(apart, _ALIKE_RATIO)
    nearby_on_sensor = (alike * own * (places[:, 0, None] == places[:, 0])).sum(axis=1)
    share_right_here = (_likeness(apart, _SAME_RATIO) * own).sum(axis=1) / ((alike * own).sum(axis=1) + 1e-9)
    return cuts, own + nearby_on_sensor * share_right_here


def _likeness(gaps: NDArray[np.float64], ratio: float) -> NDArray[np.float64]:
    return np.exp(-((gaps / ratio) ** 2))


def aligned(cuts: Sequence[Threshold], pattern: Sequence[Threshold]) -> tuple[Threshold, ...]:
    """`cuts`, reordered so that each stands where `pattern` has a similar one.

    One wiring then means the same in every fold, while each fold keeps to the thresholds of its own rows.
    """
    places = np.array(cuts)
    table = np.array([_gaps(places, cut) for cut in pattern])
    placed = list(cuts)
    for _ in pattern:
        place, cut = divmod(int(table.argmin()), len(cuts))
        placed[place] = cuts[cut]
        table[place, :] = table[:, cut] = np.inf
    return tuple(placed)


def _gaps(places: NDArray[np.int64], cut: Threshold) -> NDArray[np.float64]:
    """How unlike `cut` each (sensor, level) is: the log of their ratio, and far more on another sensor."""
    gaps: NDArray[np.float64] = np.abs(np.log((places[:, 1] + 1) / (cut.level + 1)))
    gaps[places[:, 0] != cut.source] += 100
    return gaps
