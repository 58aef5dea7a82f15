"""The paper's GCN on a log: Gray codes, set cells, and its own fitness."""

from math import inf

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.architecture import PAPER_COLUMNS, Architecture, Matrix, paper_distance_cells
from noctule.gcn.cost import decision_us
from noctule.gcn.genome import Genome, PaperBreeder
from noctule.gcn.recall import class_totals
from noctule.gcn.search import ArchitectureSearch, paper_fitness
from noctule.gcn.train import train_set_cells
from noctule.learning.labelling import Labelling
from noctule.learning.learner import Learned, describe, verdict
from noctule.learning.rows import FOLDS, fold_of_rows, thinned
from noctule.learning.score import Score
from noctule.learning.settings import LogSearch
from noctule.runs.folder import Figures

_ROWS_FOR_SEARCH = 16_000
_ROWS_FOR_TABLES = 100_000


class PaperLearner:
    """A `Learner`."""

    def __init__(self, distances_mm: NDArray[np.int16], labellings: dict[int, Labelling], settings: LogSearch) -> None:
        self._distances_mm, self._labellings, self._settings = distances_mm, labellings, settings
        self._matrix = Matrix(paper_distance_cells(distances_mm.shape[1]), PAPER_COLUMNS)
        self._rows = thinned(labellings[max(labellings)].indices, _ROWS_FOR_SEARCH)

    def search(self) -> ArchitectureSearch[Genome]:
        choices = self._fits, tuple(self._labellings), ((self._matrix.rows, PAPER_COLUMNS),)
        breeder = PaperBreeder(*choices, pre_offsets=(6, 8), main_share=0.15, moved_share=0.25)
        return self._settings.search(breeder, self._judge, describe, parent_share=0.5)

    def finish(self, genome: Genome) -> Learned:
        labels = self._labellings[genome.classes].indices
        rows = thinned(labels, _ROWS_FOR_TABLES)
        architecture = self._architecture(genome)
        scores = train_set_cells(architecture, self._matrix.encode(self._distances_mm[rows]), labels[rows])
        return Learned(architecture, scores, self._validate(genome), {})

    def _architecture(self, genome: Genome) -> Architecture:
        passes = genome.passes if genome.main else 1
        return Architecture(self._matrix, genome.classes, genome.pre, genome.main, passes, genome.bits, "vote")

    def _fits(self, genome: Genome) -> bool:
        architecture = self._architecture(genome)
        return (
            architecture.fits_file
            and architecture.table_bytes <= self._settings.max_bytes
            and decision_us(architecture, self._matrix.rows) <= (self._settings.max_decision_us or inf)
        )

    def _validate(self, genome: Genome) -> Score:
        architecture, labelling, encode = (
            self._architecture(genome),
            self._labellings[genome.classes],
            self._matrix.encode,
        )
        distances_mm, labels = self._distances_mm[self._rows], labelling.indices[self._rows]
        answers = np.empty_like(labels)
        for held in (fold_of_rows(len(labels)) == fold for fold in range(FOLDS)):
            scores = train_set_cells(architecture, encode(distances_mm[~held]), labels[~held])
            answers[held] = class_totals(architecture, scores, encode(distances_mm[held])).argmax(axis=1)
        return Score.of(labelling.names, labels, answers)

    def _judge(self, genome: Genome) -> Figures:
        score = self._validate(genome)
        return verdict(paper_fitness(1 - score.accuracy, genome.layers), score, self._architecture(genome))
