"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

from typer import Option


class Method(StrEnum):
    default = "default"
    paper = "paper"


MethodOption = Annotated[Method, Option("--method", help="The best recipe known, or the paper's own.")]
Seed = Annotated[int, Option("--seed", min=0, max=2**32 - 1, help="The same seed gives the same bytes.")]
Jobs = Annotated[int | None, Option("--jobs", min=1, max=1024, help="Cores to use. Default: all.")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")
]
Resume = Annotated[bool, Option("--resume", help="Continue a run that was stopped.")]
Force = Annotated[bool, Option("--force", help="Replace an earlier run of the same name.")]
Json = Annotated[bool, Option("--json", help="Print the figures as one JSON object.")]
