"""A short drive in the simulator for a model from a log, as agreeing with a log does not show that it can drive."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from noctule.cli.driving_output import print_driving_score
from noctule.cli.output import note
from noctule.errors import BadInput

if TYPE_CHECKING:
    from noctule.gcn.model import Model

_SUITE = "flat"
_ROOMS = 100


def trial_drive(model: "Model", robot_file: Path | None, seed: int, jobs: int | None) -> dict[str, Any] | None:
    """The figures of `score --wander`, and the verdict. With no robot file, the robot has the model's own sonars."""
    from noctule.driving.score import score_driver
    from noctule_sim.spec.robot import Robot, load_robot
    from noctule_sim.spec.settings import overridden

    sonars = [{"name": f"sonar_{index}", "angle_deg": sensor.angle_deg} for index, sensor in enumerate(model.sensors)]
    try:
        robot = load_robot(robot_file) if robot_file else overridden(Robot(), {"sonar": sonars})
        score = score_driver(
            model, _SUITE, _ROOMS, robot=robot, wander=True, baselines=["straight"], seed=seed, jobs=jobs
        )
    except BadInput as error:
        note(f"The model was not tried in the simulator. {error}")
        return None
    figures = score.figures()
    return {"suite": _SUITE, **figures, "beats_straight": not _faults(figures)}


def print_trial_drive(figures: Mapping[str, Any]) -> None:
    print()
    print_driving_score(figures, "this model", f"simulated rooms of {_SUITE}")
    if faults := _faults(figures):
        print(
            f"\nIt loses to a robot that goes straight and leaves all turning to the guard: it {' and '.join(faults)}. "
            "Record more driving, in more places and with turns both ways."
        )


def _faults(figures: Mapping[str, Any]) -> list[str]:
    straight = figures["baselines"]["straight"]
    faults = {
        "covers no more floor": figures["cells_visited"] <= straight["cells_visited"],
        "collides more often": figures["collision_rate"] > straight["collision_rate"],
    }
    return [fault for fault, is_shown in faults.items() if is_shown]
