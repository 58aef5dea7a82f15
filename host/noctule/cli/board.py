"""Getting a model onto a board: `ports`, `flash` and `export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from noctule.cli import options as shared
from noctule.cli.output import note, print_json
from noctule.errors import BadInput


def ports(
    bluetooth: Annotated[bool, Option(help="Also look for robots in range.")] = True, as_json: shared.Json = False
) -> None:
    """List attached boards and Bluetooth robots in range."""
    from noctule.link.serial_port import attached_boards

    found = list(attached_boards().items())
    if bluetooth:
        from noctule.link.ble import robots_in_range

        try:
            found += [(f"ble:{name}", address) for name, address in robots_in_range()]
        except BadInput as error:
            note(str(error))
    if as_json:
        print_json({"ports": [{"port": name, "description": description} for name, description in found]})
    else:
        print("\n".join(f"{name}  {description}" for name, description in found) or "No board was found.")


def flash(model: shared.OptionalModel = None, port: shared.Port = None, robot: shared.RobotFile = None) -> None:
    """Send the firmware if need be, robot.toml and a model."""
    from noctule.gcn.file import load_model
    from noctule.link.flash import flash as flash_board
    from noctule.progress import progress_bar

    if model:
        load_model(model)
    config = None
    if robot := shared.robot_path(robot):
        from noctule.robot.file import load_robot_file

        config = load_robot_file(robot).firmware_config()
    with progress_bar("Flashing") as report:
        done = flash_board(port, model.read_bytes() if model else None, config, report)
    print("\n".join(done) or "The firmware is current.")


def export(
    model: shared.Model,
    out: Annotated[Path, Option(help="The folder to write.")],
    force: Annotated[bool, Option("--force", help="Replace files of the same name.")] = False,
) -> None:
    """Write a model and its recall code for your own program."""
    from shlex import join

    from noctule.link.export import EXPORTED_PACKAGE, export_model

    export_model(model, out, force=force)
    copy = join(["mpremote", "cp", "-r", str(out / EXPORTED_PACKAGE), str(out / model.name), ":"])
    print(f"Copy them to the board:\n\n    {copy}\n\nThen, in your program:\n")
    print(f"    from {EXPORTED_PACKAGE} import load\n    model = load({model.name!r})")
    print("    name = model.predict(distances_mm)")
