"""The library's sentences, for a page. It has buttons where Python has arguments and a terminal has commands."""

import re

from noctule.outcomes import Cure, reworded

CURES = {
    Cure.SAY_WHERE: "press “It was moved…” in Go",
    Cure.SAY_FACING: "put it at its home, and press “It was moved…” in Go",
    Cure.ADD_GYRO: "add one in Set up, and press Flash there",
    Cure.ADD_SERVO: "add one in Set up, and press Flash there",
    Cure.SEND_PLAN: "send it one, or let it explore, in Go",
    Cure.MEASURE: "measure the wheels in Set up",
    Cure.CHECK: "the check in Set up tells which wire to look at",
    Cure.CLEAR_FAULT: "press “Clear the fault” in Set up",
    Cure.FLASH: "press Flash in Set up",
    Cure.STOP: "press STOP",
    Cure.FLASH_ROBOT: "describe the robot in Set up, and press Flash there",
    Cure.FLASH_DEFAULT: "flash the ready model in Files",
    Cure.DROP_MARKS: "try again, and agree to that",
    Cure.MOVE_PLACE: "try again, and agree to move it",
}
_PHRASES = {
    r"`noctule init` writes one": "answer the questions in Set up",
    r"`noctule stop` was run": "another program stopped the robot",
    r"correct robot\.toml, or evolve a model for .* `robot`": "press Flash in Set up, or evolve one in Teach",
    r"exchange their pins in robot\.toml": "exchange their wires",
    r"raise slot_ms in robot\.toml": "raise “Time for a ping” in Set up",
    r"choose (one )?with `port`": "unplug all but one",
    r"name it with `port`": "start the cockpit again, and name that port",
    r"`board`": "board",
    r"`driver='drv8833'`": "a DRV8833 driver",
    r"`one_pin=True`": "one pin for each sonar",
    r"`sonars` is": "The number of sonars is",
    r"`seconds` must": "The time in seconds must",
    r"`width_m`": "the picture's width",
}
_ARGUMENT = re.compile(r"`(?!await`|main`)(noctule [^`]*|[a-z_]+(?:=[^`]*)?)`")  # those two are a program's own words
_CURE = re.compile(r"; ((?:`[^`]*`|[^;.`]|\.(?=\w))+)")


def for_a_page(sentence: str) -> str:
    """A cure that only an argument or a command could bring about is left out."""

    def cures(found: re.Match[str]) -> str:
        kept = [cure for cure in re.split(", (?:or|and) ", found[1]) if not _ARGUMENT.search(cure)]
        return found[0] if not _ARGUMENT.search(found[0]) else "; " * bool(kept) + ", or ".join(kept)

    sentence = reworded(sentence, CURES)
    for phrase, words in _PHRASES.items():
        sentence = re.sub(phrase, words, sentence)
    return _ARGUMENT.sub(lambda found: found[1].replace("_", " "), _CURE.sub(cures, sentence))
