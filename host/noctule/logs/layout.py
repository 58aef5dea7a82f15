"""Finds a text table's separator, header and first row of data, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from noctule.logs.numbers import is_missing, parse_number

_SEPARATORS = ("\t", ";", ",", "|", " ")  # of equally good ones, the first wins
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{3,}")
_MONITOR_TIME = re.compile(r"^[\d:.]+ -> ")
_NAME_BEFORE_VALUE = re.compile(r"\b([A-Za-z_]\w*) ?[:=] ?")
_NAMED_NUMBER = re.compile(_NAME_BEFORE_VALUE.pattern + r"-?\d")
_BLANKS = re.compile(r"\s+")


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    first_row: int
    """The index of the first line of data."""
    header: list[str] | None
    """It may have another length than `width`."""
    stray_lines: list[int]
    """The numbers of the lines above the data that look like data of another width."""


def split_cells(line: str, separator: str) -> list[str]:
    line = _undressed(line)
    if separator == " ":
        line = _BLANKS.sub(" ", line.strip())
    quoted = '"' in line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if quoted else line.split(separator)
    return [cell.strip() for cell in cells]


def _undressed(line: str) -> str:
    """Without the Arduino monitor's time, the `name:` of its plotter, or the brackets of a printed Python tuple."""
    line = _MONITOR_TIME.sub("", line) if ">" in line else line
    if line[:1] + line.rstrip()[-1:] in ("()", "[]"):
        line = line.rstrip()[1:-1].replace("'", '"')
    names_values = (":" in line or "=" in line) and len(_NAMED_NUMBER.findall(line)) > 1
    return _NAME_BEFORE_VALUE.sub("", line) if names_values else line


def fold(text: str) -> str:
    """The form in which names and labels are compared."""
    return " ".join(text.casefold().split())


def find_layout(lines: Sequence[str], names: Collection[str]) -> Layout | None:
    """`names` are columns that the user asked for. They tell the header from a title or a row of units."""
    separator = max(_SEPARATORS, key=lambda candidate: _count_numbers(lines, candidate))
    rows = [split_cells(line, separator) for line in lines]
    numbered = [index for index, cells in enumerate(rows) if _numbers_in(cells) and not is_comment(cells)]
    if not numbered:
        return None
    width = Counter(len(rows[index]) for index in numbered).most_common(1)[0][0]
    full = [index for index in numbered if len(rows[index]) == width]
    wanted = {fold(name) for name in names if parse_number(name) is None}
    first_row = _first_row(rows, full, wanted)
    above = [_as_header(cells) for cells in rows[:first_row] if any(cells)]
    header = max(reversed(above), key=lambda cells: _likeness(cells, width, wanted), default=None)
    if header is not None and not any(_likeness(header, width, wanted)):
        header = None
    if len(names_in_row := _NAME_BEFORE_VALUE.findall(lines[first_row])) == width:
        header = names_in_row
    strays = [at for at in numbered if at < first_row and rows[at] != header and _is_mostly_numbers(rows[at])]
    return Layout(separator, width, first_row, header, [at + 1 for at in strays])


def _first_row(rows: list[list[str]], full: list[int], wanted: set[str]) -> int:
    """A row of data taken for a title would vanish unreported, so one spoilt cell or no echo at all will not do it."""
    width = len(rows[full[0]])
    numeric = [at for at in range(width) if 2 * _numbers_in([rows[index][at] for index in full]) > len(full)]
    seen = Counter(fold(cell) for index in full for cell in rows[index])
    headings = {name for name in wanted if seen[name] <= 2}  # "left" can be both a sonar and a label

    def is_data(cells: list[str]) -> bool:
        words = sum(parse_number(cells[at]) is None and not is_missing(cells[at]) for at in numeric)
        return 2 * words < sum(bool(cells[at]) for at in numeric) and not headings & set(map(fold, cells))

    def is_silent_data(cells: list[str]) -> bool:
        return len(cells) == width and all(is_missing(cell) or seen[fold(cell)] > 2 for cell in cells)

    first = next((index for index in full if is_data(rows[index])), full[0])
    while first and is_silent_data(rows[first - 1]) and all(is_missing(rows[first - 1][at]) for at in numeric):
        first -= 1
    return first


def is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith(("#", "//")) and not _SPREADSHEET_ERROR.fullmatch(cells[0])


def _as_header(cells: list[str]) -> list[str]:
    if not is_comment(cells):
        return cells
    first = cells[0].lstrip("#/ ")
    return [first, *cells[1:]] if first else cells[1:]


def _likeness(cells: list[str], width: int, wanted: set[str]) -> tuple[int, int]:
    """How much a line looks like the header: the wanted names in it, then its different words."""
    words = {fold(cell) for cell in cells if cell and parse_number(cell) is None}
    is_about_as_wide = abs(len(cells) - width) <= 1 and 2 * len(words) > width
    return len(words & wanted), len(words) * (1 + (len(cells) == width)) if is_about_as_wide else 0


def _numbers_in(cells: Sequence[str]) -> int:
    return sum(parse_number(cell) is not None for cell in cells)


def _is_mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * _numbers_in(cells) > len(cells)


def _count_numbers(lines: Sequence[str], separator: str) -> int:
    """In the lines of one width, so that a number in a title decides nothing."""
    by_width: Counter[int] = Counter()
    for cells in (split_cells(line, separator) for line in lines):
        by_width[len(cells)] += _numbers_in(cells)
    return max(by_width.values(), default=0)
