from functools import partial

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score

from noctule.cli.classify import print_score
from noctule.driving.score import score_driver
from noctule.gcn.cost import decision_us
from noctule.gcn.grow import grow
from noctule.gcn.model import Sensor, SteeringClass
from noctule.gcn.plan import GrowthPlan
from noctule.learning.evolve import LogSearch, evolve_from_log
from noctule.learning.mirror import mirror_of
from noctule.learning.rows import is_drive, rows_before
from noctule.learning.score import Score, score_on_log
from noctule.logs.log import LogFormat, read_logs
from noctule_sim.sonar.world import World
from noctule_sim.spec.physics import IDEAL_SONAR
from tests.support.drives import OPTIONS, QUICK, drive_rows, labelled, smooth_distances, write_log

SONARS = ["left", "front", "right"]
ANGLES = {"angles_deg": [45, 0, -45], "steer_deg": {"left": 60, "straight": 0, "right": -60}}


@pytest.fixture
def log_of(tmp_path):
    def read(rows):
        timed = [(*row, index / 20) for index, row in enumerate(rows)]
        return read_logs(
            [write_log(tmp_path / "log.csv", timed, "left,front,right,steer,t")], LogFormat(SONARS, "steer")
        )

    return read


def evolved(log, angles=None, **settings):
    return evolve_from_log(log, LogSearch(generations=1, population=4, elites=1, **settings), **angles or {}, jobs=1)


def late(rows, delay_rows):
    return [(*row[:3], cause[3]) for row, cause in zip(rows[delay_rows:], rows, strict=False)]


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_a_neuron_finds_the_very_levels_of_a_rule_through_wrong_labels(bits):
    rng = np.random.default_rng(0)
    inputs = rng.integers(0, 100, (4000, 5)).astype(np.int16)
    labels = ((inputs[:, 1] > 37) & (inputs[:, 3] > 61)) ^ (rng.random(4000) < 0.1)
    grown = grow(GrowthPlan(2, 1, 2, bits, ridge=1), inputs, labels.astype(np.intp), np.ones(4000), rng)
    assert sorted(grown.neurons[0]) == [(1, 37), (3, 61)]
    assert grown.scores.argmax(axis=1).tolist() == [0, 0, 0, 1] and grown.scores.max() == 2**bits - 1


def test_a_carry_steadies_noisy_readings_but_only_in_a_drive(log_of):
    rng, distances = np.random.default_rng(0), smooth_distances()
    heard = np.maximum(distances + rng.normal(0, 200, distances.shape), 100).astype(int)
    rows = [(*seen, true[3]) for seen, true in zip(heard.tolist(), labelled(distances), strict=True)]
    architecture = evolved(log_of(rows)).model.architecture
    assert architecture.carry_shift and architecture.carry_ms == 50
    assert not evolved(log_of(rows), carry_shift=0).model.architecture.carry_shift
    shuffled = [rows[index] for index in rng.permutation(len(rows))]
    for other in (shuffled, sorted(shuffled, key=lambda row: row[3])):
        assert not evolved(log_of(other)).model.architecture.carry_shift


@pytest.mark.parametrize("delay_rows", [0, 5])
def test_a_late_teacher_gives_a_prompt_model(log_of, delay_rows):
    result = evolved(log_of(late(labelled(smooth_distances()), delay_rows)))
    assert result.model.notes["delay_rows"] == result.validation.delay_rows == delay_rows
    for test_delay_rows in {0, delay_rows}:
        score = score_on_log(result.model, log_of(late(labelled(smooth_distances(seed=1)), test_delay_rows)))
        assert score.accuracy > 0.95 and score.delay_rows == test_delay_rows


def test_a_delay_crosses_no_gap_and_no_file(tmp_path):
    path = write_log(tmp_path / "log.csv", [(500, front, 500, "a") for front in (500, 500, 500, 500, 100, 500, 500)])
    log = read_logs([path, path], LogFormat(SONARS, "steer", keep=["front>100"]))
    assert rows_before(log, 2).tolist() == [0, 0, 0, 1, 4, 4, 6, 6, 6, 7, 10, 10]


def test_a_mirror_teaches_the_rare_side_but_not_a_wall_follower(log_of):
    rows = drive_rows(250)
    seldom_right = [row for index, row in enumerate(rows) if row[3] != "right" or index % 8 == 0]
    mirrored, plain = (evolved(log_of(seldom_right), ANGLES, mirror=mirror).model for mirror in (None, False))
    assert mirrored.notes["mirrored"] and not plain.notes["mirrored"]
    test = log_of(drive_rows(1000, seed=1))
    assert score_on_log(mirrored, test).recall["right"] > score_on_log(plain, test).recall["right"] + 0.05
    follower = [(*row[:3], "right" if row[0] < 600 else "left" if row[0] > 1400 else "straight") for row in rows]
    assert not evolved(log_of(follower), ANGLES).model.notes["mirrored"]


def doubtful_rows(count, seed):
    """A person who nearly always may go straight on. Near a wall they mostly turn left, and now and then right."""
    rng = np.random.default_rng(seed)
    distances = rng.integers(200, 2000, (count, 3))
    odds = np.exp((700 - distances[:, [1, 0]]) / 400) * [0.8, 0.15]
    labels = (np.log(np.c_[np.ones(count), odds]) + rng.gumbel(size=(count, 3))).argmax(axis=1)
    return [(*row, ("straight", "left", "right")[label]) for row, label in zip(distances.tolist(), labels, strict=True)]


def test_a_rare_turn_that_the_readings_leave_in_doubt_is_learned_unless_accuracy_is_asked_for(log_of):
    training, test = log_of(doubtful_rows(1500, 0)), log_of(doubtful_rows(4000, 1))
    usual, plain = (evolved(training, balanced=balanced).model for balanced in (None, False))
    assert usual.notes["balanced"] and not plain.notes["balanced"]
    usual, plain = score_on_log(usual, test), score_on_log(plain, test)
    forest = RandomForestClassifier(30, min_samples_leaf=10, class_weight="balanced", random_state=0)
    answers = forest.fit(training.distances_mm, training.labels).predict(test.distances_mm)
    assert usual.mean_recall > balanced_accuracy_score(test.labels, answers)
    assert usual.recall["right"] > 0.5 > plain.recall["right"] and plain.accuracy > usual.accuracy


@pytest.mark.parametrize(("confusion", "is_useless"), [([[70, 20], [2, 8]], False), ([[80, 10], [9, 1]], True)])
def test_a_model_that_finds_the_rare_turn_is_not_called_useless_for_its_accuracy(confusion, is_useless, capsys):
    print_score(Score(("straight", "left"), np.array(confusion)))
    assert ("no better than always straight" in capsys.readouterr().out) == is_useless


def test_a_log_whose_readings_settle_its_labels_is_balanced_only_if_asked(log_of):
    log = log_of(drive_rows())
    assert [evolved(log, balanced=asked).model.notes["balanced"] for asked in (None, True)] == [False, True]


def test_only_opposites_make_a_mirror():
    def mirror(sensors_deg, steer_deg):
        classes = [SteeringClass("", angle) for angle in steer_deg]
        return mirror_of([Sensor("", angle) for angle in sensors_deg], {3: classes})

    sensors, classes = mirror([30, 180, -30, 0], [0, -28, 33])
    assert sensors == [2, 1, 0, 3] and classes[3].tolist() == [0, 2, 1]
    assert mirror([30, 0, -45], [0, -30, 30]) is mirror([30, -30], [0, -30, 90]) is None
    assert mirror([None, None], [0, -30, 30]) is mirror([30, -30], [None] * 3) is None


@pytest.mark.parametrize(("rows", "max_bytes", "most_taps"), [(32, 16_384, 400), (300, 8, 20), (300, 640, 80)])
def test_small_logs_and_budgets(log_of, rows, max_bytes, most_taps):
    result = evolved(log_of(drive_rows(rows)), max_bytes=max_bytes)
    architecture = result.model.architecture
    assert architecture.table_bytes <= max_bytes and len(architecture.matrix.cells) <= most_taps
    assert score_on_log(result.model, log_of(drive_rows(seed=1))).accuracy > 0.7


def test_a_limit_on_time_is_kept(log_of):
    log = log_of(drive_rows())
    limit_us = int(decision_us(GrowthPlan(3, 3, 4, 4, 1).outline, 3))
    free, bound = (evolved(log, max_decision_us=limit).model.architecture for limit in (None, limit_us))
    assert decision_us(bound, 3) <= limit_us < decision_us(free, 3)


def test_a_long_log_is_thinned_and_keeps_its_rare_class(log_of):
    rows = [(*row[:3], "spin" if max(row[:3]) < 300 else row[3]) for row in labelled(smooth_distances(30_000))]
    log = log_of(rows)
    result = evolved(log, max_bytes=400)
    assert is_drive(log) and result.validation.rows < 10_000
    assert min(score_on_log(result.model, log).recall.values()) > 0.85


@pytest.mark.parametrize(
    ("steer", "wins"), [("left=70,straight=0,right=-70", True), ("left=90,straight=90,right=90", False)]
)
def test_evolve_says_whether_the_model_beats_going_straight(noctule, tmp_path, monkeypatch, steer, wins):
    ideal = World(**IDEAL_SONAR)  # three sonars that hear no slanted wall cannot beat anything
    monkeypatch.setattr("noctule.driving.trial_drive.score_driver", partial(score_driver, world=ideal))
    rows = [
        (*row[:3], "straight" if min(row[:3]) > 400 else "left" if row[0] > row[2] else "right") for row in drive_rows()
    ]
    command = "evolve", write_log(tmp_path / "log.csv", rows), *OPTIONS, *QUICK, "--out", tmp_path / "m.gcn"
    text = noctule(*command, "--angles", "30,0,-30", "--steer", steer).out
    assert "always ahead" in text and ("It loses" not in text) == wins
    driving = noctule(*command, "--resume", "--json").json["driving"]
    assert driving["beats_straight"] == wins
    assert (driving["cells_visited"] > driving["baselines"]["straight"]["cells_visited"]) == wins


def test_a_model_that_the_robot_cannot_carry_is_still_written(noctule, tmp_path):
    (tmp_path / "robot.toml").write_text("")
    log, angles = (
        write_log(tmp_path / "log.csv", drive_rows()),
        ("--angles=45,0,-45", "--steer=left=9,straight=0,right=-9"),
    )
    outcome = noctule(
        "evolve", log, *OPTIONS, *QUICK, *angles, "--robot", tmp_path / "robot.toml", "--out", tmp_path / "m", "--json"
    )
    assert outcome.json["driving"] is None and "needs a sonar at 45" in outcome.err
    assert (tmp_path / "m").exists()
