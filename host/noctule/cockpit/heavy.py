"""The work that `jobs.run_apart` does: evolving, comparing, and fitting a floor plan."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from noctule.cockpit.bulletin import Values
from noctule.errors import BadInput
from noctule.progress import Report

if TYPE_CHECKING:
    from noctule_sim.spec.robot import Robot

_BASELINES = {"rule": "Hand-written rule", "straight": "Straight on, guard only"}


def evolve(logs: Sequence[Path], out: Path, robot: "Robot", on_board: bytes | None, report: Report) -> Values:
    """From `logs`, or with none in the simulator. Gives the figures of `compare`, and those of the validation."""
    from noctule.driving.evolve import evolve_driver
    from noctule.driving.settings import DriverSearch
    from noctule.learning.evolve import evolve_from_log
    from noctule.logs.log import read_logs

    def evolving(done: int, total: int, status: str) -> None:
        report(done, total, f"Evolving: {status}")

    if not logs:
        evolve_driver(robot.hearing(DriverSearch.quick()), robot, jobs=_jobs(), out=out, report=evolving)
        return compare(out, robot, on_board, report)
    log = read_logs(logs)
    report(0, 0, f"Learning from {len(log.labels):,} examples")
    evolved = evolve_from_log(log, jobs=_jobs(), out=out, report=evolving)
    figures = compare(out, robot, on_board, report)
    return figures | {"validation": evolved.validation.figures(), "notes": [*evolved.notes, *figures["notes"]]}


def compare(path: Path, robot: "Robot", on_board: bytes | None, report: Report) -> Values:
    """Wandering in the same simulated rooms: this model, the board's, and the baselines."""
    from noctule.driving.drivers.model_driver import model_driver
    from noctule.driving.score import score_driver
    from noctule.driving.trial_drive import ROOMS, SUITE
    from noctule.gcn.file import load_model, model_from_bytes

    report(0, 0, f"Driving in {ROOMS} simulated flats")
    models = {path.name: load_model(path)} | ({"On the board": model_from_bytes(on_board)} if on_board else {})
    found: Values = {"model": path.name, "rooms": ROOMS, "validation": None, "drivers": [], "notes": []}
    try:
        drivers = {name: model_driver(model, robot) for name, model in models.items()}
    except BadInput as error:
        return found | {"notes": [f"It was not tried in the simulator. {error}"]}
    score = score_driver(drivers, SUITE, ROOMS, robot=robot, wander=True, baselines=[*_BASELINES], jobs=_jobs())
    figures = score.figures()
    rows = figures.get("models", {path.name: figures}) | figures["baselines"]
    keys = ("collision_rate", "cells_visited", "blocked_share")
    shown = [{"name": _BASELINES.get(name, name), **{key: row[key] for key in keys}} for name, row in rows.items()]
    return found | {"drivers": shown}


def fit_plan(picture: bytes, name: str, width_m: float, robot: "Robot", report: Report) -> Values:
    from noctule_sim.rooms.floor_plan import fit_world
    from noctule_sim.rooms.maps.floor_map import open_image
    from noctule_sim.rooms.maps.picture import picture_floor

    floor = picture_floor(open_image(io.BytesIO(picture), name), width_m, name)
    return fit_world(floor, robot).world.model_dump(mode="json")


def _jobs() -> int:
    """One core is left for the robot and the page."""
    return max(1, (os.cpu_count() or 1) - 1)
