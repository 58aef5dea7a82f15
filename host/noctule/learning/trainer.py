"""Trains a genome on a log's rows, and validates it on contiguous blocks that it was not trained on."""

from dataclasses import dataclass, replace

import numpy as np
from joblib import delayed
from numpy.typing import NDArray

from noctule.gcn.architecture import PAPER_COLUMNS, Architecture, Matrix, Threshold, paper_distance_cells
from noctule.gcn.genome import Genome
from noctule.gcn.recall import class_totals
from noctule.gcn.train import Descent, train_scores, train_set_cells
from noctule.runs.jobs import workers

FOLDS = 4
# In no regular order, or a log of laps would have the same stretch of every lap held out together.
_FOLD_OF_BLOCK = np.array((0, 2, 3, 1, 3, 1, 2, 0, 2, 0, 1, 3))
SHAPES = ((2, 2), (4, 2), (4, 4), (6, 4), (7, 4), (8, 4), (8, 6), (8, 8), (12, 8), (16, 8), (20, 8), (24, 8))

_LOOK_UPS_PER_TRIAL = 2_500_000  # so that a large candidate takes no longer than a small one
_UPDATES_PER_TRIAL = (8000, 24_000)
_FINAL_UPDATES = 40_000
_FINAL_PASSES = 4

Matrices = dict[tuple[int, int], list[Matrix]]
"""For each shape: a matrix from each fold's training rows, and last the one from all rows."""


def fold_of_rows(rows: int) -> NDArray[np.intp]:
    """Neighbouring rows are near copies, so folds are made of whole blocks."""
    return _FOLD_OF_BLOCK[np.arange(rows) * len(_FOLD_OF_BLOCK) // rows]


def class_weights(labels: NDArray[np.intp], balance: float) -> NDArray[np.float64]:
    return (np.bincount(labels)[labels] / len(labels)) ** -balance


def gray_matrices(sensors: int) -> Matrices:
    return {(sensors, PAPER_COLUMNS): [Matrix(paper_distance_cells(sensors), PAPER_COLUMNS)] * (FOLDS + 1)}


def threshold_matrices(
    distances_mm: NDArray[np.int16], labels: NDArray[np.intp], seed: int, jobs: int | None
) -> Matrices:
    """A matrix of n cells holds the n best thresholds."""
    from noctule.learning.thresholds import aligned, ranked_thresholds

    folds = fold_of_rows(len(labels))
    most = max(rows * columns for rows, columns in SHAPES)
    work = (
        delayed(ranked_thresholds)(distances_mm[rows], labels[rows], class_weights(labels[rows], 0.5), most, seed)
        for rows in (folds != fold for fold in range(FOLDS + 1))
    )
    rankings: list[list[Threshold]] = list(workers(jobs)(work))
    return {
        (rows, columns): [
            Matrix(aligned(ranking[: rows * columns], rankings[-1][: rows * columns]), columns) for ranking in rankings
        ]
        for rows, columns in SHAPES
    }


@dataclass(frozen=True, eq=False)
class Trainer:
    matrices: Matrices
    set_cells: bool
    seed: int

    def architecture(self, genome: Genome, fold: int = FOLDS) -> Architecture:
        matrix, passes = self.matrices[genome.shape][fold], genome.passes if genome.main else 1
        merged = Architecture(matrix, genome.classes, genome.pre, genome.main, passes, genome.bits)
        return replace(merged, merge="vote") if self.set_cells else merged

    def validation_totals(
        self, genome: Genome, distances_mm: NDArray[np.int16], labels: NDArray[np.intp]
    ) -> NDArray[np.int32]:
        """Each row's class totals, from thresholds and tables that were learned without its block."""
        folds = fold_of_rows(len(labels))
        neurons = genome.layers * genome.shape[0] * genome.shape[1]
        updates = int(np.clip(_LOOK_UPS_PER_TRIAL // neurons, *_UPDATES_PER_TRIAL))
        totals = np.empty((len(labels), genome.classes), np.int32)
        for fold in range(FOLDS):
            architecture, held = self.architecture(genome, fold), folds == fold
            encode = architecture.matrix.encode
            scores = self._train(architecture, encode(distances_mm[~held]), labels[~held], genome.balance, updates)
            totals[held] = class_totals(architecture, scores, encode(distances_mm[held]))
        return totals

    def final_scores(
        self, genome: Genome, distances_mm: NDArray[np.int16], labels: NDArray[np.intp]
    ) -> NDArray[np.uint8]:
        """Trained on every row. Validation cannot vouch for a class that lies in one block, so this checks."""
        architecture = self.architecture(genome)
        symbols = architecture.matrix.encode(distances_mm)
        updates = max(_FINAL_UPDATES, _FINAL_PASSES * len(labels))
        for balance in np.arange(genome.balance, 1.01, 0.25):
            scores = self._train(architecture, symbols, labels, float(balance), updates)
            answers = class_totals(architecture, scores, symbols).argmax(axis=1)
            if self.set_cells or set(labels[answers == labels].tolist()) == set(labels.tolist()):
                break
        return scores

    def _train(
        self,
        architecture: Architecture,
        symbols: NDArray[np.uint8],
        labels: NDArray[np.intp],
        balance: float,
        updates: int,
    ) -> NDArray[np.uint8]:
        if self.set_cells:
            return train_set_cells(architecture, symbols, labels)
        return train_scores(architecture, symbols, labels, class_weights(labels, balance), Descent(updates, self.seed))
