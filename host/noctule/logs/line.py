"""One line of a log, as cells or as name-value pairs."""

import csv
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from noctule.logs.numbers import NO_VALUE, UNIT, is_missing, parse_number, split_unit

Pairs = list[tuple[str, str]]
"""A value with no name has an empty one."""

CLOCK = r"(?:[\d/.-]{8,10}[T ])?\d\d?:\d\d:\d\d(?:[.,:]\d{3}(?= )|[.:]\d+)?(?:Z|[-+]\d\d:?\d\d)?"
# What monitors and loggers put round a line: `10:11:00.000 -> `, `[INFO] `, `I (310) main: `, b''.
_DRESS = re.compile(
    rf"^(?:[\0-\b\ufffd]|b'|(?:{CLOCK}|[\d:.]+) ?-?> ?"
    r"|\[ *(?:[^\s\],]+|[^\],:]*\d:\d[^\],]*)\]:? *(?=[^\s,;|])|[EWID] \(\d+\) \w+: )+"
    r"|(?:\\[rn])+'$"
)
_BARE_CLOCK = re.compile(rf"^{CLOCK}(?::| -)?(?: +|\t(?!\d+,\d+\s*$))")
_SPACED_CELL = re.compile(rf'"([^"]*)"|((?:\S*\d (?:{UNIT})|{NO_VALUE})(?!\S)|\S+)')
_COMMAS_PART_VALUES = re.compile(r",[^\d\s]|,\d+,\S")
_COMMENT = re.compile(r"\s*\"?(?!#[A-Z/0]+[!?]|#N/A|#{3,}[,;\t])(?:#|//)")  # but no spreadsheet's error


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def is_number(cell: str) -> bool:
    return parse_number(split_unit(cell)[0]) is not None


def is_value(cell: str) -> bool:
    """A number, or a word in the place of one."""
    return bool(cell) and (is_number(cell) or is_missing(cell))


def split_cells(line: str, separator: str) -> list[str]:
    """A separator of "" is blanks, and " " is blanks too but for those in `107 cm` and `out of range`."""
    if ":" in line or not line[0].isdigit():
        line = _DRESS.sub("", line)
        line = _BARE_CLOCK.sub("", line) if separator in (",", ";", "|") else line
        if line.startswith(("(", "[", "<", "{")):  # a printed tuple, or a frame
            line = re.sub(r"[)\]](?= +[-\w])", separator, line).translate(str.maketrans("'", '"', "()[]<>{}"))
    if separator == " " or (not separator and '"' in line):
        return [quoted or cell for quoted, cell in _SPACED_CELL.findall(line)]
    if '"' in line:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return [cell.strip() for cell in line.split(separator)] if separator else line.split()


def pair_pattern(most_words: int, names: Collection[str]) -> re.Pattern[str]:
    """Nothing but blanks may part one value from the next name, so `names` help to tell where a name starts."""
    known = "".join(f"(?i:{re.escape(name)})|" for name in names if " " in name)
    word, more_words = r"(?:-?\d+)?(?:[^\W\d]|°)[^\s:=,;|'\"{}]*", rf"(?: [\w(\[][^\s:=,;|]*){{0,{most_words - 1}}}?"
    sign = r"['\"]? *(?!(?<=\d):\d\d:)[:=]>?\s*"
    name, bare = rf"['\"]?({known}{word}{more_words}){sign}[(\[]?", r"(?=[^\s,;|(){}\[\]>])(?!->)"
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
    line = _DRESS.sub("", line).strip()
    if "{" in line:
        with suppress(ValueError, RecursionError):
            return list(_flattened(json.loads(line[line.index("{") : line.rindex("}") + 1], parse_float=str), ""))
        if line.count("{") != line.count("}"):
            return []
    line = re.sub(r"(?<![:=]) - ", "|", line) if " - " in line else line
    line = line.replace(",", "|") if _COMMAS_PART_VALUES.search(line) else line
    pairs = [(name, "".join(value)) for name, *value in pattern.findall(line)]
    first = next((at for at, (name, _) in enumerate(pairs) if name), len(pairs))
    bare = sum(is_number(value) for _, value in pairs[:first])
    named = sum(is_value(value) for name, value in pairs if name) if bare else 1
    return pairs if first < len(pairs) and (named > bare or named == bare == 1) else []


def _flattened(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _flattened(part, f"{name}.{key}" if name else str(key))
    else:
        yield name, "" if value is None else str(value)
