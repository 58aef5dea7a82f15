"""The paper's network for a simulated robot: Gray codes, set cells, votes, and its fitness."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from noctule.driving.drivers.layout import sources_of, steering_deg
from noctule.gcn.architecture import (
    PAPER_COLUMNS,
    Architecture,
    Cell,
    Matrix,
    Threshold,
    gray_cells,
    paper_distance_cells,
)
from noctule.gcn.genome import Genome
from noctule.gcn.recall import class_totals
from noctule.gcn.search import paper_fitness
from noctule.gcn.train import train_set_cells
from noctule.runs.folder import Figures
from noctule_sim.kernels.arrays import Bytes, Integers
from noctule_sim.spec.robot import Robot

PAPER_SIGNALS = ("direction", "obstacle")
_DIRECTION_BITS = 9


@cache
def paper_matrix(sonars: int) -> Matrix:
    """A row for each sonar, then three for the direction and the obstacle code, 100 100 100."""
    cells: list[Cell] = [*paper_distance_cells(sonars), *gray_cells(sonars, 1, _DIRECTION_BITS)]
    cells += [Threshold(sonars + 1, level) for level in (0, 1, 1) * 3]  # the signal is never above 1
    return Matrix(tuple(cells), PAPER_COLUMNS)


def paper_shape(sonars: int) -> tuple[int, int]:
    return paper_matrix(sonars).rows, PAPER_COLUMNS


def paper_architecture(genome: Genome, sonars: int) -> Architecture:
    return Architecture(paper_matrix(sonars), genome.classes, genome.pre, genome.main, genome.passes, 1, "vote")


def nearest_class(steer_deg: NDArray[np.number], classes: int) -> NDArray[np.intp]:
    return np.asarray(abs(np.asarray(steer_deg)[..., None] - steering_deg(classes)).argmin(axis=-1))


class Scans(NamedTuple):
    """Filled matrices, each with the steering angle that is right for it."""

    symbols: Bytes
    steer_deg: NDArray[np.number]

    @classmethod
    def of(cls, robot: Robot, states: Integers, steer_deg: NDArray[np.number]) -> Self:
        return cls(paper_matrix(len(robot.sonar)).encode(states[:, sources_of(robot, PAPER_SIGNALS)]), steer_deg)

    def teach(self, architecture: Architecture) -> Bytes:
        return train_set_cells(architecture, self.symbols, nearest_class(self.steer_deg, architecture.classes))


@dataclass(frozen=True, eq=False)
class PaperJudge:
    """Open loop, as in the paper: the share of held-out scans that get the wrong class."""

    sonars: int
    training: Scans
    validation: Scans

    def __call__(self, genome: Genome) -> Figures:
        architecture = paper_architecture(genome, self.sonars)
        totals = class_totals(architecture, self.training.teach(architecture), self.validation.symbols)
        error = float(np.mean(totals.argmax(axis=1) != nearest_class(self.validation.steer_deg, genome.classes)))
        return {"fitness": paper_fitness(error, genome.layers), "error": error, "table_bytes": architecture.table_bytes}
