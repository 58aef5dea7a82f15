"""Evolving a model from logged drives."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from noctule import __version__
from noctule.errors import BadInput
from noctule.gcn.cost import DECISION_LIMIT_US, decision_us
from noctule.gcn.file import save_model
from noctule.gcn.genome import FineBreeder, Genome, PaperBreeder
from noctule.gcn.model import Model
from noctule.gcn.search import ArchitectureSearch
from noctule.gcn.settings import Elites, Generations, PopulationSize, SearchSettings
from noctule.learning.angles import sensors_at, steering_of
from noctule.learning.bins import steering_classes
from noctule.learning.judge import LogJudge
from noctule.learning.labelling import (
    LabelKind,
    Labelling,
    is_steering,
    named_classes,
    rarest_first,
    steering_values,
)
from noctule.learning.marks import training_marks
from noctule.learning.score import Score
from noctule.learning.trainer import Trainer, gray_matrices, threshold_matrices
from noctule.logs.log import Log
from noctule.progress import Report, silent
from noctule.runs.folder import Figures, RunFolder
from noctule.runs.loop import run_search

FEWEST_ROWS = 32
_ROWS_FOR_SEARCH = 16_000
_ROWS_FOR_TABLES = 100_000
_ROWS_KEPT_OF_A_CLASS = 200


class LogSearch(SearchSettings):
    """What can be set when evolving from logs."""

    max_decision_us: int | None = Field(default=None, ge=1)
    """On a Pico. Left out, the default method takes `max_bytes`, between 500 and 2000, and the paper's any."""
    generations: Generations = 12
    population: PopulationSize = 24
    elites: Elites = 6
    labels: LabelKind = "auto"

    @classmethod
    def paper(cls) -> Self:
        return cls(method="paper", generations=80, population=30, elites=4, crossover_share=0.3)


@dataclass(frozen=True)
class Evolved:
    model: Model
    validation: Score
    """On blocks that its tables were not trained on. The search chose by this score, so it is no test."""
    history: list[Figures]
    notes: Sequence[str] = ()
    """Sentences on the labels that were counted as others."""


def evolve_from_log(
    log: Log,
    settings: LogSearch | None = None,
    *,
    angles_deg: Sequence[float] | None = None,
    steer_deg: Mapping[str, float] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: Path | None = None,
    resume: bool = False,
    force: bool = False,
    report: Report = silent,
) -> Evolved:
    """With `out`, the model is saved there, and the checkpoints and figures in a folder beside it."""
    settings = settings or LogSearch()
    labellings, steering = _classes(log, settings)
    sensors = sensors_at(log.sensors, angles_deg)
    if steer_deg is None and log.labels_are_degrees:
        steer_deg = {"-180": -180, "180": 180}
    classes = {count: steering_of(labelling, steer_deg) for count, labelling in labellings.items()}
    judge = _judge(log, labellings, steering, settings, seed, jobs)
    search = _search(judge, settings)
    search.ask([], np.random.default_rng(seed))  # refuses a hopeless budget before anything is written
    described = {"seed": seed, **settings.model_dump()}
    folder = RunFolder.claim(out, {**described, "log": _digest(log)}, resume=resume, force=force) if out else None
    population, history = run_search(search, seed=seed, jobs=jobs, folder=folder, report=report)
    genome = population[0].genome
    labelling, (validation, _) = labellings[genome.classes], judge.validate(genome)
    rows = _thinned(labelling.indices, _ROWS_FOR_TABLES)
    scores = judge.trainer.final_scores(genome, log.distances_mm[rows], labelling.indices[rows])
    notes: dict[str, Any] = {"version": __version__, "settings": described, "log_columns": len(log.column_names)}
    notes |= {"log_format": log.remembered()}
    notes |= training_marks(log.distances_mm) | ({"bin_edges": labelling.edges} if labelling.edges else {})
    model = Model(sensors, classes[genome.classes], judge.trainer.architecture(genome), scores, notes=notes)
    if out and folder:
        save_model(model, out)
        _plot(history, folder.path / "fitness.png")
    return Evolved(model, validation, history, labelling.notes)


def _classes(log: Log, settings: LogSearch) -> tuple[dict[int, Labelling], NDArray[np.float64] | None]:
    if len(log.labels) < FEWEST_ROWS:
        raise BadInput(f"{len(log.labels)} rows are too few to learn from; give at least {FEWEST_ROWS}.")
    if (log.distances_mm == log.distances_mm[0]).all():
        raise BadInput("The distances are the same in every row; check `sensors`.")
    if not is_steering(log, settings.labels):
        labelling = rarest_first(named_classes(log)) if settings.method == "paper" else named_classes(log)
        return {len(labelling.names): labelling}, None
    counts = (5, 7, 9, 11) if settings.method == "paper" else (3, 5, 7, 9, 11)
    return steering_classes(log, counts, may_be_classes=settings.labels == "auto"), steering_values(log)


def _judge(
    log: Log,
    labellings: dict[int, Labelling],
    steering: NDArray[np.float64] | None,
    settings: LogSearch,
    seed: int,
    jobs: int | None,
) -> LogJudge:
    rows = _thinned(labellings[max(labellings)].indices, _ROWS_FOR_SEARCH)
    distances_mm, is_paper = log.distances_mm[rows], settings.method == "paper"
    thinned = {count: replace(whole, indices=whole.indices[rows]) for count, whole in labellings.items()}
    if is_paper:
        trainer = Trainer(gray_matrices(len(log.sensors)), True, seed)
        limit_us = float("inf")
    else:
        # Five bins show the trees both the direction and the strength of a turn.
        guide = thinned[min(thinned, key=lambda count: abs(count - 5))].indices
        trainer = Trainer(threshold_matrices(distances_mm, guide, seed, jobs), False, seed)
        modest = trainer.architecture(Genome((((0, 0),) * 3,), (), min(thinned), (8, 4), 4))
        limit_us = min(DECISION_LIMIT_US, max(500, settings.max_bytes * 0.97, decision_us(modest, len(log.sensors))))
    thinned_steering = None if steering is None else steering[rows]
    return LogJudge(
        trainer, distances_mm, thinned, thinned_steering, settings.max_bytes, settings.max_decision_us or limit_us
    )


def _search(judge: LogJudge, settings: LogSearch) -> ArchitectureSearch:
    choices = (judge.fits, tuple(judge.labellings), tuple(judge.trainer.matrices))
    breeder = (
        PaperBreeder(*choices, pre_offsets=(6, 8), main_share=0.15, moved_share=0.25)
        if settings.method == "paper"
        else FineBreeder(*choices, balances=(0.0, 0.25, 0.5, 0.75, 1.0), pre_offsets=(2, 3), most_layers=4)
    )
    return settings.search(
        breeder, judge, lambda best: f"best {best['accuracy']:.1%} in {best['table_bytes']:,.0f} B", parent_share=0.3
    )


def _thinned(labels: NDArray[np.intp], about: int) -> NDArray[np.intp]:
    """Evenly spaced rows, in order, with enough of each class. Neighbours are near copies, so little is lost."""
    stride = -(-len(labels) // about)
    by_class = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.sort(
        np.concatenate([rows[:: min(stride, 1 + len(rows) // (2 * _ROWS_KEPT_OF_A_CLASS))] for rows in by_class])
    )


def _digest(log: Log) -> str:
    return hashlib.sha256(log.distances_mm.tobytes() + "\n".join(log.labels).encode()).hexdigest()[:16]


def _plot(history: list[Figures], path: Path) -> None:
    from noctule.plots.fitness import plot_generations

    panels = {
        "fitness (lower is better)": ["best_fitness", "mean_fitness"],
        "validation": ["best_accuracy", "best_lowest_recall"],
        "table bytes": ["best_table_bytes"],
    }
    plot_generations(history, panels, path)
