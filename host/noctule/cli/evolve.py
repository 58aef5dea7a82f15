"""`noctule evolve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from noctule.cli import options as shared
from noctule.cli.output import note, print_json
from noctule.cli.score import print_score


def evolve(
    out: Annotated[Path, Option(help="The model to write. Its run folder goes beside it.")],
    logs: Annotated[list[Path] | None, Argument(metavar="[LOG]...", help="Logged drives.")] = None,
    sensors: shared.Sensors = None,
    label: shared.Label = None,
    unit: shared.Unit = None,
    no_echo_above: shared.NoEchoAbove = None,
    keep: shared.Keep = None,
    angles: Annotated[str | None, Option(help="Each sensor's degrees, left positive: 45,0,-45.")] = None,
    steer: Annotated[str | None, Option(help="Each label's degrees, left positive: L=30,F=0,R=-30.")] = None,
    max_bytes: Annotated[int | None, Option(min=8, max=1 << 20, help="Of tables. Default: 16384.")] = None,
    method: shared.MethodOption = shared.Method.default,
    robot: shared.RobotFile = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    assignments: shared.Assignments = None,
    resume: shared.Resume = False,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Evolve a model from logs, or in the simulator when no log is given."""
    if not logs:
        from noctule.cli.driving import evolve_from_simulator

        described = {"sensors": sensors, "label": label, "unit": unit, "no_echo_above": no_echo_above, "keep": keep}
        shared.refuse_unused("describes a log, but none is given", **described, angles=angles, steer=steer)
        evolve_from_simulator(
            out,
            method=method,
            max_bytes=max_bytes,
            robot=shared.robot_path(robot),
            seed=seed,
            jobs=jobs,
            assignments=assignments or [],
            resume=resume,
            force=force,
            as_json=as_json,
        )
        return
    from noctule.learning.angles import parse_angles, parse_steer
    from noctule.learning.evolve import LogSearch, evolve_from_log
    from noctule.logs.log import read_logs
    from noctule.logs.survey import parked_notes
    from noctule.progress import progress_bar
    from noctule_sim.settings import overridden, parse_assignments

    shared.refuse_unused("is for the simulator, and a log's sensors take --angles", robot=robot)
    changes = {**({"max_bytes": max_bytes} if max_bytes else {}), **parse_assignments(assignments)}
    settings = overridden(LogSearch.paper() if method == "paper" else LogSearch(), changes)
    log = read_logs(logs, shared.log_format(sensors, label, unit, no_echo_above, keep))
    for sentence in log.notes:
        note(sentence)
    with progress_bar("Evolving") as report:
        evolved = evolve_from_log(
            log,
            settings,
            angles_deg=parse_angles(angles) if angles else None,
            steer_deg=parse_steer(steer) if steer else None,
            seed=seed,
            jobs=jobs,
            out=out,
            resume=resume,
            force=force,
            report=report,
        )
    for sentence in parked_notes(log.distances_mm):
        note(sentence)
    model = evolved.model
    if as_json:
        sizes = {"table_bytes": model.architecture.table_bytes, "rows": len(log.labels)}
        print_json({**sizes, "classes": model.class_names, "validation": evolved.validation.figures()})
        return
    print("Validation, on blocks held out of training. The search chose by it, so test on another log.")
    print_score(evolved.validation)
    print(f"\nWrote {out}: {model.architecture.table_bytes:,} bytes of tables. Its run is in {out}.run.")
    if not model.angles_known:
        print("It can predict but not drive: that needs --angles and --steer.")
