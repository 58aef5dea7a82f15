"""The drivers that `score` and `sim` are given by name."""

from pathlib import Path
from typing import TYPE_CHECKING

from noctule import PRETRAINED_MODEL
from noctule.cli.options import fitted
from noctule.errors import BadInput

if TYPE_CHECKING:
    from noctule_sim.sonar.observations import Controller
    from noctule_sim.spec.robot import Robot


def compared_drivers(models: list[Path], spec: str | None, robot: "Robot") -> dict[str, "Controller"]:
    """By the names that were typed."""
    from noctule.driving.score import BASELINES

    drivers: dict[str, Controller] = {}
    for place, model in enumerate(models, 1):
        name = "default" if model == PRETRAINED_MODEL else str(model)
        drivers[f"{name} ({place})" if name in (*drivers, *BASELINES) else name] = chosen_driver(model, None, robot)
    return drivers | ({spec: chosen_driver(None, spec, robot)} if spec else {})


def chosen_driver(model: Path | None, spec: str | None, robot: "Robot") -> "Controller":
    from noctule.driving.drivers.model_driver import model_driver
    from noctule.gcn.file import load_model
    from noctule_sim.sonar.user_driver import load_driver

    if model and not spec:
        name = "The default model" if model == PRETRAINED_MODEL else str(model)
        return model_driver(load_model(fitted(model, robot.angles_deg)), robot, name)
    if spec and not model:
        return load_driver(spec)
    raise BadInput("Give either a model, such as `default`, or --driver file.py:function.")
