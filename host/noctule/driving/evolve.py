"""Evolving a driver in the simulator."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from joblib import delayed

from noctule import __version__
from noctule.driving.drivers.model_driver import model_driver
from noctule.driving.environments import Environments
from noctule.driving.settings import DriverSearch
from noctule.driving.training.recipes import Recipe, paper_breeder
from noctule.driving.training.wiring import blank_students
from noctule.errors import BadInput
from noctule.gcn.file import save_model
from noctule.gcn.model import Model
from noctule.progress import Report, silent
from noctule.runs.folder import Figures, RunFolder, saved_settings
from noctule.runs.jobs import workers
from noctule_sim.rooms.suites import SUITES, Split
from noctule_sim.sonar.runs import rates
from noctule_sim.spec.robot import FORWARD_DEG, Robot


@dataclass(frozen=True)
class EvolvedDriver:
    model: Model
    validation: dict[str, Figures]
    """By suite, on validation rooms that the search did not use."""
    history: list[Figures]


def evolve_driver(
    settings: DriverSearch | None = None,
    robot: Robot | None = None,
    *,
    seed: int = 0,
    jobs: int | None = None,
    out: Path | None = None,
    resume: bool = False,
    force: bool = False,
    report: Report = silent,
) -> EvolvedDriver:
    """`DriverSearch.quick()` is the demo's preset. With `out`, the model is saved there and its run beside it."""
    settings, robot = settings or DriverSearch(), robot or Robot()
    _refuse_the_hopeless(settings, robot)
    if resume and settings.method != "paper" and "copy_updates" in saved_settings(Path(f"{out}.run")):
        raise BadInput(f"{out}.run was started by Noctule 0.1, which trained otherwise; start anew with `force=True`.")
    described = {"seed": seed, **settings.model_dump(), "robot": robot.model_dump(exclude={"board"})}
    folder = RunFolder.claim(out, described, resume=resume, force=force) if out else None
    recipe = Recipe(settings, robot, seed, jobs, folder, report)
    model, history = recipe.by_paper() if settings.method == "paper" else recipe.by_growth(*recipe.teach())
    changed = {"seed": seed, **settings.model_dump(exclude_defaults=True)}
    model = replace(model, notes={"version": __version__, "settings": changed})
    if out and folder:
        save_model(model, out)
        _plot(history, folder.path / "fitness.png")
    indices = range(settings.judging_rooms, settings.judging_rooms + settings.validation_rooms)
    jobs_by_suite = (delayed(_validate)(model, recipe.environments, indices, name) for name in SUITES)
    validation = workers(jobs)(jobs_by_suite)
    return EvolvedDriver(model, dict(zip(SUITES, validation, strict=True)), history)


def _refuse_the_hopeless(settings: DriverSearch, robot: Robot) -> None:
    """Before anything is written."""
    if not any(map(robot.stop_mm, robot.angles_deg)):
        raise BadInput(
            f"No sonar points within {FORWARD_DEG} degrees of straight ahead, so the guard would never let "
            "this robot drive; change an angle_deg in robot.toml."
        )
    if settings.method == "paper":
        breeder, rng = paper_breeder(settings, robot), np.random.default_rng(0)
        breeder.trimmed(breeder.random(rng), rng)
    else:
        blank_students(settings, robot)
    Environments(settings, robot, 0).training_rooms(2)


def _validate(model: Model, environments: Environments, indices: range, suite: str) -> Figures:
    return rates(environments.trial(Split.VALIDATION, indices, (suite,)).run(model_driver(model, environments.robot)))


def _plot(history: list[Figures], path: Path) -> None:
    from noctule.plots.fitness import plot_generations

    if history:
        measure = "best_error" if "best_error" in history[0] else "best_goal_rate"
        panels = {
            "fitness (lower is better)": ["best_fitness", "mean_fitness"],
            measure.replace("_", " "): [measure],
            "table bytes": ["best_table_bytes"],
        }
        plot_generations(history, panels, path)
