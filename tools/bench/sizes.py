"""Goals in `flat` against bytes, for searched wiring, random wiring and the tree: `python -m tools.bench.sizes`.

All of them learn from the teacher of one default run. It prints its figures and draws docs/images/sizes.png.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from noctule.driving.drivers.tree_driver import grow_tree
from noctule.driving.evolve import evolve_driver
from noctule.driving.score import score_driver
from noctule.driving.settings import DriverSearch
from noctule.driving.training.recipes import Recipe
from noctule.gcn.file import load_model, save_model
from noctule.gcn.model import Model
from noctule.plots.canvas import new_figure, save_figure
from noctule.progress import silent
from noctule.runs.folder import RunFolder, saved_settings
from noctule_sim.sonar.bodies import draw_noise
from noctule_sim.sonar.observations import Controller
from noctule_sim.sonar.rule import Rule
from noctule_sim.sonar.runs import Trial
from noctule_sim.spec.robot import Robot
from tools.bench.driving import Tree
from tools.bench.wall import BYTES_PER_SPLIT

SEED = 0
BUDGETS = {256: "256 B", 1024: "1 KiB", 4096: "4 KiB", 16_384: "16 KiB"}
FOLDER = Path("out/driving")  # a later call resumes or reuses its models
PICTURE = Path("docs/images/sizes.png")
ROOMS = 3000
_TREE_RUNS, _TREE_EXAMPLES = 400, 300_000


def sizes() -> Tree:
    """The tree gets as many bytes as the searched model's tables and taps together."""
    evolve_driver(DriverSearch(), seed=SEED, out=FOLDER / "default.gcn", resume=True)
    run = FOLDER / "default.gcn.run"
    taught = Recipe(DriverSearch(), Robot(), SEED, None, RunFolder(run, saved_settings(run)), silent)
    teacher, critic = taught.teach()  # from its checkpoint

    def grown(max_bytes: int, wiring: str) -> Model:
        settings = DriverSearch.model_validate({"max_bytes": max_bytes, "wiring": wiring})
        path = FOLDER / f"{wiring}-{max_bytes}.gcn"
        if not path.exists():
            save_model(replace(taught, settings=settings, folder=None).by_growth(teacher, critic)[0], path)
        return load_model(path)

    noise = draw_noise(np.random.default_rng(SEED), _TREE_RUNS)
    trials = [Trial(taught.rooms.scenery, taught.robot, taught.settings, noise)]
    curves: Tree = {"searched wiring": [], "random wiring": [], "decision tree": []}
    for max_bytes in BUDGETS:
        searched, random = grown(max_bytes, "evolved"), grown(max_bytes, "random")
        size, splits = searched.architecture.model_bytes, searched.architecture.model_bytes // BYTES_PER_SPLIT
        tree = grow_tree(teacher, trials, _TREE_EXAMPLES, leaves=splits + 1)
        drove = _in_flat(searched), _in_flat(random), _in_flat(tree)
        all_bytes = size, random.architecture.model_bytes, splits * BYTES_PER_SPLIT
        for curve, own, model_bytes in zip(curves.values(), drove, all_bytes, strict=True):
            curve.append({"max_bytes": max_bytes, "model_bytes": model_bytes, **own})
    return {"curves": curves, "levels": {"teacher": _in_flat(teacher), "hand-written rule": _in_flat(Rule())}}


def _in_flat(driver: Model | Controller) -> Tree:
    figures = score_driver(driver, "flat", ROOMS, baselines=[]).figures()
    return {key: figures[key] for key in ("goal_rate", "goal_interval", "collision_rate", "seconds")}


def draw(figures: Tree, path: Path) -> None:
    figure = new_figure(7, 4)
    axes = figure.subplots()
    for name, points in figures["curves"].items():
        budgets = [point["max_bytes"] for point in points]
        (line,) = axes.plot(budgets, [100 * point["goal_rate"] for point in points], marker="o", label=name)
        lows, highs = 100 * np.transpose([point["goal_interval"] for point in points])
        axes.fill_between(budgets, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)
    for (name, level), style in zip(figures["levels"].items(), ("--", ":"), strict=True):
        axes.axhline(100 * level["goal_rate"], color="grey", linestyle=style, label=name)
    axes.set_xscale("log", base=2)
    axes.set_xticks(list(BUDGETS), list(BUDGETS.values()))
    axes.set(xlabel="budget for tables (--max-bytes)", ylabel="goals in flat, % (95% interval)")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    save_figure(figure, path)


if __name__ == "__main__":
    measured = sizes()
    print(json.dumps(measured, indent=2))
    draw(measured, PICTURE)
