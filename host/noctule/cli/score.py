"""`noctule score`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from noctule.cli import options as shared
from noctule.cli.classify import score_logs
from noctule.cli.driving import chosen_driver, compared_drivers
from noctule.cli.driving_output import print_driving_score
from noctule.cli.mission_output import print_mission_score
from noctule.cli.output import note, print_json
from noctule.errors import BadInput

_SUITE_ROOMS = 1000
_WORLD_RUNS = 100


def score(
    model: shared.OptionalModel = None,
    more: Annotated[
        list[Path] | None,
        Argument(metavar="LOG|MODEL", help="Labelled drives, or more models to compare.", parser=shared.model_path),
    ] = None,
    sensors: shared.Sensors = None,
    label: shared.Label = None,
    unit: shared.Unit = None,
    no_echo_above: shared.NoEchoAbove = None,
    keep: shared.Keep = None,
    suite: Annotated[str | None, Option(help="Drive in test rooms: clutter, flat or home.")] = None,
    rooms: Annotated[int | None, Option(min=1, help="How many rooms, or runs of each world.")] = None,
    worlds: Annotated[
        list[Path] | None, Option("--world", metavar="FILE", help="Drive in a world file. Repeatable.")
    ] = None,
    wander: Annotated[bool, Option("--wander", help="Drive with no goal.")] = False,
    tour: shared.Tour = False,
    anywhere: shared.Anywhere = False,
    explore: shared.Explore = False,
    stress: Annotated[bool, Option("--stress", help="Repeat with one thing worse at a time.")] = False,
    harsh: shared.Harsh = False,
    recover: shared.Recover = False,
    alone: Annotated[bool, Option("--alone", help="Leave the baselines out, which is quicker.")] = False,
    driver: Annotated[str | None, Option(metavar="FILE.py:FUNCTION", help="Score your own controller.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Save each run's outcome, with a JSON summary.")
    ] = None,
    robot: shared.RobotOption = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    assignments: shared.Assignments = None,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Score a model on logs, or compare models by how they drive in simulated rooms."""
    form = shared.log_format(sensors, label, unit, no_echo_above, keep)
    logs = [path for path in more or () if not shared.is_model(path)]
    models = [model, *(path for path in more or () if path not in logs)] if model else []
    if not out:
        shared.refuse_unused("replaces the files of --out, but none is given", force=force)
    if logs:
        where_to = {"suite": suite, "rooms": rooms, "world": worlds}
        tasks = {"wander": wander, "tour": tour, "anywhere": anywhere, "explore": explore}
        conditions = {"stress": stress, "harsh": harsh, "recover": recover, "alone": alone, "out": out}
        simulated = where_to | tasks | conditions | {"driver": driver, "robot": robot, "set": assignments}
        shared.refuse_unused("is for simulated rooms, not logs", **simulated)
        if len(models) > 1:
            raise BadInput(
                "Several models are compared only by driving, with --suite or --world; on logs, score one at a time."
            )
        score_logs(models[0], logs, form, as_json)
        return
    shared.refuse_unused("describes a log, but none is given", **vars(form))

    from noctule.driving.mission_score import MissionScore, score_missions
    from noctule.driving.score import BASELINES, DrivingScore, score_driver
    from noctule.driving.score_files import ScoreFiles
    from noctule.progress import progress_bar
    from noctule_sim.rooms.world_file import load_world
    from noctule_sim.spec.robot import load_robot

    shared.refuse_two_tasks(wander=wander, tour=tour, explore=explore, anywhere=anywhere)
    robot, worlds = shared.robot_path(robot), worlds or []
    if suite and worlds:
        raise BadInput("--suite and --world each say where to drive; give only one of them.")
    files = ScoreFiles.claim(out, force=force, inputs=[*models, *worlds, robot]) if out else None
    compares = len(models) + bool(driver) > 1
    body = load_robot(robot)
    world = shared.simulated_world(body, assignments, harsh=harsh, recover=recover)
    subject = (
        compared_drivers(models, driver, body) if compares else chosen_driver(next(iter(models), None), driver, body)
    )
    where = [load_world(path, body) for path in worlds] or suite or ("home" if tour or explore else "clutter")
    runs = rooms or (_WORLD_RUNS if worlds else _SUITE_ROOMS)
    with progress_bar("Scoring") as report:
        jobs = 1 if driver else jobs  # a user's function may keep its past in globals
        alike: dict[str, Any] = {"world": world, "stress": stress, "seed": seed, "jobs": jobs, "report": report}
        score: DrivingScore | MissionScore
        if tour or explore:
            score = score_missions(
                subject, body, where, runs, explore=explore, anywhere=anywhere, with_rule=not alone, **alike
            )
        else:
            baselines = () if alone else BASELINES
            score = score_driver(subject, where, runs, robot=body, wander=wander, baselines=baselines, **alike)
    figures, name = score.figures(), str(models[0] if models else driver)
    if files:
        settings = {
            "driver": name,
            "seed": seed,
            "world": world.model_dump(),
            "robot": body.model_dump(exclude={"board"}),
        }
        files.save(score, settings)
        note(f"Wrote {files.rooms} and {files.summary}.")
    if as_json:
        print_json(figures)
    else:
        place = f"test rooms of {where}" if isinstance(where, str) else f"runs in {', '.join(map(str, worlds))}"
        (print_mission_score if tour or explore else print_driving_score)(
            figures, Path(name).name if models else name, f"{place}, with {robot or 'the default robot'}"
        )
