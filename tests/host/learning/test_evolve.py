import csv
import signal
import subprocess
import sys
import time
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from noctule.gcn.cost import decision_us
from noctule.gcn.file import load_model
from tests.support.drives import OPTIONS, QUICK, drive_rows, write_log

ROWS = drive_rows(400)


@pytest.fixture
def evolve(noctule, tmp_path):
    def call(*extra, rows=ROWS, out="m.gcn", options=OPTIONS):
        return noctule(
            "evolve", write_log(tmp_path / "log.csv", rows), *options, *QUICK, "--out", tmp_path / out, *extra
        )

    return call


@pytest.fixture
def score(noctule, tmp_path):
    def call(rows, *extra, header="left,front,right,steer", options=OPTIONS):
        return noctule("score", tmp_path / "m.gcn", write_log(tmp_path / "test.csv", rows, header), *options, *extra)

    return call


@pytest.mark.parametrize(("method", "least"), [("default", 0.9), ("paper", 0.75)])
def test_a_model_learns_the_rule_within_its_budget(evolve, score, tmp_path, drawn, method, least):
    figures = evolve("--method", method, "--max-bytes", 1000, "--json").json
    assert figures["table_bytes"] == load_model(tmp_path / "m.gcn").architecture.table_bytes <= 1000
    result = score(drive_rows(seed=1), "--json")
    assert result.json["accuracy"] > least > result.json["majority_accuracy"]
    assert result.json["training_rows"] == 0 and "training" not in result.err
    with (tmp_path / "m.gcn.run/generations.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["generation"] for row in rows] == ["1", "2"]
    lines = {line.get_label(): line.get_ydata() for axes in drawn["fitness.png"].axes for line in axes.lines}
    for name in ("best_fitness", "mean_fitness", "best_accuracy", "best_lowest_recall", "best_table_bytes"):
        assert lines[name.replace("_", " ")] == pytest.approx([float(row[name]) for row in rows], abs=1e-4)


def test_score_and_predict_agree_and_score_knows_its_training_rows(evolve, score, noctule, tmp_path):
    evolve()
    rows = ROWS[:200] + drive_rows(200, seed=1)
    result = score(rows, "--json")
    assert "training rows" in result.err and 180 <= result.json["training_rows"] <= 220
    answers = noctule("predict", tmp_path / "m.gcn", tmp_path / "test.csv", *OPTIONS[:2]).out.split()
    pairs = list(zip(answers, (row[3] for row in rows), strict=True))
    assert result.json["accuracy"] == np.mean([answer == label for answer, label in pairs])
    assert result.json["recall"]["left"] == np.mean([answer == label for answer, label in pairs if label == "left"])
    assert result.json["confusion"][0][1] == pairs.count(("right", "left"))
    assert "majority class, straight" in score(rows).out


def test_the_seed_alone_decides_the_bytes(evolve, tmp_path):
    shouted = [(*row[:3], row[3].upper() if index % 7 == 0 else row[3]) for index, row in enumerate(ROWS)]
    evolve("--jobs", 1, out="one")
    evolve("--jobs", 2, out="two", rows=shouted)
    evolve("--seed", 1, out="other")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    assert load_model(tmp_path / "other").architecture != load_model(tmp_path / "one").architecture


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_bytes(evolve, tmp_path, stop):
    longer = ("--set", "generations=25", "--max-bytes", "300")
    evolve(*longer, out="whole")
    command = [sys.executable, "-m", "noctule", "evolve", "log.csv", *OPTIONS, *QUICK, *longer, "--out", "cut"]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits deafness to it
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as process:
        while not (tmp_path / "cut.run/checkpoint.npz").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert not (tmp_path / "cut").exists()
    assert "--resume" in evolve(*longer, out="cut").refusal()
    assert "seed = 0, not 5" in evolve(*longer, "--resume", "--seed", 5, out="cut").refusal()
    assert "Evolving 1/" not in evolve(*longer, "--resume", out="cut").err
    assert (tmp_path / "cut").read_bytes() == (tmp_path / "whole").read_bytes()


def test_nothing_is_overwritten(evolve, tmp_path, monkeypatch):
    evolve()
    before = (tmp_path / "m.gcn").read_bytes()
    assert "--force" in evolve("--seed", 1).refusal()
    assert "single class" in evolve("--force", rows=[(*row[:3], "left") for row in ROWS]).refusal()
    assert "exists" in evolve("--force", out="log.csv").refusal()
    assert (tmp_path / "m.gcn").read_bytes() == before
    assert evolve("--seed", 1, "--force").code == 0
    assert (
        (tmp_path / "m.gcn.run/replaced-1.gcn").read_bytes() == before != (second := (tmp_path / "m.gcn").read_bytes())
    )
    with monkeypatch.context() as patch:
        patch.setattr("noctule.learning.evolve.run_search", Mock(side_effect=KeyboardInterrupt))
        assert "--resume" in evolve("--seed", 2, "--force").refusal(130)
    assert (tmp_path / "m.gcn").read_bytes() == second
    assert "--force" in evolve("--seed", 3, "--resume").refusal()
    assert evolve("--seed", 2, "--resume").code == 0
    assert [path.read_bytes() for path in sorted(tmp_path.glob("m.gcn.run/replaced*"))] == [before, second]
    (tmp_path / "m.gcn.run/checkpoint.npz").write_bytes(b"PK")
    assert "damaged" in evolve("--seed", 1, "--resume").refusal()


@pytest.mark.parametrize(
    ("rows", "extra", "cause"),
    [
        ([*ROWS, (500, 500, 500, "lfet")], (), "line 402: the label 'lfet' occurs only once"),
        ([(*row[:3], f"word{index % 20}") for index, row in enumerate(ROWS)], (), "20 different labels"),
        ([*((*row[:3], index % 50) for index, row in enumerate(ROWS)), (1, 1, 1, "x")], (), "'x' is not a number"),
        (ROWS[:10], (), "too few"),
        ([(900, 900, 900, row[3]) for row in ROWS], (), "same in every row"),
        (ROWS, ("--method", "paper", "--max-bytes", 8), "raise --max-bytes"),
        (ROWS, ("--set", "generatoins=3"), "nearest is generations"),
        (ROWS, ("--set", "max_decision_us=1"), "raise --max-bytes or max_decision_us"),
        (ROWS, ("--set", "mirror=true"), "check --angles and --steer"),
        (ROWS, ("--method", "paper", "--set", "delay_rows=2"), "has no delay_rows"),
        (ROWS, ("--set", "elites=9"), "fewer than the population"),
        (ROWS, ("--angles", "45,0"), "2 angles for 3 sensors"),
        (ROWS, ("--angles", "45,0,0"), "two sensors one angle"),
        ([*ROWS, *[(99, 99, 99, "Stop")] * 9], ("--steer", "left=9,straight=0,right=-9,stop=0"), "'Stop' cannot have"),
        (ROWS, ("--steer", "30,0,-30"), "LABEL=DEGREES"),
        (ROWS, ("--steer", "left=30,straight=0"), "no angle for the class 'right'"),
    ],
)
def test_bad_input_gets_one_sentence_and_writes_nothing(evolve, tmp_path, rows, extra, cause):
    outcome = evolve(*extra, rows=rows)
    assert cause in outcome.refusal() and len(outcome.err.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


def test_score_refuses_other_sensors_and_unknown_labels_but_not_other_names(evolve, score):
    evolve()
    for sensors in ("left,front", "right,front,left"):
        assert "The model reads 3 sensors" in score(ROWS, options=("--sensors", sensors, *OPTIONS[2:])).refusal()
    assert "line 2: the label 'back'" in score([(1, 2, 3, "back"), *ROWS]).refusal()
    german = score(ROWS, "--json", header="Links,Vorne,Rechts,L", options=("--sensors", "1,2,3", "--label", "L"))
    assert german.json == score(ROWS, "--json").json


def test_angles_are_unknown_unless_given(evolve, tmp_path):
    assert "not drive" in evolve(out="plain").out
    assert not load_model(tmp_path / "plain").angles_known
    evolve("--angles", "45,0,-45", "--steer", "Left=30,straight=0,right=-30")
    model = load_model(tmp_path / "m.gcn")
    assert dict(model.sensors) == {"left": 45, "front": 0, "right": -45}
    assert dict(model.classes) == {"left": 30, "straight": 0, "right": -30}


def steered(rows, levels):
    """Left is negative, and each level has some jitter."""
    rng = np.random.default_rng(0)
    signs = {"left": -1, "straight": 0, "right": 1}
    return [(*row[:3], signs[row[3]] * levels[row[1] < 500] + int(rng.integers(-4, 5))) for row in rows]


@pytest.mark.parametrize(("levels", "counts"), [((70, 70), {3}), ((35, 90), {5})])
def test_steering_values_are_binned_and_evolution_picks_the_count(evolve, score, tmp_path, levels, counts):
    evolve("--steer", "-100=50,100=-50", "--set", "generations=4", rows=steered(drive_rows(800), levels))
    model = load_model(tmp_path / "m.gcn")
    assert len(model.classes) in counts
    assert all(abs(angle + float(name) / 2) <= 0.5 for name, angle in model.classes)
    assert score(steered(drive_rows(seed=1), levels), "--json").json["accuracy"] > 0.88
    assert "but the log round 1" in score([(*row[:3], 1500 + row[3]) for row in steered(ROWS, levels)]).refusal()


def test_a_rare_and_noisy_turn_does_not_vanish(evolve, score):
    def person(seed):
        """Turns right in only a third of the rows that call for it, so "never" is the most accurate answer."""
        rng = np.random.default_rng(seed)
        return [
            (*row[:3], "left" if row[1] < 400 else "right" if row[0] < 300 and rng.random() < 0.33 else "straight")
            for row in drive_rows(3000, seed)
        ]

    evolve("--set", "generations=4", rows=person(0))
    result = score(person(1), "--json").json
    assert result["recall"]["right"] > 0.3 and result["accuracy"] > result["majority_accuracy"]


def test_validation_cannot_be_passed_by_remembering_neighbours(evolve):
    rng = np.random.default_rng(0)
    stuttering = [(*row[:3], rng.choice(["a", "b"])) for row in drive_rows(120)]
    assert evolve("--json", rows=[row for row in stuttering for _ in range(10)]).json["validation"]["accuracy"] < 0.72


@pytest.mark.parametrize(("sensors", "classes"), [(1, 2), (24, 16)])
def test_the_smallest_and_the_largest_problem(noctule, tmp_path, sensors, classes):
    distances = np.random.default_rng(0).integers(100, 1700, (640, sensors))
    rows = [(*row, f"c{(row[0] - 100) * classes // 1600}") for row in distances.tolist()]
    log, columns = write_log(tmp_path / "log.csv", rows, ""), ",".join(map(str, range(1, sensors + 1)))
    outcome = noctule(
        "evolve", log, "--sensors", columns, "--label", sensors + 1, *QUICK, "--out", tmp_path / "m", "--json"
    )
    assert outcome.json["validation"]["accuracy"] > 0.8 and len(outcome.json["classes"]) == classes
    assert decision_us(load_model(tmp_path / "m").architecture, sensors) <= 2000


def test_real_sonar_data(noctule, tmp_path, wall_following):
    lines = wall_following.read_text().splitlines(keepends=True)
    (tmp_path / "train").write_text("".join(lines[:3000]))
    (tmp_path / "held").write_text("".join(lines[3000:4092]))
    front, rest = ("--sensors", "12,13,14,15,18,19,20"), ("--label", 25, "--unit", "m")
    noctule("evolve", tmp_path / "train", *front, *rest, *QUICK, "--max-bytes", 512, "--out", tmp_path / "m")
    assert (
        min(noctule("score", tmp_path / "m", tmp_path / "held", *front, *rest, "--json").json["recall"].values()) > 0.8
    )
    fan = ("--sensors", "7,9,11,13,15,17,19")
    assert "The model reads" in noctule("score", tmp_path / "m", tmp_path / "held", *fan, *rest).refusal()


def test_two_motor_columns_give_the_steering(noctule, tmp_path):
    pwm = {"straight": (200, 200), "left": (80, 200), "right": (200, -200)}
    rows = [(*row[:3], *pwm[row[3]]) for row in ROWS] + [(500, 500, 500, 0, 0), (500, 500, 500, -90, -120)] * 50
    log = write_log(tmp_path / "log.csv", rows, "left,front,right,pwmL,pwmR")
    options = (log, "--sensors", "left,front,right", "--label", "PWML, pwmR")
    outcome = noctule("evolve", *options, *QUICK, "--steer", "-400=-90,0=0,120=45", "--out", tmp_path / "m.gcn")
    assert "left out 100 of its rows, where no motor drives forward" in outcome.err
    model = load_model(tmp_path / "m.gcn")
    assert dict(model.classes) == {"-400": -90, "0": 0, "120": 45}
    assert model.predict([[1500, 1500, 200], [1500, 200, 200], [200, 200, 1500]]) == ["0", "120", "-400"]
    assert set(noctule("inspect", *options, "--json").json["classes"]) == {"-400", "0", "120"}
    write_log(log, [*rows, (1, 1, 1, "fast", 0)], "left,front,right,pwmL,pwmR")
    assert (
        "line 502: pwmL holds 'fast', which is not a motor's speed"
        in noctule("score", tmp_path / "m.gcn", *options).refusal()
    )
