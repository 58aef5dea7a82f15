"""Reading a robot file or a world file."""

import re
import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from noctule_sim.errors import BadInput
from noctule_sim.spec.settings import SomeSettings, validated
from noctule_sim.spec.text import decode, read_bounded

MAX_FILE_BYTES = 2 << 20


def _known_format(number: int) -> int:
    if number != 1:
        raise ValueError("this Noctule reads format 1, so update it")
    return number


def _no_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


Format = Annotated[int, AfterValidator(_known_format)]
Whole = Annotated[int, BeforeValidator(_no_flag)]
Real = Annotated[float, BeforeValidator(_no_flag)]


def read_settings(kind: type[SomeSettings], path: Path) -> SomeSettings:
    refusal = f"is over the limit of {MAX_FILE_BYTES >> 20} MiB; give a smaller TOML file."
    data = read_bounded(path, MAX_FILE_BYTES, refusal)
    text = decode(data)
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # The line as Python spells it shows what an editor hides, such as a no-break space.
        lines = [text.split("\n")[int(number) - 1].strip() for number in re.findall(r"\(at line (\d+),", str(error))]
        shown = f", in {lines[-1]!r:.80}" if lines else ""
        raise BadInput(f"{path} is not valid TOML: {error}{shown}.") from None
    return validated(kind, values, str(path))
