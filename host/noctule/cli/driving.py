"""The simulator's side of `noctule evolve` and `noctule score`, and `noctule sim` and `noctule reproduce gcn`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from noctule import __version__
from noctule.cli import options as shared
from noctule.cli.output import note, print_json, print_table
from noctule.errors import BadInput

if TYPE_CHECKING:
    from noctule_sim.sonar.fleet import Driver
    from noctule_sim.sonar.robot import Robot

_SUITE_ROOMS = 1000
_WORLD_RUNS = 100
_LABELS = {"rule": "hand-written rule", "tree": "decision tree", "guard_off": "with the guard off"}


def evolve_from_simulator(
    out: Path,
    *,
    method: str,
    max_bytes: int | None,
    robot: Path | None,
    seed: int,
    jobs: int | None,
    assignments: list[str],
    resume: bool,
    force: bool,
    as_json: bool,
) -> None:
    from noctule.driving.evolve import evolve_driver
    from noctule.driving.settings import DriverSearch
    from noctule.progress import progress_bar
    from noctule_sim.settings import overridden, parse_assignments
    from noctule_sim.sonar.robot import load_robot

    changes = {**({"max_bytes": max_bytes} if max_bytes else {}), **parse_assignments(assignments)}
    settings = overridden(DriverSearch.paper() if method == "paper" else DriverSearch(), changes)
    body = load_robot(robot)
    with progress_bar("Evolving") as report:
        evolved = evolve_driver(
            settings, body, seed=seed, jobs=jobs, out=out, resume=resume, force=force, report=report
        )
    model = evolved.model
    if as_json:
        sizes = {"table_bytes": model.architecture.table_bytes, "classes": model.class_names}
        print_json({**sizes, "validation": evolved.validation})
        return
    keys = ("goal_rate", "collision_rate", "timeout_rate")
    rows = ([suite, *(f"{figures[key]:.1%}" for key in keys)] for suite, figures in evolved.validation.items())
    print_table([f"{settings.validation_rooms:,} validation rooms", "goals", "collisions", "time-outs"], rows)
    print(f"\nWrote {out}: {model.architecture.table_bytes:,} bytes of tables. Its run is in {out}.run.")
    print(f"Test it beside the baselines with `noctule score {out} --suite flat`.")


def score_closed_loop(
    model: Path | None,
    *,
    suite: str | None,
    rooms: int | None,
    worlds: list[Path],
    wander: bool,
    stress: bool,
    driver: str | None,
    robot: Path | None,
    seed: int,
    jobs: int | None,
    assignments: list[str],
    out: Path | None,
    as_json: bool,
) -> None:
    from noctule.driving.score import score_driver
    from noctule.files import write_csv, write_whole
    from noctule.progress import progress_bar
    from noctule_sim.settings import overridden, parse_assignments
    from noctule_sim.sonar.robot import load_robot
    from noctule_sim.sonar.world import World
    from noctule_sim.sonar.world_file import load_world

    if suite and worlds:
        raise BadInput("--suite and --world each say where to drive; give only one of them.")
    files = _new_score_files(out) if out else None
    body, world = load_robot(robot), overridden(World(), parse_assignments(assignments))
    subject = _driver(model, driver, body)
    where = [load_world(path, body) for path in worlds] or suite or "clutter"
    runs = rooms or (_WORLD_RUNS if worlds else _SUITE_ROOMS)
    with progress_bar("Scoring") as report:
        jobs = 1 if driver else jobs  # a user's function may keep its past in globals
        score = score_driver(
            subject,
            where,
            runs,
            robot=body,
            world=world,
            wander=wander,
            stress=stress,
            seed=seed,
            jobs=jobs,
            report=report,
        )
    figures, name = score.figures(), driver or str(model)
    if files:
        settings = {
            "driver": name,
            "seed": seed,
            "world": world.model_dump(),
            "robot": body.model_dump(exclude={"board"}),
        }
        write_csv(files[0], list(score.rows()))
        write_whole(files[1], json.dumps({"version": __version__, "settings": settings, **figures}, indent=2).encode())
        note(f"Wrote {files[0]} and {files[1]}.")
    if as_json:
        print_json(figures)
    else:
        place = f"test rooms of {where}" if isinstance(where, str) else f"runs in {', '.join(map(str, worlds))}"
        print_driving_score(figures, driver or Path(name).name, place)


def print_driving_score(figures: Mapping[str, Any], name: str, place: str) -> None:
    """Takes `DrivingScore.figures()`."""
    seeks = "goal_rate" in figures
    print(f"{figures['runs']:,} {place}, {'seeking a goal' if seeks else 'wandering'}. In brackets: 95% intervals.")
    columns = (
        ["goals", "collisions", "time-outs", "mean time"] if seeks else ["collisions", "distance", "cells", "blocked"]
    )
    for condition, own in {"": figures, **figures.get("stress", {})}.items():
        drivers = {name: own, **{_LABELS[key]: value for key, value in own["baselines"].items()}}
        print()
        print_table([condition.capitalize(), *columns], ([label, *_cells(row)] for label, row in drivers.items()))
    if seeks:
        print("\nGoal rates assume a bearing from outside, such as a beacon's. --wander needs only the sonars.")


def _cells(figures: Mapping[str, Any]) -> list[str]:
    def rate(name: str) -> str:
        low, high = figures[f"{name}_interval"]
        return f"{figures[f'{name}_rate']:.2%} ({100 * low:.2f}-{100 * high:.2f})"

    if "goal_rate" in figures:
        return [rate("goal"), rate("collision"), rate("timeout"), f"{figures['seconds']:.1f} s"]
    travel = [f"{figures['distance_m']:.1f} m", f"{figures['cells_visited']:.1f}", f"{figures['blocked_share']:.1%}"]
    return [rate("collision"), *travel]


def _new_score_files(out: Path) -> tuple[Path, Path]:
    """The figures by room and the summary: beside each other for a CSV's name, and else in a folder."""
    is_csv = out.suffix.lower() == ".csv"
    files = (out, out.with_suffix(".json")) if is_csv else (out / "rooms.csv", out / "score.json")
    for path in files:
        if path.exists() or path.parent.is_file():
            raise BadInput(f"{path if path.exists() else path.parent} exists; give another --out.")
    return files


def _driver(model: Path | None, spec: str | None, robot: "Robot") -> "Driver":
    from noctule.driving.model_driver import model_driver
    from noctule.driving.user_driver import load_driver
    from noctule.gcn.file import load_model

    if model and not spec:
        return model_driver(load_model(model), robot, str(model))
    if spec and not model:
        return load_driver(spec)
    raise BadInput("Give either a model, such as `default`, or --driver file.py:function.")


def sim(
    out: Annotated[Path, Option(help="The picture: .gif for an animation, or .png, .svg or .pdf.")],
    model: shared.OptionalModel = None,
    world: Annotated[Path | None, Option(help="Drive in a world file.")] = None,
    suite: Annotated[str | None, Option(help="Drive in a test room: clutter (the default) or flat.")] = None,
    room: Annotated[int, Option(min=0, max=99_999, help="Which room or run, as a score numbers them.")] = 0,
    wander: Annotated[bool, Option("--wander", help="Drive with no goal.")] = False,
    driver: Annotated[str | None, Option(metavar="FILE.py:FUNCTION", help="Draw your own controller.")] = None,
    robot: shared.RobotFile = None,
    seed: shared.Seed = 0,
    assignments: shared.Assignments = None,
    as_json: shared.Json = False,
) -> None:
    """Draw one simulated drive."""
    from noctule.driving.trace import trace_drive
    from noctule.plots.canvas import check_picture_name
    from noctule.plots.drive import caption, draw_drive
    from noctule.progress import progress_bar
    from noctule_sim.settings import overridden, parse_assignments
    from noctule_sim.sonar.robot import load_robot
    from noctule_sim.sonar.suites import draw_room
    from noctule_sim.sonar.world import World
    from noctule_sim.sonar.world_file import load_world

    check_picture_name(out, ".gif")
    if world:
        shared.refuse_unused("chooses a random room, but --world is given", suite=suite)
    body, settings = load_robot(shared.robot_path(robot)), overridden(World(), parse_assignments(assignments))
    subject = _driver(model, driver, body)
    with progress_bar("Drawing") as report:
        report(0, 1, "driving")
        place = (
            load_world(world, body) if world else draw_room(settings.suite(suite or "clutter", body), room, seed=seed)
        )
        drive = trace_drive(subject, place, body, settings, wander=wander, seed=seed, run=room)
        draw_drive(drive, out, report)
    if as_json:
        print_json({"outcome": drive.outcome, "seconds": float(drive.seconds[-1]), "distance_m": drive.distance_m})
    else:
        print(f"{caption(drive)}. Wrote {out}.")


def reproduce_gcn(
    out: Annotated[Path, Option(help="The folder for the figures and the table.")],
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    assignments: shared.Assignments = None,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Repeat the experiments of McElroy and Howells on their forked route."""
    from noctule.driving.reproduce import Experiment, reproduce
    from noctule.progress import progress_bar
    from noctule_sim.settings import overridden, parse_assignments

    settings = overridden(Experiment(), parse_assignments(assignments))
    with progress_bar("Reproducing") as report:
        table = reproduce(settings, out=out, seed=seed, jobs=jobs, force=force, report=report)
    if as_json:
        print_json({"experiments": table})
        return
    print(f"Means over {settings.seeds} seeds, with their standard errors.\n")
    print_table(
        ["Experiment", "route error", "classes", "layers", "error on new scans", "steering error"],
        (
            [
                name,
                f"{row['error']:.1%} ± {row['error_se']:.1%}",
                f"{row['classes']:.1f}",
                f"{row['layers']:.1f}",
                f"{row['new_error']:.1%} ± {row['new_error_se']:.1%}",
                f"{row['steering_error_deg']:.1f}° ± {row['steering_error_deg_se']:.1f}°",
            ]
            for name, row in table.items()
        ),
    )
    print(f"\nWrote the route, the results figure and the tables to {out}.")
