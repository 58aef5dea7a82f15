"""Names and labels from a log: how they are shown, and which spellings mean the same."""

from noctule.logs.layout import fold
from noctule.logs.numbers import format_number, parse_number
from noctule_fw.model_file import MAX_NAME_LENGTH


def printable_name(text: str) -> str:
    """Fit for a model file and safe on a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in " ".join(text.split()))[:MAX_NAME_LENGTH]


def label_name(text: str) -> str:
    """The same for "1" and "1.0"."""
    number = parse_number(text)
    return printable_name(text) if number is None else format_number(number)


def label_key(text: str) -> str:
    """The same for "Left" and "left" too."""
    return fold(label_name(text))


def label_or_gap(text: str) -> str:
    """Fewer spellings than for no echo, since "none" can be a class."""
    return "" if fold(text) in ("nan", "na", "n/a", "#n/a") else text
