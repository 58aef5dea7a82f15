"""`score` and `sim` with `--tour` and `--explore`."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from noctule import PRETRAINED_MODEL
from noctule.driving.drivers.model_driver import model_driver
from noctule.driving.environments import Environments
from noctule.driving.mission_score import facing_somewhere, outcome_of, score_missions
from noctule.errors import BadInput
from noctule.gcn.file import load_model
from noctule.robot.describing.template import robot_toml
from noctule.robot.running.trips import go
from noctule_fw.navigation.integers import TURN
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.tasks import layout as task
from noctule_sim.rooms.suites import Split
from noctule_sim.sonar.bodies import draw_noise
from noctule_sim.sonar.mission_fleet import MissionFleet
from noctule_sim.sonar.world import World
from noctule_sim.spec.physics import HARSH
from noctule_sim.spec.robot import Parts, Robot
from tests.support.homes import FLAT, FLAT_TEXT, NAVIGATING, changed, robot_at_home
from tools.bench.missions import claims_in_other_homes

MODEL = load_model(PRETRAINED_MODEL)
GYRO_ALONE = Robot(parts=Parts(gyro="mpu6050"))


def figures(where="home", runs=40, robot=NAVIGATING.robot, explore=False, anywhere=False, **world):
    options = {"world": World(**world), "with_rule": False, "split": Split.VALIDATION, "jobs": 1}
    return score_missions(MODEL, robot, where, runs, explore=explore, anywhere=anywhere, **options).figures()


@pytest.fixture
def files(tmp_path):
    (tmp_path / "flat.toml").write_text(FLAT_TEXT)
    (tmp_path / "robot.toml").write_text(robot_toml(gyro="lsm6dso"))
    return "--world", tmp_path / "flat.toml", "--robot", tmp_path / "robot.toml"


@pytest.mark.parametrize("world", [{}, {"plan_scale": 1.05, "start_error_deg": 15, "start_error_mm": 50}])
def test_tours_of_generated_homes(world):
    tours = figures(**world)
    assert tours["tour_rate"] >= 0.9 and tours["wrong_rate"] == 0 and 15 < tours["trip_seconds"] < 40


def validation_homes(indices):
    homes = Environments(World(), NAVIGATING.robot, 0).rooms(Split.VALIDATION, indices, ("home",))
    return [facing_somewhere(home) for home in homes]


def test_furniture_that_is_on_the_plan_but_gives_no_echo_does_not_upset_the_pose():
    drawn = [replace(home, off_plan_boxes=np.zeros(0, bool)) for home in validation_homes(range(80))]
    tours = figures(drawn, 1, **HARSH | {"silent_furniture": 5, "recover": True})
    assert tours["tour_rate"] > 0.97 and tours["wrong_rate"] == 0


def test_robots_that_are_put_down_anywhere_find_themselves_and_claim_no_false_arrival():
    tours = figures(runs=60, anywhere=True)
    assert tours["tour_rate"] > 0.75 and tours["wrong_rate"] == 0 and 10 < tours["found_seconds"] < 70


def test_a_robot_in_a_home_that_is_not_on_its_plan_seldom_claims_to_have_arrived():
    assert claims_in_other_homes(validation_homes(range(60)), NAVIGATING.robot) <= 0.1


def test_a_doorway_that_is_drawn_shut_is_opened_by_the_echoes_that_come_through_it():
    walls = [{"points": [[2.4, 0], [2.4, 0.8]]}, {"points": [[2.4, 1.7], [2.4, 3.2]]}]
    noise = draw_noise(np.random.default_rng(0), 10)
    fleet, misdrawn = (
        MissionFleet([world.room()] * 10, NAVIGATING.robot, World(), noise) for world in (FLAT, changed(wall=walls))
    )
    fleet.own = misdrawn.own
    assert run_out(fleet).count("arrived") >= 7


@pytest.mark.parametrize("mistake", [{"plan_error_mm": 100}, {"doorway_error_mm": 600}])
def test_each_run_carries_a_plan_with_mistakes_of_its_own(mistake):
    rooms, noise = validation_homes(range(1)) * 4, draw_noise(np.random.default_rng(0), 4)
    fleets = [MissionFleet(rooms, NAVIGATING.robot, world, noise) for world in (World(), World(**mistake))]
    exact, drawn = ({fleet.robot_map(run).to_bytes() for run in range(4)} for fleet in fleets)
    assert len(exact) == 1 < len(drawn) and not exact & drawn


def test_a_robot_that_is_put_down_badly_still_stands_clear_on_the_floor():
    room = changed(start=[4.8, 0.2]).room()
    noise = draw_noise(np.random.default_rng(0), 50)
    bodies = MissionFleet([room] * 50, NAVIGATING.robot, World(start_error_mm=500), noise).fleet.bodies
    spots = np.stack([bodies["x"], bodies["y"]], axis=1)
    assert (spots > 0).all() and (spots < room.size).all() and (room.clearances_m(spots) > 0.1).all()
    assert np.ptp(spots, axis=0).min() > 0.5


def test_exploring_generated_homes():
    explored = figures(runs=16, explore=True)
    assert explored["home_rate"] > 0.85 and explored["floor_share"] > 0.85


@pytest.mark.parametrize("drift", ["gyro_bias_deg_s", "gyro_warming_deg_s"])
def test_a_robot_stands_now_and_then_to_zero_a_gyro_that_drifts(drift):
    explored = figures(runs=16, explore=True, **{drift: 0.3})
    assert explored["home_rate"] > 0.8 and explored["wrong_rate"] == 0


def test_wheels_that_spin_on_sills_lead_to_no_false_arrival():
    tours = figures(sill_spin_mm=200)
    assert tours["tour_rate"] >= 0.85 and tours["wrong_rate"] == 0


def test_a_robot_with_only_a_gyro_comes_home_from_among_silent_furniture_or_says_that_it_has_not():
    explored = figures(runs=24, robot=GYRO_ALONE, explore=True, silent_furniture=2, recover=True)
    assert explored["home_rate"] >= 0.7 and explored["wrong_rate"] == 0


def run_out(fleet, meddle=lambda: None, robot=NAVIGATING.robot):
    driver = model_driver(MODEL, robot)
    while fleet.step(driver):
        meddle()
    return [outcome_of(fleet, run)["outcome"] for run in range(len(fleet.rooms))]


def fleet_of(rooms, robot=NAVIGATING.robot, explore_s=0, **world):
    return MissionFleet(rooms, robot, World(**world), draw_noise(np.random.default_rng(0), len(rooms)), explore_s)


def test_uneven_motors_are_not_taken_for_wheels_that_spin():
    fleet, held = fleet_of(validation_homes(range(10)), GYRO_ALONE, gain_spread=0.2), []
    run_out(fleet, lambda: held.extend(fleet.own.navs[fleet.fleet.seen.running, pose.HELD_UM] > 0), GYRO_ALONE)
    assert np.mean(held) < 0.02


def test_one_turn_finds_the_heading_of_a_robot_that_was_put_down_crooked():
    fleet = fleet_of(validation_homes(range(60)), start_error_deg=12)
    driver, bodies = model_driver(MODEL, NAVIGATING.robot), fleet.fleet.bodies
    for _ in range(230):
        fleet.step(driver)
    errors = np.exp(2j * np.pi * fleet.own.navs[:, pose.HEADING] / TURN) / (bodies["cos"] + 1j * bodies["sin"])
    assert np.quantile(abs(np.angle(errors, deg=True)), 0.8) < 5


def test_a_map_that_has_slid_is_mended_by_the_landmarks_at_home():
    fleet = fleet_of([changed(size=[6, 5], start=[1.6, 1.6], wall=[], box=[], place=[]).room()] * 8, explore_s=120)
    navs, has_slid = fleet.own.navs, np.zeros(8, bool)

    def slide():
        sliding = (navs[:, task.TASK] == task.RETURN) & ~has_slid
        navs[sliding, pose.X_UM] += 800_000
        navs[sliding, pose.WALL_COUNT], has_slid[sliding] = 0, True

    assert run_out(fleet, slide) == ["arrived"] * 8 and has_slid.all()


def test_a_robot_that_does_not_know_its_home_again_says_that_it_is_lost():
    fleet = fleet_of([FLAT.room()] * 8, explore_s=120)
    landmarks = fleet.own.navs[:, pose.HOME_LANDMARKS :][:, : pose.LANDMARKS]

    def move_the_walls():
        landmarks[:] = np.where(landmarks, landmarks & 0xFFFF | 5000 << 16, 0)

    assert run_out(fleet, move_the_walls) == ["lost"] * 8


def test_a_robot_that_is_picked_up_as_it_learns_its_landmarks_stops():
    assert run_out(fleet_of([FLAT.room()] * 4, explore_s=120, picked_up_s=2.5)) == ["moved"] * 4


def test_two_bare_walls_of_a_corridor_are_no_landmarks():
    fleet = fleet_of([changed(size=[14, 1.5], start=[7, 0.75], wall=[], box=[], place=[]).room()] * 4, explore_s=60)
    run_out(fleet)
    navs = fleet.own.navs
    assert navs[:, pose.HOME_LANDMARKS :][:, : pose.LANDMARKS].any() and not navs[:, task.KNOWS_HOME].any()


def test_a_navigator_that_cannot_check_its_pose_claims_no_arrival():
    hall = changed(size=[24, 24], start=[9, 12], wall=[], box=[], place=[{"name": "far", "at": [13, 12]}]).room()
    askew = figures([hall], 10, start_error_deg=20)
    assert askew["tour_rate"] == askew["wrong_rate"] == 0


def test_the_virtual_robot_tours_as_the_simulator_does():
    simulated = figures([FLAT.room()], 20)
    journeys = [go(robot_at_home(seed=seed)[0].port(), [*FLAT.places, "home"]) for seed in range(2)]
    assert simulated["tour_rate"] == 1 and all(journey.arrived for journey in journeys)
    assert np.mean([one.seconds for one in journeys]) == pytest.approx(3 * simulated["trip_seconds"], rel=0.12)


@pytest.mark.parametrize("picked_up_s", [12, 0.3])
def test_a_simulated_robot_notices_a_hand_and_waits_for_it_to_let_go_of_its_gyro(picked_up_s):
    outcomes = figures([FLAT.room()], 10, picked_up_s=picked_up_s, gyro_offset_deg_s=20)["outcomes"]
    assert outcomes.get("arrived", 0) >= 9 and "wrong place" not in outcomes


def test_a_score_names_its_keys_saves_its_rows_and_does_not_depend_on_jobs(noctule, files, tmp_path):
    one = noctule(
        "score", "default", *files, "--tour", "--rooms", 55, "--jobs", 1, "--json", "--out", tmp_path / "t.csv"
    )
    assert one.json == noctule("score", "default", *files, "--tour", "--rooms", 55, "--jobs", 2, "--json").json
    assert one.json["trip_rate"] >= one.json["tour_rate"] > 0.9 and one.json["baselines"]["rule"]["wrong_rate"] == 0
    rows = list(csv.DictReader((tmp_path / "t.csv").open()))
    assert len(rows) == 110 and rows[0]["trips"] == "3"
    assert "came home" in noctule("score", "default", *files, "--explore", "--rooms", 2, "--alone").out


def test_what_cannot_tour_gets_a_sentence(noctule, files, tmp_path):
    assert "needs a gyro" in noctule("score", "default", "--tour", *files[:2]).refusal()
    assert "needs --tour" in noctule("score", "default", "--anywhere").refusal()
    assert "only one" in noctule("score", "default", "--tour", "--explore").refusal()
    (tmp_path / "flat.toml").write_text("size = [3, 3]\nstart = [1, 1]")
    assert "no place to go to" in noctule("score", "default", "--tour", *files).refusal()


@pytest.mark.parametrize("mission", ["--tour", "--explore"])
def test_a_picture_has_the_truth_beside_the_belief(noctule, files, tmp_path, drawn, mission):
    assert (
        noctule("sim", "default", *files, mission, "--out", tmp_path / "a.png", "--json").json["outcome"] == "arrived"
    )
    truth, belief = (axes.lines[-1].get_xydata() for axes in drawn["a.png"].axes)
    assert np.ptp(truth, axis=0)[0] > 2.5 and 0 < abs(truth - truth[0] - belief + belief[0]).max() < 0.4


def test_a_tour_from_anywhere_is_timed_and_its_guesses_are_drawn(noctule, files, tmp_path, drawn):
    assert noctule("score", "default", *files, "--tour", "--anywhere", "--rooms", 5, "--json").json["found_seconds"] > 5
    noctule("sim", "default", *files, "--tour", "--anywhere", "--room", 2, "--out", tmp_path / "a.png")
    guesses, belief = (line.get_xydata() for line in drawn["a.png"].axes[1].lines[-2:])
    assert np.ptp(guesses, axis=0)[0] > 2 and np.isnan(belief).any() and not np.isnan(belief[-1]).any()


@pytest.mark.parametrize("drivers", [{}, {"rule": MODEL}])
def test_no_driver_or_one_that_the_baseline_would_replace_is_refused(drivers):
    with pytest.raises(BadInput, match="at least one driver, and name none"):
        score_missions(drivers, NAVIGATING.robot, runs=1)
