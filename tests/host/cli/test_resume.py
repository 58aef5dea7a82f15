import json
import shutil
from pathlib import Path

import pytest

from noctule.runs.folder import RunFolder
from tests.host.driving.test_evolve import TINY_OPTIONS
from tests.support.drives import OPTIONS, QUICK, drive_rows, write_log

LOGS = ["log.csv", *OPTIONS, *QUICK, "--angles=30,0,-30", "--steer=left=45,straight=0,right=-45"]
ARENA = ["--preset=no-cue", "--method=paper", "--lives=4", "--set=generations=2", "--set=life_steps=100"]
GCN = ["--seeds=1", "--set=generations=1", "--set=population=5", "--set=passes=1"]
ONE_SONAR = "[[sonar]]\nname = 'front'\nangle_deg = 0\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path / "home")
    write_log(Path("log.csv"), drive_rows(200))
    for plots in ("plots.fitness", "arena.plot_probe", "gcn_paper.plot"):  # they take most of the time
        monkeypatch.setattr(f"noctule.{plots}.save_figure", lambda figure, path: None)


@pytest.fixture
def stopped(noctule, monkeypatch):
    """Runs a command as far as its first checkpoint."""

    def call(*arguments):
        def save_and_stop(folder, checkpoint, save=RunFolder.save):
            save(folder, checkpoint)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(RunFolder, "save", save_and_stop)
            return noctule(*arguments, "--jobs=1").refusal(130)

    return call


@pytest.mark.parametrize(
    ("command", "options", "results", "robot_in"),
    [
        ("evolve", LOGS, [""], "."),
        ("evolve", TINY_OPTIONS, [""], "."),
        ("evolve", [*TINY_OPTIONS, "--method=paper"], [""], ".."),
        ("arena evolve", ARENA, [""], "."),
        ("reproduce arena", [*ARENA, "--seeds=1"], ["seeds.csv", "claims.md", "no-cue/seed-3.json"], "."),
        ("reproduce gcn", GCN, ["table.csv", "seeds.csv", "generations.csv"], "."),
    ],
    ids=["logs", "own robot", "default robot", "arena", "reproduce arena", "reproduce gcn"],
)
def test_resume_alone_finishes_a_run_from_anywhere(noctule, stopped, monkeypatch, command, options, results, robot_in):
    Path(robot_in, "robot.toml").write_text(ONE_SONAR)
    start, resume = [*command.split(), *options, "--seed=3"], [*command.split(), "--out", "home/cut", "--resume"]
    whole = noctule(*start, "--out", "whole", "--json", "--jobs=1").json
    assert stopped(*start, "--out", "cut") == f"Stopped. To go on: noctule {command} --out cut --resume"
    assert "--resume" in noctule(*start, "--seed=4", "--out", "cut").refusal()
    monkeypatch.chdir("..")
    assert "seed = 3, not 0" in noctule(*resume, "--seed=0").refusal()
    assert "not 7" in noctule(*resume, "--set=generations=7").refusal()
    assert noctule(*resume, "--json", "--jobs=1").json == whole
    for name in results:
        assert Path("home/cut", name).read_bytes() == Path("home/whole", name).read_bytes()


def test_a_run_follows_its_logs_and_refuses_what_contradicts_it(noctule, stopped, monkeypatch):
    stopped("evolve", *LOGS, "--out", "m.gcn")
    monkeypatch.chdir("..")
    shutil.move("home", "moved")
    resume = ["--out", "moved/m.gcn", "--resume"]
    other = write_log(Path("other.csv"), drive_rows(200, seed=1))
    assert "other rows of logs" in noctule("evolve", *resume, other).refusal()
    assert "angles = 30,0,-30, not 9,0,-9" in noctule("evolve", *resume, "--angles=9,0,-9").refusal()
    assert "a run of `noctule evolve`" in noctule("arena", "evolve", "--out", "moved/m.gcn", "--resume").refusal()
    assert noctule("evolve", *resume).code == 0
    Path("moved/m.gcn.run/options.json").write_text("[]")
    assert "options.json is damaged" in noctule("evolve", *resume).refusal()


def test_a_run_of_another_release_resumes_by_its_whole_command(noctule, stopped):
    stopped("evolve", *LOGS, "--out", "m.gcn")
    Path("m.gcn.run/options.json").unlink()
    settings = Path("m.gcn.run/settings.json")
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"version": "0.0.1", "since_removed": 1}))
    assert "repeat all its arguments with --resume" in noctule("evolve", "--out", "m.gcn", "--resume").refusal()
    outcome = noctule("evolve", *LOGS, "--out", "m.gcn", "--resume")
    assert outcome.code == 0 and "Noctule 0.0.1 started this run" in outcome.err


def test_force_replaces_a_stray_file_but_keeps_a_copy_and_never_an_input(noctule):
    Path("m.gcn").write_text("mine")
    assert "m.gcn exists" in noctule("evolve", *LOGS, "--out", "m.gcn", "--resume").refusal()
    assert noctule("evolve", *LOGS, "--out", "m.gcn", "--force").code == 0
    assert Path("m.gcn.run/replaced-1.gcn").read_text() == "mine"
    Path("link.gcn").symlink_to("log.csv")
    assert "also an input" in noctule("evolve", *LOGS, "--out", "link.gcn", "--force").refusal()
