import json
import struct
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noctule.gcn.architecture import Threshold
from noctule.gcn.file import model_from_bytes, model_to_bytes
from noctule.gcn.model import SteeringClass
from noctule_fw.model.model_file import PREAMBLE, TABLES_AT, Header, ModelError
from noctule_fw.model.network import Network
from noctule_fw.storage.store import sealed
from tests.support.models import any_model, grown_model, random_model, random_rows

DATA = model_to_bytes(random_model(main=(1,)))
GROWN = model_to_bytes(grown_model(classes=3, carry_shift=2, carry_ms=110))


def resealed(change=lambda fields: None, version=1, tables=None, data=DATA):
    """A file with a good checksum round a changed header."""
    _, _, table_bytes, header_bytes, _ = struct.unpack_from(PREAMBLE, data)
    fields = json.loads(data[TABLES_AT + table_bytes :][:header_bytes])
    change(fields)
    header, tables = json.dumps(fields).encode(), tables or data[TABLES_AT:][:table_bytes]
    return sealed(struct.pack(PREAMBLE, b"NGCN", version, len(tables), len(header), 2) + tables + header + b"{}")


@given(any_model)
def test_a_model_survives_its_file(model):
    data = model_to_bytes(model)
    again = model_from_bytes(data)
    assert (again.architecture, again.sensors, again.classes) == (model.architecture, model.sensors, model.classes)
    assert (again.scores == model.scores).all()
    assert Header(data).table_bytes == model.architecture.table_bytes


def test_names_and_angles_are_kept_as_given():
    classes = (SteeringClass("links 🦇", 30), SteeringClass("\"'); import os #", -30), SteeringClass("=1+1", None))
    assert model_from_bytes(model_to_bytes(replace(random_model(), classes=classes))).classes == classes


def test_every_cut_and_every_flipped_byte_is_refused():
    for length in range(1, len(DATA)):
        with pytest.raises(ModelError, match="cut short"):
            model_from_bytes(DATA[:length])
    for at in range(len(DATA)):
        with pytest.raises(ModelError):
            model_from_bytes(DATA[:at] + bytes([DATA[at] ^ 0x10]) + DATA[at + 1 :])


@pytest.mark.parametrize(
    ("field", "value", "named"),
    [
        ("cells", [[3, 100]] * 12, "cells"),
        ("cells", [[0, 0, 6, 0]] * 12, "cells"),
        ("cells", [[0, 70, 6, 6]] * 12, "cells"),
        ("cells", [[0, 1.5]] * 12, "cells"),
        ("cells", [[0, 100]] * 15, "table size"),
        ("columns", 5, "columns"),
        ("bits", 3, "bits"),
        ("bits", 2, "table size"),
        ("pre", [], "layers"),
        ("pre", [[[0, 0]] * 13], "offsets"),
        ("main", [[[0, 0]] * 8], "offsets"),
        ("passes", 9, "passes"),
        ("merge", "mean", "merge"),
        ("vectors", [], "vectors"),
        ("classes", [{"name": "a", "steer_deg": 0}] * 3, "names"),
        ("classes", [{"name": f"a\n{index}", "steer_deg": 0} for index in range(3)], "names"),
        ("sensors", [{"name": "a", "angle_deg": 181}], "angle_deg"),
    ],
)
def test_a_header_that_lies_is_refused_despite_its_checksum(field, value, named):
    with pytest.raises(ModelError, match=named):
        model_from_bytes(resealed(lambda fields: fields.update({field: value})))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"neurons": 1000}, "table size"),
        ({"neurons": 4}, "table size"),
        ({"neurons": 0}, "neurons"),
        ({"taps": 9}, "taps"),
        ({"carry_shift": 32}, "carry_shift"),
        ({"carry_ms": -1}, "carry_ms"),
        ({"sensors": [{"name": "a", "angle_deg": 0}]}, "cells"),
    ],
)
def test_a_grown_header_that_lies_is_refused(changes, named):
    with pytest.raises(ModelError, match=named):
        model_from_bytes(resealed(lambda fields: fields.update(changes), 2, data=GROWN))


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 14) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["name", "angle_deg"]), inner),
    max_leaves=6,
)


@settings(max_examples=300)
@given(st.lists(st.integers(0, 99), min_size=1, max_size=4), json_values, st.booleans())
def test_no_header_that_passes_can_index_out_of_bounds(path, value, is_grown):
    def change(node):
        for depth, step in enumerate(path, 1):
            key = list(node)[step % len(node)] if isinstance(node, dict) else step % len(node)
            if depth == len(path) or not (isinstance(node[key], list | dict) and node[key]):
                node[key] = value
                return
            node = node[key]

    data = resealed(change, 2, data=GROWN) if is_grown else resealed(change)
    with suppress(ModelError):  # the plain recall raises IndexError where viper would stray
        network = Network(data, Header(data))
        assert all(network.classify(row) < 3 for row in random_rows(random_model()).tolist())


def test_wrong_tables_fail_the_test_vectors():
    with pytest.raises(ModelError, match="test vectors"):
        model_from_bytes(resealed(tables=bytes(Header(DATA).table_bytes)))


@pytest.mark.parametrize(
    ("data", "cause"),
    [(resealed(version=3), "needs a newer Noctule"), (b"", "not a Noctule model"), (b"1,2\n", "not a Noctule model")],
)
def test_the_command_line_names_the_file_and_the_cause(noctule, tmp_path, data, cause):
    (tmp_path / "m.gcn").write_bytes(data)
    sentence = noctule("inspect", tmp_path / "m.gcn").refusal()
    assert "m.gcn" in sentence and cause in sentence


def test_inspect_describes_and_draws(noctule, tmp_path, drawn):
    (tmp_path / "m.gcn").write_bytes(DATA)
    figures = noctule("inspect", tmp_path / "m.gcn", "--json", "--out", tmp_path / "m.png").json
    assert (figures["table_bytes"], figures["classes"]) == (12 * (8 + 4 + 3) * 3 // 2, ["c0", "c1", "c2"])
    architecture = model_from_bytes(DATA).architecture
    matrix, *layers = drawn["m.png"].axes
    for text, cell in zip(matrix.texts, architecture.matrix.cells, strict=True):
        assert text.get_text() == (f"> {cell.level}" if isinstance(cell, Threshold) else f"Gray bit {cell.bit}")
    assert [axes.get_title() for axes in layers] == ["Pre 1", "Pre 2", "Main 1"]
    outlined = 7  # the middle of 4 rows of 3
    read = [*architecture.pre_group.taps[outlined], *architecture.main_group.taps[outlined]]
    for axes, taps in zip(layers, read, strict=True):
        assert set(axes.images[0].get_array().ravel().nonzero()[0]) == set(taps) - {-1}
    assert "unknown" in noctule("inspect", tmp_path / "m.gcn").out
    assert "end it in .png" in noctule("inspect", tmp_path / "m.gcn", "--out", tmp_path / "m.gcn").refusal()


def test_inspect_counts_and_draws_a_grown_models_taps(noctule, tmp_path, drawn):
    model = grown_model(neurons=27)
    (tmp_path / "m.gcn").write_bytes(data := model_to_bytes(model))
    figures = noctule("inspect", tmp_path / "m.gcn", "--json", "--out", tmp_path / "m.png").json
    assert (figures["table_bytes"], figures["model_bytes"], figures["neurons"]) == (27 * 32, 27 * 44, 27)
    assert struct.unpack_from(PREAMBLE, data)[1:3] == (2, figures["model_bytes"])
    captions = [text.get_text() for axes in drawn["m.png"].axes for text in axes.texts]
    assert captions == [f"> {cell.level}" for cell in model.architecture.matrix.cells]
