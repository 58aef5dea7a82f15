"""`convert`: a log for another tool."""

from pathlib import Path
from typing import Annotated

from typer import Option

from noctule.cli import options as shared
from noctule.cli.output import note, print_json


def convert(
    log: shared.LogArgument,
    out: Annotated[Path | None, Option(help="The .mcap file to write. Default: beside the log.")] = None,
    world: Annotated[Path | None, Option(metavar="FILE", help="Add this world file's plan as the map.")] = None,
    robot: shared.FoundRobotFile = None,
    sensors: shared.Sensors = None,
    angles: Annotated[
        str | None, Option(metavar="DEGREES", help="Where each sensor points, left positive, like 45,0,-45.")
    ] = None,
    unit: shared.Unit = None,
    no_echo_above: shared.NoEchoAbove = None,
    keep: shared.Keep = None,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Write a log as MCAP, for Foxglove: its ranges, pose and map."""
    from noctule.adapters.mcap_log import convert_log
    from noctule.learning.angles import parse_angles
    from noctule.progress import progress_bar
    from noctule_sim.rooms.tracing import plan_of
    from noctule_sim.rooms.world_file import read_world
    from noctule_sim.spec.robot import load_robot

    out = out or log.parent / f"{log.stem}.mcap"
    form = shared.log_format(sensors, None, unit, no_echo_above, keep)
    built = load_robot(robot)
    plan = plan_of(read_world(world, built), str(world)) if world else None
    angles_deg = parse_angles(angles) if angles else []
    with progress_bar("Converting") as report:
        rows, notes = convert_log(
            log, out, form, plan=plan, body=built.body, angles_deg=angles_deg, force=force, report=report
        )
    for sentence in notes:
        note(sentence)
    if as_json:
        print_json({"rows": rows, "out": str(out)})
    else:
        print(f"Wrote {rows:,} rows to {out}.")
