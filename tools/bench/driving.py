"""How the ready model does in test rooms: `python -m tools.bench.driving NAME...`."""

import argparse
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from noctule import PRETRAINED_MODEL
from noctule.driving.environments import Environments
from noctule.driving.score import score_driver
from noctule.gcn.cost import decision_us
from noctule.gcn.file import load_model
from noctule_sim.rooms.suites import SUITES, Split
from noctule_sim.sonar.rule import Gains, Rule
from noctule_sim.sonar.runs import rates
from noctule_sim.sonar.world import World
from noctule_sim.spec.robot import Body, Robot, Wheels

ROOMS = 1000
ROBOTS = {
    "default": Robot(),
    "500 mm/s": Robot(wheels=Wheels(top_speed_mm_s=500)),
    "800 mm/s": Robot(wheels=Wheels(top_speed_mm_s=800)),
    "big": Robot(body=Body(radius_mm=150, sonar_mount_mm=130), wheels=Wheels(track_mm=250)),
    "lagging": Robot(wheels=Wheels(top_speed_mm_s=400, lag_ms=400)),
}
Tree = dict[str, Any]


def scored(**options: Any) -> Tree:  # noqa: ANN401
    model = load_model(PRETRAINED_MODEL)
    return {
        "table_bytes": model.architecture.table_bytes,
        "decision_us": decision_us(model.architecture, len(model.sensors)),
        **{suite: score_driver(model, suite, ROOMS, **options).figures() for suite in SUITES},
    }


def goals() -> Tree:
    return scored()


def wandering() -> Tree:
    return scored(wander=True)


def stress() -> Tree:
    return scored(stress=True, baselines=["rule"])


def robots() -> Tree:
    """The pretrained model wanders on robots that it was not evolved for."""
    model = load_model(PRETRAINED_MODEL)
    return {
        name: score_driver(model, "clutter", ROOMS, robot=robot, wander=True, baselines=[]).figures()
        for name, robot in ROBOTS.items()
    }


def tune_rule(generations: int = 12, population: int = 20, rooms: int = 360) -> Tree:
    """The cross-entropy method on the rule's gains, with new validation rooms in each generation."""
    rng, environments = np.random.default_rng(0), Environments(World(), Robot(), 0)
    centre, spread = np.log(Gains()), np.full(len(Gains()), 0.3)
    for generation in range(generations):
        trial = environments.trial(Split.VALIDATION, range(generation * rooms, (generation + 1) * rooms))
        candidates = centre + spread * rng.standard_normal((population, len(centre)))
        drove = [rates(trial.run(Rule(Gains(*np.exp(logs).tolist())))) for logs in candidates]
        losses = [row["seconds"] / 400 + 2 * row["collision_rate"] - row["goal_rate"] for row in drove]
        best = candidates[np.argsort(losses)[: population // 3]]
        centre, spread = best.mean(axis=0), 0.7 * spread + 0.3 * np.sqrt(((best - centre) ** 2).mean(axis=0))
    return dict(zip(Gains._fields, np.exp(centre).round(1).tolist(), strict=True))


if __name__ == "__main__":
    benchmarks: list[Callable[[], Tree]] = [goals, wandering, stress, robots, tune_rule]
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=by_name)
    print(json.dumps({name: by_name[name]() for name in parser.parse_args().names}, indent=2))
