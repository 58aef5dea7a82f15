"""A virtual robot that is restarted, carried or put down anywhere. It is judged by its true track."""

import math
from itertools import groupby

import pytest

from noctule.errors import Failure
from noctule.robot.running import orders
from noctule.robot.running.session import Session
from noctule.robot.running.trips import go
from noctule_fw import codes
from noctule_fw.navigation.pose import health
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.storage import parked
from tests.support.homes import FLAT, by_button, changed, robot_at_home, with_mission
from tests.support.robots import is_powered

KITCHEN, DOOR = FLAT.places["Kitchen"], FLAT.places["door"]


def away_m(rover, point):
    return math.dist(rover.pose[:2], point)


def teleport(rover, x_m, y_m, heading_deg):
    """As a gyro cannot feel it."""
    body, heading = rover._body, math.radians(heading_deg)
    body["x"], body["y"], body["cos"], body["sin"], body["slack_m"] = x_m, y_m, math.cos(heading), math.sin(heading), 0


def parked_in_the_kitchen(seed=0):
    robot, rover = robot_at_home(seed=seed)
    assert go(robot.port(), ["kitchen"]).arrived
    robot.run(3_000_000)
    return robot, rover


def trip(robot, places, **options):
    readings, told = [], []
    journey = go(robot.port(), places, watch=lambda _, reading: readings.append(reading), tell=told.append, **options)
    return journey, readings, told


def tasks_of(readings):
    return [task for task, _ in groupby(reading.task for reading in readings)]


def test_after_a_power_cut_it_looks_round_once_where_it_parked_and_goes_on():
    robot, rover = parked_in_the_kitchen()
    robot.power_cycle()
    where = orders.whereabouts(Session(robot.port()))
    assert where.health == "unknown" and away_m(rover, where.pose[:2]) < 0.15
    journey, readings, _ = trip(robot, ["home"])
    assert journey.arrived and away_m(rover, FLAT.start) < 0.3 and tasks_of(readings)[:2] == ["find", "go"]
    assert "search" not in tasks_of(readings)


def test_a_robot_that_was_carried_home_while_it_was_off_finds_that_out():
    robot, rover = parked_in_the_kitchen()
    teleport(rover, *FLAT.start, 130)
    robot.power_cycle()
    with pytest.raises(Failure, match="only guesses"):
        orders.mark(Session(robot.port()), "here")
    assert go(robot.port(), ["door"]).arrived and away_m(rover, DOOR) < 0.3


@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_robot_that_was_moved_with_no_turn_does_not_take_itself_to_be_there_already(is_restarted):
    robot, rover = parked_in_the_kitchen()
    teleport(rover, 1.3, 1.7, rover.pose.heading_deg)
    robot.power_cycle() if is_restarted else None
    journey, _, told = trip(robot, ["kitchen"])
    assert journey.arrived and away_m(rover, KITCHEN) < 0.3
    assert [sentence.split(" at ")[0] for sentence in told[-2:]] == ["It has found itself", "Arrived"]


def test_a_robot_that_is_carried_off_stands_for_two_seconds_and_then_finds_its_way():
    robot, rover = robot_at_home()
    readings = []

    def watch(session, reading):
        readings.append(reading)
        if len(readings) == 250:
            rover.carry(3.4, 2.0, rover.pose.heading_deg + 150, 3000)

    assert go(robot.port(), ["door"], watch=watch).arrived and away_m(rover, DOOR) < 0.3
    since = [(reading.time_ms - readings[249].time_ms, reading.moving) for reading in readings[250:]]
    assert not any(moving for time_ms, moving in since if 700 < time_ms < 3000 + 2000)


def test_a_robot_that_is_carried_off_after_its_run_has_ended_stays_where_it_is_put():
    robot, rover = parked_in_the_kitchen()
    rover.carry(1.3, 1.7, 0)
    robot.run(8_000_000)
    assert (
        away_m(rover, (1.3, 1.7)) < 1e-9 and not is_powered(robot) and orders.whereabouts(Session(robot.port())).is_lost
    )


@pytest.mark.parametrize("wait_ms", range(0, 210, 30))
def test_no_slot_lets_a_robot_that_was_sure_arrive_without_looking(wait_ms):
    robot, _ = robot_at_home()
    nav = robot.loop.server.items.navigator.nav
    nav[pose.HEALTH], nav[pose.IS_GUESS] = health.SURE, False
    robot.run(1000 * wait_ms)
    with Session(robot.port()) as session:
        orders.start_trip(session, "home")
        session.carry_on(life_s=9)
        assert list(session.readings(2))[-1].task == "look"


def test_a_spot_that_the_finder_has_just_picked_is_not_one_to_drive_near_a_drop_by():
    nav = robot_at_home()[0].loop.server.items.navigator.nav
    health.put_down(nav, 900, 800, 0, True)
    assert health.is_dependable(nav)
    health.believe(nav, health.FOUND_OWES)
    assert not health.is_dependable(nav)


def test_the_button_starts_the_same_search():
    robot, rover = robot_at_home(file=with_mission(("door",)))
    assert go(robot.port(), ["home"]).arrived
    rover.carry(*KITCHEN, 100)
    assert by_button(robot, 200) == "it has arrived" and away_m(rover, DOOR) < 0.3


def test_in_a_home_that_is_alike_both_ways_round_it_says_so_and_can_be_told_where_it_is():
    bare = changed(size=[3.2, 2.4], wall=[], box=[], place=[{"name": "desk", "at": [2.4, 1.6]}])
    robot, rover = robot_at_home(bare, bare)
    assert go(robot.port(), ["desk"]).arrived
    rover.carry(1.6, 1.0, 60)
    robot.run(3_000_000)
    with Session(robot.port()) as session:
        where, guesses = orders.whereabouts(session), []

    def watch(session, reading):
        if 90_000 <= reading.time_ms < 93_000 and len(guesses) < 2:
            guesses[:] = orders.read_guesses(session, where)[0]
            true_m[:] = rover.pose[:2]

    true_m = []
    journey = go(robot.port(), ["home"], watch=watch)
    assert journey.code == codes.ALIKE and "alike in several places" in journey.reason and not is_powered(robot)
    for spot in (true_m, (3.2 - true_m[0], 2.4 - true_m[1])):
        assert min(math.dist(spot, guess) for guess in guesses) < 0.5
    assert go(robot.port(), ["home"], start=rover.pose[:2], facing_deg=rover.pose.heading_deg).arrived
    assert away_m(rover, FLAT.start) < 0.3


def test_a_round_skips_a_place_that_is_shut_off_says_so_and_comes_home():
    shut = changed(wall=[{"points": [[2.4, 0], [2.4, 3.2]]}])
    robot, rover = robot_at_home(shut)
    journey, _, told = trip(robot, ["kitchen", "door", "home"])
    assert not journey.arrived and journey.code == codes.SKIPPED and "had to skip kitchen" in journey.reason
    assert journey.reached == ["door", "home"] and "no way to kitchen" in told[0] and away_m(rover, FLAT.start) < 0.3


def test_the_pose_is_written_only_once_it_has_changed_and_never_outlives_its_plan():
    robot, _ = parked_in_the_kitchen()
    files = robot.hardware.files
    before = dict(files.contents)
    robot.run(20_000_000)
    robot.power_cycle()
    robot.run(5_000_000)
    assert files.contents == before and math.dist(parked.recall(files, "plan.0")[:2], (3600, 900)) < 200
    assert parked.recall(files, "plan.1") == []


@pytest.mark.parametrize("step", ["create", "rename", "remove"])
def test_a_power_cut_while_the_pose_is_saved_leaves_the_old_or_the_new(step, monkeypatch):
    files = robot_at_home(plan=None)[0].hardware.files
    old = parked.remember(files, "plan.0", [1, 2, 3], [])
    at_the_cut, real = {}, getattr(files, step)
    monkeypatch.setattr(files, step, lambda *names: (real(*names), at_the_cut.update(files.contents))[0])
    new = parked.remember(files, "plan.0", [900, 2, 3], old)
    files.contents = at_the_cut
    assert parked.recall(files, "plan.0") == (old if step == "create" else new)
