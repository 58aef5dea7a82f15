"""Places, silent shapes and shapes off the plan, and writing world files."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noctule_sim.errors import BadInput
from noctule_sim.rooms.furniture import silenced
from noctule_sim.rooms.outline import A_REACH, B_REACH, CORNER_RADIUS_M, RADIUS, SILENT
from noctule_sim.rooms.robot_map import spot_named
from noctule_sim.rooms.suites import SUITES, draw_room
from noctule_sim.rooms.tracing import plan_of
from noctule_sim.rooms.world_file import WorldFile, load_world, read_world, with_place

LEGS = "".join(f"[[pole]]\ncentre = [{x}, {y}]\nradius = 0.02\non_plan = false\n" for x in (4, 4.4) for y in (1, 1.4))
FLAT = f"""size = [6, 4]
start = [0.5, 0.5]
place = [{{name = "Küche", at = [5, 3]}}, {{name = "by the sofa", at = [1, 2]}}]
[[wall]]
points = [[3, 0], [3, 2.5], [3.5, 2.5]]
[[box]]
centre = [3, 3.9]
size = [0.1, 0.3]
[[box]]
centre = [1, 3.7]
size = [1.8, 0.8]
silent = true
on_plan = false
[[pole]]
centre = [2, 1]
radius = 0.02
{LEGS}"""


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "flat.toml").write_text(FLAT, encoding="utf-8")
    return path


def test_the_plan_keeps_the_places_and_drops_the_furniture(path):
    room, plan = load_world(path), read_world(path).plan()
    assert room.plan().places == plan.places == {"Küche": (5, 3), "by the sofa": (1, 2)}
    assert room.plan().boxes.tolist() == plan.boxes().tolist() == room.boxes[:3].tolist()
    assert room.plan().poles.tolist() == plan.poles().tolist() == [[2, 1, 0.02]]
    places = plan_of(plan).places
    assert [spot_named(places, name)[:2] for name in ("KU\u0308CHE", "Home", " 2, 1.5")] == [
        (5, 3),
        (0.5, 0.5),
        (2, 1.5),
    ]
    with pytest.raises(BadInput, match="the places are home, Küche, by the sofa"):
        spot_named(places, "attic")


def test_a_silent_box_is_flagged_and_has_no_corners(path):
    silent = load_world(path).pieces
    path.write_text(FLAT.replace("silent = true", ""), encoding="utf-8")
    audible = load_world(path).pieces
    flagged = silent[silent[:, SILENT] == 1]
    assert len(flagged) == 3 and flagged[:, [A_REACH, B_REACH]].max() < -50 and not audible[:, SILENT].any()
    assert sum(audible[:, RADIUS] == CORNER_RADIUS_M) - sum(silent[:, RADIUS] == CORNER_RADIUS_M) == 2


def test_silencing_takes_whole_pieces_of_furniture_and_never_walls(path):
    room = silenced(load_world(path), 0)
    assert (room.silent_boxes.tolist(), room.silent_poles.tolist()) == ([0, 0, 0, 1], [0, 1, 1, 1, 1])
    flat = draw_room(SUITES["flat"], 0)
    masks = np.array([silenced(flat, seed).silent_boxes for seed in [*range(20), 0]])
    assert (masks.sum(axis=1) == 2).all() and masks.any(axis=0).tolist() == [0] * 6 + [1] * 4
    assert (masks[0] == masks[-1]).all() and not flat.silent_boxes.any()


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ("at = [5, 3]", "at = [3, 1]", "place 'Küche' is inside or against a wall"),
        ("at = [5, 3]", "at = [7, 3]", "place 'Küche' lies outside"),
        ("[3.5, 2.5]", "[6, 2.5], [3, 2.5], [3, 4]", "place 'Küche' cannot be reached"),
        ("by the sofa", "KÜCHE", "two places are called 'KÜCHE'"),
        ("by the sofa", "Home", "always means the start"),
        ("by the sofa", " ", "1 to 60 characters"),
        ("by the sofa", r"a\nb", "one line"),
        ("silent = true", "silent = 3", "box.2.silent cannot be 3"),
    ],
)
def test_a_bad_place_gets_a_sentence(path, old, new, sentence):
    path.write_text(FLAT.replace(old, new), encoding="utf-8")
    with pytest.raises(BadInput, match=sentence):
        load_world(path)


@settings(max_examples=30)
@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=20), st.floats(0.2, 0.9))
def test_what_is_written_reads_back_equal(tmp_path_factory, name, x):
    (path := tmp_path_factory.getbasetemp() / "written.toml").write_text(FLAT, encoding="utf-8")
    world = WorldFile(**read_world(path).model_dump() | {"place": [{"name": f"{name}!", "at": (x, 1)}]})
    path.write_text(world.text(), encoding="utf-8")
    assert read_world(path) == world


@pytest.mark.parametrize("name", SUITES)
def test_any_room_can_be_a_file(name):
    room = silenced(draw_room(SUITES[name], 3), 0)
    again = WorldFile.of(room).checked_room()
    points = np.random.default_rng(0).random((500, 2)) * room.size
    for one, other in ((room, again), (room.plan(), again.plan())):
        assert other.clearances_m(points) == pytest.approx(one.clearances_m(points), abs=1e-3)
    assert again.pieces[:, SILENT].sum() == room.pieces[:, SILENT].sum() > 0
    assert (again.wall_boxes.sum(), list(again.places)) == (room.wall_boxes.sum(), list(room.places))


def test_many_goals_at_once_agree_with_one_at_a_time():
    room = draw_room(SUITES["flat"], 1)
    points = np.random.default_rng(0).random((400, 2)) * 6
    points = points[room.clearances_m(points) > 0.4]
    room = type(room)(room.name, room.size, room.boxes, room.poles, tuple(points[0]), None)
    reached = room.can_reach(points, 0.4)
    assert len(points) > 62 and 0 < reached.sum() < len(points)
    assert reached.tolist() == [room.can_reach(point, 0.4)[0] for point in points]


def test_reading_and_writing_load_no_numba(path):
    code = (
        "import sys, pathlib; from noctule_sim.rooms.world_file import read_world\n"
        "plan = read_world(pathlib.Path(sys.argv[1])).plan(); plan.boxes(), plan.poles(), plan.text()\n"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("last", ["", "  # by the door", "\n"])
def test_a_place_is_added_however_the_lines_end(tmp_path, line_end, last):
    path = tmp_path / "home.toml"
    text = f'size = [6, 4]\nstart = [1, 1]\n[[place]]\nname = "hall"\nat = [2, 2]{last}'.replace("\n", line_end)
    path.write_bytes(text.encode())
    marked = with_place(path, "desk", (4, 1))
    path.write_bytes(marked.encode())
    assert read_world(path).places == {"hall": (2, 2), "desk": (4, 1)}
    assert marked.startswith(text) and marked.count("\n") == marked.count(line_end)
