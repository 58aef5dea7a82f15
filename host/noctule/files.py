"""The one rule for what may be written, and writing so that a kill never leaves half a file."""

import csv
import io
import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from noctule.errors import BadInput

STILLS = (".png", ".svg", ".pdf")
PICTURES = (".gif", *STILLS)

_FORMULA = re.compile(r"(?!-[\d.]+\Z)[-=+@\t\r]")  # a plain negative number is none


def claim(path: Path, *, force: bool = False, suffixes: Sequence[str] = (), inputs: Iterable[Path | None] = ()) -> None:
    """Call before the work: it refuses a `path` that cannot be written, or whose writing would lose something.

    `suffixes` are like ".csv", and none means any. Not even `force` replaces a read-only file or one of `inputs`.
    """
    if str(path) == "-":
        raise BadInput("`-` is not standard output here; give a file's name.")
    try:
        if path.is_dir():
            raise BadInput(f"{path} is a folder; give a file's name.")
        if suffixes and path.suffix.lower() not in suffixes:
            raise BadInput(f"{path} names a kind of file that is not written here; end it in {' or '.join(suffixes)}.")
        if path.exists():
            if any(source and source.exists() and path.samefile(source) for source in inputs):
                raise BadInput(f"{path} exists and is also an input, which is never replaced; give another name.")
            _refuse_protected(path)
            if not force:
                raise BadInput(f"{path} exists; give another name, or `force=True` to replace it.")
        # A rehearsal in a scratch folder tries the rights, the space and the name, and leaves nothing behind.
        target = _target(path)
        nearest = next(folder for folder in target.parents if folder.exists())
        with TemporaryDirectory(dir=nearest, prefix=".") as scratch:
            write_whole(scratch / target.relative_to(nearest), b"\n")
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}; choose another place.") from None


def claim_folder(
    folder: Path, names: Iterable[str], *, force: bool = False, inputs: Sequence[Path | None] = ()
) -> None:
    """`claim` for each of the files that will be written in `folder`. Its other files do not matter."""
    if str(folder) == "-":
        raise BadInput("`-` is not standard output here; give a folder's name.")
    if folder.is_file():
        raise BadInput(f"{folder} is a file; give a folder's name.")
    for name in names:
        claim(folder / name, force=force, inputs=inputs)


def write_whole(path: Path, data: bytes) -> None:
    """Replace `path` in one step, making its folder if need be. A link stays a link, and a file keeps its mode."""
    try:
        target = _target(path)
        partial = target.with_name(f".{target.name}.partial")
        if target.exists():
            _refuse_protected(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                with suppress(OSError):  # a new file has no mode to keep, and a FAT drive has no modes
                    shutil.copymode(target, partial)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _target(path: Path) -> Path:
    with suppress(FileNotFoundError):
        path.stat()  # raises on a loop of links, which realpath lets pass
    return Path(os.path.realpath(path))


def _refuse_protected(path: Path) -> None:
    """Renaming over a file needs no right to it, and root has every right, so the mode is read too."""
    if not path.is_file():
        raise BadInput(f"{path} is not an ordinary file; give a file's name.")
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise BadInput(f"{path} is read-only; make it writable, or use another file.")


def write_json(path: Path, values: Mapping[str, object]) -> None:
    write_whole(path, json.dumps(values, indent=2).encode() + b"\n")


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write `rows` under the union of their keys. Text stays text in a spreadsheet."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(row.get(column, "")) for column in columns] for row in rows)
    write_whole(path, text.getvalue().encode(errors="replace"))  # a file's name need not be Unicode


def as_text(value: object) -> object:
    """A CSV cell that no spreadsheet will run as a formula."""
    if not isinstance(value, str):
        return value
    # csv may leave a lone CR unquoted, and what follows it starts a row.
    return ("'" * bool(_FORMULA.match(value)) + value).replace("\r", "\n")
