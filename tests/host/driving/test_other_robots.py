"""The guard, on robots that the pretrained model was not evolved for."""

import pytest

from noctule import PRETRAINED_MODEL
from noctule.driving.drivers.model_driver import model_driver
from noctule.driving.environments import Environments
from noctule.gcn.file import load_model
from noctule_sim.rooms.suites import Split
from noctule_sim.sonar.runs import rates
from noctule_sim.sonar.world import World
from noctule_sim.spec.physics import IDEAL_SONAR
from tools.bench.driving import ROBOTS


@pytest.mark.parametrize(("name", "fewest_cells"), [("500 mm/s", 60), ("800 mm/s", 60), ("big", 49), ("lagging", 37)])
def test_a_faster_bigger_or_lagging_robot_wanders_safely(name, fewest_cells):
    """600 rooms tell 1% from a fixed guard's 2 to 20%, with a sonar that hears all that the guard should stop for."""
    trial = Environments(World(**IDEAL_SONAR), ROBOTS[name], 0).trial(
        Split.VALIDATION, range(600), ("clutter",), wander=True
    )
    figures = rates(trial.run(model_driver(load_model(PRETRAINED_MODEL), ROBOTS[name])))
    assert figures["collision_rate"] <= 0.01 and figures["cells_visited"] > fewest_cells
