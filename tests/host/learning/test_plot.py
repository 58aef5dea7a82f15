"""What a log's picture shows."""

from dataclasses import replace

import numpy as np
import pytest

from noctule.gcn.model import Sensor, SteeringClass
from noctule.learning.plot import plot_log
from noctule.logs.log import LogFormat
from tests.support.drives import drive_rows, write_log
from tests.support.models import rule_model

ROWS = drive_rows(30)
FORM = LogFormat(["left", "front", "right"], "steer")


@pytest.fixture
def panels(tmp_path, drawn):
    """Those of the picture of some rows."""

    def call(rows, form=FORM, model=None, header="left,front,right,steer"):
        plot_log(write_log(tmp_path / "log.csv", rows, header), tmp_path / "log.png", form, model)
        return [axes for axes in drawn["log.png"].axes if axes.get_label() != "<colorbar>"]

    return call


def ticks(axes):
    return [text.get_text() for text in axes.get_yticklabels()]


def test_each_sonar_has_a_band_of_its_distances_with_no_echo_in_grey(panels):
    (axes,) = panels([(0, 500, 600, "left"), *ROWS], replace(FORM, label=None))
    picture = axes.images[0]
    assert ticks(axes) == FORM.sensors and axes.get_title() == "log.csv"
    assert picture.get_array().T.tolist() == [[None, 500, 600], *(list(row[:3]) for row in ROWS)]
    assert picture.to_rgba(picture.get_array())[0, 0].tolist() == [0.85, 0.85, 0.85, 1]


def test_words_stand_on_lines_of_their_own_and_numbers_at_their_values(panels):
    _, axes = panels(ROWS)
    assert [ticks(axes)[height] for height in axes.lines[0].get_ydata()] == [row[3] for row in ROWS]
    degrees = [-30, 0, 45] * 10
    _, axes = panels([(*row[:3], angle) for row, angle in zip(ROWS, degrees, strict=True)])
    assert axes.lines[0].get_ydata().tolist() == degrees


def test_a_cross_marks_each_row_where_the_model_steers_otherwise(panels):
    sensors = tuple(Sensor(name, angle) for name, angle in zip(FORM.sensors, (45, 0, -45), strict=True))
    classes = (SteeringClass("on", 0), SteeringClass("away", 60))
    model = replace(rule_model((45, 0, -45)), sensors=sensors, classes=classes)
    answers = 60 * model.decide(np.array([row[:3] for row in ROWS]))
    labels = np.where(np.isin(range(30), [3, 4, 20]), 60 - answers, answers)
    _, axes = panels([(*row[:3], label) for row, label in zip(ROWS, labels, strict=True)], model=model)
    logged, chosen, wrong = (line.get_xydata().tolist() for line in axes.lines)
    assert set(answers) == {0, 60} and logged == [[*point] for point in enumerate(labels)]
    assert chosen == [[*point] for point in enumerate(answers)] and wrong == [chosen[3], chosen[4], chosen[20]]
    assert axes.get_legend().get_texts()[2].get_text() == "model steers otherwise (10.0%)"


def test_stretches_that_were_apart_stay_apart(panels):
    rows = [(*row, at // 10) for at, row in enumerate(ROWS)]
    distances, steering = panels(rows, replace(FORM, keep=["lap!=1"]), header="left,front,right,steer,lap")
    assert steering.lines[0].get_xdata().tolist() == [*range(10), *range(20, 30)]
    is_white = (distances.images[0].to_rgba(distances.images[0].get_array())[0] == 1).all(axis=1)
    assert np.flatnonzero(is_white).tolist() == list(range(10, 20))
