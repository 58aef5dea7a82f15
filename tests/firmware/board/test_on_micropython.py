"""The firmware as a board gets it, on MicroPython's Unix port."""

import ast
import json
import subprocess

import pytest
from hypothesis import given, settings

from noctule.gcn.file import model_to_bytes
from noctule.gcn.recall import class_totals
from noctule.link.bundle import for_the_board, package_files, sources
from tests.support.models import any_model, random_model, random_rows
from tests.support.robots import write_firmware

ALLOCATES_NOTHING = """
import json, micropython, sys
from noctule_fw.model import network
model, rows = network.load("model.gcn"), json.load(open("rows.json"))
totals = [model.totals_for(row) for row in rows]
if "viper" in network.recall.__name__:
    row = rows[0]
    micropython.heap_lock()
    model.predict(row)
    micropython.heap_unlock()
print(json.dumps([network.recall.__name__, totals]))
"""


@pytest.fixture(scope="module")
def board_root(tmp_path_factory):
    return write_firmware(tmp_path_factory.mktemp("board"))


def run(micropython, folder, code):
    result = subprocess.run([micropython, "-c", code], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def recall(micropython, root, model):
    rows = random_rows(model)
    (root / "model.gcn").write_bytes(model_to_bytes(model))
    (root / "rows.json").write_text(json.dumps(rows.tolist()))
    kernels, totals = json.loads(run(micropython, root, ALLOCATES_NOTHING))
    assert totals == class_totals(model.architecture, model.scores, model.architecture.matrix.encode(rows)).tolist()
    return kernels


@settings(max_examples=150)
@given(any_model)
def test_viper_equals_numba_and_allocates_nothing(micropython, board_root, model):
    assert recall(micropython, board_root, model) == "noctule_fw.model.recall_viper"


@pytest.mark.parametrize("classes", [8, 16])
def test_the_largest_sums_do_not_spill_between_lanes(micropython, board_root, classes):
    model = random_model(shape=(32, 16), classes=classes, pre=(1,) * 8)
    model.scores[:] = 15
    assert "viper" in recall(micropython, board_root, model)


def test_a_port_without_viper_runs_the_plain_twin(micropython, tmp_path):
    viper = write_firmware(tmp_path) / "noctule_fw/model/recall_viper.py"
    viper.write_text(viper.read_text().replace("@micropython.viper", "@micropython.absent"))
    assert recall(micropython, tmp_path, random_model(main=(2,), passes=3)) == "noctule_fw.model.recall"


def test_every_portable_module_imports(micropython, board_root):
    modules = [path.removesuffix(".py").replace("/", ".") for path in package_files() if "/board/" not in path]
    assert run(micropython, board_root, f"import {', '.join(modules)}; print('all')") == "all\n"


def test_lean_sources_keep_their_line_numbers_and_need_no_constant_that_is_gone():
    def statements(source):
        nodes = ast.walk(ast.parse(source))
        return sorted((node.lineno, type(node).__name__) for node in nodes if isinstance(node, ast.Return | ast.Raise))

    folded = 0
    for path, source in sources().items():
        assert statements(for_the_board(path)) == statements(source)
        for node in ast.walk(ast.parse(for_the_board(path))):
            if isinstance(node, ast.ImportFrom) and (origin := node.module.replace(".", "/") + ".py") in sources():
                assert all(alias.name in for_the_board(origin) for alias in node.names)
        folded += "MAX_SONARS" in source and "MAX_SONARS" not in for_the_board(path)
    assert folded >= 2
