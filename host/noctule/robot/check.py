"""The wiring check: silent, stuck and swapped sonars, and crosstalk."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median_low

from noctule.link.board import Board
from noctule.robot.boards import BOARD_TYPES
from noctule.robot.session import Reading, Session
from noctule_fw.control import readings
from noctule_fw.control.state import NO_ECHO_MM
from noctule_fw.devices.sonars import BUSY

_ROUNDS = 16
_QUIET_PINGS = 5
_CROSSTALK_SHARE = 0.3
_HAND_MM = 200
_HAND_WAIT_S = 15


@dataclass
class SonarReport:
    name: str
    trigger: str
    echo: str
    status: str
    """The commonest."""
    distance_mm: int | None
    problem: str = ""


def check_sonars(session: Session) -> list[SonarReport]:
    """The robot must stand still, with nothing moving near it."""
    count = len(session.sonars)
    heard: list[list[Reading]] = [[] for _ in range(count)]
    for reading in session.readings(_ROUNDS * max(count, 2) * session.config["pilot"]["slot_ms"] / 1000):
        if reading.pinged is not None:
            heard[reading.pinged].append(reading)
    reports = [_summary(session, sonar, heard[sonar]) for sonar in range(count)]
    silent = [sonar for sonar, report in enumerate(reports) if report.status == "no response"]
    with session.board() as board:
        for sonar, report in enumerate(reports):
            if report.status == "stuck":
                report.problem = f"is stuck: Echo on {report.echo} stays high; check that wire, or cycle its power"
            elif sonar in silent:
                report.problem = _why_silent(board, sonar, reports, silent)
            else:
                report.problem = _crosstalk(board, sonar, heard[sonar], session.config["pilot"]["range_mm"])
    return reports


def check_by_hand(session: Session, reports: list[SonarReport], tell: Callable[[str], None]) -> None:
    """Only a hand can show that two working sonars have each other's places."""
    free = [
        at for at, report in enumerate(reports) if not report.problem and (report.distance_mm or NO_ECHO_MM) > _HAND_MM
    ]
    for sonar in free:
        report = reports[sonar]
        tell(f"Hold a hand 10 cm in front of {report.name}, at {session.sonars[sonar][1]:+}°.")
        covered = _await_hand(session, free)
        if covered is None:
            report.problem = "saw no hand; check which way it points"
        elif covered != sonar:
            other = reports[covered]
            report.problem = (
                f"is swapped: the sonar in its place is on {other.trigger} and {other.echo}, as {other.name}"
            )
        tell("Take it away.")
        for reading in session.readings(_HAND_WAIT_S):
            if covered is None or (reading.distances_mm[covered] or NO_ECHO_MM) > _HAND_MM:
                break


def _summary(session: Session, sonar: int, heard: list[Reading]) -> SonarReport:
    prefix = next(board.prefix for board in BOARD_TYPES.values() if board.chip == session.config["chip"])
    trigger, echo = (f"{prefix}{pin}" for pin in session.config["sonar_pins"][sonar])
    status = Counter(reading.statuses[sonar] for reading in heard).most_common(1)[0][0] if heard else "stuck"
    distances = [distance for reading in heard if (distance := reading.distances_mm[sonar])]
    return SonarReport(
        session.sonars[sonar][0], trigger, echo, status, median_low(distances) if status == "ok" else None
    )


def _quiet_ping(board: Board, trigger: int, echo: int) -> tuple[int, int]:
    for _ in range(6):  # each waits 60 ms, and so together they outlast any pulse
        status, distance_mm = board.probe(trigger, echo)
        if status != BUSY:
            break
    return status, distance_mm if status == readings.OK else NO_ECHO_MM


def _why_silent(board: Board, sonar: int, reports: list[SonarReport], silent: list[int]) -> str:
    report = reports[sonar]
    for other in silent:
        if other != sonar and _quiet_ping(board, sonar, other)[0] in (readings.OK, readings.NO_ECHO):
            return (
                f"is swapped with {reports[other].name}: a ping on {report.trigger} echoes on {reports[other].echo}, "
                f"not {report.echo}; exchange their Echo wires, or their Trig wires"
            )
    return f"is silent; check its 5 V and ground, and that Trig is on {report.trigger} and Echo on {report.echo}"


def _crosstalk(board: Board, sonar: int, heard: list[Reading], range_mm: int) -> str:
    """A sonar that reads nearer among the others than alone is hearing their pings."""
    alone_mm = median_low(_quiet_ping(board, sonar, sonar)[1] for _ in range(_QUIET_PINGS))
    nearer = [
        mm for reading in heard if (mm := reading.distances_mm[sonar]) and mm < 0.8 * min(alone_mm, range_mm) - 30
    ]
    if len(nearer) <= _CROSSTALK_SHARE * len(heard):
        return ""
    alone = "no echo" if alone_mm == NO_ECHO_MM else f"{alone_mm} mm"
    return f"has crosstalk: {median_low(nearer)} mm among the others, but {alone} alone; raise slot_ms in robot.toml"


def _await_hand(session: Session, sonars: list[int]) -> int | None:
    near_in_a_row = dict.fromkeys(sonars, 0)
    for reading in session.readings(_HAND_WAIT_S):
        if reading.pinged is not None and reading.pinged in near_in_a_row:
            is_near = (reading.distances_mm[reading.pinged] or NO_ECHO_MM) < _HAND_MM
            near_in_a_row[reading.pinged] = near_in_a_row[reading.pinged] + 1 if is_near else 0
            if near_in_a_row[reading.pinged] == 4:
                return min(sonars, key=lambda sonar: reading.distances_mm[sonar] or NO_ECHO_MM)
    return None
