"""The models that come with Noctule, on the robots that `init` writes."""

import pytest

from noctule import PRETRAINED_MODEL
from noctule.driving.drivers.model_driver import model_driver
from noctule.driving.environments import Environments
from noctule.gcn.file import load_model, ready_model
from noctule.robot.describing.template import parse_robot_toml, robot_toml
from noctule_sim.rooms.suites import Split
from noctule_sim.sonar.runs import rates
from noctule_sim.sonar.world import World
from tests.support.robots import built, served, virtual_robot


@pytest.mark.parametrize("sonars", [3, 5, 7])
def test_each_kit_has_a_small_model_that_uses_all_its_sonars_and_drives_well(sonars):
    robot = parse_robot_toml(robot_toml(sonars=sonars)).robot
    model = load_model(ready_model(robot.angles_deg))
    assert [sensor.angle_deg for sensor in model.sensors] == robot.angles_deg
    assert model.architecture.table_bytes <= 4096
    trial = Environments(World(), robot, 0).trial(Split.VALIDATION, range(100), ("home",))
    assert rates(trial.run(model_driver(model, robot)))["goal_rate"] > (0.8 if sonars > 3 else 0.5)


def test_three_sonars_sway_and_so_hear_the_walls_beside_them():
    robot = parse_robot_toml(robot_toml(sonars=3)).robot
    trial = Environments(World(), robot, 0).trial(Split.VALIDATION, range(150), ("clutter",), wander=True)
    assert rates(trial.run(model_driver(load_model(ready_model(robot.angles_deg)), robot)))["collision_rate"] < 0.025


def test_spare_sonars_do_no_harm_and_with_no_fit_it_is_the_default():
    assert ready_model([180, -45, 0, 45]).stem == "three"
    assert ready_model([0, 45, -45, 35, -35, 70, -70]).stem == "five"
    assert ready_model([10, -10]) == PRETRAINED_MODEL


def test_the_word_default_means_the_model_that_fits(noctule, tmp_path):
    robot = tmp_path / "robot.toml"
    robot.write_text(robot_toml(sonars=3))
    assert noctule("score", "default", "--robot", robot, "--rooms", 5, "--alone", "--json").json["goal_rate"] > 0.5
    assert "three.gcn" in noctule("export", "default", "--robot", robot, "--out", tmp_path / "out").out
    board = virtual_robot(file=built(sonars=3))
    with served(board) as port:
        assert noctule("flash", "default", "--robot", robot, "--port", port).code == 0
    assert len(board.loop.server.robot.pilot.network.sensors) == 3
