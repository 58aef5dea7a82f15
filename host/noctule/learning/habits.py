"""What a small network's validation tells of whoever steered: how late they were, and which turns they seldom made."""

from dataclasses import replace
from functools import cache

from noctule.gcn.plan import GrowthPlan
from noctule.learning.judge import Judge
from noctule.learning.mirror import Mirror
from noctule.learning.rows import rows_before
from noctule.learning.training_set import RARE_SHARE, TrainingSet
from noctule.logs.log import Log

_DELAYS_ROWS = (1, 2, 4, 6, 8, 10, 12, 15, 18, 22, 27, 33, 40, 50)
_HOPELESS = 1.15  # of the best loss so far: the delays are past their best
_CLEAR_GAIN = 0.95  # of the loss with no delay. The best of many delays gains a little by luck
_ROWS_FOR_EACH_OF_DELAY = 50
_NEGLECTED_RECALL = 0.6


def likeliest_delay_rows(log: Log, training: TrainingSet) -> int:
    """The delay at which the readings foretell the labels best."""

    @cache
    def loss(delay_rows: int) -> float:
        return _loss(replace(training, distances_mm=log.distances_mm[rows_before(log, delay_rows)]), neurons=8)

    best = 0
    for delay_rows in _DELAYS_ROWS:
        if delay_rows * _ROWS_FOR_EACH_OF_DELAY > len(log.labels) or loss(delay_rows) > _HOPELESS * loss(best):
            break
        best = min(best, delay_rows, key=loss)
    return min(best, best - 1, best + 1, key=loss) if loss(best) < _CLEAR_GAIN * loss(0) else 0


def mirror_helps(training: TrainingSet, mirror: Mirror) -> bool:
    """It does not for one who keeps a wall on the left."""
    return _loss(replace(training, mirror=mirror), neurons=16) < _loss(training, neurons=16)


def neglects_a_class(training: TrainingSet) -> bool:
    """Where the readings leave the label in doubt, as a person's do, the most accurate answer is the common one."""
    plan = GrowthPlan(training.usual_classes, neurons=16, taps=4, bits=4, ridge=10)
    score = Judge(training).validate(plan).score
    rows = score.confusion.sum(axis=1)
    is_neglected = score.confusion.diagonal() < _NEGLECTED_RECALL * rows
    return bool((is_neglected & (rows >= RARE_SHARE * score.rows)).any())  # a few stray rows are no habit


def _loss(training: TrainingSet, neurons: int) -> float:
    plan = GrowthPlan(training.usual_classes, neurons, taps=4, bits=4, ridge=10, balance=0.5)
    return Judge(training, balance=0.5).validate(plan).loss
