"""A log file as text, whether it is plain, compressed or a workbook."""

import io
import unicodedata
import warnings
import zipfile
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from noctule.errors import BadInput
from noctule_sim.spec.text import decode

MAX_FILE_MB = 256


def read_text(path: Path) -> tuple[str, list[str]]:
    """Also a sentence, if the text is one sheet of several."""
    with path.open("rb") as file:
        data = _read_within_limit(path, file)
    try:
        data = _unpacked(path, data)
        is_workbook = data.startswith(b"PK\3\4")
        text, notes = _longest_sheet(path, data) if is_workbook else (decode(data, trust_mark=False), [])
    except BadInput:
        raise
    except Exception as error:  # each format's library has errors of its own
        raise BadInput(f"{path} is cut off, damaged, or an archive of other files; give the log itself.") from error
    return unicodedata.normalize("NFC", text), notes  # a Mac may store a letter and its accent apart


def _unpacked(path: Path, data: bytes) -> bytes:
    with xopen(io.BytesIO(data), "rb", threads=0) as unpacked:  # with no name, it goes by the content
        return _read_within_limit(path, unpacked)


def _read_within_limit(path: Path, file: BinaryIO) -> bytes:
    data = file.read((MAX_FILE_MB << 20) + 1)
    _check_size(path, len(data))
    return data


def _longest_sheet(path: Path, data: bytes) -> tuple[str, list[str]]:
    from openpyxl import load_workbook

    _check_size(path, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
    sheets: dict[str, list[str]] = {}
    size = 0
    with warnings.catch_warnings(action="ignore"):  # about styles
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size
            lines = sheets[sheet.title] = []
            for row in sheet.iter_rows(values_only=True):
                lines.append("\t".join("" if cell is None else " ".join(str(cell).split()) for cell in row).rstrip())
                _check_size(path, size := size + len(row) + len(lines[-1]) + 1)
    filled = {title: rows for title, lines in sheets.items() if (rows := sum(map(bool, lines)))}
    title = max(sheets, key=lambda title: filled.get(title, 0))
    notes = [f"{path}: read only {title!r}, the longest of its {len(filled)} sheets."] if len(filled) > 1 else []
    tabs = max((line.count("\t") for line in sheets[title]), default=0)
    _check_size(path, tabs * len(sheets[title]))
    return "".join(line + "\t" * (tabs - line.count("\t")) + "\n" for line in sheets[title]), notes


def _check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_MB << 20:
        raise BadInput(f"{path} is over the limit of {MAX_FILE_MB} MB unpacked; split it, or leave out some rows.")
