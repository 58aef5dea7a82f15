"""A genome's fitness on a log, and the budget that it must keep."""

from dataclasses import dataclass
from math import log2, prod

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.cost import decision_us
from noctule.gcn.genome import Genome
from noctule.gcn.search import paper_fitness
from noctule.gcn.train import logits_per_step
from noctule.learning.bins import straight_value
from noctule.learning.labelling import Labelling
from noctule.learning.score import Score
from noctule.learning.trainer import SHAPES, Trainer
from noctule.runs.folder import Figures

# Fitness is an error rate plus these costs. A class that vanishes costs more than its rows do, up to a limit.
_VANISHED_COST = 0.02
_VANISHED_COST_PER_SHARE = 1.5
_MOST_VANISHED_COST = 0.15
_ENOUGH_RECALL = 0.4  # that cost falls with the square of the recall, to nothing at this
_COST_PER_DOUBLING = 0.0001  # of the tables
# Blocks share their lap with the training rows, and so flatter a network that remembers places. Two offsets a layer
# and many thresholds do better on a new lap than validation shows.
_COST_PER_EXTRA_OFFSET = 0.003
_COST_PER_HALVED_MATRIX = 0.003


@dataclass(frozen=True, eq=False)
class LogJudge:
    trainer: Trainer
    distances_mm: NDArray[np.int16]
    labellings: dict[int, Labelling]
    """By class count."""
    steering: NDArray[np.float64] | None
    """Each row's steering value, if the classes are bins of them."""
    max_bytes: int
    max_decision_us: float

    def fits(self, genome: Genome) -> bool:
        architecture = self.trainer.architecture(genome)
        return (
            architecture.fits_file
            and architecture.table_bytes <= self.max_bytes
            and decision_us(architecture, self.distances_mm.shape[1]) <= self.max_decision_us
        )

    def validate(self, genome: Genome) -> tuple[Score, NDArray[np.int32]]:
        labelling = self.labellings[genome.classes]
        totals = self.trainer.validation_totals(genome, self.distances_mm, labelling.indices)
        return Score.of(labelling.names, labelling.indices, totals.argmax(axis=1)), totals

    def __call__(self, genome: Genome) -> Figures:
        score, totals = self.validate(genome)
        table_bytes = self.trainer.architecture(genome).table_bytes
        if self.trainer.set_cells:
            fitness = paper_fitness(1 - score.accuracy, genome.layers)
        else:
            fitness = self._error(genome, score, totals) + _vanishing(score) + _shape_cost(genome, table_bytes)
        recall = min(score.recall.values())
        return {"fitness": fitness, "accuracy": score.accuracy, "lowest_recall": recall, "table_bytes": table_bytes}

    def _error(self, genome: Genome, score: Score, totals: NDArray[np.int32]) -> float:
        if self.steering is not None:
            # Fewer bins are easier to hit, so bins are judged by the steering error, in typical turns.
            turns = np.abs(self.steering - straight_value(self.steering))
            chosen = np.array(score.classes, float)[totals.argmax(axis=1)]
            return float(np.abs(chosen - self.steering).mean() / np.average(turns, weights=turns))
        # The Brier score also counts near misses, so luck on a few rows decides less.
        step_logits = logits_per_step(self.trainer.architecture(genome))
        odds = np.exp((totals - totals.max(axis=1, keepdims=True)) * step_logits)
        misses = (
            odds / odds.sum(axis=1, keepdims=True) - np.eye(genome.classes)[self.labellings[genome.classes].indices]
        )
        return float((misses**2).sum(axis=1).mean() / 2)


def _shape_cost(genome: Genome, table_bytes: int) -> float:
    extra_offsets = max(0, max(map(len, genome.pre)) - 2)
    halvings = log2(prod(SHAPES[-1]) / prod(genome.shape))
    shape_cost = _COST_PER_EXTRA_OFFSET * extra_offsets + _COST_PER_HALVED_MATRIX * halvings
    return shape_cost + _COST_PER_DOUBLING * log2(table_bytes)


def _vanishing(score: Score) -> float:
    shares = dict(zip(score.classes, score.confusion.sum(axis=1) / score.rows, strict=True))
    return sum(
        min(_MOST_VANISHED_COST, _VANISHED_COST + _VANISHED_COST_PER_SHARE * float(shares[name]))
        * max(0, 1 - recall / _ENOUGH_RECALL) ** 2
        for name, recall in score.recall.items()
    )
