"""Telling a robot where it is and where to go, and reading its map. Each function takes a `Session`.

After `start_trip` or `start_exploring`, renew `session.carry_on()` until `session.mode` is DISARMED: it has then
arrived. Any other ending raises Halted.
"""

import math
import struct
from collections.abc import Iterator, Sequence

import numpy as np

from noctule.errors import BadInput, Failure
from noctule.link.link import Refused
from noctule.link.plan import (
    Whereabouts,
    listed,
    navigating,
    read_whereabouts,
    send_places,
    send_plan,
    whereabouts_at_rest,
    with_marks,
)
from noctule.outcomes import Cure
from noctule.robot.running.session import Mode, Session
from noctule_fw import codes
from noctule_fw.link import protocol
from noctule_fw.navigation.map.grid import CELLS, SIDE
from noctule_fw.navigation.map.plan_file import EXPLORING_HOME_MM, HOME
from noctule_fw.navigation.map.runs import RUN_BITS, WALL_KIND, cells_in
from noctule_fw.storage.store import unsealed
from noctule_sim.rooms.hazards import gap_to_zones_m
from noctule_sim.rooms.robot_map import RobotMap, Spot, kinds_of, point_in, spot_named
from noctule_sim.rooms.shapes import Point
from noctule_sim.rooms.world_file import Place, WorldFile, same_name
from noctule_sim.spec.settings import validated

MIN_EXPLORING_S, MAX_EXPLORING_S = 6, 3600


def whereabouts(session: Session) -> Whereabouts:
    """BadInput if the robot has no gyro or no plan."""
    with navigating():
        return read_whereabouts(session.read)


def read_map(session: Session) -> RobotMap:
    """As it is now, with what the robot has heard and touched. It may drive meanwhile, if another thread polls."""
    return next(filter(None, reading_map(session, whereabouts(session))))


def reading_map(session: Session, where: Whereabouts) -> Iterator[RobotMap | None]:
    """`read_map` for the thread that polls: None after each request, and then the map."""
    runs = b""
    while (count := cells_in(runs)) < CELLS:
        runs += _cells_from(session, count)
        yield None
    yield RobotMap(
        where.cell_mm, kinds_of(runs), np.zeros((0, 5), np.int32), where.places, where.is_learned, hazards=where.hazards
    )


def read_route(session: Session, where: Whereabouts) -> list[Point]:
    """Points on the way that the robot means to take from `where`, or none while it stands."""
    points = np.vstack([where.pose[:2], *_read_cells(session, protocol.ROUTE, where)])
    return [(x, y) for x, y in np.unwrap(points, period=SIDE * where.cell_mm / 1000, axis=0)[1:].round(3).tolist()]


def read_guesses(session: Session, where: Whereabouts) -> tuple[list[Point], float]:
    """The spots between which a lost robot cannot yet decide, best first, and the y in metres up to which it has
    searched. It sweeps its plan upward again and again, so the guesses are whole only just before that falls back.
    """
    *guesses, swept = _read_cells(session, protocol.GUESSES, where)
    return guesses, swept[1]


def _read_cells(session: Session, item: int, where: Whereabouts) -> list[Point]:
    with navigating():
        cells = [divmod(cell, SIDE) for (cell,) in struct.iter_unpack("<H", session.read(item))]
    return [((column + 0.5) * where.cell_mm / 1000, (row + 0.5) * where.cell_mm / 1000) for row, column in cells]


def find_place(session: Session, place: str | Point, where: Whereabouts | None = None) -> Spot:
    """By a name in any letter case, by `X,Y` in metres, or by a point."""
    where = where or whereabouts(session)
    spot = spot_named(where.places, place) if isinstance(place, str) else Spot(*place)
    if spot not in where.places.values():
        side_m = SIDE * where.cell_mm / 1000
        if not (0 <= spot.x_m < side_m and 0 <= spot.y_m < side_m):
            raise BadInput(f"{spot.x_m:g},{spot.y_m:g} is off the plan; give metres from its lower left corner.")
        column, row = (int(1000 * metres) // where.cell_mm for metres in spot[:2])
        if _cells_from(session, row * SIDE + column)[0] >> RUN_BITS == WALL_KIND:
            raise BadInput(f"{spot.x_m:g},{spot.y_m:g} is inside or against a wall; choose a point on the open floor.")
    return spot


def put_down(session: Session, place: str | Point = HOME, facing_deg: float | None = None) -> None:
    """Say where the robot stands. With no heading here or in the place, it looks for one before it sets off."""
    if facing_deg is not None and not math.isfinite(facing_deg):
        raise BadInput(f"`facing_deg` must be a number of degrees, not {facing_deg}.")
    spot = find_place(session, place)
    _order(session, protocol.PUT_DOWN, spot if facing_deg is None else spot._replace(heading_deg=facing_deg))


def start_trip(session: Session, place: str | Point, *then: str | Point) -> None:
    """The board visits each in turn by itself, and stands for a moment at each."""
    for leg, spot in enumerate(find_places(session, [place, *then])):
        _order(session, protocol.GO, spot, leg)
    _set_out(session)


def find_places(session: Session, places: Sequence[str | Point]) -> list[Spot]:
    if len(places) > protocol.MAX_LEGS:
        raise BadInput(f"One mission visits up to {protocol.MAX_LEGS} places, not {len(places):,}; split it.")
    where = whereabouts(session)
    return [_clear_of_zones(session, find_place(session, place, where), where) for place in places]


def _clear_of_zones(session: Session, spot: Spot, where: Whereabouts) -> Spot:
    if gap_to_zones_m(where.hazards, spot[:2]) <= session.config["pilot"]["radius_mm"] / 1000:
        name = next((f"{name}, at " for name, own in where.places.items() if own == spot), "")
        raise BadInput(
            f"{name}{spot.x_m:g},{spot.y_m:g} is inside or against a keep-out zone; choose a spot clear of it."
        )
    return spot


def start_exploring(session: Session, seconds: float, *, drop_marks: bool = False) -> None:
    """The robot draws a new map with its home at this spot, and means to be back within `seconds`.

    It keeps its old plan until `keep_exploration` replaces that. So that no drive is wasted, marks that would then go
    are refused now.
    """
    _check_seconds(seconds)
    if not drop_marks:
        with session.board() as board:
            protect_marks(whereabouts_at_rest(board))
    _order(session, protocol.EXPLORE, Spot(0, 0), round(seconds))
    _set_out(session)


def start_adding(session: Session, seconds: float, world: WorldFile) -> None:
    """Explore on from the edges of `world`, which is the robot's plan. Its places, marks and zones stay."""
    from noctule_sim.rooms.refit.stored import plan_to_add_to

    where = check_adding(session, seconds, world)
    if where.health not in ("rough", "sure"):
        raise Failure(f"The robot does not know where it is, so it cannot add to its map; {Cure.SAY_WHERE}.")
    plan = with_marks(plan_to_add_to(world, explored_map(session), where.pose), where, drop_marks=False)
    swap_map(session, plan, where.pose)
    home = plan.places[HOME]
    if home.in_mm()[:2] == (EXPLORING_HOME_MM,) * 2:  # that would begin a new map
        home = home._replace(x_m=home.x_m + 0.001)
    _order(session, protocol.EXPLORE_ON, home, round(seconds))
    _set_out(session)


def check_adding(session: Session, seconds: float, world: WorldFile) -> Whereabouts:
    _check_seconds(seconds)
    session.stop()
    where = whereabouts(session)
    if not where.is_on(world):
        raise BadInput("The world to add to is not the plan that the robot has; flash it first.")
    return where


def _check_seconds(seconds: float) -> None:
    if not MIN_EXPLORING_S <= seconds <= MAX_EXPLORING_S:
        raise BadInput(f"`seconds` must be from {MIN_EXPLORING_S} to {MAX_EXPLORING_S}, not {seconds:g}.")


def explored_map(session: Session) -> RobotMap | None:
    """The one that the robot drew last."""
    with session.board() as board:
        try:
            return RobotMap.from_bytes(unsealed(board.read_file(protocol.EXPLORED)))
        except Refused as refusal:
            if refusal.code != codes.MISSING:
                raise
    return None


def protect_marks(where: Whereabouts | None) -> None:
    if where and where.marks:
        raise BadInput(f"A new map would replace the robot's plan, and drop {listed(where.marks)}; {Cure.DROP_MARKS}.")


def checked_name(name: str) -> str:
    name = validated(Place, {"name": name, "at": (0, 0)}, "The place").name
    if point_in(name):
        raise BadInput(f"{name} would be taken for a point in metres; give the place a name, such as kitchen.")
    return name


def mark(session: Session, name: str, at: Point | None = None, *, force: bool = False) -> Spot:
    """Name `at`, or else the spot where the robot stands, in the board's plan. `force` moves a name that is in use."""
    name = checked_name(name)
    with session.board() as board, navigating():
        board.stop()  # any map that it was drawing is then put away
        where = read_whereabouts(board.read)
    if where.is_lost and at is None:
        raise Failure(f"The robot is lost, so it cannot name this spot; {Cure.SAY_WHERE}.")
    if where.is_guessing and at is None:
        raise Failure(f"The robot only guesses where it is, so it cannot name this spot; {Cure.SAY_WHERE}.")
    spot = _clear_of_zones(session, where.pose if at is None else find_place(session, at, where), where)
    same = {other: own for other, own in where.places.items() if same_name(other, name)}
    if same and not force:
        raise BadInput(f"The robot already has {listed(same)}; choose another name, or {Cure.MOVE_PLACE}.")
    others = {other: own for other, own in where.places.items() if other not in same}
    with session.board() as board:
        send_places(board, others | {name: spot}, where.marks | {name: spot})
    return spot


def stored_map(session: Session) -> tuple[RobotMap, Whereabouts]:
    """The plan as it is stored, walls and all. It ends this session's drive."""
    with session.board() as board, navigating():
        board.stop()
        where = read_whereabouts(board.read)
        return RobotMap.from_bytes(unsealed(board.read_file(protocol.PLAN))), where


def swap_map(session: Session, plan: RobotMap, pose: Spot | None) -> None:
    """Store `plan` on the board, with the robot at exactly `pose` on it, or lost."""
    with session.board() as board:
        send_plan(board, plan)
    _order(session, protocol.RESUME if pose else protocol.LOSE_POSE, pose or plan.places[HOME])


def _set_out(session: Session) -> None:
    if not session.can_point() and not session.status()["cannot_drive"]:
        raise BadInput(f"The board's model reads no bearing, so it cannot be sent anywhere; {Cure.FLASH_DEFAULT}.")
    session.arm(Mode.MISSION)


def _order(session: Session, order: int, spot: Spot, number: int | None = None) -> None:
    """With no `number`, it is the spot's heading."""
    x_mm, y_mm, heading_deg = spot.in_mm()
    if number is None:
        number = -1 if heading_deg is None else heading_deg
    with navigating():
        session.request(protocol.NAVIGATE, struct.pack(protocol.ORDER_LAYOUT, order, x_mm, y_mm, number))


def _cells_from(session: Session, cell: int) -> bytes:
    return session.request(protocol.READ, struct.pack("<BH", protocol.CELLS, cell))
