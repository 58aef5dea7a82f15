import csv
from itertools import pairwise

import numpy as np
import pytest

from noctule.driving.drivers.layout import steering_deg
from noctule.driving.training.paper import paper_matrix
from noctule.gcn_paper.fork import ROOM, ROUTES, ForkJudge, route_errors
from noctule.gcn_paper.reproduce import ARMS


def test_the_matrix_holds_the_papers_example():
    inputs = np.array([[1982, 2967, 3001, 4371, 2489, 1001, 443, 315, 1]])
    bits = "".join(map(str, paper_matrix(7).encode(inputs)[0]))
    steps = (28, 42, 42, 62, 35, 14, 6)
    assert bits == "".join(f"{step ^ step >> 1:06b}" for step in steps) + "110100110" + "100100100"
    assert not paper_matrix(7).encode(inputs * 0).any()


def test_both_routes_can_be_driven_and_part_at_step_two():
    for route in ROUTES:
        assert min(ROOM.clearances_m(np.linspace(a, b)).min() for a, b in pairwise(route)) > 0.2
    scans = ForkJudge.recorded(1, np.random.default_rng(0)).test
    symbols, right_deg = scans.symbols.reshape(2, 7, -1), scans.steer_deg.reshape(2, 7)
    assert (symbols[0] == symbols[1]).all(axis=1).tolist() == [True] * 2 + [False] * 5
    assert right_deg[:, :2].round().tolist() == [[0, 67], [0, -67]]


@pytest.mark.parametrize(("at_fork", "then", "wrong"), [(45, 90, 0), (-45, -90, 0), (-45, 90, 5), (0, 90, 1)])
def test_the_fork_chooses_the_route_and_a_wrong_step_scores_nothing(at_fork, then, wrong):
    right_deg = np.array([0, 45, *[90] * 5, 0, -45, *[-90] * 5])
    chosen = np.array([0, at_fork, *[then] * 5] * 2)
    totals = np.where(steering_deg(5) == chosen[:, None], 6, 1)
    errors = route_errors(totals, right_deg)
    assert (errors.error, errors.wrong_share) == pytest.approx((1 - 0.6 * (7 - wrong) / 7, wrong / 7))


def test_the_command_writes_its_table_and_keeps_it(noctule, tmp_path, drawn):
    small = [f"--set={setting}" for setting in ("seeds=2", "generations=3", "population=6", "passes=2")]
    command = ["reproduce", "gcn", "--out", tmp_path / "r", "--jobs", 1, *small]
    table = noctule(*command, "--json").json["experiments"]
    assert list(table) == list(ARMS)
    assert (table["fixed at 11 classes"]["classes"], table["fixed at 5 classes"]["classes"]) == (11, 5)
    rows = list(csv.DictReader((tmp_path / "r/generations.csv").read_text().splitlines()))
    fitness = np.array([float(row["best_fitness"]) for row in rows]).reshape(len(ARMS), 2, 3)
    assert (np.diff(fitness) <= 0).all() and (np.diff(fitness) < 0).any()
    errors = np.array([float(row["best_error"]) for row in rows]).reshape(fitness.shape)
    *panels, means = drawn["results.png"].axes
    assert [line.get_label() for line in means.lines] == list(ARMS)
    assert np.allclose([line.get_ydata() for line in means.lines], errors.mean(axis=1))
    assert np.allclose([[line.get_ydata() for line in panel.lines[:2]] for panel in panels], errors[:3])
    first, second, _ = (line.get_xydata() for line in drawn["route.png"].axes[0].lines)
    assert np.allclose(first, ROUTES[0]) and np.allclose(second, ROUTES[1][1:])
    assert "--force" in noctule(*command).refusal()


def test_one_seed_has_no_standard_errors(noctule, tmp_path):
    small = ["--seeds=1", "--jobs=1", "--set=generations=1", "--set=population=5", "--set=passes=1"]
    outcome = noctule("reproduce", "gcn", "--out", tmp_path, *small)
    assert outcome.code == 0 and "Seed 0 alone" in outcome.out and "±" not in outcome.out
    assert "\nExperiment " in outcome.out
    assert {row["error_se"] for row in csv.DictReader((tmp_path / "table.csv").read_text().splitlines())} == {""}
