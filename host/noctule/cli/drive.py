"""Running a robot: `log`, `drive` and `stop`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from noctule.cli import options as shared
from noctule.cli.output import note, print_json
from noctule.errors import BadInput, Failure

Seconds = Annotated[float | None, Option(min=0, help="End after this much of the board's time.")]
Force = Annotated[bool, Option("--force", help="Replace the log if it is there.")]


def log(
    out: Annotated[Path, Option(help="The CSV file to write.")],
    seconds: Seconds = None,
    force: Force = False,
    port: shared.PortOption = None,
    as_json: shared.Json = False,
) -> None:
    """Write live readings to a file and show them, until Ctrl-C."""
    from noctule.link.board import connect
    from noctule.robot.fan import live_fan
    from noctule.robot.recording import record

    with live_fan() as watch:
        recording = record(lambda: connect(port), out, seconds=seconds, force=force, watch=watch, tell=note)
    if as_json:
        print_json({"rows": recording.rows, "lost": recording.lost})
    else:
        print(f"Wrote {recording.rows:,} rows to {out}; {recording.lost:,} were lost.")
    if not recording.is_complete:
        raise Failure("The board did not come back in time; check its cable and power.")


def drive(
    auto: Annotated[bool, Option("--auto", help="The model steers, and the arrows only point.")] = False,
    bearing: Annotated[
        int | None, Option(min=-180, max=180, help="A direction to keep to, in degrees to the left.")
    ] = None,
    log: Annotated[Path | None, Option(help="Record the drive in this CSV file.")] = None,
    seconds: Seconds = None,
    force: Force = False,
    port: shared.PortOption = None,
    as_json: shared.Json = False,
) -> None:
    """Drive by the arrow keys, or by the model. q or Esc ends, and any other key stops."""
    from noctule.link.board import connect
    from noctule.robot.drive import IDLE_STOP_S, ModelHelm, PersonHelm
    from noctule.robot.drive import drive as drive_robot
    from noctule.robot.fan import live_fan
    from noctule.robot.keyboard import keyboard
    from noctule.robot.recording import claim_log

    if not auto:
        shared.refuse_unused("needs --auto", bearing=bearing)
    if log:
        claim_log(log, force)  # before connecting, which may take a while
    with connect(port) as board, keyboard() as keys, live_fan() as watch:
        arrows = "Up wanders; left and right point" if auto else "Up is straight on; left and right steer"
        idle = "" if auto else f", as do {IDLE_STOP_S:.0f} s with none"
        note(f"{arrows}. q or Esc ends. Any other key stops{idle}.")
        helm = ModelHelm(keys, bearing or 0) if auto else PersonHelm(keys)
        tally = drive_robot(board, helm, seconds=seconds, log=log, force=force, watch=watch)
    if as_json:
        print_json(asdict(tally))
    else:
        print(f"Drove for {tally.seconds:.1f} s. The guard overrode {tally.overridden:,} of {tally.rows:,} slots.")
        if log:
            print(f"Wrote {log}; {tally.lost:,} rows were lost.")


def stop(port: shared.PortOption = None) -> None:
    """Stop the wheels, even while another command drives them."""
    from noctule.robot.stop import stop as stop_robots

    try:
        ports = stop_robots(port)
    except (BadInput, Failure):
        note("Nothing was stopped: press the robot's button, or switch its motor battery off.")
        raise
    print(f"The wheels are stopped on {' and '.join(ports)}.")
