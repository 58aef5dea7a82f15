import csv
import json
import shutil

import joblib
import pytest
from PIL import Image

from noctule.arena.agent import load_agent
from noctule.arena.evolve import Experiment
from noctule.arena.replay import record_life
from noctule.arena.study import study

QUICK = ["--set", "generations=3", "--set", "life_steps=300", "--set", "population=10", "--lives", 16]


def test_evolve_writes_an_agent_that_scores_as_it_said(noctule, tmp_path, drawn):
    out = tmp_path / "a.json"
    evolved = noctule("arena", "evolve", "--out", out, "--preset", "no-cue", *QUICK, "--json")
    assert "Evolving 3/3" in evolved.err
    assert noctule("arena", "score", out, "--lives", 16, "--json").json == evolved.json
    assert evolved.json["mean_fitness"] == evolved.json["small_hits"] - evolved.json["big_hits"]
    settings = json.loads((tmp_path / "a.json.run" / "settings.json").read_text())
    assert (settings["world"]["fog"], settings["search"]["population"]) == ("removed", 10)
    rows = list(csv.DictReader((tmp_path / "a.json.run" / "generations.csv").read_text().splitlines()))
    assert len(rows) == 3
    assert {line.get_label(): line.get_xydata().tolist() for line in drawn["fitness.png"].axes[0].lines} == {
        f"{kind} fitness": [[int(row["generation"]), pytest.approx(float(row[f"{kind}_fitness"]))] for row in rows]
        for kind in ("best", "mean")
    }


def test_evolve_replaces_a_run_only_by_force(noctule, tmp_path):
    command = ["arena", "evolve", "--out", out := tmp_path / "a.json", "--method", "paper", *QUICK]
    assert "over 16 fresh lives" in noctule(*command).out
    first = out.read_bytes()
    assert "--force" in noctule(*command, "--seed", 1).refusal()
    assert "seed = 0, not 1" in noctule(*command, "--seed", 1, "--resume").refusal()
    assert out.read_bytes() == first
    assert noctule(*command, "--seed", 1, "--force").code == 0
    assert out.read_bytes() != first


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--set max_sped=1", "no key 'max_sped'; the nearest is max_speed"),
        ("--set small_circles=20", "30 circles do not fit on 25 cells"),
        ("--set small_circles=0 --set big_circles=0", "needs a circle"),
        ("--set big_diameter=12", "fill a cell of side 12"),
        ("--set small_diameter=2", "small_diameter is above"),
        ("--set fog=thick", "fog cannot be 'thick'"),
        ("--set max_speed=nan", "max_speed cannot be"),
        ("--set population=1", "population cannot be"),
        ("--set population=10000 --set hidden_units=64", "over the limit"),
        ("--set elites=2", "no key 'elites'"),
        ("--method paper --set elites=21", "21 elites are more than the 20 parents"),
        ("--preset fast", "no preset 'fast'; the presets are default, slow-turn, no-cue"),
    ],
)
def test_bad_settings_get_one_short_sentence_and_write_nothing(noctule, tmp_path, arguments, words):
    sentence = noctule("arena", "evolve", "--out", tmp_path / "a.json", *arguments.split()).refusal()
    assert words in sentence
    assert "{" not in sentence
    assert list(tmp_path.iterdir()) == []


def test_score_takes_another_world(noctule, sample):
    command = ["arena", "score", sample, "--lives", 16, "--json"]
    assert noctule(*command).json["small_hits"] > 4
    assert noctule(*command, "--preset", "no-cue").json["small_hits"] < 2
    assert noctule(*command, "--set", "max_speed=0").json["small_hits"] == 0


def test_replay_draws_a_gif_beside_the_agent_or_a_still(noctule, sample, tmp_path, drawn):
    agent = shutil.copy(sample, tmp_path / "a.json")
    replayed = noctule("arena", "replay", agent, "--steps", 5, "--json").json
    assert replayed["small_hits"] == noctule("arena", "score", agent, "--lives", 1, "--json").json["small_hits"]
    with Image.open(tmp_path / "a.json.gif") as gif:
        assert gif.n_frames == 6
    assert "life 2" in noctule("arena", "replay", agent, "--life", 2, "--out", tmp_path / "a.png").out
    (arena, retina, _), life = drawn["a.png"].axes, record_life(load_agent(agent), life=2)
    path, view = arena.lines[0].get_xydata(), retina.images[0].get_array()
    assert len(path) > life.hit_steps.max() > 0 and (path == life.poses[0, : len(path), :2]).all()
    assert view.any() and (view == life.retinas[0, :300]).all()
    hollow = (arena.collections[0].get_facecolors() == 1).all(axis=1)
    assert hollow.tolist() == (life.hit_steps[0] > 0).tolist()


@pytest.mark.parametrize("command", ["replay", "probe"])
def test_a_picture_never_replaces_the_agent(noctule, sample, tmp_path, command):
    agent = shutil.copy(sample, tmp_path / "a.json")
    outcome = noctule("arena", command, agent, "--out", agent)
    assert outcome.err == outcome.refusal() + "\n"
    assert "end it in" in outcome.refusal()
    (tmp_path / "link.png").symlink_to(agent)
    assert "also an input" in noctule("arena", command, agent, "--out", tmp_path / "link.png", "--force").refusal()
    assert agent.read_bytes() == sample.read_bytes()


def test_probe_reports_every_test(noctule, sample, tmp_path, drawn):
    command = ["arena", "probe", sample, "--lives", 32, "--set", "life_steps=2000"]
    found = noctule(*command, "--json", "--out", tmp_path / "probe.png").json
    assert found["small_hits"] > 2 > 0.5 > found["conditions"]["point_body"]["small_hits"]
    assert found["psychometric"]["unchanged"]["diameters"][::10] == [0.25, 1.5]
    assert f"{found['encounters']['big']['oscillation_distance']:.2f}" in noctule(*command).out
    conditions, curves, _, _ = drawn["probe.png"].axes
    for size, bars in zip(("small", "big"), conditions.containers, strict=True):
        assert list(bars.datavalues) == [figures[f"{size}_hits"] for figures in found["conditions"].values()]
    assert [list(line.get_ydata()) for line in curves.lines] == [c["hit_rates"] for c in found["psychometric"].values()]


def test_reproduce_writes_the_figures_and_tables_and_keeps_them(noctule, tmp_path, drawn):
    options = ["--preset", "slow-turn", *QUICK, "--json"]
    command = ["reproduce", "arena", "--out", out := tmp_path / "paper", "--seeds", 2, *options]
    result = noctule(*command).json["presets"]["slow-turn"]
    pictures = {path.name for path in (out / "slow-turn").glob("*.png")}
    assert pictures == {"figure-3.png", "figure-5.png", "figure-6.png", "probe.png"}
    assert [len(line.get_xdata()) for line in drawn["figure-3.png"].axes[0].lines] == [3, 3]
    for name, size, panel in (("figure-5.png", "Small", 2), ("figure-6.png", "Big", 3)):
        alone, in_probe = drawn[name].axes[0], drawn["probe.png"].axes[panel]
        assert alone.get_title().startswith(size) and alone.get_title() == in_probe.get_title()
        assert len(alone.lines) == len(in_probe.lines) > 0
    assert all(verdict["result"] in (out / "claims.md").read_text() for verdict in result["claims"])
    assert [row["seed"] for row in csv.DictReader((out / "seeds.csv").read_text().splitlines())] == ["0", "1"]
    assert "--resume" in noctule(*command).refusal()
    noctule("arena", "evolve", "--out", tmp_path / "a.json", "--method", "paper", "--seed", 1, *options)
    assert (tmp_path / "a.json").read_bytes() == (out / "slow-turn" / "seed-1.json").read_bytes()


def test_seeds_give_the_same_bytes_in_worker_processes(tmp_path):
    experiments = [Experiment.of(method="paper", changes={"generations": 3, "life_steps": 300})]
    here = study(experiments, [0, 1], tmp_path / "here", lives=8, jobs=1)["default"]
    with joblib.parallel_config(backend="loky"):
        there = study(experiments, [0, 1], tmp_path / "there", lives=8, jobs=2)["default"]
    assert [subject.probe.figures() for subject in here] == [subject.probe.figures() for subject in there]
    files = [[path.read_bytes() for path in sorted(tmp_path.glob(f"{side}/*/*.json"))] for side in ("here", "there")]
    assert len(files[0]) == 2
    assert files[0] == files[1]
