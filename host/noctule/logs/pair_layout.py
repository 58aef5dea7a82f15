"""A table whose lines are name-value pairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise, takewhile

from noctule.logs.line import Ambiguous, Lines, Pairs, Rows, is_comment, is_value, split_pairs
from noctule.logs.names import fold

Shape = tuple[str, ...]


class PairLayout:
    """Rows of the same names, on one line or on several that take turns."""

    separator = ""

    def __init__(self, lines: Sequence[str], pattern: re.Pattern[str], wanted: set[str], label: str) -> None:
        self._pattern, self._label, self.notes = pattern, label, list[str]()
        sample = [split_pairs(line, pattern) for line in lines]
        self._naming_tags = _naming_tags(sample, label)
        shapes = []
        weights: Counter[Shape] = Counter()
        for pairs in map(self._named_by_tag, sample):
            shapes.append(_shape(pairs))
            weights[shapes[-1]] += sum(is_value(value) for _, value in pairs)
        parts, counts = [weights.most_common(1)[0][0]], Counter(shapes)
        for shape, count in counts.most_common():
            is_regular = count > max(1, 0.9 * counts[parts[0]] - 2) or (count > 1 and wanted & set(map(fold, shape)))
            if shape and is_regular and not any(name in part for part in parts for name in shape if name):
                parts.append(shape)
        self._parts, self._label_leads = _in_turn(shapes, parts, wanted, label)
        self._wanted = set() if any(name.isdecimal() for name in wanted) else wanted
        self.header: list[str] | None = [name for part in self._parts for name in part]
        self.width, self.weight = len(self.header), float(sum(weights[part] for part in parts))

    def rows(self, lines: Lines) -> Rows:
        started: list[tuple[int, str, list[str]]] = []
        for number, line in lines:
            turn, cells = self._fit(number, line)
            if turn is not None and turn != len(started):
                yield from ((number, line, None) for number, line, _ in started)
                started = []
            if turn == len(started):
                started.append((number, line, cells))
            elif self.width == 1 and is_value(line.strip()) and re.search(r"[^\W\d]", line):
                started.append((number, line, [line.strip()]))  # `Out of range`, in the place of `Range: 37`
            elif line.strip() and not is_comment(line):
                yield number, line, None
            if len(started) == len(self._parts):
                yield number, line, [cell for _, _, cells in started for cell in cells]
                started = []
        if self._label_leads and started:
            raise Ambiguous(
                f"starts with {self._label} and ends amid a row, so each {self._label} may belong to the readings "
                "before it or after it; delete the leftover lines, so that the log starts and ends with a whole row."
            )
        if self._label_leads:
            self.notes.append(f"took each {self._label} for the readings after it; if not, delete the first.")
        yield from ((number, line, None) for number, line, _ in started)

    def _named_by_tag(self, pairs: Pairs) -> Pairs:
        if self._naming_tags and (tag := _tag(pairs)) in self._naming_tags:
            return [(name and f"{tag}.{name}", value) for name, value in pairs if name or is_value(value)]
        return pairs

    def _fit(self, number: int, line: str) -> tuple[int | None, list[str]]:
        """Which part the line is, and its cells. It may have further names, or lack unwanted ones, but not both."""
        pairs = self._named_by_tag(split_pairs(line, self._pattern))
        if (shape := _shape(pairs)) in self._parts:
            return self._parts.index(shape), [value for _, value in pairs]
        for turn, part in enumerate(self._parts if pairs else ()):
            values, prefix = {name: value for name, value in pairs if name}, "" if "" in part else _tag(pairs)
            if prefix in part:  # `west: north: 63` has an empty value, and no tag
                values[prefix], prefix = "", ""
            elif part[0] and part[0] not in values and shape[0].endswith(" " + part[0]):
                values[part[0]], prefix = values.pop(shape[0]), shape[0].removesuffix(" " + part[0])
            bare = [value for name, value in pairs if not name and "" in part]
            lacking, asked = set(part) - {"", *values}, {name for name in part if fold(name) in self._wanted}
            may_lack = asked and not asked & lacking and values.keys() <= set(part) and line[-1] == "\n"
            if len(bare) == part.count("") and (not lacking or may_lack) and not (prefix and len(values) < 2):
                if prefix and not self.notes:
                    self.notes.append(f"took lines such as {number} for rows, though it starts with {prefix!r:.40}.")
                return turn, [values.get(name, "") if name else bare.pop(0) for name in part]
        return None, []


def _shape(pairs: Pairs) -> Shape:
    return tuple([name for name, _ in pairs])


def _tag(pairs: Pairs) -> str:
    """The words before the first name."""
    words = (word for _, value in takewhile(lambda pair: not pair[0], pairs) for word in value.split())
    return " ".join(word for word in words if word[0].isalpha())


def _naming_tags(sample: list[Pairs], label: str) -> set[str]:
    """Those that tell lines of the same names apart within a row: they take turns, or the label has another line."""
    groups: defaultdict[Shape, list[str]] = defaultdict(list)
    for pairs in filter(None, sample):
        groups[tuple(fold(name) for name, _ in pairs if name)].append(_tag(pairs))
    is_label_named = any(label in names for names in groups)
    return {
        tag
        for names, tags in groups.items()
        if label not in names and len(tags) > 2 * len(set(tags)) > 2
        if is_label_named or 10 * sum(one == other for one, other in pairwise(tags)) < len(tags)
        for tag in filter(None, tags)
    }


def _in_turn(shapes: list[Shape], parts: list[Shape], wanted: set[str], label: str) -> tuple[list[Shape], bool]:
    """A capture can start in the middle of a row, so a row starts after a gap, or else after a label amid sonars.

    Also whether the label comes first for no better reason than that the capture starts with it.
    """
    turns = [shape for shape in shapes if shape in parts]
    rounds = Counter(tuple(turns[at : at + len(parts)]) for at in range(len(turns)))
    order = list(next((order for order, _ in rounds.most_common() if len(set(order)) == len(parts)), parts))
    order = (order * 2)[order.index(turns[0]) :][: len(parts)]
    gaps = Counter(shape for before, shape in pairwise(shapes) if before not in parts)
    after_gaps = [at for at, part in enumerate(order) if 2 * gaps[part] > turns.count(part)]
    asked = [at for at, part in enumerate(order) if wanted & set(map(fold, part))]
    labels = [at for at, part in enumerate(order[:-1]) if label in (*map(fold, part), str(at + 1))]
    starts = after_gaps if len(after_gaps) == 1 else [at + 1 for at in labels if at in asked[1:-1]]
    start = starts[0] if starts else 0
    return order[start:] + order[:start], not starts and any(at <= min(asked, default=0) for at in labels)
