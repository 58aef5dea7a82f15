"""The trial drive that follows `evolve` from a log."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from noctule.cli.driving_output import print_driving_score
from noctule.cli.output import note
from noctule.errors import BadInput

if TYPE_CHECKING:
    from noctule.gcn.model import Model


def trial_drive(model: "Model", robot_file: Path | None, seed: int, jobs: int | None) -> dict[str, Any] | None:
    """None, with a note, if the model cannot be tried."""
    from noctule.driving.trial_drive import try_model
    from noctule_sim.spec.robot import load_robot

    try:
        return try_model(model, load_robot(robot_file) if robot_file else None, seed=seed, jobs=jobs)
    except BadInput as error:
        note(f"The model was not tried in the simulator. {error}")
        return None


def print_trial_drive(figures: Mapping[str, Any]) -> None:
    from noctule.driving.trial_drive import shortcomings

    print()
    print_driving_score(figures, "this model", f"simulated rooms of {figures['suite']}")
    if faults := shortcomings(figures):
        print(
            f"\nIt loses to a robot that goes straight and leaves all turning to the guard: it {' and '.join(faults)}. "
            "Record more driving, in more places and with turns both ways."
        )
