"""Names and labels from a log: how they are shown, and which spellings mean the same."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from noctule.logs.numbers import format_number, parse_number, parse_numbers
from noctule_fw.model.model_file import MAX_NAME_LENGTH

_WORD = re.compile(r"[^\W\d_]{3}")
_CODE = re.compile(r"0\d+")  # such as the motor pins' 0101
_PAIR = re.compile(r"[-+−]?\d+,\d+")  # such as two motors' 255,0, for a table's decimal commas are points by now


def fold(text: str) -> str:
    """The form in which names are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def printable_name(text: str) -> str:
    """Fit for a model file and safe on a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in " ".join(text.split()))[:MAX_NAME_LENGTH]


def label_number(text: str) -> float | None:
    return None if _CODE.fullmatch(text) or _PAIR.fullmatch(text) else parse_number(text)


def label_numbers(texts: Sequence[str]) -> NDArray[np.float64]:
    """As steering values, or NaN."""
    return parse_numbers(["" if _PAIR.fullmatch(text) else text for text in texts])


def label_name(text: str) -> str:
    """The same for "1" and "1.0"."""
    number = label_number(text)
    return printable_name(text) if number is None else format_number(number)


def label_key(text: str) -> str:
    """The same for "Left" and "LEFT" too, but not for "a" and "A": in a short code, the case often has a meaning."""
    name = label_name(text)
    return fold(name) if _WORD.search(name) else name


def key_among(text: str, labels: Iterable[str]) -> str:
    """The key of the one of `labels` that `text` names. Another case will do where only one label can be meant."""
    alike = {key for key in map(label_key, labels) if fold(key) == fold(label_key(text))}
    return alike.pop() if len(alike) == 1 else label_key(text)


def merged_labels(rows: Mapping[str, int]) -> tuple[dict[str, str], list[str]]:
    """Each label's class, which is named by its commonest spelling; and a sentence, if any are merged."""
    names: dict[str, str] = {}
    ranked = sorted(rows, key=lambda text: (-rows[text], text))
    classes = {text: names.setdefault(label_key(text), label_name(text)) for text in ranked}
    merged = [f"{text!r} as {name!r}" for text, name in classes.items() if label_name(text) != name]
    return classes, [f"Counted the label {', '.join(merged):.300}."] if merged else []


def label_or_gap(text: str) -> str:
    """Fewer spellings than for no echo, since "none" can be a class."""
    return "" if fold(text) in ("nan", "na", "n/a", "#n/a") else text
