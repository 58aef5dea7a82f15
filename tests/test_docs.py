"""Every Python example in the docs runs as it is written, among the files that the shell examples make."""

import re
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

from noctule import PRETRAINED_MODEL
from noctule.driving.settings import DriverSearch
from noctule.gcn.file import load_model
from noctule.learning.evolve import LogSearch
from noctule.robot.running.recording import record
from noctule_sim.rooms.world_file import WorldFile
from noctule_sim.sonar.rover import Rover
from noctule_sim.spec.settings import overridden
from tests.support.homes import robot_at_home
from tests.support.robots import served, virtual_robot

ROOT = Path(__file__).parent.parent
EXAMPLES = [
    pytest.param(page, found["code"], id=f"{page.stem}-{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, found in enumerate(re.finditer(r"(?ms)^```python\n(?P<code>.*?)^```", page.read_text("utf-8")), 1)
]
TINY_DRIVER_SEARCH = {
    **{"training_rooms": 12, "judging_rooms": 3, "validation_rooms": 2, "examples": 800},
    **{"generations": 1, "population": 4, "elites": 1, "teacher_rounds": 1, "final_rounds": 1},
    **{"training.robots": 4, "training.updates_a_round": 3},
}


@pytest.fixture(autouse=True)
def small_searches(monkeypatch):
    monkeypatch.setattr("noctule.learning.evolve.LogSearch", partial(LogSearch, generations=1, population=4, elites=1))
    tiny = overridden(DriverSearch.quick(), TINY_DRIVER_SEARCH)
    monkeypatch.setattr(DriverSearch, "quick", lambda: tiny)


@pytest.fixture
def surroundings(code, request, tmp_path, monkeypatch, noctule):
    """Whatever the example mentions. Gives the port's name."""
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        if "train.data" in code or "test.data" in code:
            lines = request.getfixturevalue("wall_following").read_text().splitlines(keepends=True)
            Path("train.data").write_text("".join(lines[:4092]))
            Path("test.data").write_text("".join(lines[-1364:]))
        if 'read_csv("readings.csv")' in code:
            record(
                virtual_robot(Rover(WorldFile(size=(2, 3), start=(1, 1), heading_deg=0).room())).port(),
                Path("readings.csv"),
                seconds=30,
            )
        if "noctule_recall" in code:
            assert noctule("export", "default", "--out", "exported").code == 0
            monkeypatch.chdir("exported")
            monkeypatch.syspath_prepend(Path.cwd())
            stack.callback(forget, "noctule_recall")
        if "distributed" in code:
            from distributed import Client

            # Workers in this process have the small searches, and open no socket.
            monkeypatch.setattr("distributed.Client", partial(Client, processes=False, dashboard_address=None))
        robot = partial(virtual_robot, model=load_model(PRETRAINED_MODEL))
        if "plan_of" in code:
            robot = lambda: robot_at_home(WorldFile(size=(4.1, 3), start=(1, 1), heading_deg=0), None)[0]  # noqa: E731
        yield stack.enter_context(served(robot())) if '"PORT"' in code else "PORT"


def forget(package):
    for name in [name for name in sys.modules if name.partition(".")[0] == package]:
        del sys.modules[name]


@pytest.mark.parametrize(("page", "code"), EXAMPLES)
def test_an_example_runs(page, code, surroundings, noctule):
    lines_above = "\n" * page.read_text("utf-8").partition(code)[0].count("\n")  # so that a traceback shows the page
    names = {"__name__": "__main__"}
    exec(compile(lines_above + code.replace('"PORT"', repr(surroundings)), page, "exec"), names)
    if "front_mm.sem()" in code:  # as the text beside it says
        assert names["front_mm"].sem() / names["log"]["front@0_mm"].sem() == pytest.approx(7**0.5, rel=0.03)
        assert names["front_mm"].median() == pytest.approx(930, abs=40)
    if "def drive(" in code:  # it only defines a driver, so let that drive
        Path("mine.py").write_text(code, "utf-8")
        assert noctule("score", "--driver", "mine.py:drive", "--rooms", 2, "--json").json


def test_no_example_is_missed():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    assert len(EXAMPLES) == sum(len(re.findall(r"(?i)``` ?py", page.read_text("utf-8"))) for page in pages) > 0
