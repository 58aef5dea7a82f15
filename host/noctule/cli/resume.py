"""`--resume`: a run keeps the options that it was started with, so that they need not be typed again."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from shlex import join
from typing import Any, ParamSpec, get_type_hints

from typer import Context

from noctule import __version__
from noctule.cli.output import note
from noctule.errors import BadInput
from noctule.files import write_json

Options = ParamSpec("Options")

_FORGOTTEN = {"context", "out", "resume", "force", "jobs", "as_json"}
# The run itself judges files and settings by what they hold, and more seeds or lives only add to it.
_MAY_DIFFER = {"logs", "robot", "assignments", "seeds", "lives"}


def resumable(run_folder: str) -> Callable[[Callable[Options, None]], Callable[Options, None]]:
    """For a command with `context`, `out` and `resume`, whose run is in a `run_folder` such as "{out}.run"."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def remembering(**given: Any) -> None:  # noqa: ANN401
            from noctule.runs.folder import ON_CLAIM, OPTIONS_FILE, saved_settings

            context, folder = given["context"], Path(run_folder.format(**given))
            path = folder / OPTIONS_FILE
            options = {name: value for name, value in given.items() if name not in _FORGOTTEN}
            if given["resume"] and not given["force"]:
                typed = {name: value for name, value in options.items() if was_typed(context, name)}
                if path.exists():
                    options |= _merged(_recalled(path, command, context.command_path), typed, folder)
                elif not (typed or folder.exists()):
                    raise BadInput(f"There is no run in {folder} to resume; check --out, or leave --resume out.")
                if (release := saved_settings(folder).get("version", __version__)) != __version__:
                    note(f"Noctule {release} started this run, so its bytes may differ from an unbroken run's.")
            record = {"command": context.command_path, "folder": folder, "options": options}
            claimed = False

            def remember() -> None:
                """Not before the claim, or a refused command would change what an earlier run remembers."""
                nonlocal claimed
                write_json(path, json.loads(json.dumps(record, default=lambda file: str(file.absolute()))))
                claimed = True

            token = ON_CLAIM.set(remember)
            try:
                command(**given | options)
            except KeyboardInterrupt:
                if claimed:
                    note(f"Stopped. To go on: {context.command_path} {join(['--out', str(given['out'])])} --resume")
                raise
            finally:
                ON_CLAIM.reset(token)

        return remembering

    return decorate


def was_typed(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _recalled(path: Path, command: Callable[..., None], name: str) -> dict[str, Any]:
    from pydantic import TypeAdapter

    kinds = get_type_hints(command)
    try:
        record = json.loads(path.read_bytes())
        its_command, then = record["command"], Path(record["folder"])
        options = {
            key: _followed(TypeAdapter(kinds[key]).validate_python(value), then, path.parent)
            for key, value in record["options"].items()
            if key in kinds
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BadInput(f"{path} is damaged; delete it, and repeat the run's whole command with --resume.") from None
    if its_command != name:
        raise BadInput(f"{path.parent} holds a run of `{its_command}`; resume it with that, or give another --out.")
    return options


def _followed(value: object, then: Path, now: Path) -> object:
    """A file that has moved along with the run's folder is found there."""
    if isinstance(value, list):
        return [_followed(item, then, now) for item in value]
    if isinstance(value, Path) and not value.exists():
        with suppress(OSError, ValueError):  # it is not there either, or lay on another drive
            return (now / os.path.relpath(value, then)).resolve(strict=True)
    return value


def _merged(saved: dict[str, Any], typed: dict[str, Any], folder: Path) -> dict[str, Any]:
    from noctule.runs.folder import refuse_change, saved_settings

    free = _MAY_DIFFER | saved_settings(folder).keys()
    binding = [name for name in typed if name not in free and saved.get(name) is not None]
    refuse_change(folder, {name: saved[name] for name in binding}, {name: typed[name] for name in binding})
    if again := typed.get("assignments"):
        typed["assignments"] = [*(old for old in saved.get("assignments") or () if old not in again), *again]
    return saved | typed
