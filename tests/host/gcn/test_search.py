from dataclasses import replace

import numpy as np
import pytest

from noctule.errors import BadInput
from noctule.gcn.genome import Genome, PaperBreeder
from noctule.gcn.plan import GrowthPlan, PlanBreeder
from noctule.gcn.search import ArchitectureSearch, paper_fitness
from noctule.runs.loop import run_search

PAPER = PaperBreeder(lambda genome: True, (5, 7, 9, 11), ((9, 9),))
PLANS, PLAN = PlanBreeder(lambda plan: True, (5, 7)), GrowthPlan(5, 20, 4, 4, ridge=10.0)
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
    mutants = [PLANS.mutate(PLAN, np.random.default_rng(seed)) for seed in range(100)]
    changed = {tuple(gene for gene, value in vars(PLAN).items() if getattr(one, gene) != value) for one in mutants}
    assert changed == {(gene,) for gene in vars(PLAN)}
    assert {mutant.neurons for mutant in mutants} == {16, 20, 24}


def test_a_plan_loses_neurons_before_they_are_made_smaller():
    def within(max_bytes):
        breeder = replace(PLANS, fits=lambda plan: plan.outline.table_bytes <= max_bytes)
        return breeder.trimmed(PLAN, np.random.default_rng(0))

    assert within(300) == replace(PLAN, neurons=7)
    assert within(8).outline.table_bytes <= 8
    with pytest.raises(BadInput, match="raise `max_bytes`"):
        within(1)


def test_founders_lead_only_the_first_generation():
    search, rng = ArchitectureSearch(PLANS, dict, str, 2, 6, breeds=False, founders=[PLAN]), np.random.default_rng(0)
    first = search.ask([], rng)
    assert first[0] == PLAN and len(set(first)) == 6
    assert PLAN not in search.ask([(first[1], {})], rng)


def test_a_population_of_another_kind_is_refused():
    packed = ArchitectureSearch(PAPER, dict, str, 1).pack([(ROW, {})])
    with pytest.raises(BadInput, match="earlier release"):
        ArchitectureSearch(PLANS, dict, str, 1).unpack(packed)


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
