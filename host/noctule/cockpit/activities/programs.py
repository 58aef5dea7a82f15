"""Runs that the board steers by itself. Like any drive that a page started, they last only while that page answers."""

from collections.abc import Callable

from noctule.cockpit.connection import Connection
from noctule.cockpit.scheduler import Activity
from noctule.cockpit.virtual import VirtualHome
from noctule.errors import Failure
from noctule.program.source import Program
from noctule.robot.running.programs import started, why_it_ended
from noctule.robot.running.session import Mode
from noctule_fw.robot.arming import SETTLE_MS


def run(connection: Connection, program: Program, activity: Activity) -> str:
    def check_lease(*_: object) -> None:
        """A STOP during the upload must keep it from starting."""
        activity.life_s(connection.session.time_s())

    connection.state.update(output="")
    with connection.session.board() as board:
        connection.state.update(output=next(started(board, program, check_lease)), runs_program=True)
    connection.runs_program = True
    _attend(connection, activity, lambda: False)
    if sentence := why_it_ended(program, connection.session.status()["program"]):
        raise Failure(sentence)
    return f"{program.name} has ended."


def by_button(connection: Connection, virtual: VirtualHome, activity: Activity) -> None:
    session = connection.session
    if session.mode:  # a press would only stop it, and so would one that came too soon after that
        session.stop()
        list(session.readings(SETTLE_MS / 1000))
    virtual.hand.button()
    try:
        _attend(connection, activity, lambda: not virtual.hand.is_free)
    finally:
        virtual.robot.hold_button(0, 0)
    status = session.status()
    if error := status["program"]["error"]:
        raise Failure(f"{error}.")
    if status["stop_reason"]:
        activity.end(status["stop_reason"])
        activity.life_s(session.time_s())


def _attend(connection: Connection, activity: Activity, is_starting: Callable[[], bool]) -> None:
    session = connection.session
    try:
        while is_starting() or connection.runs_program or (session.latest and session.latest.mode == Mode.BUTTON):
            activity.life_s(session.time_s())
            connection.observe()
    finally:
        if session.is_connected:
            session.stop()
