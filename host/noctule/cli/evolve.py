"""`noctule evolve`."""

from pathlib import Path
from shlex import join
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from noctule.cli import options as shared
from noctule.cli.classify import print_score
from noctule.cli.output import note, print_json, print_table
from noctule.cli.resume import resumable, was_typed
from noctule.cli.trial_drive import print_trial_drive, trial_drive

if TYPE_CHECKING:
    from noctule.driving.evolve import EvolvedDriver
    from noctule.gcn.model import Model
    from noctule.learning.evolve import Evolved


@resumable("{out}.run")
def evolve(
    context: Context,
    out: Annotated[Path, Option(help="The model to write. Its run folder goes beside it.")],
    logs: Annotated[list[Path] | None, Argument(metavar="LOG", help="Logged drives.")] = None,
    sensors: shared.Sensors = None,
    label: shared.Label = None,
    unit: shared.Unit = None,
    no_echo_above: shared.NoEchoAbove = None,
    keep: shared.Keep = None,
    angles: Annotated[str | None, Option(help="Each sensor's degrees, left positive: 45,0,-45.")] = None,
    steer: Annotated[str | None, Option(help="Each label's degrees, left positive: L=30,F=0,R=-30.")] = None,
    max_bytes: Annotated[
        int | None, Option(min=8, max=1 << 20, help="Of tables. Default: 16384, or 4096 in the simulator.")
    ] = None,
    worlds: Annotated[
        list[Path] | None, Option("--world", metavar="FILE", help="Also practise in a world file. Repeatable.")
    ] = None,
    method: shared.MethodOption = shared.Method.default,
    robot: shared.FoundRobotFile = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    assignments: shared.Assignments = None,
    resume: shared.Resume = False,
    force: shared.ForceRun = False,
    as_json: shared.Json = False,
) -> None:
    """Evolve a model from logs, or with none in the simulator."""
    from noctule.progress import progress_bar
    from noctule_sim.spec.settings import overridden

    shared.claim_result(out, ".gcn", [*(logs or ()), *(worlds or ()), robot])
    form = shared.log_format(sensors, label, unit, no_echo_above, keep)
    changes = {**({"max_bytes": max_bytes} if max_bytes else {}), **shared.parse_assignments(assignments)}
    run: dict[str, Any] = {"seed": seed, "jobs": jobs, "out": out, "resume": resume, "force": force}
    if not logs:
        from noctule.driving.evolve import evolve_driver
        from noctule.driving.settings import DriverSearch
        from noctule_sim.rooms.world_file import load_world
        from noctule_sim.spec.robot import load_robot

        shared.refuse_unused("describes a log, but none is given", **vars(form), angles=angles, steer=steer)
        body = load_robot(robot)
        search = overridden(body.hearing(DriverSearch.paper() if method == "paper" else DriverSearch()), changes)
        own = [load_world(path, body) for path in worlds or ()]
        with progress_bar("Evolving") as report:
            driver = evolve_driver(search, body, worlds=own, **run, report=report)
        _print_driver(driver, search.validation_rooms, out, robot, as_json)
        return

    from noctule.learning.angles import parse_angles, parse_steer
    from noctule.learning.evolve import LogSearch, evolve_from_log
    from noctule.logs.log import read_logs
    from noctule.logs.survey import parked_notes

    shared.refuse_unused("is for the simulator, not logs", world=worlds)
    settings = overridden(LogSearch.paper() if method == "paper" else LogSearch(), changes)
    angles_deg, steer_deg = parse_angles(angles) if angles else None, parse_steer(steer) if steer else None
    log = read_logs(logs, form)
    if not angles and log.sensors[0].angle_deg is None:
        shared.refuse_unused(
            "is for the simulator, and a log's sensors take --angles", robot=was_typed(context, "robot")
        )
    for sentence in log.notes:
        note(sentence)
    with progress_bar("Evolving") as report:
        evolved = evolve_from_log(log, settings, angles_deg=angles_deg, steer_deg=steer_deg, **run, report=report)
    for sentence in (*evolved.notes, *parked_notes(log.distances_mm)):
        note(sentence)
    driving = trial_drive(evolved.model, robot, seed, jobs) if evolved.model.angles_known else None
    _print_classifier(evolved, len(log.labels), driving, out, as_json)


def _print_driver(evolved: "EvolvedDriver", rooms: int, out: Path, robot: Path | None, as_json: bool) -> None:
    if as_json:
        print_json({**_sizes(evolved.model), "validation": evolved.validation})
        return
    keys = ("goal_rate", "collision_rate", "timeout_rate")
    rows = ([suite, *(f"{figures[key]:.1%}" for key in keys)] for suite, figures in evolved.validation.items())
    print_table([f"{rooms:,} validation rooms", "goals", "collisions", "time-outs"], rows)
    _print_written(evolved.model, out)
    command = ["noctule", "score", str(out), "--suite", "flat", *(["--robot", str(robot)] if robot else [])]
    print(f"Test it beside the baselines with `{join(command)}`.")


def _print_classifier(evolved: "Evolved", rows: int, driving: dict[str, Any] | None, out: Path, as_json: bool) -> None:
    usual = {"delay_rows": 0, "mirrored": False, "balanced": False}
    choices = {name: evolved.model.notes.get(name, value) for name, value in usual.items()}
    if as_json:
        validation = evolved.validation.figures()
        print_json({**_sizes(evolved.model), "rows": rows, **choices, "validation": validation, "driving": driving})
        return
    print("Validation, on blocks held out of training. The search chose by it, so test on another log.")
    print_score(evolved.validation)
    if choices["delay_rows"]:
        print(f"\nThe labels lag the readings by {choices['delay_rows']} rows. The model learned to answer at once.")
    if choices["mirrored"]:
        print("\nEach row was also learned with left and right exchanged.")
    if choices["balanced"]:
        print("\nA rare class counted as much as a common one. For the best accuracy instead, `--set balanced=false`.")
    if driving:
        print_trial_drive(driving)
    _print_written(evolved.model, out)
    if not evolved.model.angles_known:
        command = join(["noctule", "evolve", "--out", str(out), "--resume"])
        parts = {"--angles": evolved.model.sensors, "--steer": evolved.model.classes}
        flags = [flag for flag, named in parts.items() if any(angle is None for _, angle in named)]
        print(f"It can predict but not drive: that needs {' and '.join(flags)}, which `{command}` can add.")


def _sizes(model: "Model") -> dict[str, object]:
    shape = model.architecture
    return {"table_bytes": shape.table_bytes, "model_bytes": shape.model_bytes, "classes": model.class_names}


def _print_written(model: "Model", out: Path) -> None:
    print(f"\nWrote {out}: {model.architecture.table_bytes:,} bytes of tables. Its run is in {out}.run.")
