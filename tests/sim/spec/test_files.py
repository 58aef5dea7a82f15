"""World files and robot files."""

import json
import subprocess
import sys
from contextlib import suppress
from math import sqrt
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noctule_fw.robot.pilot import Pilot
from noctule_sim.errors import BadInput
from noctule_sim.rooms.world_file import load_world
from noctule_sim.sonar.rover import Rover
from noctule_sim.spec.robot import Robot, load_robot
from noctule_sim.spec.text import decode, encoding_of
from tests.support.rooms import echo_mm

SAMPLES = Path(__file__).with_name("samples")
WORLD, ROBOT = ((SAMPLES / name).read_text() for name in ("world.toml", "robot.toml"))
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]
SAVED_AS = [lambda text, name=name: f"# Küche, 90°\n{text}".replace("\n", "\r\n").encode(name) for name in ENCODINGS]


def written(folder, text):
    path = folder / "given.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize("save", SAVED_AS)
def test_the_sample_world(tmp_path, save):
    room = load_world(written(tmp_path, save(WORLD)))
    assert (room.size, room.start, room.goal, room.heading_deg) == ((6, 4), (0.5, 0.5), (5.5, 3.5), 90)
    assert room.boxes == pytest.approx(np.array([[3, 1.25, 2.5, 0.1, np.pi / 2], [1.5, 2, 0.6, 0.4, np.pi / 6]]))
    assert room.poles.tolist() == [[4.5, 2, 0.03]]


@pytest.mark.parametrize("save", SAVED_AS)
def test_the_sample_robot(tmp_path, save):
    robot = load_robot(written(tmp_path, save(ROBOT)))
    assert robot.board == {"anything": {"pins": [2, 3]}}
    settings = json.loads(json.dumps(robot.pilot_settings()))
    assert [sonar["stop_mm"] for sonar in settings["sonars"]] == [90, 130, 90]
    assert (settings["path_stop_mm"], settings["path_half_width_mm"]) == (140, 120)  # 20 for sonars far apart
    assert (Pilot(settings).names, Pilot(settings).slot_ms) == (["left", "front", "right"], 40)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_short_texts_decode_and_encode_back(encoding):
    for word in ("à gauche", "d\u2019arrêt", "zurück", "Straße", "atrás", "mañana", "não", "høyre", "°", "µs", "plain"):
        for text in (f"a;b;t\r\n1;2;{word}\r\n", f"# {word}\nsize = [6, 4]\n", "1,2,x\n" * 40_000 + f"1,2,{word}\n"):
            data = text.encode(encoding)
            assert decode(data) == text and text.encode(encoding_of(data)) == data


def test_an_empty_robot_file_is_the_default_robot(tmp_path):
    assert load_robot(written(tmp_path, "")) == load_robot(None) == Robot()


def test_reading_a_robot_does_not_load_numba():
    code = "import sys, noctule_sim.spec.robot; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ("centre = [1.5", "center = [1.5", "no key 'box.1.center'; the nearest is centre"),
        ("start = [0.5, 0.5]", "start = [1.5, 2.0]", "start is inside"),
        ("start = [0.5, 0.5]", "start = [0.09, 0.5]", "start is inside or against"),
        ("start = [0.5, 0.5]", "start = [500, 500]", "start lies outside"),
        ("centre = [1.5, 2.0]", "centre = [150, 200]", "box.1 lies outside the size; give it in metres"),
        ("[3.0, 2.5]", "[300, 250]", "wall.1 lies outside"),
        ("[[box]]", "[box]", r"write \[\[box]]"),
        ("size = [6.0, 4.0]", "size = {x = 6}", "size cannot be {'x': 6}; write it as a list in square"),
        ("centre = [1.5, 2.0]", "centre = {x = 1.5}", "box.1.centre cannot be .*; write it as a list in square"),
        ("size = [6.0, 4.0]", "size = 6", "size cannot be 6; write it as a list"),
        ("[[box]]", "[[BOX]]", "the nearest is box"),
        ("start = [0.5, 0.5]", "", "start is missing"),
        ("goal = [5.5, 3.5]", "goal = [3.5, 5.5]", "goal lies outside"),
        ("[3.0, 2.5]", "[3.0, 3.85]", "goal cannot be reached"),
        ("[3.0, 2.5]", "[3.0, 0.0]", "wall.1 .* points should differ"),
        ("size = [6.0, 4.0]", "size = [6000, 4000]", "size.1 cannot be 6000.* 100"),
        ("radius = 0.03", "radius = nan", "pole.1.radius"),
        ("radius = 0.03", "radius = true", "pole.1.radius"),
        ("radius = 0.03", "radius = 0,03", "not valid TOML.*line 19"),
        ("radius = 0.03", "radius =\xa00.03", r"not valid TOML.*radius =\\xa00"),
        ("format = 1", "format = 2", "format cannot be 2.*update"),
        ("format = 1", "format = 2\nfloors = 3", "format cannot be 2.*update"),
    ],
)
def test_a_bad_world_names_the_file_and_the_key(tmp_path, old, new, sentence):
    with pytest.raises(BadInput, match=f"given.toml.*{sentence}"):
        load_world(written(tmp_path, WORLD.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ("track_mm", "trak_mm", "no key 'wheels.trak_mm'; the nearest is track_mm"),
        ("track_mm", "radius_mm", "no key 'wheels.radius_mm'; it belongs in body.radius_mm"),
        ("[wheels]", "[[wheels]]", r"write \[wheels] once"),
        ("radius_mm = 90", "radius_mm = 0.09", "body.radius_mm cannot be 0.09"),
        ("radius_mm = 90", "radius_mm = 50", "sonar_mount_mm lies outside"),
        ("angle_deg = -45", "angle_deg = 45", "sonar.3.angle_deg repeats"),
        ('"right"', '"left"', "sonar.3.name repeats"),
        ('"right"', '"=cmd()"', "sonar.3.name"),
        ("stale_ms = 400", "stale_ms = 100", "stale_ms .* raise it to 120"),
        (
            "[board]",
            "".join(f"[[sonar]]\nname = 's{n}'\nangle_deg = {n + 1}\n" for n in range(6)) + "[board]",
            "at most 8",
        ),
    ],
)
def test_a_bad_robot_names_the_file_and_the_key(tmp_path, old, new, sentence):
    with pytest.raises(BadInput, match=f"given.toml.*{sentence}"):
        load_robot(written(tmp_path, ROBOT.replace(old, new)))


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("#" * 3_000_000, "limit of 2 MiB"),
        ("size = " + "[" * 5000, "not valid TOML"),
        ("size = 0x" + "f" * 5000, "not valid TOML"),
        (WORLD + f"[[wall]]\npoints = {[[5, 1], [5, 2]] * 5001}", "the limit is 10,000"),
        (
            WORLD + "".join(f"[[box]]\ncentre=[5,1]\nsize=[1,0.001]\nangle_deg={n / 4}\n" for n in range(720)),
            "cross in",
        ),
    ],
    ids=["bytes", "nesting", "digits", "shapes", "crossings"],
)
def test_files_past_a_limit_are_refused(tmp_path, text, sentence):
    with pytest.raises(BadInput, match=sentence):
        load_world(written(tmp_path, text))


@pytest.mark.parametrize(("text", "load"), [(WORLD, load_world), (ROBOT, load_robot)], ids=["world", "robot"])
@given(st.integers(0, 450), st.integers(0, 4), st.text('0123456789-.e[],="\n xé', max_size=4))
def test_a_slip_of_the_keyboard_gives_a_result_or_a_sentence(tmp_path_factory, text, load, at, cut, typed):
    with suppress(BadInput):
        result = load(written(tmp_path_factory.getbasetemp(), text[:at] + typed + text[at + cut :]))
        assert Pilot(result.pilot_settings()).names if load is load_robot else Rover(result).outcome == "running"


def test_a_bend_in_a_wall_is_one_sharp_corner(tmp_path):
    text = "size = [9, 9]\nstart = [3, 3]\nheading_deg = 45\n[[wall]]\npoints = [[4, 8], [4, 4], [8, 4]]"
    assert echo_mm(load_world(written(tmp_path, text))) == round(950 * sqrt(2))


def test_a_hall_of_50_m_with_thousands_of_shapes(tmp_path):
    shapes = [
        f"[[box]]\ncentre = [{x}, {y}]\nsize = [0.2, 0.2]\n[[pole]]\ncentre = [{x + 0.5}, {y + 0.5}]\nradius = 0.02\n"
        for x in range(3, 48)
        for y in range(3, 48)
    ]
    text = "size = [50, 50]\nstart = [39.5, 40]\nheading_deg = 0\ngoal = [1, 1]\n" + "".join(shapes)
    assert echo_mm(load_world(written(tmp_path, text))) == 400  # from one tile into the next
