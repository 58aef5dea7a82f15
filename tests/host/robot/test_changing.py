"""`init` in a folder that has a robot.toml."""

import re
from itertools import permutations
from pathlib import Path

import pytest

from noctule.link.bundle import NAVIGATION_HEAP_BYTES
from noctule.robot.describing.boards import BOARD_TYPES
from noctule.robot.describing.changing import changed_toml
from noctule.robot.describing.file import load_robot_file
from noctule.robot.describing.template import robot_toml
from tests.support.disks import files_limited_to
from tests.support.robots import built

FULL = {"bumpers": True, "encoders": "slotted", "gyro": "mpu6050"}


def owners(**init):
    text = robot_toml(measured=True, **init)
    for old, new in (
        ("track_mm = 150", "track_mm = 131"),
        ("start_duty = 0.25", "start_duty = 0.31"),
        ("tick_mm = 5.1", "tick_mm = 4.9"),
        ("scale = 1.0", "scale = 1.02"),
        ("trigger = 0, echo = 1 }", "trigger = 1, echo = 0 }  # the blue wire, für später"),
        ('# mission = "explore"', 'mission = ["kitchen"]'),
        ("front", "nose"),
    ):
        text = text.replace(old, new)
    return text + "\n[acoustics]\nnoise_mm = 4.5\n"


def pins(text):
    return {wire.key: wire.pin for wire in built(text).wiring.wires()}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda self, file, format: file.write(b"p" * 9000))
    return Path("robot.toml")


@pytest.mark.parametrize("options", [(), ("--board", "pico", "--force")])
def test_adding_parts_keeps_every_line_and_every_earlier_file(noctule, path, options):
    path.write_bytes(first := owners().replace("\n", "\r\n").encode("utf-16"))
    assert "robot.old-1.toml" in noctule("init", "--gyro", "mpu6050", *options).out
    second = path.read_bytes()
    assert noctule("init", "--encoders", "slotted", *options).code == 0
    lines = iter(path.read_bytes().decode("utf-16").split("\r\n"))
    assert all(line in lines for line in first.decode("utf-16").split("\r\n") if line)
    assert [Path(f"robot.old-{number}.toml").read_bytes() for number in (1, 2)] == [first, second]
    wiring = load_robot_file(path).wiring
    assert wiring.motors.measured and not wiring.gyro.measured and not wiring.encoders.measured


@pytest.mark.parametrize(
    "init", [{}, {"board": "esp32", "sonars": 3}, {"board": "esp32-s3", "sonars": 5}, {"kit": "maker-pi-rp2040"}]
)
def test_parts_can_be_added_in_any_order_and_each_moved_wire_is_named(init):
    for order in permutations(FULL):
        text = owners(**init)
        for part in order:
            before, (text, losses) = pins(text), changed_toml(text, "r", {part: FULL[part]})
            moved = [key for key, pin in before.items() if pins(text).get(key) != pin]
            assert len(moved) == sum("the wire" in loss for loss in losses) <= 4
            assert built(text).wiring.motors.measured <= (not any(key.startswith("motors.left") for key in moved))
        file = built(text)
        assert len(file.wiring.parts) == 3 and file.wiring.button and file.wiring.motors.left.start_duty == 0.31


@pytest.mark.parametrize(
    ("options", "gone"),
    [
        ({"driver": "drv8833"}, {"start_duty = 0.31"}),
        ({"driver": "none"}, {"start_duty = 0.31"}),
        ({"gyro": "lsm6dso"}, {"scale = 1.02"}),
        ({"encoders": "quadrature"}, {"tick_mm = 4.9"}),
        ({"sonars": 5}, {"nose", "blue wire"}),
        ({"board": "pico2-w", "bluetooth": "bat"}, set()),
        ({"board": "esp32-s3"}, {"measured = true"}),
    ],
)
def test_only_what_a_change_makes_untrue_goes(options, gone):
    own = {"131", "start_duty = 0.31", "scale = 1.02", "tick_mm = 4.9", "nose", "blue wire", '["kitchen"]', "4.5"}
    text, losses = changed_toml(owners(sonars=3, **FULL), "r", options)
    assert {one for one in own | {"measured = true"} if one not in text} == gone and losses
    assert built(text).robot.parts == built(text).robot.parts.model_copy(
        update={key: options[key] for key in options.keys() & FULL}
    )


@pytest.mark.parametrize("board", ["pico", "esp32-s3"])
def test_sonars_are_added_to_a_first_one_with_no_loss_and_the_wheels_must_be_measured_again(board):
    first = robot_toml(board=board, sonars=1, measured=True)
    text, losses = changed_toml(first, "r", {"sonars": 7})
    assert not losses and pins(first).items() < pins(text).items() and not built(text).wiring.motors.measured
    assert board != "pico" or all(sonar.echo == sonar.trigger + 1 for sonar in built(text).wiring.sonars.values())


def test_a_loss_needs_force_and_is_named_both_times(noctule, path):
    path.write_text(text := owners(), "utf-8")
    loss = "board.motors.left.start_duty was 0.31, and is now 0.25."
    assert loss in noctule("init", "--driver", "drv8833").err and path.read_text("utf-8") == text
    assert "exists" in noctule("init").refusal()
    assert loss in noctule("init", "--driver", "drv8833", "--force").out
    assert "nothing was kept" in noctule("init", "--kit", "xrp", "--force").out
    assert path.read_text() == robot_toml(kit="xrp")


def test_a_slip_or_a_full_disk_changes_nothing(noctule, path):
    path.write_text(text := owners().replace("track_mm", "trak_mm"), "utf-8")
    assert "trak_mm" in noctule("init", "--bumpers", "--force").refusal()
    path.write_text(text := owners(), "utf-8")
    with files_limited_to(8000):
        assert "robot-wiring.png" in noctule("init", "--bumpers", "--force").err
    assert list(Path().iterdir()) == [path] and path.read_text("utf-8") == text


def test_a_file_that_lacks_its_pins_or_its_missions_gyro_gets_them():
    simulated = '[body]\nradius_mm = 120\n[[sonar]]\nname = "nose"\nangle_deg = 5\n'
    text, losses = changed_toml(simulated, "r", {"bumpers": True})
    assert text.startswith(simulated) and list(built(text).wiring.sonars) == ["nose"] and not losses
    hopeful = robot_toml().replace("# led = PIN", 'mission = "explore"')
    assert built(changed_toml(hopeful, "r", {"gyro": "mpu6050"}).text).wiring.mission == "explore"


def test_tables_in_the_owners_order_and_a_kits_part_that_was_left_out_stay_so():
    text = robot_toml(kit="xrp").replace('gyro = "lsm6dso"\n', "").partition("[board.gyro]")[0]
    text = text.replace("battery = true\n", "")  # as release 0.2 wrote it
    text = text.replace("[board.encoders]", "[guard]\npatience_ms = 700\n[board.encoders]")
    change = changed_toml(text, "r", {"bumpers": True})
    assert [part.name for part, _ in built(change.text).wiring.parts] == ["encoders", "bumpers"]
    assert built(change.text).robot.guard.patience_ms == 700 and not change.losses


def test_going_to_one_pin_moves_only_the_echo_wires_and_later_changes_keep_it():
    text, losses = changed_toml(robot_toml(sonars=3, measured=True), "robot.toml", {"one_pin": True})
    assert [loss.partition(":")[0] for loss in losses] == [f"Move the wire from GP{n + 1} to GP{n}" for n in (0, 2, 4)]
    assert "front = { pin = 2 }" in text and built(text).wiring.motors == built(sonars=3).wiring.motors
    text, losses = changed_toml(text, "robot.toml", {"bumpers": True, "one_pin": False})
    assert not losses and built(text).firmware_config()["sonar_pins"] == [[0, 0], [2, 2], [4, 4]]
    assert changed_toml(text, "robot.toml", {"sonars": 5}).text.count("{ pin = ") == 5


def test_a_board_that_cannot_navigate_takes_a_gyro_but_no_mission(noctule, tmp_path):
    small, big = tmp_path / "small.toml", tmp_path / "big.toml"
    assert (
        "only helps it to get free"
        in noctule("init", "--board", "esp32", "--sonars", 3, "--gyro", "mpu6050", "--out", small).out
    )
    assert "mission =" not in small.read_text("utf-8")
    small.write_text(small.read_text("utf-8").replace("[board]\n", '[board]\nmission = "explore"\n'), "utf-8")
    assert "the esp32 has 166 kB" in noctule("init", "--show", "--out", small).refusal()
    big.write_text(text := robot_toml("pico-w", 3, gyro="mpu6050").replace("# mission", "mission"), "utf-8")
    assert "too little" not in noctule("init", "--show", "--out", big).out
    assert "A mission needs" in noctule("init", "--board", "esp32", "--force", "--out", big).refusal()
    assert big.read_text("utf-8") == text


def test_the_manual_says_which_boards_can_navigate():
    manual = (Path(__file__).parents[3] / "docs/build.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| (`.*`) \| (\d+) kB \| (Yes|No) \|", manual)
    told = {name: (int(kb), can == "Yes") for names, kb, can in rows for name in re.findall("`(.*?)`", names)}
    assert told == {name: (board.heap_bytes // 1000, board.can_navigate) for name, board in BOARD_TYPES.items()}
    assert f"needs {NAVIGATION_HEAP_BYTES // 1000} kB" in manual


def test_only_an_esp32s_slotted_encoders_are_said_to_need_a_capacitor():
    cases = (("esp32-s3", "slotted"), ("esp32-s3", "quadrature"), ("pico", "slotted"))
    told = [" ".join(built(board=board, sonars=3, encoders=kind).wiring.cautions()) for board, kind in cases]
    assert ["100 nF" in text for text in told] == [True, False, False]
