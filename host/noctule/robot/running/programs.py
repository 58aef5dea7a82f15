"""Trying a program out on the robot, and showing what it prints."""

import codecs
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from noctule.errors import BadInput, Failure
from noctule.link.board import Board, connect
from noctule.link.flash import upload_program
from noctule.link.plan import whereabouts_at_rest
from noctule.link.port import Disconnected, Port
from noctule.outcomes import UNNAMED_PROGRAM, Cure
from noctule.program.mistakes import check_fit
from noctule.program.source import Program
from noctule.progress import Report, silent
from noctule_fw import codes
from noctule_fw.link import protocol

_ASK_EVERY_S = 0.1
_RESTART_S = 8.0


def run_program(port: str | Port | None, program: Program, show: Callable[[str], object]) -> None:
    """Returns once the program has ended by itself. Any other end is a Failure that says why.

    `show` gets what it prints, in pieces. The robot stops if this does not keep asking for more, and the program
    that the button starts stays as it is.
    """
    with connect(port) as board:
        try:
            for text in filter(None, started(board, program)):
                show(text)
            status = board.status()["program"]
        except Disconnected:
            board.link.port.close()
            if not (status := _status_after_restart(port)).get("error"):
                raise
        except BaseException:
            with suppress(Failure):
                board.stop()
            raise
    if sentence := why_it_ended(program, status):
        raise Failure(sentence)


def started(board: Board, program: Program, report: Report = silent) -> Iterator[str]:
    """Starts it, and gives what it has printed since, at least ten times a second, until it ends."""
    if "program" not in board.status():
        raise Failure(f"The board's firmware is too old to run a program; {Cure.FLASH}.")
    where = whereabouts_at_rest(board)
    check_fit(program, board.config(), where.places if where else None)
    upload_program(board, protocol.TRIAL, program.board_file(), report)
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    while True:
        answer = board.read(protocol.OUTPUT)
        yield decoder.decode(answer[1:])
        if not answer[0]:
            return
        if not answer[1:]:
            board.link.receive(_ASK_EVERY_S)


def why_it_ended(program: Program, status: Mapping[str, Any]) -> str:
    """From the `program` of a board's status. Empty if it simply came to its end."""
    if status["error"]:
        return f"{status['error'].replace(UNNAMED_PROGRAM, program.name, 1)}."
    if status["stop_code"] == codes.PROGRAM_ENDED:
        return ""
    return f"{program.name} was stopped: {status['stop_reason'] or 'the board restarted'}."


def _status_after_restart(port: str | Port | None) -> dict[str, Any]:
    """A watchdog's reset takes a real board's port away for a moment. Empty if it does not come back."""
    deadline_s = time.monotonic() + _RESTART_S
    while (port is None or isinstance(port, str)) and time.monotonic() < deadline_s:
        with suppress(Failure, BadInput), connect(port) as board:
            return dict(board.status()["program"])
        time.sleep(0.5)
    return {}
