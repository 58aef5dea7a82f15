from dataclasses import replace

import numpy as np
import pytest

from noctule.errors import BadInput
from noctule.gcn.genome import FineBreeder, Genome, PaperBreeder
from noctule.gcn.search import ArchitectureSearch, paper_fitness
from noctule.runs.loop import run_search

PAPER = PaperBreeder(lambda genome: True, (5, 7, 9, 11), ((9, 9),))
ROW = Genome((((0, -2), (0, -1), (0, 1), (0, 2)), ((1, 1), (2, 2))), (), 5, (9, 9), 1)
COLUMN = Genome((((-2, 0), (-1, 0), (1, 0), (2, 0)),), (), 11, (9, 9), 1)


def test_fitness_gives_the_papers_example():
    assert paper_fitness(45, 5) == pytest.approx(56.25)


def test_crossover_joins_halves_and_takes_either_class_count():
    children = [PAPER.cross(ROW, COLUMN, np.random.default_rng(seed)) for seed in range(20)]
    assert {child.pre for child in children} == {(((0, -2), (0, -1), (1, 0), (2, 0)), ((1, 1), (2, 2)))}
    assert {child.classes for child in children} == {5, 11}


def test_mutation_moves_each_offset_and_the_class_count_by_one_step_at_most():
    mutants = [PAPER.mutate(replace(COLUMN, classes=7), np.random.default_rng(seed)) for seed in range(30)]
    assert set((np.array([mutant.pre for mutant in mutants]) - COLUMN.pre).ravel()) == {-1, 0, 1}
    assert {mutant.classes for mutant in mutants} == {5, 7, 9}


def test_the_default_mutation_reaches_every_gene():
    breeder = FineBreeder(lambda genome: True, (5, 7), ((4, 4), (9, 9)), balances=(0.0, 0.5))
    parent = replace(ROW, main=(((0, 0),),))
    mutants = [breeder.mutate(parent, np.random.default_rng(seed)) for seed in range(200)]
    assert all(len({getattr(mutant, gene) for mutant in mutants}) > 1 for gene in vars(parent))


def test_a_hopeless_budget_is_refused():
    with pytest.raises(BadInput, match="raise `max_bytes`"):
        replace(PAPER, fits=lambda genome: False).trimmed(ROW, np.random.default_rng(0))


def test_the_search_keeps_its_best_keeps_its_budget_and_beats_random_search():
    judged = []

    def judge(genome):
        judged.append(genome)
        return {"fitness": float(np.abs(np.concatenate(genome.pre)).mean()), "table_bytes": 1}

    breeder = replace(PAPER, fits=lambda genome: genome.layers <= 3, pre_offsets=(8, 9))
    search = ArchitectureSearch(breeder, judge, str, 15)
    _, history = run_search(search, seed=0, jobs=1)
    _, blind = run_search(replace(search, breeds=False), seed=0, jobs=1)
    best = [row["best_fitness"] for row in history]
    assert best == sorted(best, reverse=True)
    assert history[-1]["mean_fitness"] < blind[-1]["best_fitness"]
    assert max(genome.layers for genome in judged) == 3
