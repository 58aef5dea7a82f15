import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from noctule.adapters.estimator import GCNClassifier
from noctule.driving.drivers.model_driver import model_driver
from noctule.errors import BadInput
from noctule.gcn.file import model_to_bytes
from noctule.link.board import connect
from noctule.link.flash import flash
from noctule_sim.spec.robot import Robot
from tests.support.robots import virtual_robot

SONAR = {"angles_deg": Robot().angles_deg, "steer_deg": {"left": 60, "ahead": 0, "right": -60}}


def small(**changes):
    return GCNClassifier(**{"generations": 1, "population": 4, "max_bytes": 512, "random_state": 0, **changes})


def drive(rows=600, seed=0):
    distances_mm = np.random.default_rng(seed).uniform(100, 1500, (rows, 7))
    side = np.where(distances_mm[:, 0] > distances_mm[:, 6], "left", "right")
    return distances_mm, np.where(distances_mm[:, 3] > 700, "ahead", side)


@parametrize_with_checks([small(max_bytes=64)])
def test_it_passes_the_checks_of_scikit_learn(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check is skipped
    check(estimator)


def test_it_learns_in_a_pipeline_from_rows_sorted_by_class():
    assert cross_val_score(make_pipeline(StandardScaler(), small()), *load_wine(return_X_y=True), cv=3).mean() > 0.88


def test_neither_jobs_nor_the_scale_of_the_features_changes_the_answers_but_the_seed_does():
    X, y = drive()
    usual = small().fit(X, y).predict_proba(X)
    assert (small(n_jobs=2).fit((X - 900) * 1e-9, y).predict_proba((X - 900) * 1e-9) == usual).all()
    assert (small(random_state=1).fit(X, y).predict_proba(X) != usual).any()


def test_its_probabilities_hold_on_new_rows():
    X, y = drive(seed=1)
    assert log_loss(y, small().fit(*drive()).predict_proba(X)) < 0.25


def test_balanced_finds_a_rare_class_that_is_never_the_likeliest():
    rng = np.random.default_rng(0)
    X = rng.random((1000, 2))
    y = rng.random(1000) < 0.3 * (X[:, 0] > 0.7)
    plain, balanced = (small(balanced=asked).fit(X[:500], y[:500]).predict(X[500:]) for asked in (False, True))
    assert balanced[y[500:]].mean() > 0.8 > plain[y[500:]].mean() and balanced.mean() < 0.4


def test_it_finds_one_feature_among_more_than_a_board_takes():
    X = np.random.default_rng(0).normal(size=(200, 300))
    assert small().fit(X[:100], X[:100, 290] > 0).score(X[100:], X[100:, 290] > 0) > 0.9


@pytest.mark.parametrize("changes", [{"unit": "mm"}, {"unit": "m", "mirror": True, "carry_shift": 2}])
def test_a_board_answers_as_it_does(changes):
    per_mm = 0.001 if changes["unit"] == "m" else 1
    (X, y), (unseen, _) = drive(), drive(100, seed=1)
    unseen[::7, 3], unseen[::5, 0] = np.nan, 0
    estimator, robot = small(**SONAR, **changes).fit(X * per_mm, y), virtual_robot()
    model = estimator.to_model()
    model_driver(model, Robot())
    flash(robot.port(), model_to_bytes(model))
    answers = connect(robot.port()).decide(model.sensor_inputs(unseen))
    assert estimator.classes_[answers].tolist() == estimator.predict(unseen * per_mm).tolist()
    assert len(set(answers)) == 3


@pytest.mark.parametrize(("unit", "right", "wrong"), [("m", 0.001, 1), ("cm", 0.1, 1), ("mm", 1, 0.001)])
def test_distances_in_another_unit_are_refused(unit, right, wrong):
    X, y = drive(60)
    with pytest.raises(BadInput, match=f"`X`, read in {unit}, .* give its real unit"):
        small(unit=unit).fit(X * wrong, y)
    with pytest.raises(BadInput, match="give its real unit"):
        small(unit=unit).fit(X * right, y).predict(X * wrong)


def test_a_delay_pairs_labels_with_earlier_rows():
    X, y = drive()
    assert small(delay_rows=3).fit(X, np.roll(y, 3)).score(X, y) > 0.9


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"unit": "ells"}, "`unit`"),
        ({"mirror": True}, "`mirror`"),
        ({"angles_deg": [0]}, "`angles_deg`"),
        ({"population": 0}, "population"),
        ({"steer_deg": {0: 30}}, "`steer_deg`"),
        ({}, "no unit"),
    ],
)
def test_it_says_what_is_wrong(changes, words):
    with pytest.raises(BadInput, match=words):
        small(**changes).fit(*load_iris(return_X_y=True)).to_model()


def test_a_name_that_no_board_takes_is_refused():
    X, y = drive(60)
    with pytest.raises(BadInput, match="rename 'aheadahead"):
        small(unit="mm").fit(X, np.strings.multiply(y, 20)).to_model()
