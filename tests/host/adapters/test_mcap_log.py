"""MCAP files, read back by the mcap library and held against Foxglove's own definitions. Foxglove is not run."""

import base64
import cmath
import csv
import json
import math
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from foxglove import messages as foxglove
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from jsonschema import Draft202012Validator
from mcap.reader import make_reader

from noctule.adapters import foxglove_schemas
from noctule.adapters.mcap_log import record_mcap
from noctule.errors import Failure
from tests.firmware.service.test_black_box import whole_run
from tests.support.drives import drive_rows, write_log
from tests.support.homes import FLAT, FLAT_TEXT, robot_at_home
from tests.support.robots import StillRoom, served, virtual_robot

STORED = Path(__file__).parents[2] / "stored"
KINDS = {
    Field.TYPE_DOUBLE: "number",
    Field.TYPE_STRING: "string",
    Field.TYPE_BYTES: "string",
    Field.TYPE_BOOL: "boolean",
}


def topics_in(path):
    """Each one's messages, with their times."""
    topics = defaultdict(list)
    with path.open("rb") as file:
        for schema, channel, message in make_reader(file, validate_crcs=True).iter_messages():
            assert (schema.encoding, channel.message_encoding) == ("jsonschema", "json")
            values = json.loads(message.data, parse_constant=pytest.fail)
            if len(topics[channel.topic]) % 10 == 0:
                Draft202012Validator(json.loads(schema.data)).validate(values)
            topics[channel.topic].append((message.log_time, values))
    return dict(topics)


def at(point):
    return complex(point["x"], point["y"])


@pytest.mark.parametrize("name", ["SCENE", "POSE_IN_FRAME", "TRANSFORMS", "GRID"])
def test_a_schema_has_the_fields_and_types_of_foxgloves(name):
    ours = getattr(foxglove_schemas, name)
    files = FileDescriptorSet.FromString(getattr(foxglove, ours["title"].split(".")[1]).get_schema().data).file
    theirs = {f".{file.package}.{kind.name}": kind.field for file in files for kind in file.message_type}

    def compare(schema, kind):
        if kind.startswith(".google"):  # Foxglove's JSON has names of its own for these
            assert list(schema["properties"]) == ["sec", "nsec"]
            return
        assert "." + schema["title"] == kind and set(schema["required"]) == {field.name for field in theirs[kind]}
        for field in theirs[kind]:
            part = schema["properties"][field.name]
            assert (part["type"] == "array") == (field.label == Field.LABEL_REPEATED)
            part = part.get("items", part)
            if field.type != Field.TYPE_MESSAGE:
                assert part["type"] == KINDS.get(field.type, "integer")
                assert ("contentEncoding" in part) == (field.type == Field.TYPE_BYTES)
            elif part["properties"]:
                compare(part, field.type_name)

    compare(ours, "." + ours["title"])


def test_a_trips_ranges_pose_and_map_agree_with_its_log_and_each_other(noctule, tmp_path):
    (tmp_path / "flat.toml").write_text(FLAT_TEXT)
    log, out = STORED / "format-2.csv", tmp_path / "trip.mcap"
    rows = list(csv.DictReader(log.read_text().splitlines()))
    assert noctule("convert", log, "--out", out, "--world", tmp_path / "flat.toml", "--json").json["rows"] == len(rows)
    topics, misses_m = topics_in(out), []
    assert " ".join(sorted(topics)) == "/map /places /pose /ranges /readings /robot /tf /tf_static /track"
    for row, (time_ns, reading), (_, transform), (_, scene) in zip(
        rows, topics["/readings"], topics["/tf"], topics["/ranges"], strict=True
    ):
        assert time_ns / 1e9 == pytest.approx(float(rows[0]["unix_time_s"]) + int(row["time_ms"]) / 1000, abs=1e-5)
        assert [str(reading.get(name, "")) for name in ("front_mm", "pinged")] == [row["front@0_mm"], row["pinged"]]
        (entity,), turn = scene["entities"], transform["rotation"]
        assert entity["timestamp"] == transform["timestamp"] == {"sec": time_ns // 10**9, "nsec": time_ns % 10**9}
        assert (transform["parent_frame_id"], transform["child_frame_id"]) == ("map", entity["frame_id"])
        way = complex(turn["w"], turn["z"]) ** 2
        assert way == pytest.approx(cmath.rect(1, math.radians(int(row["heading_deg"]))), abs=1e-5)
        points = np.array(list(map(at, entity["lines"][0]["points"])))
        distances_mm = [int(cell) for name, cell in row.items() if "@" in name and cell]
        assert 1000 * abs(points[1::2] - points[::2]) == pytest.approx(distances_mm, abs=0.2)
        ends = at(transform["translation"]) + way * points[1::2]
        misses_m += abs(FLAT.room().clearances_m(np.column_stack([ends.real, ends.imag]))).tolist()
    assert np.median(misses_m) < 0.08

    ((_, grid),) = topics["/map"]
    reds = np.frombuffer(base64.b64decode(grid["data"]), np.uint8).reshape(-1, grid["column_count"], 4)[..., 0]
    wall, doorway = (
        (point - at(grid["pose"]["position"])) / grid["cell_size"]["x"] for point in (2.4 + 1j, 2.4 + 2.15j)
    )
    assert reds[int(wall.imag), int(wall.real)] < 100 < 200 < reds[int(doorway.imag), int(doorway.real)]
    assert [text["text"] for text in topics["/places"][0][1]["entities"][0]["texts"]] == ["home", "Kitchen", "door"]


@pytest.mark.parametrize("how", [["--seconds", 0.5], ["--from-board"]])
def test_log_takes_the_map_from_the_board(noctule, tmp_path, how):
    robot, _ = robot_at_home()
    whole_run(robot)
    with served(robot) as port:
        rows = noctule("log", "--out", tmp_path / "a.mcap", *how, "--port", port, "--json").json["rows"]
    topics = topics_in(tmp_path / "a.mcap")
    assert len(topics["/ranges"]) == rows > 10 and {"/map", "/pose"} <= set(topics)
    assert [path.name for path in tmp_path.iterdir()] == ["a.mcap"]


def test_rows_that_cannot_be_converted_are_kept(tmp_path):
    with pytest.raises(Failure, match=r"stay in .*a\.mcap\.csv"):
        record_mcap(virtual_robot(StillRoom([None] * 7)).port(), tmp_path / "a.mcap", seconds=1)
    assert len((tmp_path / "a.mcap.csv").read_text().splitlines()) == 35


def test_logs_with_no_pose_and_from_elsewhere(noctule, tmp_path):
    assert noctule("convert", STORED / "format-1.csv", "--out", tmp_path / "old.mcap").code == 0
    assert set(topics_in(tmp_path / "old.mcap")) == {"/tf_static", "/robot", "/ranges", "/readings"}
    rows = [(*row[:3], '100%s "\\') for row in drive_rows(30)]
    log = write_log(tmp_path / "other.csv", rows, "left %,front,right,front_mm")
    options = [log, "--sensors", "1,2,3", "--force"]
    told = noctule("convert", *options).err
    assert "--angles" in told and "30 ms" in told and set(topics_in(tmp_path / "other.mcap")) == {"/readings"}
    assert "3 sensors" in noctule("convert", *options, "--angles", "45,0").refusal()
    assert noctule("convert", *options, "--angles", "45,0,-45").code == 0
    topics = topics_in(tmp_path / "other.mcap")
    assert tuple(topics["/readings"][0][1].values()) == rows[0] and len(topics["/ranges"]) == 30


def test_bad_input_loses_nothing(noctule, tmp_path, monkeypatch):
    log, out = STORED / "format-1.csv", tmp_path / "a.mcap"
    (tmp_path / "flat.toml").write_text(FLAT_TEXT)
    out.write_text("precious")
    assert "--force" in noctule("convert", log, "--out", out).refusal()
    assert ".mcap" in noctule("convert", log, "--out", tmp_path / "a.bag").refusal()
    assert "no pose" in noctule("convert", log, "--out", out, "--force", "--world", tmp_path / "flat.toml").refusal()
    monkeypatch.setitem(sys.modules, "mcap", None)
    for command in (["convert", log], ["log", "--port", "nowhere"]):
        assert "pip install mcap" in noctule(*command, "--out", out, "--force").refusal()
    assert out.read_text() == "precious"


def test_a_log_that_is_cut_off_says_where_its_rows_are(tmp_path):
    def stopped(session, reading):
        raise Failure("It was stopped.")

    told = []
    with pytest.raises(Failure, match="It was stopped"):
        record_mcap(virtual_robot().port(), tmp_path / "a.mcap", watch=stopped, tell=told.append)
    assert f"stay in {tmp_path / 'a.mcap.csv'}" in told[-1]
