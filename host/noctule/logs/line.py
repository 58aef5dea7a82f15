"""One line of a log, as cells or as name-value pairs."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from noctule.logs.numbers import NO_VALUE, UNIT, is_missing, parse_number, split_unit

Pairs = list[tuple[str, str]]
"""A value with no name has an empty one."""
Lines = Iterable[tuple[int, str]]
Rows = Iterator[tuple[int, str, list[str] | None]]
"""A line's number and text, with its row's cells, or None if it is skipped."""

CLOCK = r"(?:[\d/.-]{8,10}[T ])?\d\d?:\d\d:\d\d(?:[.,:]\d{3}(?= )|[.:]\d+)?(?:Z|[-+]\d\d:?\d\d)?"
# What monitors and loggers put round any line: `10:11:00.000 -> `, `[10:11:00] `, `[INFO] `, `INFO:root:`, b''.
_LEVEL = "(?:DEBUG|INFO|WARN|WARNING|ERROR)"
_DRESS = (
    rf"[\0-\b\ufffd]+|b'|(?:{CLOCK}|[\d:.]+) ?-?> ?|{_LEVEL}:[\w.]+:(?!\s)"
    rf"|\[ *(?:{_LEVEL} *|[^\],:]*\d:\d[^\],]*)\]:? *(?=[^\s,;|])"
)
# What may tell one line from another: `[sonar] `, `I (310) sonar: `, `310: `, and the first word of `sonar: left=9`.
_TAG = r"\[ *([^\s\],]+)\]:? *(?=[^\s,;|])|[EWID] \(\d+\) (\w+): |([\d.]+): (?!.*\s\d+: )|(\w+): (?=[^\W\d]\w*[:=]|\{)"
_LEAD = re.compile(f"{_DRESS}|{_TAG}")
_FRAME = re.compile(r"<(?=.*\w)(.*)>\s*$|([(\[{].*[)\]}].*)")
_BARE_CLOCK = re.compile(rf"^(?![-\d:./+TZ ]{{8,36}}+>){CLOCK}(?::| -)?(?: +|\t(?!\d+,\d+\s*$))")
_UNBRACKETED = str.maketrans("'", '"', "()[]{}")
_SPACED_CELL = re.compile(rf'"([^"]*)"|((?:\S*\d (?:{UNIT})|{NO_VALUE})(?!\S)|\S+)')
_COMMAS_PART_VALUES = re.compile(r",[^\d\s]|,\d+,\S")
_COMMENT = re.compile(r"\s*\"?(?!#[A-Z/0]+[!?]|#N/A|#{3,}[,;\t])(?:#|//)")  # but no spreadsheet's error


class Ambiguous(Exception):
    """The rest of a sentence that starts with the file's name."""


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def is_number(cell: str) -> bool:
    return parse_number(split_unit(cell)[0]) is not None


def is_value(cell: str) -> bool:
    """A number, or a word in the place of one."""
    return bool(cell) and (is_number(cell) or is_missing(cell))


def split_tags(line: str) -> tuple[list[str], str]:
    """The tags that lead a line, and the rest without its dress."""
    tags: list[str] = []
    while found := _LEAD.match(line):
        tags += [found[found.lastindex]] if found.lastindex else []
        line = line[found.end() :]
    return tags, re.sub(r"(?:\\[rn])+'$", "", line) if "\\" in line else line


def split_cells(line: str, separator: str) -> list[str]:
    """A separator of "" is blanks, and " " is blanks too but for those in `107 cm` and `out of range`."""
    tags: list[str] = []
    if ":" in line or not line[:1].isalnum() or line[:2] == "b'":
        tags, line = split_tags(_BARE_CLOCK.sub("", line) if separator in (",", ";", "|") else line)
        if frame := _FRAME.match(line):  # or a printed tuple
            line = re.sub(r"[)\]](?= +[-\w])", separator, frame[1] or frame[2]).translate(_UNBRACKETED)
    if separator == " " or (not separator and '"' in line):
        return tags + [quoted or cell for quoted, cell in _SPACED_CELL.findall(line)]
    if '"' in line:
        return tags + [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    cells = list(map(str.strip, line.split(separator))) if separator else line.split()
    return tags + cells if tags else cells


def pair_pattern(most_words: int, names: Collection[str]) -> re.Pattern[str]:
    """Nothing but blanks may part one value from the next name, so `names` help to tell where a name starts."""
    known = "".join(f"(?i:{re.escape(name)})|" for name in names if " " in name)
    word, more_words = r"(?:-?\d+)?(?:[^\W\d]|°)[^\s:=,;|'\"{}]*", rf"(?: [\w(\[][^\s:=,;|]*){{0,{most_words - 1}}}?"
    sign = r"['\"]? *(?!(?<=\d):\d\d:)[:=]>?\s*"
    name, bare = rf"['\"]?({known}{word}{more_words}|\d+(?= ?=|: )){sign}[(\[]?", r"(?=[^\s,;|(){}\[\]>])(?!->)"
    no_name = rf"(?!['\"]?(?:{known}{word}){sign})"
    unit = rf"(?:(?:{UNIT})|(?: {no_name}(?:{UNIT}))?)"
    number = rf"(?:[-+−]?[\d.]+(?:,\d+)?|{NO_VALUE}){unit}(?=[\s,;|)\]}}]|$|(?=[A-Z]){word}{sign})"
    letters = rf"{no_name}(?!->)[^\s,;|{{}}\[\]]+"
    return re.compile(rf"(?:{name}|{bare})(?:({number})|{no_name}['\"]([^'\"]*)['\"]|({letters}(?: {letters})*))?")


def signless_pattern(names: Collection[str]) -> re.Pattern[str]:
    """For `west 107` and `L107`, where only `names` tell a name from a label."""
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "$."
    value = rf"(?:[-+−]?\d[\d.]*(?:,\d+)?|{NO_VALUE})(?: ?(?:{UNIT})\b)?(?![^\s,;|A-Z])|[^\s,;|:=]+"
    return re.compile(rf"(?<![^\W\d])(?i:({known}))(?:[ \t,;|]+|(?<!\d)(?=-?\d))({value})")


def split_pairs(line: str, pattern: re.Pattern[str]) -> Pairs:
    """Empty for a line of cells, even if one of them reads `L:0 R:255`."""
    if is_comment(line):
        return []
    tags, line = split_tags(line)
    if "{" in line:
        with suppress(ValueError, RecursionError):
            found = json.loads(line[line.index("{") : line.rindex("}") + 1], parse_float=str)
            return [*(("", tag) for tag in tags), *_flattened(found, "")]
        if line.count("{") != line.count("}"):
            return []
    if tags and is_value(line.strip()):  # `[west] 107`, which is a pair if that name is asked for
        line = f"{tags.pop()} {line}"
    line = re.sub(r"(?<![:=]) - ", "|", line) if " - " in line else line
    line = line.replace(",", "|") if _COMMAS_PART_VALUES.search(line) else line
    pairs = [(name, "".join(value)) for name, *value in pattern.findall(line.strip())]
    first = next((at for at, (name, _) in enumerate(pairs) if name), len(pairs))
    bare = sum(is_number(value) for _, value in pairs[:first])
    named = sum(is_value(value) for name, value in pairs if name) if bare else 1
    return [("", tag) for tag in tags] + pairs if first < len(pairs) and (named > bare or named == bare == 1) else []


def _flattened(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _flattened(part, f"{name}.{key}" if name else str(key))
    else:
        yield name, "" if value is None else str(value)
