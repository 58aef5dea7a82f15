"""Each run is a new process, on a copy of the firmware and the simulator, so that the test can edit them."""

import os
import shutil
import subprocess
import sys

import noctule_fw
import noctule_sim

KERNEL = """
from mine import own
from noctule_fw import limits
from noctule_sim.tables import TABLE
from noctule_sim.kernels.compiled import compiled

@compiled
def read():
    return limits.LIMIT, TABLE[0], own.LIMIT
"""
SOURCES = {
    "noctule_fw/limits.py": "LIMIT = {}",
    "noctule_sim/tables.py": "TABLE = bytes([{}])",
    "mine/own.py": "LIMIT = {}",
}


def test_no_edit_is_hidden_by_the_cache_and_no_dead_file_is_kept(tmp_path):
    for package in (noctule_fw, noctule_sim):
        shutil.copytree(package.__path__[0], tmp_path / package.__name__, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/reader.py").write_text(KERNEL)

    def values_and_cache_hits(*values):
        for (name, source), value in zip(SOURCES.items(), values, strict=True):
            (tmp_path / name).write_text(source.format(value))
        script = "from mine.reader import read; print(*read(), len(read.stats.cache_hits))"
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        output = subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path, env=environment)
        return [int(word) for word in output.split()]

    assert values_and_cache_hits(1, 1, 1) == [1, 1, 1, 0]
    assert values_and_cache_hits(2, 1, 1) == [2, 1, 1, 0]
    assert values_and_cache_hits(2, 2, 1) == [2, 2, 1, 0]
    assert values_and_cache_hits(2, 2, 2) == [2, 2, 2, 0]
    assert values_and_cache_hits(2, 2, 2) == [2, 2, 2, 1]
    assert sorted(path.suffix for path in (tmp_path / "cache").rglob("*.nb?")) == [".nbc", ".nbi"]


def test_of_two_processes_that_need_a_kernel_one_compiles_it_and_the_other_loads_that(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/one.py").write_text(
        "from noctule_sim.kernels.compiled import compiled\none = compiled(lambda: 1)"
    )
    script = "from mine.one import one; print(flush=True); input(); print(one(), len(one.stats.cache_hits))"
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    options = {"cwd": tmp_path, "env": environment, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    processes = [subprocess.Popen([sys.executable, "-Bc", script], **options) for _ in range(2)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    assert sorted(process.communicate()[0].split() for process in processes) == [[b"1", b"0"], [b"1", b"1"]]
