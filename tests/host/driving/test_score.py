import csv
import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from noctule import PRETRAINED_MODEL
from noctule.driving.drivers.model_driver import RecallDriver, model_driver
from noctule.driving.environments import Environments
from noctule.driving.score import score_driver
from noctule.driving.trace import trace_drive
from noctule.files import write_whole
from noctule.gcn.file import load_model, save_model
from noctule.gcn.model import Sensor
from noctule_fw.model import network
from noctule_fw.robot.arrays import input_sources
from noctule_fw.robot.pilot import Pilot
from noctule_sim.rooms.suites import SUITES, Split, draw_room
from noctule_sim.rooms.world_file import load_world
from noctule_sim.sonar.rover import Rover
from noctule_sim.sonar.world import World
from noctule_sim.spec.physics import STRESSES
from noctule_sim.spec.robot import Robot
from tests.support.models import rule_model

WORLD = Path(__file__).parents[2] / "sim/spec/samples/world.toml"
SHORT = "--set=time_limit_s=3"


@pytest.fixture(scope="module")
def pretrained():
    return load_model(PRETRAINED_MODEL)


@pytest.fixture(autouse=True)
def small_trees_and_no_robot_file(monkeypatch, tmp_path):
    monkeypatch.setattr("noctule.driving.score._TREE_ROOMS", 24)
    monkeypatch.chdir(tmp_path)


def test_a_score_is_what_the_firmware_would_drive(pretrained):
    room, pilot = draw_room(SUITES["flat"], 3, seed=5), Pilot(Robot().pilot_settings())
    rover = Rover(room, seed=5, run=3)
    pilot.use(network.load(str(PRETRAINED_MODEL)))
    while rover.outcome == "running":
        sonar = pilot.begin_slot(30)
        pilot.record(sonar, *rover.ping(sonar))
        pilot.drive(pilot.choose(rover.bearing_deg()))
        rover.move(pilot.left_mm_s, pilot.right_mm_s, 30)
    row = list(score_driver(pretrained, "flat", 4, baselines=[], seed=5).rows())[3]
    drive = trace_drive(pretrained, room, seed=5, run=3)
    assert (
        (row["outcome"], row["seconds"])
        == (rover.outcome, rover.elapsed_ms / 1000)
        == (drive.outcome, drive.seconds[-1])
    )
    assert tuple(drive.places_m[-1]) == pytest.approx(rover.pose[:2])


def test_whole_recalls_drive_as_the_quick_ones_do(pretrained):
    trial = Environments(World(time_limit_s=6), Robot(), 0).trial(Split.VALIDATION, range(5))
    quick, sources = (
        model_driver(pretrained, Robot()),
        input_sources(pretrained.sensors, pretrained.signals, Robot().angles_deg),
    )
    assert (trial.run(quick) == trial.run(RecallDriver(pretrained, sources, quick.angles_deg, quick.carry))).all()


def test_an_exported_model_reaches_goals_by_predict_alone():
    reached, angles = [], Robot().angles_deg
    for index in range(3):
        rover, model = (
            Rover(draw_room(SUITES["clutter"], index, split=Split.VALIDATION)),
            network.load(str(PRETRAINED_MODEL)),
        )
        pilot, steer_deg = Pilot(Robot().pilot_settings()), dict(model.classes)
        while rover.outcome == "running":
            for sonar in [pilot.begin_slot(60), pilot.begin_slot(30)]:
                pilot.record(sonar, *rover.ping(sonar))
            pilot.drive(steer_deg[model.predict(pilot.distances_mm, rover.bearing_deg(), 90)])
            rover.move(pilot.left_mm_s, pilot.right_mm_s, 90)
        reached.append(rover.outcome)
    assert reached == ["goal"] * 3
    assert [angle for _, angle in model.sensors] == angles


def test_the_default_model_beside_its_baselines(noctule, tmp_path):
    figures = noctule("score", "default", "--suite", "flat", "--rooms", 100, "--out", "s.csv", "--json").json
    assert figures["runs"] == 100
    assert figures["goal_interval"][0] < figures["goal_rate"] > 0.88
    assert figures["goal_rate"] + figures["collision_rate"] + figures["timeout_rate"] == pytest.approx(1)
    assert min(figures["baselines"][name]["goal_rate"] for name in ("rule", "tree")) > 0.75
    assert figures["baselines"]["guard_off"]["collision_rate"] > figures["collision_rate"]
    rows = list(csv.DictReader((tmp_path / "s.csv").read_text().splitlines()))
    assert np.mean([row["outcome"] == "goal" for row in rows if row["driver"] == "driver"]) == figures["goal_rate"]
    assert json.loads((tmp_path / "s.json").read_text())["settings"]["seed"] == 0
    assert "s.csv exists" in noctule("score", "default", "--out", "s.csv").refusal()


def test_the_straight_baseline_is_a_driver_that_never_steers(noctule, tmp_path):
    (tmp_path / "mine.py").write_text("def drive(seen): return 0")
    options = ["--rooms", 4, "--wander", "--set=time_limit_s=20"]
    ahead = noctule("score", "--driver", "mine.py:drive", *options, "--alone", "--json").json
    figures = noctule("score", "default", *options, "--json").json
    assert figures["baselines"]["straight"] | {"runs": 4, "baselines": {}} == ahead
    assert ahead["blocked_share"] > figures["blocked_share"]
    assert "always ahead, with the guard" in noctule("score", "default", *options).out


def test_models_are_compared_in_the_same_rooms(noctule):
    save_model(rule_model((30, 0, -30)), "rule")  # known by its bytes, and named like a baseline
    options = ["--rooms", 12, "--set=time_limit_s=25", "--json"]
    both = noctule("score", "default", "rule", *options, "--out", "both").json
    models = both.pop("models")
    first, second = (noctule("score", name, *options, "--alone").json for name in ("default", "rule"))
    assert both | {"baselines": {}} == first and list(both["baselines"]) == ["guard_off", "rule", "tree", "straight"]
    assert list(models) == ["default", "rule (2)"]
    assert models["rule (2)"]["distance_m"] == second["distance_m"] != first["distance_m"]
    rows = list(csv.DictReader(Path("both/rooms.csv").read_text().splitlines()))
    ours, theirs = (
        {row["room"] for row in rows if (row["driver"], row["outcome"]) == (name, "goal")} for name in models
    )
    assert (
        (models["rule (2)"]["wins"], models["rule (2)"]["losses"]) == (len(theirs - ours), len(ours - theirs)) != (0, 0)
    )
    printed = noctule("score", "default", "default", "--world", WORLD, "--rooms", 2, "--wander", "--alone", SHORT).out
    assert "did not collide: default (2) 0, default 0." in printed


def test_sim_draws_the_room_that_a_score_numbers_from_1(noctule):
    noctule("score", "default", "--rooms", 2, "--alone", "--out", "s.csv")
    rows = list(csv.DictReader(Path("s.csv").read_text().splitlines()))
    assert [(row["run"], row["room"]) for row in rows] == [("1", "clutter 1"), ("2", "clutter 2")]
    drawn = [noctule("sim", "default", "--out", "a.svg", "--force", *room, "--json") for room in ([], ["--room", 2])]
    assert [drive.json["seconds"] for drive in drawn] == [float(row["seconds"]) for row in rows]


def test_neither_jobs_nor_more_rooms_change_a_run(pretrained):
    world = World(time_limit_s=2)
    few, many = (
        score_driver(pretrained, "clutter", runs, world=world, baselines=[], jobs=runs // 250) for runs in (260, 520)
    )
    assert list(few.rows()) == list(many.rows())[:260]


def test_wandering_under_stress_in_two_worlds(noctule):
    options = ["default", "--world", WORLD, "--world", WORLD, "--rooms", 3, "--wander", "--stress", SHORT]
    figures = noctule("score", *options, "--json").json
    assert (figures["runs"], list(figures["stress"])) == (6, list(STRESSES))
    assert {"collision_rate", "distance_m", "cells_visited", "blocked_share"} < set(figures["stress"]["slow slots"])
    assert 0.3 < figures["distance_m"] < 0.8
    printed = noctule("score", *options).out
    assert printed.count("hand-written rule") == 1 + len(STRESSES) and "Echo bursts" in printed


def test_a_users_own_driver_has_memory_and_cannot_touch_the_robot(noctule, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def drive(seen):\n"
        "    seen.memory['slots'] = seen.memory.get('slots', 0) + 1\n"
        "    seen.distances_mm[:] = 0\n"
        "    return 0 if seen.memory['slots'] <= 26 else 90\n"
    )
    figures = noctule("score", "--driver", "mine.py:drive", "--world", WORLD, "--rooms", 9, SHORT, "--json").json
    assert figures["distance_m"] == pytest.approx(20 * 0.0075, abs=0.02)


def test_a_users_driver_may_print_and_import_what_lies_beside_it(noctule, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_whole(tmp_path / "code/my_gains.py", b"TURN = 90")
    write_whole(tmp_path / "code/mine.py", b"import my_gains\nprint(1)\ndrive = lambda seen: print(2) or my_gains.TURN")
    outcome = noctule("score", "--driver", "code/mine.py:drive", "--rooms", 2, "--alone", SHORT, "--json")
    assert outcome.json["baselines"] == {} and outcome.json["distance_m"] < 0.1 and "1\n" in outcome.err


@pytest.mark.parametrize(
    ("code", "spec", "sentence"),
    [
        ("", "mine.py", "takes file.py:function"),
        ("", "other.py:drive", "no file other.py"),
        ("", "mine.py:drive", "has no function drive"),
        ("def drive(:", "mine.py:drive", "SyntaxError"),
        ("def drive(seen):\n    return 1 / 0", "mine.py:drive", "line 2, raised ZeroDivisionError"),
        ("def drive(seen): seen.signal('bering')", "mine.py:drive", "no signal 'bering'; choose from bearing"),
        ("def drive(seen): pass", "mine.py:drive", "a finite steering angle"),
        ("def drive(seen): return [1, 2]", "mine.py:drive", "a finite steering angle"),
    ],
)
def test_a_broken_driver_gets_a_sentence(noctule, tmp_path, code, spec, sentence):
    (tmp_path / "mine.py").write_text(code)
    assert sentence in noctule("score", "--driver", spec, "--rooms", 3).refusal()


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["score"], "either a model"),
        (["score", "default", "--suite", "garden"], "choose clutter or flat"),
        (["score", "default", "--suite", "flat", "--world", WORLD], "only one"),
        (["score", "default", "--rooms", 10**9], "100,000 runs"),
        (["score", "default", "--world", "open.toml"], "open.toml: goal is missing"),
        (["score", "default", "--set", "lost_shar=1"], "the nearest is lost_share"),
        (["score", "default", "--set", "boxes=1"], "it belongs in clutter.boxes or flat.boxes"),
        (["score", "default", "--set", "body.radius_mm=90"], "body is the robot's own"),
        (["score", "default", "--suite", "flat", "--set", "flat.doorway_m=0.2,0.3"], "a wider flat.doorway_m"),
        (["score", "default", "--out", "a.png"], "end it in .csv"),
        (["inspect", "open.toml"], "neither a model nor a log"),
        (["score", "unknown.gcn"], "unknown.gcn does not know where sensor a points; evolve it again with --angles"),
        (["sim", "other.gcn", "--out", "a.png"], "other.gcn needs a sonar at 45 degrees"),
        (["sim", "default", "--out", "drive.csv"], "end it in .gif or .png"),
        (["sim", "default", "--out", "a.png", "--room", 0], "'--room'"),
        (["score", "default", "other.gcn", "log.csv"], "on logs, score one at a time"),
        (["score", "default", "other.gcn"], "other.gcn needs a sonar at 45 degrees"),
    ],
)
def test_bad_input(noctule, tmp_path, arguments, sentence):
    (tmp_path / "open.toml").write_text("size = [3, 3]\nstart = [1, 1]")
    save_model(replace(rule_model((0,)), sensors=(Sensor("a"),)), "unknown.gcn")
    save_model(rule_model((0, 45)), "other.gcn")
    assert sentence in noctule(*arguments).refusal()


def test_sim_draws_a_still_and_an_animation(noctule, drawn):
    assert noctule("sim", "default", "--world", WORLD, "--out", "a.png", "--json").json["outcome"] == "goal"
    assert (np.asarray(Image.open("a.png").convert("RGB")) == (0x1F, 0x5F, 0xA8)).all(axis=2).sum() > 300
    (axes,), room = drawn["a.png"].axes, load_world(WORLD, Robot())
    start, goal, path, *_ = (line.get_xydata() for line in axes.lines if len(line.get_xydata()))
    assert np.allclose([start[0], path[0], goal[0]], [room.start, room.start, room.goal])
    assert np.hypot(*(path[-1] - room.goal)) <= World().goal_radius_m and axes.get_title().startswith("Reached")
    boxes, *_, poles = axes.collections
    assert np.allclose([box.vertices[:4].mean(axis=0) for box in boxes.get_paths()], room.boxes[:, :2])
    assert np.allclose(poles.get_offsets(), room.poles[:, :2])
    assert noctule("sim", "default", "--wander", SHORT, "--out", "a.gif").out.startswith("Wandered: 0.")
    with Image.open("a.gif") as gif:
        assert gif.n_frames > 20


def test_with_recover_a_touch_does_not_end_a_harsh_run(noctule, tmp_path):
    options = ["default", "--suite", "flat", "--rooms", 40, "--wander", "--harsh", "--alone"]
    ending, going = (noctule("score", *options, *more, "--json").json for more in ([], ["--recover"]))
    assert "stuck_rate" not in ending and ending["collision_rate"] == going["collision_rate"] > 0.3
    assert ending["seconds"] < going["seconds"] == 120 and going["stuck_interval"][1] < 0.3
    assert "stuck over 10 s" in noctule("score", *options, "--recover", "--out", tmp_path / "runs.csv").out
    assert "contacts,longest_contact_s" in (tmp_path / "runs.csv").read_text()
    drawn = ["default", "--suite", "flat", "--harsh", "--recover", "--wander", "--set", "people=1"]
    assert noctule("sim", *drawn, "--out", tmp_path / "a.svg", "--json").json["seconds"] == 120
    assert "person" in (tmp_path / "a.svg").read_text()


def test_a_score_uses_the_robots_acoustics_unless_they_are_set(noctule, tmp_path):
    (tmp_path / "deaf.toml").write_text("[acoustics]\nlost_share = 1\n")
    options = ["default", "--robot", tmp_path / "deaf.toml", "--rooms", 10, "--wander", "--alone", "--json"]
    assert noctule("score", *options).json["collision_rate"] == 1
    assert noctule("score", *options, "--set", "lost_share=0.03").json["collision_rate"] == 0
