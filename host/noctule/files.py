"""Writing files so that a kill never leaves half of one."""

import csv
import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

_FORMULA = re.compile(r"(?!-[\d.]+\Z)[-=+@\t\r]")  # a plain negative number is none


def write_whole(path: Path, data: bytes) -> None:
    """Replace `path` in one step, making its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def write_json(path: Path, values: Mapping[str, object]) -> None:
    write_whole(path, json.dumps(values, indent=2).encode() + b"\n")


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write `rows` under the union of their keys. Text stays text in a spreadsheet."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(row.get(column, "")) for column in columns] for row in rows)
    write_whole(path, text.getvalue().encode())


def as_text(value: object) -> object:
    """A CSV cell that no spreadsheet will run as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
