"""Validated settings, from a file or from `--set key=value`."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from noctule_sim.errors import BadInput


class Settings(BaseModel):
    """Frozen values that refuse an unknown key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


SomeSettings = TypeVar("SomeSettings", bound=Settings)


def validated(kind: type[SomeSettings], values: Mapping[str, Any], source: str) -> SomeSettings:
    """Build `kind`, or raise one sentence that names `source` and the key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    key = ".".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        raise BadInput(f"{source}: {_unknown_key(key, _keys(kind))}.")
    if problem["type"] == "missing":
        raise BadInput(f"{source}: {key} is missing; add it.")
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
    if not key:
        raise BadInput(f"{source}: {reason}.")
    raise BadInput(f"{source}: {key} cannot be {problem['input']!r:.60}; {reason}.")


def parse_assignments(assignments: Iterable[str] | None) -> dict[str, str]:
    """Split each `key=value` of `--set`."""
    values = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise BadInput(f"--set takes key=value, not {assignment!r}.")
        values[key.strip().replace("-", "_")] = value.strip()
    return values


def overridden(base: SomeSettings, changes: Mapping[str, object]) -> SomeSettings:
    """A copy of `base` with `changes`. A dotted key reaches into nested settings."""
    values = base.model_dump()
    for key, value in changes.items():
        *parents, name = key.split(".")
        table = values
        for parent in parents:
            if not isinstance(table.get(parent), dict):
                raise BadInput(f"--set: {_unknown_key(key, _keys(type(base)))}.")
            table = table[parent]
        is_list = isinstance(table.get(name), list | tuple)
        table[name] = value.split(",") if is_list and isinstance(value, str) else value
    return validated(type(base), values, "--set")


def _keys(kind: type[Settings]) -> list[str]:
    schema = kind.model_json_schema()
    tables = [schema, *schema.get("$defs", {}).values()]
    return sorted({key for table in tables for key in table.get("properties", ())})


def _unknown_key(key: str, known: list[str]) -> str:
    name = key.rpartition(".")[2]
    close = difflib.get_close_matches(name, [other for other in known if other != name], n=1)
    cure = f"the nearest is {close[0]}" if close else f"the keys are {', '.join(known)}"
    return f"there is no key {key!r}; {cure}"
