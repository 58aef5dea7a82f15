"""How well a plan does in validation, with the carry that suits it best."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.plan import GrowthPlan
from noctule.learning.bins import straight_value
from noctule.learning.score import Score
from noctule.learning.training_set import TrainingSet, row_weights
from noctule_sim.kernels.arrays import Singles

# A class that vanishes costs more than its rows do, up to a limit.
_VANISHED_COST = 0.02
_VANISHED_COST_PER_SHARE = 1.5
_MOST_VANISHED_COST = 0.15
_ENOUGH_RECALL = 0.4  # that cost falls with the square of the recall, to nothing at this
_CARRY_COST = 0.001  # it makes a robot answer later, so it must gain more than luck would
_SHARPNESSES = (0.7, 1.0, 1.4, 2.0)


class Validated(NamedTuple):
    loss: float
    """An error rate, plus the cost of classes that vanish."""
    carry_shift: int
    score: Score


@dataclass(frozen=True, eq=False)
class Judge:
    training: TrainingSet
    carry_shifts: Sequence[int] = (0,)
    balance: float = 0.0
    """0 judges by accuracy, and 1 by mean recall."""
    steering: NDArray[np.float64] | None = None
    """Each row's steering value, if there are several ways to bin them."""

    def validate(self, plan: GrowthPlan) -> Validated:
        labelling = self.training.labellings[plan.classes]
        labels = labelling.indices[self.training.judged]
        weights = row_weights(labels, self.training.shares[plan.classes], self.balance)
        results = []
        for shift, logits in self.training.validation_logits(plan, self.carry_shifts).items():
            answers = logits.argmax(axis=1)
            if self.steering is None:
                error = (weights[answers != labels].sum() + _brier(logits, labels, weights)) / 2
            else:
                error = _steering_error(np.array(labelling.names, float)[answers], self.steering[self.training.judged])
            score = Score.of(labelling.names, labels, answers)
            results.append(Validated(float(error) + _vanishing(score), shift, score))
        return min(results, key=lambda result: result.loss + _CARRY_COST * bool(result.carry_shift))


def _brier(logits: Singles, labels: NDArray[np.intp], weights: NDArray[np.float64]) -> float:
    """It also counts near misses, so luck on a few rows decides less. Only the winner steers, so the logits are taken
    at the sharpness that suits them.
    """
    behind = np.ascontiguousarray(logits.T)
    behind = behind - behind.max(axis=0)
    truth = np.arange(len(behind))[:, None] == labels
    odds = (np.exp(behind * sharpness) for sharpness in _SHARPNESSES)
    return min(float((((own / own.sum(axis=0) - truth) ** 2).sum(axis=0) * weights).sum()) for own in odds) / 2


def _steering_error(chosen: NDArray[np.float64], steering: NDArray[np.float64]) -> float:
    """Fewer bins are easier to hit, so bins are judged by how far they miss, in typical turns."""
    turns = np.abs(steering - straight_value(steering))
    return float(np.abs(chosen - steering).mean() / np.average(turns, weights=turns))


def _vanishing(score: Score) -> float:
    shares = dict(zip(score.classes, score.confusion.sum(axis=1) / score.rows, strict=True))
    return sum(
        min(_MOST_VANISHED_COST, _VANISHED_COST + _VANISHED_COST_PER_SHARE * float(shares[name]))
        * max(0, 1 - recall / _ENOUGH_RECALL) ** 2
        for name, recall in score.recall.items()
    )
