"""The table in a log's first lines: of all the ways to split them, the commonest shape of line with most numbers."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from noctule.logs.line import (
    CLOCK,
    is_comment,
    is_number,
    is_value,
    pair_pattern,
    signless_pattern,
    split_cells,
    split_pairs,
)
from noctule.logs.names import fold
from noctule.logs.numbers import is_missing, parse_number

Lines = Iterable[tuple[int, str]]
Rows = Iterator[tuple[int, str, list[str] | None]]
"""A line's number and text, with its row's cells, or None if it is skipped."""

_SEPARATORS = ("\t", ";", ",", "|", " ", "")  # of equally good ones, the first wins
_STALE_LINES = 10  # a monitor shows a few of the last run before the board resets and prints its header


class CellLayout:
    """Rows of one width, perhaps under a header."""

    def __init__(self, lines: Sequence[str], separator: str, wanted: set[str]) -> None:
        self._separator = separator
        rows = [split_cells(line, separator) for line in lines]
        weights = [0 if is_comment(line) else sum(map(is_value, row)) for line, row in zip(lines, rows, strict=True)]
        by_width: Counter[int] = Counter()
        for row, weight in zip(rows, weights, strict=True):
            by_width[len(row)] += weight
        self.width = by_width.most_common(1)[0][0]
        self.weight: float = by_width[self.width]
        full = [row for row, weight in zip(rows, weights, strict=True) if weight and len(row) == self.width]
        self._numeric = [
            at
            for at, cells in enumerate(zip(*full, strict=True))
            if 2 * sum(map(is_number, cells)) > sum(not is_missing(cell) for cell in cells)
        ]
        self._seen: set[tuple[int, str]] = set()
        self._seen = {place for row in full if not self._is_message(row) for place in enumerate(row)}
        first = next((rows.index(row) for row in full if not self._is_message(row)), 0)
        # "left" can be both a sonar and a label.
        counts = Counter(fold(cell) for row in full for cell in row)
        headings = {name for name in wanted if counts[name] <= 2}
        named = [at for at in range(first, len(rows)) if headings & set(map(fold, rows[at]))]
        headers = {at: split_cells(lines[at].lstrip("#/ ") or " ", separator) for at in [*range(first)][::-1] + named}
        likeness = {at: _likeness(cells, self.width, wanted) for at, cells in headers.items()}
        at = max((at for at in headers if any(likeness[at])), key=likeness.__getitem__, default=-1)
        self.header = headers.get(at)
        if full and any(cell.endswith((":", "=")) for cell in full[len(full) // 2]):  # pairs, cut apart
            self.weight /= 10
        if self.header and len(self.header) == self.width > 1:  # at blanks, it could as well be a title
            self.weight *= 1.01 if separator in " " else 4
        self._top = at + 1 if at < first + _STALE_LINES else 0

    def rows(self, lines: Lines) -> Rows:
        separator, width, header, top = self._separator, self.width, self.header, self._top
        first, last = min(self._numeric, default=0), max(self._numeric, default=0)
        for number, line in lines:
            cells = split_cells(line, separator)
            if not any(cells) or cells == header or (not line[0].isdigit() and is_comment(line)):
                continue
            fits = number > top and len(cells) >= width and not any(cells[width:])
            is_row = fits and ((cells[first][-1:] + cells[last][-1:]).isdigit() or not self._is_message(cells))
            yield number, line, cells[:width] if is_row else None

    def _is_message(self, cells: list[str]) -> bool:
        """Mostly words where rows have numbers. One spoilt cell does not make a message, nor words that rows hold."""
        places = [(at, cells[at]) for at in self._numeric if cells[at]] or [p for p in enumerate(cells) if p[1]]
        words = (not (place in self._seen or is_value(place[1]) or re.search(CLOCK, place[1])) for place in places)
        return 2 * sum(words) > len(places) or all(cell.startswith("--") for cell in cells if cell)


class PairLayout:
    """Rows of the same names, on one line or on several that take turns."""

    def __init__(self, lines: Sequence[str], pattern: re.Pattern[str], wanted: set[str], label: str) -> None:
        self._pattern = pattern
        shapes = []
        weights: Counter[tuple[str, ...]] = Counter()
        for pairs in (split_pairs(line, pattern) for line in lines):
            shapes.append(tuple(name for name, _ in pairs))
            weights[shapes[-1]] += sum(is_value(value) for _, value in pairs)
        parts, counts = [weights.most_common(1)[0][0]], Counter(shapes)
        for shape, count in counts.most_common():
            is_regular = count > max(1, 0.9 * counts[parts[0]] - 2) or (count > 1 and wanted & set(map(fold, shape)))
            if shape and is_regular and not any(name in part for part in parts for name in shape if name):
                parts.append(shape)
        self._parts = _in_turn(shapes, parts, wanted, label)
        self.header: list[str] | None = [name for part in self._parts for name in part]
        self.width, self.weight = len(self.header), float(sum(weights[part] for part in parts))

    def rows(self, lines: Lines) -> Rows:
        known = set(self.header or ())
        started: list[tuple[int, str, list[str]]] = []
        for number, line in lines:
            pairs = [pair for pair in split_pairs(line, self._pattern) if pair[0] in known]
            names, by_name = tuple(name for name, _ in pairs), dict(pairs)
            turn = next((at for at, part in enumerate(self._parts) if sorted(part) == sorted(names)), None)
            if turn is not None and turn != len(started):
                yield from ((number, line, None) for number, line, _ in started)
                started = []
            if turn == len(started):
                part = self._parts[turn]
                started.append((number, line, [v for _, v in pairs] if names == part else [by_name[n] for n in part]))
            elif self.width == 1 and is_value(line.strip()) and re.search(r"[^\W\d]", line):
                started.append((number, line, [line.strip()]))  # `Out of range`, in the place of `Range: 37`
            elif line.strip() and not is_comment(line):
                yield number, line, None
            if len(started) == len(self._parts):
                yield number, line, [cell for _, _, cells in started for cell in cells]
                started = []
        yield from ((number, line, None) for number, line, _ in started)


Layout = CellLayout | PairLayout


def find_layout(lines: Sequence[str], names: Collection[str], label: str) -> Layout | None:
    """`names` are columns that the user asked for. They tell the header from a title or a row of units."""
    wanted = {fold(name) for name in names if parse_number(name) is None}
    of_cells = [CellLayout(lines, separator, wanted) for separator in _SEPARATORS]
    patterns = [pair_pattern(4, wanted), pair_pattern(1, wanted)]
    if not any(layout.weight and len(layout.header or ()) == layout.width > 2 for layout in of_cells):
        patterns.append(signless_pattern(wanted))  # under a header, a sonar's name in a row is a label
    layouts: list[Layout] = [*(PairLayout(lines, pattern, wanted, fold(label)) for pattern in patterns), *of_cells]
    return max(
        (layout for layout in layouts if layout.weight),
        key=lambda layout: (len(wanted & set(map(fold, layout.header or ()))), layout.weight),
        default=None,
    )


def _in_turn(
    shapes: list[tuple[str, ...]], parts: list[tuple[str, ...]], wanted: set[str], label: str
) -> list[tuple[str, ...]]:
    """A capture can start in the middle of a row, so a row starts after a gap, or else after a label amid sonars."""
    turns = [shape for shape in shapes if shape in parts]
    rounds = Counter(tuple(turns[at : at + len(parts)]) for at in range(len(turns)))
    order = list(next((order for order, _ in rounds.most_common() if len(set(order)) == len(parts)), parts))
    order = (order * 2)[order.index(turns[0]) :][: len(parts)]
    gaps = Counter(shape for before, shape in pairwise(shapes) if before not in parts)
    after_gaps = [at for at, part in enumerate(order) if 2 * gaps[part] > turns.count(part)]
    asked = [at for at, part in enumerate(order) if wanted & set(map(fold, part))]
    after_label = [at + 1 for at in asked[1:-1] if label in map(fold, order[at])]
    start = [*(after_gaps if len(after_gaps) == 1 else ()), *after_label, 0][0]
    return order[start:] + order[:start]


def _likeness(cells: list[str], width: int, wanted: set[str]) -> tuple[int, int]:
    """How much a line looks like the header: the wanted names in it, then its different words."""
    words = {fold(cell) for cell in cells if cell and parse_number(cell) is None}
    is_about_as_wide = abs(len(cells) - width) <= 1 and 2 * len(words) > width
    return len(words & wanted), len(words) * (1 + (len(cells) == width)) if is_about_as_wide else 0
