"""A log file as columns of text, with the line that each row came from."""

from array import array
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from noctule.errors import BadInput
from noctule.logs.layout import Layout, find_layout, fold, is_comment, split_cells
from noctule.logs.numbers import groups_thousands, is_missing, parse_number, parse_numbers

MAX_FILE_MB = 256
MAX_LINE_LENGTH = 10_000
_SAMPLE_LINES = 400
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class Column:
    number: int
    """From 1."""
    heading: str
    """Empty where there is none."""
    texts: list[str]
    """Each different cell once."""
    codes: NDArray[np.int32]
    """Each row's index in `texts`."""

    @property
    def name(self) -> str:
        return self.heading or f"column {self.number}"


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[Column]
    lines: NDArray[np.int32]
    """Each row's line number."""
    misfit_header: list[str] | None
    """A header whose names cannot be matched to the columns."""
    notes: list[str]

    def column(self, reference: str) -> Column:
        """By header name, in any letter case, or else by number."""
        named = [column for column in self.columns if column.heading and fold(column.heading) == fold(reference)]
        if len(named) > 1:
            numbers = " and ".join(str(column.number) for column in named)
            raise BadInput(f"{self.path} names columns {numbers} {reference!r}; give the number instead.")
        if named:
            return named[0]
        if reference.isdecimal() and len(reference) < 9 and 1 <= int(reference) <= len(self.columns):
            return self.columns[int(reference) - 1]
        count = len(self.columns)
        if self.misfit_header and not reference.isdecimal():
            raise BadInput(
                f"{self.path} has {len(self.misfit_header)} names over {count} columns, so {reference!r} could "
                "be the wrong one; mend the header, or give column numbers."
            )
        headings = ", ".join(column.heading for column in self.columns if column.heading)
        cure = f"{headings:.300}, or a number" if headings else "a number, as it has no header,"
        raise BadInput(f"{self.path} has no column {reference!r}; give {cure} from 1 to {count}.")

    def numbers(
        self,
        column: Column,
        meaning: str,
        *,
        kept: NDArray[np.bool_] | slice = slice(None),
        thousands: bool | None = None,
    ) -> NDArray[np.float64]:
        """The `kept` rows, with NaN for a gap. `thousands` is as for `parse_number`; left out, the column tells."""
        numbers = parse_numbers(
            column.texts, thousands=groups_thousands(column.texts) if thousands is None else thousands
        )
        codes = column.codes[kept]
        is_word = (np.isnan(numbers) & ~np.array([is_missing(text) for text in column.texts]))[codes]
        if is_word.any():
            row = is_word.argmax()
            raise BadInput(
                f"{self.path} line {self.lines[kept][row]}: {column.name} holds {column.texts[codes[row]]!r:.40}, "
                f"which is not {meaning}; mend the cell, or check the columns that you named."
            )
        return numbers[codes]


def read_table(path: Path, names: Collection[str] = ()) -> Table:
    """`names` are the columns that will be asked for."""
    if path.stat().st_size > MAX_FILE_MB << 20:
        raise BadInput(f"{path} is over the limit of {MAX_FILE_MB} MB; split it, or leave out some rows.")
    # Serial captures often start with stray bytes. Those that land in a cell in use are refused later.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = _lines(file, path)
        sample = list(islice(lines, _SAMPLE_LINES))
        if 2 * sum("\0" in line for line in sample) > len(sample) or "".join(sample[:1]).startswith("PK\3"):
            raise BadInput(f"{path} is not UTF-8 text; save it as CSV in UTF-8.")
        layout = find_layout(sample, names)
        if layout is None:
            raise BadInput(f"{path} has no rows of numbers; give a log with one reading of each sonar a line.")
        body = enumerate(chain(sample[layout.first_row :], lines), layout.first_row + 1)
        return _Collector(path, layout).collect(body)


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    while line := file.readline(MAX_LINE_LENGTH + 1):
        if len(line) > MAX_LINE_LENGTH:
            raise BadInput(f"{path} has a line of over {MAX_LINE_LENGTH:,} characters; give a text log.")
        yield line


class _Collector:
    """Gathers the rows that have the table's shape, and accounts for the others."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self._path, self._layout = path, layout
        self._texts: list[dict[str, int]] = [{} for _ in range(layout.width)]
        self._codes = [array("i") for _ in range(layout.width)]
        self._lines = array("i")
        self._odd_lines = list(layout.stray_lines)
        self._notes: list[str] = []
        self._last_words: set[str] = set()

    def collect(self, body: Iterable[tuple[int, str]]) -> Table:
        rows = self._rows(body)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            for texts, codes, cells in zip(self._texts, self._codes, zip(*batch, strict=True), strict=True):
                codes.extend([texts.setdefault(cell, len(texts)) for cell in cells])
        self._account_for_odd_lines()
        header = self._layout.header or []
        width = _filled_length([any(texts) for texts in self._texts])
        fits = len(header) == self._layout.width or _filled_length(header) == width
        width = max(width, _filled_length(header)) if fits else width
        columns = [
            Column(at + 1, header[at] if fits else "", list(self._texts[at]), np.array(self._codes[at], np.int32))
            for at in range(width)
        ]
        misfit = None if fits else self._layout.header
        return Table(self._path, columns, np.array(self._lines, np.int32), misfit, self._notes)

    def _rows(self, body: Iterable[tuple[int, str]]) -> Iterator[list[str]]:
        layout = self._layout
        for number, line in body:
            cells = split_cells(line, layout.separator)
            if not any(cells) or is_comment(cells) or cells == layout.header:
                continue
            is_whole = len(cells) >= layout.width and not any(cells[layout.width :])
            if not line.endswith("\n") and (len(cells) < layout.width or self._is_cut(cells[layout.width - 1])):
                self._notes.append(f"{self._path}: dropped line {number}, the last, which is cut off.")
            elif is_whole:
                self._lines.append(number)
                yield cells[: layout.width]
                self._last_words.add(cells[layout.width - 1])
            else:
                self._odd_lines.append(number)

    def _is_cut(self, cell: str) -> bool:
        """A word that was never seen, but starts one that was. A cut number cannot be told from a whole one."""
        is_new_word = cell not in self._last_words and parse_number(cell) is None
        return is_new_word and any(word.startswith(cell) and parse_number(word) is None for word in self._last_words)

    def _account_for_odd_lines(self) -> None:
        odd, width = self._odd_lines, self._layout.width
        if len(odd) > 5 + len(self._lines) // 100:
            raise BadInput(
                f"{self._path} has {len(odd)} lines without the {width} columns of the rest, first line {odd[0]}; "
                "mend or remove them."
            )
        if odd:
            listed = ", ".join(map(str, odd[:5])) + (f" and {len(odd) - 5} more" if len(odd) > 5 else "")
            self._notes.append(f"{self._path}: dropped line {listed}, for not having {width} columns.")


def _filled_length(cells: list[str] | list[bool]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)
