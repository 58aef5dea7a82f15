import numpy as np

from noctule import PRETRAINED_MODEL, demo
from noctule.driving.trace import trace_drive
from noctule.gcn.file import load_model
from noctule.logs.log import read_logs
from noctule_sim.rooms.suites import SUITES, draw_room
from tools.bench.virtual import virtual_outcomes

TINY = "teacher_rounds=1 final_rounds=1 generations=1 examples=800 training_rooms=30 judging_rooms=6 validation_rooms=5"


def test_the_demo_evolves_scores_draws_drives_and_keeps_earlier_logs(noctule, tmp_path, monkeypatch, drawn):
    for name, value in (("_WANDER_ROOMS", 5), ("_GOAL_ROOMS", 8), ("_DRIVE_S", 3)):
        monkeypatch.setattr(f"noctule.demo.{name}", value)
    trips = demo._trips  # a driver that is evolved as briefly as this would take minutes to get anywhere
    monkeypatch.setattr(demo, "_trips", lambda files, seed: trips(files | {"model": PRETRAINED_MODEL}, seed))
    (tmp_path / "drive-1.csv").write_text("mine")
    (tmp_path / "drive-2.png").write_text("mine")
    outcome = noctule("demo", "--out", tmp_path, *(f"--set={setting}" for setting in TINY.split()))
    assert outcome.code == 0 and "hand-written rule" in outcome.out and "noctule init" in outcome.out
    assert "8 test rooms of home, seeking a goal" in outcome.out
    assert "sent it to the" in outcome.out and len(drawn["trip.png"].axes[0].lines[-1].get_xdata()) > 100
    assert "without telling it where it was" in outcome.out and "It found itself after" in outcome.out
    assert [line.get_label() for line in drawn["found.png"].axes[0].lines[-2:]] == ["searching", "on its way"]
    wander = trace_drive(load_model(tmp_path / "driver.gcn"), draw_room(SUITES["clutter"], 0), wander=True)
    assert any(np.array_equal(line.get_xydata(), wander.places_m) for line in drawn["wander.png"].axes[0].lines)
    assert len(read_logs([tmp_path / "drive-3.csv"], labelled=False).distances_mm) > 90
    assert (tmp_path / "drive-1.csv").read_text() == (tmp_path / "drive-2.png").read_text() == "mine"
    assert "--force" in noctule("demo", "--out", tmp_path).refusal()


def test_the_pretrained_model_takes_the_virtual_robot_to_its_goals():
    assert virtual_outcomes("clutter", 6) == {"goal": 6}
