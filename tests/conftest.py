import gc
import os
import shutil
from dataclasses import dataclass
from json import loads
from pathlib import Path

import pytest
from hypothesis import settings

from noctule.cli.main import run
from noctule.emulation.image import PICO, PICO_W

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return loads(self.out)

    def refusal(self, code=2):
        """The one sentence of a refused command."""
        assert self.code == code, self.out + self.err
        assert self.out == ""
        return self.err.splitlines()[-1]


@pytest.fixture
def noctule(capsys):
    """Runs the command line in this process."""

    def call(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return call


@pytest.fixture(autouse=True)
def own_config_folder(tmp_path, tmp_path_factory, monkeypatch):
    """No test reads or writes the user's keys, or stops a robot that is not its own."""
    monkeypatch.setattr("noctule.link.keys.user_config_path", lambda name: tmp_path / "config")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


def present(path, what):
    """Skips without the file, except under CI, where that is a failure."""
    if not (path and Path(path).is_file()):
        (pytest.fail if os.environ.get("NOCTULE_REQUIRE_ALL") else pytest.skip)(f"needs {what}")
    return Path(path).resolve()


@pytest.fixture(scope="session")
def pico_image():
    return present(PICO.path(), "the Pico image: set NOCTULE_PICO_UF2")


@pytest.fixture(scope="session")
def pico_w_image():
    return present(PICO_W.path(), "the Pico W image: set NOCTULE_PICO_W_UF2")


def pytest_collection_modifyitems(items):
    """Long files go first, or one worker would still be at one when the others have finished."""
    items.sort(key=lambda item: (item.path.name != "test_pico_robot.py", item.path.name != "test_lessons.py"))
    gc.freeze()  # or every full collection walks all that has been imported
    gc.set_threshold(50_000)  # as the command line does


@pytest.fixture(scope="session")
def wall_following():
    return present(os.environ.get("NOCTULE_WALL_FOLLOWING"), "the UCI data: set NOCTULE_WALL_FOLLOWING")


@pytest.fixture(scope="session")
def micropython():
    return present(shutil.which("micropython"), "MicroPython's Unix port on PATH")


@pytest.fixture
def drawn(monkeypatch):
    """By file name, the figure of each still that this test saves."""
    from matplotlib.figure import Figure

    from noctule.plots import canvas

    figures, saved, savefig, write = {}, [], Figure.savefig, canvas.write_whole

    def keep_figure(figure, *arguments, **options):
        saved.append(figure)
        savefig(figure, *arguments, **options)

    def keep_name(path, data):
        figures[path.name] = saved.pop()
        write(path, data)

    monkeypatch.setattr(Figure, "savefig", keep_figure)
    monkeypatch.setattr(canvas, "write_whole", keep_name)
    return figures
