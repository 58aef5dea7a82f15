"""A short wander in simulated flats, since agreeing with a log does not show that a model can drive."""

from collections.abc import Mapping
from typing import Any

from noctule.driving.score import score_driver
from noctule.gcn.model import Model
from noctule_sim.spec.robot import Robot
from noctule_sim.spec.settings import overridden

SUITE = "flat"
ROOMS = 100


def try_model(model: Model, robot: Robot | None = None, *, seed: int = 0, jobs: int | None = None) -> dict[str, Any]:
    """A score's figures, and the verdict. With no `robot`, it is the default one with the model's own sonars."""
    sonars = [{"name": f"sonar_{index}", "angle_deg": sensor.angle_deg} for index, sensor in enumerate(model.sensors)]
    robot = robot or overridden(Robot(), {"sonar": sonars})
    score = score_driver(model, SUITE, ROOMS, robot=robot, wander=True, baselines=["straight"], seed=seed, jobs=jobs)
    figures = score.figures()
    return {"suite": SUITE, **figures, "beats_straight": not shortcomings(figures)}


def shortcomings(figures: Mapping[str, Any]) -> list[str]:
    """How it loses to a robot that only goes straight."""
    straight = figures["baselines"]["straight"]
    losses = {
        "covers no more floor": figures["cells_visited"] <= straight["cells_visited"],
        "collides more often": figures["collision_rate"] > straight["collision_rate"],
    }
    return [loss for loss, is_shown in losses.items() if is_shown]
