"""Validated settings, from a file or from changes to others."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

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
        # A later format also has unknown keys, and a misspelt key is also a missing one.
        problem = min(error.errors(), key=lambda one: (one["loc"] != ("format",), one["type"] != "extra_forbidden"))
    key = ".".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
    path, known = [part for part in problem["loc"] if isinstance(part, str)], list(_key_paths(kind))
    if problem["type"] == "extra_forbidden":
        raise BadInput(f"{source}: there is no key {key!r}; {_cure_for_key(path, known)}.")
    if problem["type"] == "missing":
        raise BadInput(f"{source}: {key} is missing; add it.")
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
    if problem["type"] in ("tuple_type", "list_type", "model_type"):
        inner_keys = [other[-1] for other in known if other[:-1] == path]
        reason = _cure_for_shape(
            ".".join(path), inner_keys, problem["type"] != "model_type" or key[-1:].isdigit(), source
        )
    if not key:
        raise BadInput(f"{source}: {reason}.")
    raise BadInput(f"{source}: {key} cannot be {problem['input']!r:.60}; {reason}.")


def overridden(base: SomeSettings, changes: Mapping[str, object], argument: str = "changes") -> SomeSettings:
    """A copy of `base` with `changes`, which errors call `argument`. A dotted key reaches into nested settings."""
    values = base.model_dump()
    for key, value in changes.items():
        *parents, name = key.split(".")
        table = values
        for parent in parents:
            if not isinstance(table.get(parent), dict):
                table[parent] = {}
            table = table[parent]
        is_list = isinstance(table.get(name), list | tuple)
        table[name] = value.split(",") if is_list and isinstance(value, str) else value
    return validated(type(base), values, f"`{argument}`")


def _key_paths(kind: object) -> Iterator[list[str]]:
    """Of every key in a `Settings` class, or in those that an annotation holds."""
    for member in get_args(kind):
        yield from _key_paths(member)
    for name, field in getattr(kind, "model_fields", {}).items():
        yield [name]
        yield from ([name, *rest] for rest in _key_paths(field.annotation))


def _cure_for_key(path: list[str], known: list[list[str]]) -> str:
    name = path[-1].lower()
    beside = sorted({other[-1] for other in known if _is_beside(other, path)})
    elsewhere = [".".join(other) for other in known if other[-1] == name]
    if elsewhere and name not in beside:
        return f"it belongs in {' or '.join(elsewhere)}"
    close = difflib.get_close_matches(name, beside, n=1)
    return f"the nearest is {close[0]}" if close else f"the keys there are {', '.join(beside)}"


def _cure_for_shape(key: str, inner_keys: list[str], is_list: bool, source: str) -> str:
    """For a value, a list or a table in the place of another of the three."""
    if source.startswith("`"):  # an argument, and no file
        return (
            f"set one of its keys, such as {key}.{inner_keys[0]}" if inner_keys else "give values with commas between"
        )
    if not inner_keys:
        return "write it as a list in square brackets, with no names"
    return f"there can be many, so write [[{key}]] above each" if is_list else f"write [{key}] once, above its keys"


def _is_beside(key: list[str], path: list[str]) -> bool:
    """A table of freely named entries, such as a board's sonars, puts one more part in `path`."""
    return key[:-1] == path[:-1] or (len(key) > 1 and key[:-1] == path[:-2])
