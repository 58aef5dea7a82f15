"""Key presses from a terminal, without waiting for them."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Keys = Callable[[], list[str]]
"""The keys pressed since the last call: up, down, left, right, space or quit."""

_NAMES = {
    "up": ("\x1b[A", "\x1bOA", "\xe0H", "\0H", "w"),
    "down": ("\x1b[B", "\x1bOB", "\xe0P", "\0P", "s"),
    "right": ("\x1b[C", "\x1bOC", "\xe0M", "\0M", "d"),
    "left": ("\x1b[D", "\x1bOD", "\xe0K", "\0K", "a"),
    "space": (" ",),
    "quit": ("q", "\x03", "\x04"),
}
_KEY_OF = {code: name for name, codes in _NAMES.items() for code in codes}
_CODE = re.compile(r"\x1b\[[\d;]*.|\x1bO.|[\xe0\0].|.", re.DOTALL)  # a terminal's sequences, Windows' pairs, a letter


def decode_keys(text: str) -> list[str]:
    """Only small letters count, since a capital may be the tail of an arrow key's sequence."""
    return [_KEY_OF[code] for code in _CODE.findall(text) if code in _KEY_OF]


@contextmanager
def keyboard() -> Iterator[Keys]:
    """Whatever was typed ahead is thrown away, so that it moves nothing."""
    if sys.stdin is None:
        yield list
    elif sys.platform == "win32":
        import msvcrt

        def typed() -> list[str]:
            text = ""
            while msvcrt.kbhit():
                text += msvcrt.getwch()
                if text[-1] in "\xe0\0":  # the second half of a pair is ready, though kbhit may deny it
                    text += msvcrt.getwch()
            return decode_keys(text)

        typed()
        yield typed
    else:
        import select
        import termios
        import tty

        def typed() -> list[str]:
            is_ready = select.select([sys.stdin], [], [], 0)[0]
            return decode_keys(os.read(sys.stdin.fileno(), 1024).decode("ascii", "ignore")) if is_ready else []

        before = termios.tcgetattr(sys.stdin) if sys.stdin.isatty() else None
        try:
            if before:
                tty.setcbreak(sys.stdin, termios.TCSAFLUSH)
            yield typed
        finally:
            if before:
                termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
