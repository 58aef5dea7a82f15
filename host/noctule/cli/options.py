"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from noctule import PRETRAINED_MODEL
from noctule.errors import BadInput

if TYPE_CHECKING:
    from noctule.logs.log import LogFormat


class Method(StrEnum):
    default = "default"
    paper = "paper"


def model_path(text: str) -> Path:
    """The word `default` names the model that comes with Noctule."""
    return PRETRAINED_MODEL if text == "default" else Path(text)


_MODEL_HELP = "A .gcn file, or `default` for the one that comes with Noctule."
Model = Annotated[Path, Argument(metavar="MODEL", help=_MODEL_HELP, parser=model_path)]
OptionalModel = Annotated[Path | None, Argument(metavar="MODEL", help=_MODEL_HELP, parser=model_path)]
MethodOption = Annotated[Method, Option("--method", help="The best recipe known, or the paper's own.")]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same bytes.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", min=1, max=1024, help="Cores to use. Default: all.")]
Assignments = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")]
Resume = Annotated[bool, Option("--resume", help="Continue a run that was stopped.")]
Force = Annotated[bool, Option("--force", help="Replace an earlier run. Its result is kept in the run folder.")]
Json = Annotated[bool, Option("--json", help="Print the figures as one JSON object.")]
Port = Annotated[
    str | None, Option("--port", help="A serial device, a pyserial URL or ble:NAME. Default: the one attached board.")
]
RobotFile = Annotated[Path | None, Option("--robot", help="The robot. Default: ./robot.toml, if it is there.")]

Sensors = Annotated[
    str | None,
    Option("--sensors", metavar="COLUMNS", help="The log's sonar columns: names, or numbers from 1, with commas."),
]
Label = Annotated[
    str | None, Option("--label", metavar="COLUMN", help="The log's steering, or its two motors as LEFT,RIGHT.")
]
Unit = Annotated[str | None, Option("--unit", metavar="mm|cm|m", help="The log's unit. Default: mm.")]
NoEchoAbove = Annotated[
    float | None,
    Option("--no-echo-above", metavar="N", min=0, help="Readings above this, in the log's unit, are no echo."),
]
Keep = Annotated[list[str] | None, Option("--keep", metavar="TEST", help="Use only rows like 'speed>0'. Repeatable.")]


def robot_path(given: Path | None) -> Path | None:
    nearby = Path("robot.toml")
    return given or (nearby if nearby.exists() else None)


def log_format(
    sensors: str | None, label: str | None, unit: str | None, no_echo_above: float | None, keep: list[str] | None
) -> "LogFormat":
    from noctule.logs.log import LogFormat

    names = [name.strip() for name in sensors.split(",")] if sensors else []
    return LogFormat(names, label, unit and unit.lower(), no_echo_above, keep or [])


def refuse_unused(reason: str, **options: object) -> None:
    """An option that would be ignored is a misunderstanding, and saying so beats a surprising result."""
    for name, value in options.items():
        if value is not None and value is not False and value != []:
            raise BadInput(f"--{name.replace('_', '-')} {reason}; leave it out.")
