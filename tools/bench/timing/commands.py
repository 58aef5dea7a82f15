"""Time and memory of every command, on a small and a large input: `python -m tools.bench commands first`."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from noctule.robot.describing.template import robot_toml
from noctule_sim.rooms.suites import SUITES, draw_room
from noctule_sim.rooms.world_file import WorldFile
from tools.usage import usage_of
from tools.wall_data import COLUMNS, TRAINING_ROWS, wall_path

_FAN = f"--sensors {COLUMNS['fan']} --label 25 --unit m"
_HOUR_COPIES, _HUGE_BYTES = 60, 198_000_000
_ON_THE_DESKTOP = (
    "--help",
    "init --gyro mpu6050 --encoders slotted --force",
    "inspect default",
    "export default --out exported --force",
    f"evolve fan.data {_FAN} --out fan.gcn --force",
    f"evolve fan-10.data {_FAN} --out fan-10.gcn --force",
    "evolve minute.csv --out minute.gcn --force",
    "evolve hour.csv --out hour.gcn --force",
    f"score fan.gcn fan.data {_FAN}",
    "score default hour.csv",
    f"predict fan.gcn fan.data {_FAN}",
    "predict default hour.csv",
    "inspect minute.csv",
    "inspect huge.csv",
    "plot minute.csv --force",
    "plot hour.csv --force",
    "convert minute.csv --force",
    "convert hour.csv --force",
    "import small.png --width-m 10 --out small.toml --force",
    "import large.png --width-m 10 --out large.toml --force",
    "score default --rooms 3",
    "score default --alone",
    "score default",
    "score default --suite home --alone",
    "score default --tour --rooms 40",
    "sim default --out run.png --force",
    "sim default --out run.gif --force",
    "sim default --tour --out tour.png --force",
    "sim default --tour --out tour.gif --force",
    "arena evolve --out agent.json --force",
    "arena score agent.json",
    "arena probe agent.json",
    "arena replay agent.json --out life.gif --force",
    "demo --force",
)
_ON_A_BOARD = (
    "flash default --world home.toml",
    "check",
    "drive --auto --seconds 1",
    "log --seconds 1 --out second.csv --force",
    "mark here",
    "stop",
)
_FIRST_RUNS = (
    f"evolve fan.data {_FAN} --out fan.gcn --force",
    "import small.png --width-m 10 --out small.toml --force",
    "sim default --out run.png --force",
    "sim default --tour --out tour.png --force",
    "arena evolve --method paper --out agent.json --force",
)


def rows() -> Iterator[tuple[str, str]]:
    """Run it twice, as the first run compiles."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _write_inputs()
        _write_logs()
        yield from map(_timed, _ON_THE_DESKTOP)
        Path("robot.toml").write_text(robot_toml(measured=True, gyro="mpu6050", encoders="slotted"))
        with virtual_robot() as port:
            yield from (_timed(command, "--port", port) for command in _ON_A_BOARD)


def first_runs() -> Iterator[tuple[str, str]]:
    """Each with empty caches, as after an install."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _write_inputs()
        Path("robot.toml").write_text(robot_toml(gyro="mpu6050", encoders="slotted"))
        for command in _FIRST_RUNS:
            cache = tempfile.mkdtemp(dir=folder)
            yield _timed(command, NUMBA_CACHE_DIR=cache, XDG_CACHE_HOME=cache)


def _timed(command: str, *more: str, **environment: str) -> tuple[str, str]:
    usage = usage_of(*shlex.split(command), *more, **environment)
    return f"`{command}`", f"{usage.wall_s:.1f} s, {usage.cpu_s:.1f} CPU s, {usage.peak_mib} MiB"


def _write_inputs() -> None:
    fan = "".join(Path(wall_path()).read_text().splitlines(keepends=True)[:TRAINING_ROWS])
    Path("fan.data").write_text(fan)
    Path("fan-10.data").write_text(10 * fan)
    home = draw_room(SUITES["home"], 0, seed=0)
    Path("home.toml").write_text(WorldFile.of(home).text())
    points = np.moveaxis(np.mgrid[home.size[1] : 0 : -0.02, : home.size[0] : 0.02][::-1], 0, -1)
    picture = Image.fromarray(home.clearances_m(points).reshape(points.shape[:2]) > 0.01).convert("L")
    picture.save("small.png")
    picture.resize((8 * picture.width, 8 * picture.height)).save("large.png")


def _write_logs() -> None:
    Path("shy.py").write_text("def drive(seen):\n    return 60 * (seen.distances_mm[:, 2:5].min(axis=1) < 500)\n")
    with virtual_robot("--speed", "5") as port:
        usage_of("flash", "default", "--port", port)
        usage_of("drive", "--driver", "shy.py:drive", "--seconds", "60", "--log", "minute.csv", "--port", port)
    _repeat_minute(Path("hour.csv"), _HOUR_COPIES)
    _repeat_minute(Path("huge.csv"), _HUGE_BYTES * _HOUR_COPIES // os.path.getsize("hour.csv"))


def _repeat_minute(path: Path, copies: int) -> None:
    """With a clock that runs on."""
    header, *lines = Path("minute.csv").read_text().splitlines(keepends=True)
    split = [line.split(",", 1) for line in lines]
    with path.open("w") as file:
        file.write(header)
        for copy in range(copies):
            file.writelines(f"{int(time_ms) + 30 * len(lines) * copy},{rest}" for time_ms, rest in split)


@contextmanager
def virtual_robot(*options: str) -> Iterator[str]:
    command = [sys.executable, "-m", "noctule", "emulate", "--world", "home.toml", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
