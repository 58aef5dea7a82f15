"""Flashing, checking and measuring a robot."""

import time
from dataclasses import asdict
from pathlib import Path

from noctule.cockpit.connection import Connection, sentence_of
from noctule.cockpit.wording import for_a_page
from noctule.errors import BadInput, Failure
from noctule.gcn.file import load_model
from noctule.link.board import connect
from noctule.link.flash import flash
from noctule.program.source import Program
from noctule.robot.checking.check import check_robot
from noctule.robot.checking.measure import file_to_measure, measure_wheels
from noctule.robot.checking.power_on import report_on_board
from noctule.robot.describing.file import RobotFile

_CHECK_S, _MEASURING_S, _REPORT_S = 8, 90, 30  # as they usually take


def send(connection: Connection, model: Path | None, built: RobotFile | None, ready: Path) -> str:
    """As `noctule flash`. A board that has no model, and is given none, gets the `ready` one."""
    if model:
        load_model(model)
    config_of = connection.virtual.config_of if connection.virtual else RobotFile.firmware_config
    config = config_of(built) if built else None
    connection.disconnect()
    done = flash(connection.port(), model.read_bytes() if model else None, config, connection.report)
    with connect(connection.port()) as board:
        lacks_model = "model" in board.status()["problems"]
    if lacks_model:
        done += flash(connection.port(), ready.read_bytes(), report=connection.report)
    return " ".join(dict.fromkeys(done)) or "The firmware is current."


def send_program(connection: Connection, program: Program | None) -> str:
    """None takes the board's away."""
    connection.disconnect()
    return " ".join(flash(connection.port(), report=connection.report, program=program, drop_program=not program))


def check(connection: Connection, *, hands: bool, clear: bool) -> None:
    connection.keep(checkup=None)
    connection.expect(_CHECK_S)
    checkup = check_robot(connection.session, hands=hands, clear=clear, report=connection.report)
    findings = [
        {"part": one.part, "fault": one.fault, "sentence": for_a_page(one.sentence)} for one in checkup.findings
    ]
    parts = [{"name": part.name, "pins": part.pins} for part in checkup.parts if not part.finding]
    connection.keep(checkup={"findings": findings, "sound_parts": parts})


def measure(connection: Connection, path: Path) -> None:
    if connection.virtual and not connection.virtual.rehearses_measuring:
        raise BadInput("The virtual robot needs no measuring. To rehearse it, press Put the virtual robot there.")
    file_to_measure(connection.session, path)
    checkup = connection.state.sections["results"].get("checkup")
    connection.keep(measurement=None)
    connection.expect(_MEASURING_S)
    try:
        sentences = measure_wheels(connection.session, path, connection.report).sentences
    except Failure as failure:  # which also casts doubt on the wiring
        connection.keep(checkup=None, measurement={"is_saved": False, "sentences": [sentence_of(failure)]})
    else:
        connection.disconnect()
        is_sound = checkup and not checkup["findings"]  # the new figures change no wire that it tested
        connection.keep(checkup=checkup if is_sound else None, measurement={"is_saved": True, "sentences": sentences})


def power_on(connection: Connection) -> None:
    connection.expect(_REPORT_S)
    connection.disconnect()
    report = report_on_board(connection.port(), connection.report)
    rows = [asdict(row) | {"found": for_a_page(row.found)} for row in report.rows]
    shown = {"made": time.time(), "about": report.about, "summary": report.summary, "rows": rows}
    connection.state.update(report=shown | {"markdown": for_a_page(report.markdown())})
