"""The plan on a board: sending one, and asking where the robot is on it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from noctule.errors import BadInput
from noctule.link.board import Board
from noctule.link.link import Refused
from noctule.progress import Report, silent
from noctule_fw.link import protocol
from noctule_fw.navigation.mission import MISSION_NAMES
from noctule_fw.navigation.plan_file import HOME
from noctule_fw.storage.store import sealed
from noctule_sim.rooms.robot_map import RobotMap, Spot, marks_of, spots_of
from noctule_sim.rooms.world_file import MAX_PLACES, same_name


@dataclass(frozen=True)
class Whereabouts:
    pose: Spot
    """Its heading is None while the robot has no idea of it."""
    mission: str
    """One of `noctule_fw.navigation.mission.MISSION_NAMES`."""
    places: dict[str, Spot]
    """`home` comes first."""
    cell_mm: int
    is_learned: bool
    marks: dict[str, Spot]
    """Those of the places that were named on the robot."""
    has_explored: bool
    """Whether the plan is what the robot has just drawn."""

    @property
    def is_lost(self) -> bool:
        return self.mission in ("lost", "moved")


def read_whereabouts(read: Callable[[int], bytes]) -> Whereabouts:
    """`read` is a board's or a session's. A robot that cannot navigate refuses, and says why."""
    told = json.loads(read(protocol.PLACES))
    x_mm, y_mm, heading_deg, mission = told["pose"]
    pose = Spot(x_mm / 1000, y_mm / 1000, None if told["faces_anywhere"] else heading_deg)
    places = spots_of(told["places"])
    marks = {name: spot for name, spot in places.items() if name in marks_of(told["places"])}
    plan = places, told["cell_mm"], bool(told["is_learned"]), marks, told["has_explored"]
    return Whereabouts(pose, MISSION_NAMES[mission], *plan)


def check_places(plan: RobotMap) -> None:
    if len(plan.places) > MAX_PLACES + 1:
        raise BadInput(f"A board holds {MAX_PLACES} places, not {len(plan.places) - 1}; remove some.")


def send_plan(board: Board, plan: RobotMap, report: Report = silent) -> None:
    """The board keeps its old plan unless all of this one arrives. The robot is then taken to be at home."""
    check_places(plan)
    try:
        board.upload(protocol.PLAN, sealed(plan.to_bytes()), report)
    except Refused as refusal:
        if refusal.reason == protocol.TOO_BIG:
            raise BadInput("The plan is too big for this board's memory; flash a smaller model first.") from None
        raise as_bad_input(refusal) from None


def replace_plan(board: Board, plan: RobotMap, report: Report = silent) -> list[str]:
    """As `send_plan`, but the marks of a plan with the same home are kept. Returns sentences about what was done."""
    marks, done = {}, []
    try:
        old = read_whereabouts(board.read)
    except Refused:  # it has none
        pass
    else:
        marks = {name: spot for name, spot in old.marks.items() if not any(same_name(name, own) for own in plan.places)}
        if marks and old.places[HOME].in_mm()[:2] != plan.places[HOME].in_mm()[:2]:
            spots = ", ".join(f"{name} at {spot.x_m:g},{spot.y_m:g}" for name, spot in marks.items())
            marks, done = {}, [f"The old plan had another start, so its marks are gone: {spots}."]
    plan = replace(plan, places=plan.places | marks, marks=frozenset(marks))
    send_plan(board, plan, report)
    return [*done, f"The board has the plan, with {', '.join(plan.places)}. Put the robot at its home, the start."]


def as_bad_input(refusal: Refused) -> Exception:
    """What the robot lacks is the user's to supply."""
    lacks = refusal.reason in (protocol.NO_GYRO, protocol.NO_PLAN)
    return BadInput(f"The robot cannot navigate: {refusal.reason}.") if lacks else refusal
