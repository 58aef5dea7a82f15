"""Files as a release stored them. They are never regenerated: every later release must open them whole."""

from pathlib import Path

import numpy as np
import pytest

from noctule.emulation.rig import Rig
from noctule.emulation.virtual import VirtualRobot
from noctule.emulation.virtual_hardware import MemoryFiles
from noctule.files import write_whole
from noctule.gcn.file import load_model
from noctule.learning.score import score_on_log
from noctule.link import bundle
from noctule.link.black_box import SavedRun, read_run
from noctule.link.board import connect
from noctule.link.flash import flash, stored_program
from noctule.link.keys import key_path
from noctule.link.link import Refused
from noctule.logs.log import read_logs
from noctule.logs.motion import poses_of
from noctule.robot.describing.file import load_robot_file
from noctule.robot.describing.template import robot_toml
from noctule.robot.running import orders
from noctule.robot.running.session import Session
from noctule_fw.storage.store import unsealed
from noctule_sim.rooms.robot_map import RobotMap
from noctule_sim.rooms.tracing import plan_of
from noctule_sim.rooms.world_file import load_world, read_world
from noctule_sim.sonar.rover import Rover
from noctule_sim.spec.physics import Physics
from noctule_sim.spec.robot import Robot
from tests.support.homes import NAVIGATING
from tests.support.robots import StillRoom, built, driving
from tests.support.rooms import EXACT, POINT, room_of

STORED = Path(__file__).parents[1] / "stored"


def test_a_format_1_model_and_log():
    model, log = load_model(STORED / "format-1.gcn"), read_logs([STORED / "format-1.csv"])
    assert dict(model.sensors) == dict(log.sensors) == {"left_30": 30, "front": 0, "right_30": -30}
    assert dict(model.classes) == {"0": 0, "90": 90}
    assert model.predict([[1500, None, 1500], [250, 250, 250]]) == ["0", "90"]
    score = score_on_log(model, log)
    assert (score.confusion.tolist(), score.training_rows) == ([[111, 0], [0, 32]], 143)


def test_a_format_1_robot_file():
    config = load_robot_file(STORED / "format-1.toml").firmware_config()
    assert (config["sonar_pins"], config["button"], config["bluetooth"]) == ([[0, 1], [2, 3], [4, 5]], 13, "bat")
    left = {"pwm": 6, "in1": 7, "in2": 8, "reversed": False, "start_duty": 250, "full_speed_mm_s": 700}
    assert (config["motors"]["left"], config["motors"]["standby"]) == (left, 12)


@pytest.mark.parametrize(
    ("release", "init"),
    [("0.1", {"measured": False}), ("0.2", {"bumpers": True, "encoders": "slotted", "gyro": "mpu6050"})],
)
def test_a_board_that_gets_new_firmware_and_no_robot_file_keeps_its_own(release, init):
    text = robot_toml(**{"measured": True, **init}).replace("normally_closed = true", "normally_closed = false")
    files, today = MemoryFiles(), built(text)
    files.contents["robot.0"] = (STORED / f"release-{release}.robot").read_bytes()
    robot = VirtualRobot(Rig(today, StillRoom()), files=files)
    flash(robot.port())
    with Session(robot.port()) as session:
        assert session.config == today.firmware_config()
        assert list(session.readings(1))[-1].distances_mm == (1000,) * 7
    if release == "0.1":
        with pytest.raises(Refused, match="not measured"):
            driving(robot.port())
    else:
        driving(robot.port())


def test_a_board_that_gets_new_firmware_keeps_its_plan_and_marks():
    files, stored = MemoryFiles(), (STORED / "format-1.plan").read_bytes()
    files.contents |= {"robot.0": (STORED / "release-0.2.robot").read_bytes(), "plan.0": stored}
    robot = VirtualRobot(Rig(NAVIGATING, StillRoom()), files=files)
    flash(robot.port())
    with Session(robot.port()) as session:
        where = orders.whereabouts(session)
        assert (where.pose, where.marks, len(where.places)) == ((0.9, 0.8, 0), {"stove": (4, 1, 90)}, 4)
        assert np.array_equal(orders.read_map(session).kinds, RobotMap.from_bytes(unsealed(stored)).kinds)
        assert files.contents["plan.0"] == stored
        orders.mark(session, "rug", (1, 2))
        assert set(orders.whereabouts(session).marks) == {"stove", "rug"}


def board_of(release, file):
    """With the files that a release left in the board's /noctule. Beside them are its main.py and robot.toml."""
    files = MemoryFiles()
    files.contents |= {path.name: path.read_bytes() for path in (STORED / f"board-{release}").glob("*.[0-9]")}
    return VirtualRobot(Rig(file, StillRoom()), files=files), files


@pytest.mark.parametrize("sends_robot_file", [False, True])
@pytest.mark.parametrize(("release", "model_format"), [("0.1", 1), ("0.2", 2)])
def test_a_board_that_a_release_flashed_keeps_its_model_key_plan_and_marks(release, model_format, sends_robot_file):
    folder = STORED / f"board-{release}"
    file, key = load_robot_file(folder / "robot.toml"), unsealed((folder / "key.0").read_bytes())
    write_whole(key_path("ble:bat"), key)  # as that release left it on this computer
    robot, files = board_of(release, file)
    before = {name.partition(".")[0]: data for name, data in files.contents.items() if name != "robot.0"}
    flash(robot.port(), config=file.firmware_config() if sends_robot_file else None)
    robot.power_cycle()
    assert before.items() <= {name.partition(".")[0]: data for name, data in files.contents.items()}.items()
    assert (folder / "main.py").read_bytes() == bundle.main_file()  # or it would be set aside as the owner's own
    model, rows = (
        load_model(STORED / f"format-{model_format}.gcn"),
        np.random.default_rng(0).integers(99, 2500, (30, 3)),
    )
    with connect(robot.port()) as board:
        assert board.decide(rows) == model.classify(rows).tolist() and robot.loop.server.items.key == key
        assert board.config() == file.firmware_config()
    if release == "0.2":
        where = orders.whereabouts(Session(robot.port()))
        assert where.marks == {"früh 🦇": (0.9, 0.8, 0)} and where.places["Kitchen"][:2] == (3.6, 0.9)


def test_a_board_of_release_0_3_with_zones_a_program_its_error_an_exploration_and_a_parked_pose():
    file = load_robot_file(STORED / "release-0.3.toml")
    assert {"cliffs", "battery", "buzzer", "servo"} <= set(file.firmware_config()["parts"])
    robot, _ = board_of("0.3", file)
    with connect(robot.port()) as board:
        assert board.config() == file.firmware_config() and "1 / 0" in stored_program(board).text
        assert board.status()["program"]["error"] == "errand.py, line 3: ZeroDivisionError: division by zero"
        assert 5.9 < read_run(board).readings[-1].battery_v < 6
    with Session(robot.port()) as session:
        where, explored = orders.whereabouts(session), orders.explored_map(session)
    assert (where.pose, where.marks) == ((1.674, 1.813, 49), {"rug": (1.673, 1.81, 53)})
    assert where.hazards.tolist() == [[1800, 2900, 300, 200, 1], [4600, 300, 100, 100, 3]]
    assert np.array_equal(plan_of(read_world(STORED / "format-1-zones.toml", file.robot)).hazards, where.hazards)
    assert explored.floor_m2 == pytest.approx(8.37)


def test_a_format_3_log():
    log = read_logs([STORED / "format-3.csv"], labelled=False)
    assert log.column_names[-6:] == ("task", "health", "uncertainty_mm", "guard", "battery_v", "battery_percent")
    assert log.distances_mm[0, :4].tolist() == [1465, 1300, 1295, 1449] and not log.notes
    assert poses_of(log)[0].tolist() == [1.674, 1.813, 49]


def test_a_format_1_world_file():
    room = load_world(STORED / "format-1-world.toml")
    assert (room.size, room.start, room.heading_deg, room.goal) == ((6, 4), (0.5, 0.5), 90, (5.5, 3.5))
    assert room.clearances_m([(3.25, 1), (4.5, 2.13), (1.5, 2)]).round(3).tolist() == [0.2, 0.1, 0]


def test_a_format_2_log():
    log = read_logs([STORED / "format-2.csv"], labelled=False)
    assert log.column_names[-6:] == ("pinged", "unix_time_s", "x_m", "y_m", "heading_deg", "mission")
    assert len(log.sensors) == 7 and poses_of(log)[0].tolist() == [0.9, 0.8, 0] and not log.notes


def test_a_format_1_run_on_a_board():
    run = SavedRun.from_bytes((STORED / "format-1.run").read_bytes())
    last = run.readings[-1]
    assert (len(run.readings), run.sonars[3], run.ending) == (105, ("front", 0), "the button was pressed")
    assert (last.distances_mm, last.decision, last.x_m) == ((2067, 1054, 917, 891, 756, 681, 675), "straight", 1.395)


def test_a_format_2_run_on_a_board():
    run = SavedRun.from_bytes((STORED / "format-2.run").read_bytes())
    last = run.readings[-1]
    assert (len(run.readings), run.sonars[3], run.ending) == (105, ("front", 0), "the button was pressed")
    assert (last.distances_mm, last.x_m, last.heading_deg) == ((2354, 1258, 995, 1018, 874, 698, 689), 1.266, 350)
    assert (last.task, last.health, last.uncertainty_mm) == ("idle", "sure", 37) and "getting free" in last.guard


def test_a_format_2_model():
    model = load_model(STORED / "format-2.gcn")
    assert (model.architecture.neurons, model.architecture.carry_shift) == (6, 1)
    assert model.totals(np.array([[300, 900, 2000], [32767, 250, 400]], np.int16)).tolist() == [
        [52, 38, 53, 44],
        [56, 53, 69, 66],
    ]


def test_a_robot_file_with_every_part():
    config = load_robot_file(STORED / "format-1-parts.toml").firmware_config()
    assert config["parts"]["gyro"]["chip"] == "mpu6050" and config["pilot"]["tick_um"] == 5100
    assert config["mission"] == ["Kitchen", "home"] and config["parts"]["bumpers"]


def test_a_world_with_places_and_the_plan_that_a_board_stored_of_it():
    room = load_world(STORED / "format-1-places.toml")
    plan = RobotMap.from_bytes(unsealed((STORED / "format-1.plan").read_bytes()))
    assert room.places["Kitchen"] == plan.places["Kitchen"][:2] == (3.6, 0.9) and room.off_plan_boxes.sum() == 1
    assert (plan.cell_mm, plan.marks, len(plan.walls)) == (125, {"stove"}, 12) and 12 < plan.floor_m2 < 15


def test_the_acoustics_that_release_0_2_measured_keep_their_meaning():
    """Its sonars lost a wall at 25.3 degrees, which it filed as `incidence_deg = 10.3`."""
    robot = load_robot_file(STORED / "release-0.2-measured.toml").robot
    assert (robot.acoustics.cone_deg, robot.acoustics.noise_mm, robot.acoustics.lost_share) == (25.3, 4.8, 0.013)
    assert robot.pilot_settings()["beam_deg"] == 25
    wide = Robot(acoustics={"incidence_deg": 40})  # only a virtual robot's were so wide
    for owner, lost_at_deg in ((robot, 25.3), (wide, 55)):
        point = POINT.model_copy(update={"acoustics": owner.acoustics})
        rooms = [room_of([(10.55, 10, 0.1, 16, 0)], heading_deg=lost_at_deg + more) for more in (-0.2, 0.2)]
        assert [Rover(room, point, Physics(**EXACT)).ping(0)[1] > 0 for room in rooms] == [True, False]
