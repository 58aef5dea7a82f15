"""A genome's fitness on a log, and the budget that it must keep."""

from dataclasses import dataclass
from math import log2

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.cost import decision_us
from noctule.gcn.genome import Genome
from noctule.gcn.search import paper_fitness
from noctule.learning.labelling import Labelling, straight_value
from noctule.learning.score import Score
from noctule.learning.trainer import Trainer
from noctule.runs.folder import Figures

# Fitness is an error rate plus these costs.
_VANISHED_CLASS_COST = 0.15  # falls with the square of the recall, to nothing at _ENOUGH_RECALL
_ENOUGH_RECALL = 0.5
_COST_PER_DOUBLING = 0.0003  # of the tables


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

    def validate(self, genome: Genome) -> tuple[Score, NDArray[np.intp]]:
        labelling = self.labellings[genome.classes]
        answers = self.trainer.validation_answers(genome, self.distances_mm, labelling.indices)
        return Score.of(labelling.names, labelling.indices, answers), answers

    def __call__(self, genome: Genome) -> Figures:
        score, answers = self.validate(genome)
        table_bytes = self.trainer.architecture(genome).table_bytes
        if self.trainer.set_cells:
            fitness = paper_fitness(1 - score.accuracy, genome.layers)
        else:
            shortfalls = (max(0, 1 - recall / _ENOUGH_RECALL) for recall in score.recall.values())
            fitness = self._error(score, answers) + _COST_PER_DOUBLING * log2(table_bytes)
            fitness += _VANISHED_CLASS_COST * sum(shortfall**2 for shortfall in shortfalls)
        lowest_recall = min(score.recall.values())
        return {
            "fitness": fitness,
            "accuracy": score.accuracy,
            "lowest_recall": lowest_recall,
            "table_bytes": table_bytes,
        }

    def _error(self, score: Score, answers: NDArray[np.intp]) -> float:
        """Fewer bins are easier to hit, so bins are judged by the steering error, in typical turns."""
        if self.steering is None:
            return 1 - score.accuracy
        turns = np.abs(self.steering - straight_value(self.steering))
        chosen = np.array(score.classes, float)[answers]
        return float(np.abs(chosen - self.steering).mean() / np.average(turns, weights=turns))
