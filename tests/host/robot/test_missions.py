"""`go`, `explore` and `mark`, on the virtual robot in a small flat."""

import csv
import math
from contextlib import nullcontext
from dataclasses import replace
from itertools import groupby
from unittest.mock import Mock

import pytest

from noctule.cockpit.activities.navigation import send_world
from noctule.errors import BadInput, Failure
from noctule.link.board import connect
from noctule.link.flash import flash, send_config
from noctule.link.holding import HeldPort
from noctule.link.link import Refused
from noctule.link.plan import replace_plan
from noctule.robot.running import orders
from noctule.robot.running.session import Halted, Mode, Session
from noctule.robot.running.stop import stop
from noctule.robot.running.trips import follow_mission, go, keep_exploration, read_exploration
from noctule_fw import codes
from noctule_fw.link import protocol
from noctule_fw.navigation.pose.layout import SLOW_MISFIT
from noctule_sim.rooms.robot_map import Spot
from noctule_sim.rooms.tracing import plan_of
from noctule_sim.rooms.world_file import load_world, read_world
from noctule_sim.spec.robot import load_robot
from tests.support.homes import FLAT, FLAT_TEXT, NAVIGATING, by_button, changed, robot_at_home, with_mission
from tests.support.robots import built, is_powered
from tests.support.robots import held as steered

KITCHEN = FLAT.places["Kitchen"]


def away_m(rover, point):
    return math.dist(rover.pose[:2], point)


def held(session, seconds):
    """The readings of `seconds`, with the mission kept going."""
    session.carry_on()
    for reading in session.readings(seconds):
        session.carry_on()
        yield reading


def under_way(robot, seconds, place="kitchen"):
    session = Session(robot.port())
    orders.start_trip(session, place)
    assert list(held(session, seconds))[-1].moving
    return session


@pytest.fixture
def attach(monkeypatch):
    """Commands then reach this robot, in its own time."""
    return lambda robot: [
        monkeypatch.setattr(f"noctule.link.{module}.open_port", lambda port: port or robot.port())
        for module in ("board", "flash")
    ]


def test_a_crooked_robot_is_flashed_a_world_and_goes_there_and_back_in_two_commands(noctule, attach, tmp_path):
    robot, rover = robot_at_home(changed(heading_deg=25), plan=None)
    attach(robot)
    (tmp_path / "flat.toml").write_text(FLAT_TEXT)
    assert "home, Kitchen, door" in noctule("flash", "--world", tmp_path / "flat.toml").out
    there = noctule("go", "KITCHEN", "--json", "--log", tmp_path / "trip.csv").json
    assert there["arrived"] and away_m(rover, KITCHEN) < 0.25 and not is_powered(robot)
    assert away_m(rover, (there["x_m"], there["y_m"])) < 0.1
    rows = list(csv.DictReader((tmp_path / "trip.csv").open()))
    assert [rows[0]["mission"], rows[-1]["mission"]] == ["going", "arrived"] and float(rows[0]["x_m"]) == 0.9
    assert noctule("go", "1.7,1.9", "home", "--json").json["reached"] == ["1.7,1.9", "home"]
    assert away_m(rover, FLAT.start) < 0.25 and rover.outcome != "collision"


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["door", "attic"], "no place 'attic'; the places are home, door, Kitchen"),
        (["2.4,1"], "inside or against a wall"),
        (["7,1"], "inside or against a wall"),
        (["900,1"], "off the plan"),
        (["nan,1"], "off the plan"),
        ([], "Say where to go"),
        (["door", "--facing", 3], "needs --from"),
    ],
)
def test_a_bad_place_moves_no_wheel(noctule, attach, arguments, sentence):
    robot, rover = robot_at_home()
    attach(robot)
    assert sentence in noctule("go", *arguments).refusal(2) and away_m(rover, FLAT.start) == 0


def test_a_robot_says_what_it_lacks_and_loads_no_navigator_until_it_needs_one(noctule, attach, tmp_path):
    (tmp_path / "flat.toml").write_text(FLAT_TEXT)
    plain, _ = robot_at_home(plan=None, file=built(encoders="slotted"))
    attach(plain)
    for command in (
        ["go", "home"],
        ["explore", "--out", tmp_path / "a.toml"],
        ["flash", "--world", tmp_path / "flat.toml"],
    ):
        assert "needs a gyro" in noctule(*command).refusal(2)
    planless, _ = robot_at_home(plan=None)
    attach(planless)
    assert "has no plan" in noctule("go", "home").refusal(2) and "has no plan" in noctule("mark", "a").refusal(2)
    assert plain.loop.server.items.navigator is planless.loop.server.items.navigator is None


def test_a_shut_door_ends_the_trip_with_a_sentence_and_the_robot_can_still_come_home():
    robot, rover = robot_at_home(changed(wall=[{"points": [[2.4, 0], [2.4, 3.2]]}]))
    journey = go(robot.port(), ["kitchen"])
    assert not journey.arrived and "found no way" in journey.reason and journey.seconds < 150 and not is_powered(robot)
    assert go(robot.port(), ["home"]).arrived and away_m(rover, FLAT.start) < 0.3


def test_from_a_place_it_finds_which_way_it_faces():
    robot, rover = robot_at_home(changed(start=KITCHEN, heading_deg=200))
    assert go(robot.port(), ["door"], start="kitchen").arrived and away_m(rover, FLAT.places["door"]) < 0.3


@pytest.mark.parametrize("is_driving", [True, False])
def test_a_robot_that_is_picked_up_stops_and_gives_up_if_it_is_never_put_down(is_driving):
    robot, rover = robot_at_home()
    session, own = under_way(robot, 7), rover.yaw_deg_s
    if not is_driving:
        session.stop()
        robot.run(1_000_000)
    rover.yaw_deg_s = lambda: own() + 200
    if is_driving:
        list(held(session, 0.6))
        assert not any(reading.moving for reading in held(session, 55))
        with pytest.raises(Halted, match="picked up"):
            list(held(session, 6))
    robot.run(300_000)
    rover.yaw_deg_s = own
    assert not is_powered(robot)
    with pytest.raises(Failure, match="lost"):
        orders.mark(session, "here")


def test_a_gyro_that_falls_silent_stops_the_trip_and_the_pose_is_given_up():
    robot, _ = robot_at_home()
    session, rig = under_way(robot, 7), robot.hardware.rig
    rig.quirks = replace(rig.quirks, unplugged=["gyro"])
    with pytest.raises(Halted, match="gyro is silent"):
        list(held(session, 0.4))
    assert not is_powered(robot) and orders.whereabouts(session).is_lost


def test_a_mission_needs_its_host_and_never_resumes_by_itself():
    robot, rover = robot_at_home()
    session = under_way(robot, 7)
    assert orders.read_route(session, orders.whereabouts(session))[-1] == pytest.approx(KITCHEN, abs=0.3)
    assert not list(session.readings(0.7))[-1].moving  # polled, but not told to carry on
    assert list(held(session, 0.3))[-1].moving
    robot.run(600_000)
    assert not is_powered(robot)
    robot.run(500_000)
    stopped_at = rover.pose[:2]
    robot.run(5_000_000)
    assert away_m(rover, stopped_at) < 0.001 and orders.whereabouts(Session(robot.port())).mission == "idle"


def test_it_keeps_its_pose_while_a_person_drives_and_a_mark_outlives_a_reset_and_a_new_plan(noctule, attach, tmp_path):
    robot, rover = robot_at_home()
    with Session(robot.port()) as session:
        session.arm(Mode.HOST)
        session.steer(25, life_s=9)
        list(session.readings(5))
    robot.run(2_000_000)
    attach(robot)
    (path := tmp_path / "flat.toml").write_text(FLAT_TEXT)
    spot = noctule("mark", "Sofa 🛋", "--world", path, "--json").json
    assert away_m(rover, FLAT.start) > 0.6 and away_m(rover, (spot["x_m"], spot["y_m"])) < 0.08
    assert load_world(path).places["Sofa 🛋"] == (spot["x_m"], spot["y_m"]) and "# along the wall" in path.read_text()
    assert "always means the start" in noctule("mark", "Home").refusal(2)
    (other := tmp_path / "other.toml").write_text(changed(start=[1, 1]).text())
    assert "not the plan that the robot has" in noctule("mark", "bed", "--world", other).refusal(2)
    robot.reset()
    assert "Sofa 🛋" in replace_plan(connect(robot.port()), plan_of(FLAT))[-1]
    assert go(robot.port(), ["home"], start="sofa 🛋").arrived and away_m(rover, FLAT.start) < 0.25
    assert "Sofa 🛋 at" in noctule("explore", "--out", tmp_path / "new.toml", "--force").refusal(2)
    refusal = noctule("flash", "--world", other).refusal(2)
    assert "Sofa 🛋 at" in refusal and "--drop-marks" in refusal and orders.whereabouts(Session(robot.port())).marks
    assert "given way to the new plan: Sofa 🛋 at" in noctule("flash", "--world", other, "--drop-marks").out


def test_a_small_robot_marks_a_spot_where_the_default_one_would_not_fit(noctule, attach, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "robot.toml").write_text("[body]\nradius_mm = 60\nsonar_mount_mm = 50\n")
    (tmp_path / "flat.toml").write_text(FLAT_TEXT)
    attach(robot_at_home()[0])
    noctule("go", "--from", "1,0.08", "--facing", "0")
    assert noctule("mark", "wall", "--world", "flat.toml", "--json").json["y_m"] == 0.08
    assert read_world("flat.toml", load_robot("robot.toml")).places["wall"] == (1, 0.08)


def test_exploring_leaves_a_world_a_picture_and_a_plan_that_go_and_mark_use(noctule, attach, tmp_path, drawn):
    robot, rover = robot_at_home(changed(heading_deg=20), plan=None)
    attach(robot)
    figures = noctule("explore", "--seconds", 240, "--out", tmp_path / "home.toml", "--json").json
    assert figures["arrived"] and figures["seconds"] < 240 and away_m(rover, FLAT.start) < 0.3
    room = load_world(tmp_path / "home.toml")
    assert 10 < figures["floor_m2"] < 17 and room.heading_deg == pytest.approx(20, abs=4)
    shift = [own - true for own, true in zip(room.start, FLAT.start, strict=True)]
    kitchen, in_the_wall = ((x + shift[0], y + shift[1]) for x, y in (KITCHEN, (2.4, 0.8)))
    assert room.can_reach([kitchen], 0.1)[0] and room.clearances_m(in_the_wall)[0] < 0.1
    assert len(drawn["home.png"].axes[0].lines[0].get_xdata()) > 2000
    assert len(figures["places"]) == 2 and len(room.boxes) < 16 and not figures["too_big"]
    assert noctule("go", "{},{}".format(*kitchen), "--json").json["arrived"] and away_m(rover, KITCHEN) < 0.4
    noctule("mark", "stove")
    robot.reset()
    assert go(robot.port(), ["home"], start="stove").arrived and away_m(rover, FLAT.start) < 0.4


def test_the_button_starts_a_round_of_places():
    robot, rover = robot_at_home(file=with_mission(("DOOR", "kitchen")))
    assert by_button(robot, 60) == "it has arrived" and away_m(rover, KITCHEN) < 0.25
    robot, rover = robot_at_home(file=with_mission(("attic",)))
    assert by_button(robot, 2).endswith("its plan has no place attic") and away_m(rover, FLAT.start) == 0


def test_the_buttons_arrival_is_not_taken_for_that_of_a_host_that_was_away():
    robot, _ = robot_at_home(file=with_mission(("door",)))
    session = under_way(robot, 3)
    robot.run(3_000_000)
    robot.hardware.button_is_down = True
    robot.run(1_200_000)
    robot.hardware.button_is_down = False
    robot.run(25_000_000)
    assert robot.loop.server.robot.supervisor.ending == (codes.ARRIVED,)
    journey = follow_mission(session, ["kitchen"], lambda readings: 0.5, print)
    assert not (journey.arrived or journey.reached) and "took over" in journey.reason


@pytest.mark.parametrize("ending", [Session.stop, Session.close])
def test_an_order_does_not_outlast_a_stop_or_its_host(ending):
    robot, _ = robot_at_home()
    orders._order(session := Session(robot.port()), protocol.GO, Spot(*KITCHEN), 0)
    ending(session)
    with pytest.raises(Refused, match="no place to go to"):
        (session if ending is Session.stop else Session(robot.port())).arm(Mode.MISSION)


def test_a_stop_between_two_legs_or_before_exploring_has_begun_loses_nothing():
    robot, rover = robot_at_home()
    with Session(robot.port()) as session:
        orders.start_trip(session, "door", "home")
        next(reading for reading in held(session, 60) if reading.legs_done)
        session.stop()
        assert orders.whereabouts(session).mission == "idle"
        orders.start_exploring(session, 60)
        list(held(session, 0.3))
    assert go(robot.port(), ["home"]).arrived and away_m(rover, FLAT.start) < 0.25


def test_the_button_explores_and_the_board_keeps_the_map():
    robot, rover = robot_at_home(plan=None, file=with_mission("explore", run_limit_s=60))
    assert by_button(robot, 60) == "it has arrived" and away_m(rover, FLAT.start) < 0.3
    robot.reset()
    assert orders.read_map(Session(robot.port())).floor_m2 > 4


def test_a_board_with_no_room_for_its_map_says_so():
    robot, _ = robot_at_home(plan=None, file=with_mission("explore", run_limit_s=20))
    robot.hardware.files.create = Mock(side_effect=OSError(28))
    by_button(robot, 21)
    assert "could not save its map" in connect(robot.port()).status()["fault"]


def test_a_new_robot_file_between_two_trips_costs_neither():
    robot, rover = robot_at_home()
    assert go(robot.port(), ["door"]).arrived
    send_config(connect(robot.port()), with_mission("wander", run_limit_s=99).firmware_config())
    assert go(robot.port(), ["home"]).arrived and away_m(rover, FLAT.start) < 0.25


def test_a_new_plan_lets_it_be_carried_home():
    under_way_again = robot_at_home()[0]
    under_way(under_way_again, 7).close()
    replace_plan(connect(under_way_again.port()), plan_of(FLAT))
    under_way_again.hardware.rig.chassis.yaw_deg_s = lambda: 90
    under_way_again.run(2_000_000)
    assert orders.whereabouts(Session(under_way_again.port())).mission == "idle"


def marked_robot(**options):
    robot, rover = robot_at_home(**options)
    orders.mark(Session(robot.port()), "rug", (1, 2))
    return robot, rover


def places_of(robot):
    return list(orders.whereabouts(Session(robot.port())).places)


def test_an_exploration_that_is_stopped_at_once_or_cut_off_leaves_the_plan(noctule, attach, tmp_path):
    robot, _ = marked_robot()
    with Session(robot.port()) as session:
        orders.start_exploring(session, 100, drop_marks=True)
        list(held(session, 2))
        with pytest.raises(Failure, match="nothing was changed"):
            keep_exploration(session)
        orders.start_exploring(session, 100, drop_marks=True)
        list(held(session, 25))
        robot.run(2_000_000)  # the host falls silent
    assert orders.whereabouts(Session(robot.port())).is_lost  # on the old plan, it has not kept track
    robot.reset()
    assert places_of(robot) == ["home", "door", "Kitchen", "rug"]
    attach(robot)
    command = "explore", "--from-board", "--out", tmp_path / "a.toml"
    assert "rug at 1,2" in noctule(*command).refusal(2) and not (tmp_path / "a.toml").exists()
    assert noctule(*command, "--drop-marks", "--json").json["floor_m2"] > 2 and load_world(tmp_path / "a.toml")
    assert places_of(robot) == ["home", *load_world(tmp_path / "a.toml").places] != ["home", "door", "Kitchen"]


@pytest.mark.parametrize("plan", [None, FLAT])
@pytest.mark.parametrize("since", ["stood", "driven", "turned"])
def test_a_robot_takes_up_its_new_map_where_it_ended_only_if_it_has_not_moved_since(plan, since):
    robot, rover = robot_at_home(plan=plan)
    with Session(robot.port()) as session:
        orders.start_exploring(session, 100)
        list(held(session, 12))
        found = read_exploration(session)
        if since == "driven":
            session.arm(Mode.MODEL)
            list(steered(session, 3))
            session.stop()
        rover.yaw_deg_s = (lambda: 90) if since == "turned" else rover.yaw_deg_s
        robot.run(1_000_000)
        assert bool(keep_exploration(session, found).pose) == (since == "stood") != orders.whereabouts(session).is_lost


def test_the_button_explores_without_touching_the_plan():
    robot, _ = marked_robot(file=with_mission("explore", run_limit_s=20))
    assert by_button(robot, 21) == "it has arrived"
    assert "rug" in places_of(robot) and "explored.0" in robot.hardware.files.names()


def test_marks_are_as_safe_while_the_button_has_the_robot_exploring(noctule, attach, tmp_path):
    robot, _ = marked_robot(file=with_mission("explore"))
    attach(robot)
    by_button(robot, 1)
    assert "rug" in flash(robot.port(), plan=plan_of(FLAT))[-1]
    by_button(robot, 1)
    assert "rug at 1,2" in noctule("explore", "--out", tmp_path / "a.toml").refusal(2)
    by_button(robot, 1)
    with pytest.raises(BadInput, match="rug at 1,2"):
        orders.start_exploring(Session(robot.port()), 60)
    by_button(robot, 1)
    orders.mark(Session(robot.port()), "mat", (1, 1))
    assert set(places_of(robot)) == {"home", "door", "Kitchen", "rug", "mat"}


@pytest.mark.parametrize("has_plan", [False, True])
def test_stop_ends_an_exploration_with_its_world_written(noctule, monkeypatch, tmp_path, has_plan):
    robot, _ = marked_robot() if has_plan else robot_at_home(plan=None)
    monkeypatch.setattr("noctule.link.board.open_port", lambda port: HeldPort(robot.port()))

    def watch(session, reading):
        if reading.time_ms > 20_000 and session.mode:
            stop()

    monkeypatch.setattr("noctule.robot.running.fan.live_fan", lambda: nullcontext(watch))
    outcome = noctule("explore", "--out", tmp_path / "a.toml", "--drop-marks")
    assert "`noctule stop`" in outcome.refusal(1) and load_world(tmp_path / "a.toml") and not is_powered(robot)
    assert ("rug" in places_of(robot)) == ("keeps its old plan" in outcome.err) == has_plan


def test_a_name_that_is_in_use_or_is_a_point_is_refused(noctule, attach, tmp_path):
    robot, _ = robot_at_home()
    attach(robot)
    assert "Kitchen at 3.6,0.9; choose another name, or add --force" in noctule("mark", "KITCHEN").refusal(2)
    assert "taken for a point" in noctule("mark", "1,2").refusal(2)
    assert orders.whereabouts(Session(robot.port())).places["Kitchen"][:2] == KITCHEN
    assert noctule("mark", "kitchen", "--force", "--json").json["x_m"] == 0.9
    assert places_of(robot) == ["home", "door", "kitchen"]
    (path := tmp_path / "flat.toml").write_text(FLAT_TEXT.replace('"door"', '"1,2"'))
    assert "flat.toml already has Kitchen" in noctule("mark", "kitchen", "--world", path).refusal(2)
    assert noctule("flash", "--world", path).code == 0 and "also the name" in noctule("go", "1,2").refusal(2)


def test_flash_refuses_a_mission_whose_place_the_plan_lacks_before_it_changes_anything():
    robot, _ = marked_robot()
    config, before = with_mission(("kitchen", "beep")).firmware_config(), dict(robot.hardware.files.contents)
    for plan in (None, plan_of(FLAT)):
        with pytest.raises(BadInput, match="goes to beep, but the places are home, "):
            flash(robot.port(), config=config, plan=plan)
    assert robot.hardware.files.contents == before
    flash(robot.port(), config=with_mission(("RUG", "door")).firmware_config(), plan=plan_of(FLAT))
    with pytest.raises(BadInput, match="goes to door"):
        flash(robot.port(), plan=plan_of(changed(place=[])))
    assert "once the robot has a plan with kitchen, beep" in flash(robot_at_home(plan=None)[0].port(), config=config)[0]


def test_flash_refuses_a_plan_or_a_mission_on_a_small_heap_before_it_changes_anything():
    robot, _ = robot_at_home(plan=None)
    robot.hardware.memory, before = lambda: (66_000, 100_592), dict(robot.hardware.files.contents)
    wandering = NAVIGATING.firmware_config() | {"run_limit_ms": 9000}
    for config, plan in ((wandering, plan_of(FLAT)), (wandering | {"mission": "explore"}, None)):
        with pytest.raises(BadInput, match="needs 194 kB of memory, and this board has 166 kB"):
            flash(robot.port(), config=config, plan=plan)
    assert robot.hardware.files.contents == before
    assert flash(robot.port(), config=wandering) == ["The board has the robot file."]


def test_the_cockpit_too_refuses_a_plan_that_lacks_a_place_of_the_mission(tmp_path):
    robot, _ = robot_at_home(file=with_mission(("door",)))
    (path := tmp_path / "bare.toml").write_text(changed(place=[]).text())
    with pytest.raises(BadInput, match="goes to door"):
        send_world(Mock(session=Session(robot.port())), path, NAVIGATING.robot, drop_marks=False)
    assert "door" in places_of(robot)


def test_a_plan_that_leaves_no_room_for_the_marks_is_refused_before_anything_is_sent():
    robot, _ = marked_robot()
    plan = plan_of(changed(place=[{"name": f"p{at}", "at": (1.5, 1)} for at in range(100)]))
    before = dict(robot.hardware.files.contents)
    with pytest.raises(BadInput, match="would drop rug at 1,2"):
        flash(robot.port(), config=with_mission("wander", run_limit_s=9).firmware_config(), plan=plan)
    assert robot.hardware.files.contents == before
    assert "rug" in flash(robot.port(), plan=plan, drop_marks=True)[0] and len(places_of(robot)) == 101


def test_a_hundred_of_the_longest_names_can_be_flashed_again_and_visited():
    places = [{"name": chr(0x1F600 + at) * 40, "at": (1.5, 1)} for at in range(100)]
    robot, rover = robot_at_home(plan=changed(place=places))
    flash(robot.port(), plan=plan_of(changed(place=places)))
    assert go(robot.port(), [places[-1]["name"]]).arrived and away_m(rover, (1.5, 1)) < 0.25


def test_a_trip_tells_its_task_its_health_and_each_arrival():
    readings, told = [], []
    port, watch = robot_at_home()[0].port(), lambda session, reading: readings.append(reading)
    assert go(port, ["door", "home"], watch=watch, tell=told.append).code == codes.ARRIVED
    assert told == ["Arrived at door.", "Arrived at home."]
    assert [mission for mission, _ in groupby(reading.mission for reading in readings)] == ["going", "arrived"] * 2
    assert [(reading.task, reading.health) for reading in (readings[0], readings[-1])] == [
        ("find", "unknown"),
        ("idle", "sure"),
    ]
    assert 0 < readings[-1].uncertainty_mm < readings[0].uncertainty_mm


def test_a_lost_robot_goes_on_listening_and_is_found_again_if_the_plan_fits():
    robot, rover = robot_at_home()
    with Session(robot.port()) as session:
        orders.swap_map(session, plan_of(FLAT), None)
        session.arm(Mode.MODEL)
        readings = list(steered(session, 150))
    assert [health for health, _ in groupby(reading.health for reading in readings)][:3] == ["lost", "rough", "sure"]
    assert away_m(rover, (readings[-1].x_m, readings[-1].y_m)) < 0.15


def test_a_mark_keeps_the_heading_that_was_given_and_all_that_the_filter_knows():
    robot, _ = robot_at_home()
    with Session(robot.port()) as session:
        orders.put_down(session, "kitchen", 180)
        nav = robot.loop.server.items.navigator.nav
        nav[SLOW_MISFIT] = 9
        assert orders.mark(session, "stove").heading_deg == 180
        orders.mark(session, "rug", (1, 2))
        assert nav[SLOW_MISFIT] == 9 and set(orders.whereabouts(session).marks) == {"stove", "rug"}
    assert replace_plan(connect(robot.port()), plan_of(FLAT))[-1].count("rug") == 1


def test_a_look_round_that_is_cut_short_is_made_again_and_one_that_never_ends_is_given_up():
    robot, rover = robot_at_home(changed(start=KITCHEN, heading_deg=100))
    under_way(robot, 2, "door").close()
    robot.run(1_000_000)
    assert go(robot.port(), ["door"]).arrived and away_m(rover, FLAT.places["door"]) < 0.3
    guard = NAVIGATING.robot.guard.model_copy(update={"gets_free": False})
    robot, rover = robot_at_home(file=replace(NAVIGATING, robot=NAVIGATING.robot.model_copy(update={"guard": guard})))
    rover.yaw_deg_s = lambda: 0
    assert go(robot.port(), ["door"]).seconds < 90 and not is_powered(robot)


@pytest.mark.parametrize("fails", ["noctule.link.plan._check_count", "noctule.link.plan.sealed"])
def test_a_mark_that_fails_does_not_make_the_next_plan_keep_the_old_pose(monkeypatch, fails):
    robot = robot_at_home()[0]
    session = Session(robot.port())
    home = orders.whereabouts(session).pose
    orders.put_down(session, "kitchen", 0)
    with monkeypatch.context() as patch, pytest.raises((BadInput, Refused)):
        patch.setattr(fails, Mock(side_effect=[b"damaged" if "sealed" in fails else BadInput()]))
        orders.mark(session, "here")
    with session.board() as board:
        replace_plan(board, plan_of(FLAT))
    assert orders.whereabouts(session).pose == home


def test_a_heading_that_is_no_number_or_has_no_start_is_refused():
    port = robot_at_home()[0].port()
    with pytest.raises(BadInput, match="`facing_deg`"):
        go(port, [], start="home", facing_deg=math.nan)
    with pytest.raises(BadInput, match="`start`"):
        go(port, [], facing_deg=90)
