"""A log's rows as examples to grow a network on, and to validate it on blocks that it did not grow on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.architecture import Architecture
from noctule.gcn.grow import Grown, grow
from noctule.gcn.plan import GrowthPlan
from noctule.gcn.recall import carry_through, class_totals
from noctule.learning.labelling import Labelling
from noctule.learning.mirror import Mirror
from noctule.learning.rows import FOLDS, fold_of_rows, thinned
from noctule_sim.kernels.arrays import Integers, Singles

_ROWS_FOR_SEARCH = 5000
_ROWS_FOR_VALIDATION = 8000
_ROWS_FOR_TABLES = 60_000
_EFFORT_IN_SEARCH = 15
_EFFORT_FOR_TABLES = 100
_ROWS_CARRIED = 4  # an older row has all but faded
RARE_SHARE = 0.01  # a class weighs little more for being rarer than this, or a few stray rows would rule
# With doubtful labels, weights alone make a network learn a rare class's few rows by heart. So they even out only
# half of the classes' odds, and a prior does the rest. It goes a little beyond even, as a rare class is harder to know
# again on new rows.
BALANCE_BY_WEIGHTS = 0.5
_BALANCE_IN_ALL = 1.2


@dataclass(frozen=True, eq=False)
class TrainingSet:
    distances_mm: NDArray[np.int16]
    """For each label, the readings that caused it."""
    labellings: dict[int, Labelling]
    """By class count."""
    mirror: Mirror | None
    seed: int
    favours_rare: bool = False
    """For labels so doubtful that a rare class is hardly ever the likeliest answer."""

    @property
    def usual_classes(self) -> int:
        """Five bins show both the side and the strength of a turn."""
        return min(self.labellings, key=lambda count: abs(count - 5))

    @cached_property
    def judged(self) -> NDArray[np.intp]:
        """The rows that validation scores."""
        return self._thinned(_ROWS_FOR_VALIDATION)

    @cached_property
    def shares(self) -> dict[int, NDArray[np.float64]]:
        """By class count: each class's share of the whole log."""
        rows = len(self.distances_mm)
        return {count: np.bincount(own.indices, minlength=count) / rows for count, own in self.labellings.items()}

    def validation_logits(self, plan: GrowthPlan, carry_shifts: Sequence[int]) -> dict[int, Singles]:
        """For each carry, [judged row, class], from networks that grew without that row's block."""
        recalled, folds = self._recalled, self._folds
        logits = {shift: np.empty((len(recalled), plan.classes), np.float32) for shift in carry_shifts}
        for fold in range(FOLDS):
            grown = self._grow(plan, self._searched[folds[self._searched] != fold], fold, _EFFORT_IN_SEARCH)
            held = folds[recalled] == fold
            totals = _totals(plan, grown, self.distances_mm[recalled[held]])
            for shift, own in logits.items():
                carry_through(carried := totals.copy(), shift, np.zeros(plan.classes, np.int32))
                own[held] = carried * grown.logits_per_step * (1 - 0.5**shift if shift else 1)
        return {shift: own[np.searchsorted(recalled, self.judged)] for shift, own in logits.items()}

    def grown_on_all(self, plan: GrowthPlan) -> Grown:
        return self._grow(plan, self._thinned(_ROWS_FOR_TABLES), FOLDS, _EFFORT_FOR_TABLES)

    def knows_every_class(self, plan: GrowthPlan, grown: Grown) -> bool:
        labels = self.labellings[plan.classes].indices[self.judged]
        answers = _totals(plan, grown, self.distances_mm[self.judged]).argmax(axis=1)
        return set(labels[answers == labels].tolist()) == set(labels.tolist())

    @cached_property
    def _folds(self) -> NDArray[np.intp]:
        return fold_of_rows(len(self.distances_mm))

    @cached_property
    def _searched(self) -> NDArray[np.intp]:
        return self._thinned(_ROWS_FOR_SEARCH // (2 if self.mirror else 1))

    @cached_property
    def _recalled(self) -> NDArray[np.intp]:
        """The judged rows, and those whose totals are carried into them."""
        return np.unique(np.maximum(self.judged[:, None] - np.arange(_ROWS_CARRIED + 1), 0))

    def _thinned(self, about: int) -> NDArray[np.intp]:
        return thinned(self.labellings[max(self.labellings)].indices, about)

    def _grow(self, plan: GrowthPlan, rows: NDArray[np.intp], stream: int, effort: int) -> Grown:
        """The closest fit of as many tries as `effort` neurons allow. Luck matters most to a small network."""
        inputs, labels = self.distances_mm[rows], self.labellings[plan.classes].indices[rows]
        shares = self.shares[plan.classes]
        if self.mirror:
            opposites = self.mirror.classes[plan.classes]
            inputs, labels = np.vstack([inputs, inputs[:, self.mirror.sensors]]), np.append(labels, opposites[labels])
            shares = (shares + np.bincount(opposites, shares, plan.classes)) / 2
        # Rows beyond those of the search are near copies, which must not outweigh the ridge that it chose.
        weights = row_weights(labels, shares, plan.balance) * min(len(labels), _ROWS_FOR_SEARCH)
        rng, tries = np.random.default_rng([self.seed, stream]), max(1, effort // max(plan.neurons, 5))
        prior = (shares + RARE_SHARE) ** (_BALANCE_IN_ALL - plan.balance if self.favours_rare else 0)
        return min((grow(plan, inputs, labels, weights, rng, prior) for _ in range(tries)), key=lambda own: own.loss)


def row_weights(labels: NDArray[np.intp], shares: NDArray[np.float64], balance: float) -> NDArray[np.float64]:
    """They sum to 1. At a `balance` of 0 each class has its share, however its rows were thinned, and at 1 as much as
    any other.
    """
    weights: NDArray[np.float64] = (shares / (shares + RARE_SHARE) ** balance)[labels] / np.bincount(labels)[labels]
    return weights / float(weights.sum())


def _totals(plan: GrowthPlan, grown: Grown, distances_mm: NDArray[np.int16]) -> Integers:
    architecture = Architecture.grown(grown.neurons, plan.classes, plan.bits)
    return class_totals(architecture, grown.scores, architecture.matrix.encode(distances_mm))
