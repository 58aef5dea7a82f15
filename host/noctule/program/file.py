"""A program's file, however an editor saved it."""

import re
from pathlib import Path

from noctule.program.mistakes import check_program
from noctule.program.source import Program
from noctule_sim.spec.text import decode, read_bounded

MOST_BYTES = 64_000
_LONGEST_NAME = 40


def program_text(path: Path) -> str:
    """With plain line ends."""
    text = decode(read_bounded(path, MOST_BYTES, f"is over the limit of {MOST_BYTES // 1000} kB for a program."))
    return re.sub(r"\r+\n?", "\n", text.removeprefix("\ufeff").rstrip("\0\x1a"))


def load_program(path: Path | str) -> Program:
    """Refused, with the line, if it has a mistake that shows on any robot."""
    path = Path(path)
    name = "".join(filter(str.isprintable, path.name))[-_LONGEST_NAME:] or "program"
    program = Program(name, program_text(path) + "\n")
    check_program(program)
    return program
