"""The driver that came with release 0.1.0. Its file and these answers are never regenerated."""

from pathlib import Path

import numpy as np

from noctule.driving.score import score_driver
from noctule.gcn.file import load_model

DRIVER = load_model(Path(__file__).parents[2] / "stored/format-1-driver.gcn")


def test_it_answers_as_it_did():
    strides = [37, 101, 59, 83, 29, 71, 47, 13, 331, 257, 179, 211, 97]
    spans, lowest = [900] * 7 + [300, 9000, 4000, 3000, 5000, 9000], [0] * 7 + [-150, -4500, -2000, -1500, 0, 0]
    inputs = np.arange(40)[:, None] * strides % spans + lowest
    assert "".join(map(str, DRIVER.decide(inputs))) == "4444444112244111332222334410202233334411"


def test_it_still_reaches_goals():
    assert score_driver(DRIVER, "flat", 40, baselines=[]).figures()["goal_rate"] > 0.9
