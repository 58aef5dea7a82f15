"""The activities of the Go screen. A trip or an exploration that is cut short is only paused."""

import cmath
import math
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from noctule.cockpit.connection import POLL_S, Connection, Paused
from noctule.cockpit.scheduler import PAGE_LEASE_S, Activity, Ended
from noctule.errors import BadInput, Failure
from noctule.files import claim, free_name, write_whole
from noctule.link.flash import stored_program
from noctule.link.plan import check_plan, replace_plan, whereabouts_if_any
from noctule.robot.running import orders, trips
from noctule.robot.running.session import Reading, Session
from noctule_fw.navigation.map.plan_file import HOME
from noctule_sim.rooms.robot_map import RobotMap, Spot
from noctule_sim.rooms.shapes import Point
from noctule_sim.rooms.world_file import WorldFile
from noctule_sim.spec.robot import Robot
from noctule_sim.spec.toml_file import read_settings

_USUAL_PACE = 0.6  # of its top speed, along a route
_FITTING_S = 3
_INTERRUPTIONS = (Ended, BadInput, Failure)


@dataclass(frozen=True)
class _Survey:
    """An exploration, through all its pauses."""

    out: Path
    seconds: float
    """That are left."""
    old: RobotMap | None
    """The plan that the robot had before."""
    set_out_from: Spot | None
    """On that plan, if it knew."""
    world: WorldFile | None = None
    """Once it has been written."""


def checked_plan(world: WorldFile, name: str, robot: Robot) -> RobotMap:
    """Refused if the robot could not get to every place, or a board could not hold it."""
    from noctule_sim.rooms.tracing import plan_of

    world.checked_room(name, robot)
    return plan_of(world, name)


def send_world(connection: Connection, path: Path, robot: Robot, drop_marks: bool) -> str:
    with connection.session.board() as board:
        plan = checked_plan(read_settings(WorldFile, path), path.name, robot)
        check_plan(board, plan, connection.session.config, stored_program(board), drop_marks)
        return " ".join(replace_plan(board, plan, connection.report, drop_marks=drop_marks))


def go(connection: Connection, place: str | Point, home: Point | None, activity: Activity) -> str:
    session, state = connection.session, connection.state
    place = place if isinstance(place, str) else connection.map.spot_now(place, home)
    name, goal = place if isinstance(place, str) else "the spot", orders.find_place(session, place)[:2]
    pace_m_s = _USUAL_PACE * session.config["pilot"]["top_speed_mm_s"] / 1000

    def show(reading: Reading) -> None:
        route = state.sections["route"]
        left_s = sum(math.dist(*step) for step in pairwise([*route, goal])) / pace_m_s if route else math.inf
        connection.report(0, 0, f"On its way to {name}", left_s)

    orders.start_trip(session, place)
    connection.pause("going", None)
    state.update(goal=goal)
    try:
        _follow(connection, activity, [name], show)
    except _INTERRUPTIONS:
        home = connection.map.home
        connection.pause(
            "going", Paused(_paused(f"The trip to {name}", activity), home, partial(go, connection, place, home))
        )
        raise
    finally:
        state.update(goal=None)
    return f"Arrived at {name}."


def explore(connection: Connection, seconds: float, out: Path, drop_marks: bool, activity: Activity) -> str:
    session, survey = connection.session, _Survey(out, seconds, None, None)
    claim(out)
    if whereabouts_if_any(session.read):
        old, where = orders.stored_map(session)
        survey = replace(survey, old=old, set_out_from=None if where.is_lost or where.is_guessing else where.pose)
    orders.start_exploring(session, seconds, drop_marks=drop_marks)
    connection.pause("going", None)
    return _survey(connection, activity, survey, None)


def _explore_on(connection: Connection, survey: _Survey, activity: Activity) -> str:
    assert survey.world
    session, world = connection.session, read_settings(WorldFile, survey.out) if survey.out.exists() else survey.world
    seconds = max(survey.seconds, orders.MIN_EXPLORING_S)
    if (where := orders.check_adding(session, seconds, world)).health == "unknown":
        orders.start_trip(session, where.pose[:2])  # it looks round for its heading while it still has the walls
        _follow(connection, activity, [None], lambda reading: None)
    plan, where = orders.stored_map(session)
    try:
        orders.start_adding(session, seconds, world)
    except _INTERRUPTIONS:  # it may have been given the plan with no walls already
        if session.is_connected:
            orders.swap_map(session, plan, None if where.is_lost else where.pose)
        raise
    return _survey(connection, activity, survey, world)


def _survey(connection: Connection, activity: Activity, survey: _Survey, earlier: WorldFile | None) -> str:
    """Follows an exploration that has just been started. However that ends, its map is written and becomes the plan."""
    session, cut, last = connection.session, None, None
    started_s = session.time_s()

    def show(reading: Reading) -> None:
        nonlocal last
        spent_s, last = session.time_s() - started_s, reading if connection.map.is_drawing else last
        doing = "Coming home" if reading.legs_done else "Exploring"
        connection.report(int(spent_s), round(survey.seconds), doing, survey.seconds - spent_s)

    connection.pause("exploring", None)
    with closing(trips.PingLog(session)) as heard:
        try:
            _follow(connection, activity, trips.EXPLORING_LEGS, show)
        except _INTERRUPTIONS as error:
            if not session.is_connected:
                raise
            cut = error
    activity.name, activity.until_s = "mapping", math.inf
    connection.report(0, 0, "Fitting walls to the map", _FITTING_S)
    drawn_home = connection.map.home
    try:
        found = trips.read_exploration(session, pings=heard.pings(), add_to=earlier)
    except (BadInput, Failure) as too_little:
        if survey.old and last and drawn_home and not earlier:
            _put_back(session, survey, Spot(*drawn_home, 0), Spot(last.x_m or 0, last.y_m or 0, last.heading_deg))
        if not cut:
            raise too_little
    else:
        is_own = not survey.out.exists() or (earlier and read_settings(WorldFile, survey.out) == earlier)
        out = survey.out if is_own else free_name(survey.out, "new")
        write_whole(out, found.world.text().encode())
        trips.keep_exploration(session, found, drop_marks=True)
        connection.map.refit = drawn_home, found.move
        if not cut:
            return f"It has explored, and is home again. Its map is in {out.name}. {found.too_big}".strip()
        survey = replace(survey, out=out, seconds=survey.seconds - (session.time_s() - started_s), world=found.world)
    afresh = partial(explore, connection, survey.seconds, survey.out, True)
    go_on = partial(_explore_on, connection, survey) if survey.world else afresh
    go_back = partial(_go_back, connection, survey) if survey.world and survey.old else None
    where = whereabouts_if_any(session.read)
    home = where.places[HOME][:2] if where else None
    connection.pause("exploring", Paused(_paused("The exploration", activity), home, go_on, go_back))
    raise cut


def _go_back(connection: Connection, survey: _Survey) -> str:
    assert survey.old
    session = connection.session
    where = orders.whereabouts(session)
    orders.swap_map(session, survey.old, None)
    if not where.is_lost:
        _put_back(session, survey, where.places[HOME], where.pose)
    connection.pause("exploring", None)
    return f"The robot has its old plan again. What it explored is still in {survey.out.name}."


def _put_back(session: Session, survey: _Survey, home: Spot, pose: Spot) -> None:
    """Tell a robot that has its old plan where it is, from its `pose` on a new map with this `home`."""
    from noctule_sim.rooms.refit.world import Placing

    if (start := survey.set_out_from) and start.heading_deg is not None:
        turn = cmath.rect(1, math.radians(start.heading_deg - (home.heading_deg or 0)))
        spot = Placing(turn, complex(*start[:2]) - complex(*home[:2]) * turn).move(pose)
        with suppress(BadInput):  # it has drifted into a wall, so it stays lost
            orders.put_down(session, spot[:2], spot.heading_deg)


def _paused(what: str, activity: Activity) -> str:
    return f"{what} is paused{f', because {activity.ended}' * bool(activity.ended)}."


def _follow(
    connection: Connection, activity: Activity, legs: Sequence[str | None], show: Callable[[Reading], None]
) -> None:
    """Any end but an arrival is raised."""
    session = connection.session
    connection.map.follow(session)

    def life_s(readings: list[Reading]) -> float:
        if readings:
            show(readings[-1])
            # A request holds up the next command, so none is made when the lease may be about to end.
            if activity.life_s(session.time_s()) > PAGE_LEASE_S / 2:
                session.poll(0)  # acknowledges the reading first
                connection.map.step()
        return activity.life_s(session.time_s())

    if not (journey := trips.follow_mission(session, legs, life_s, lambda sentence: None, POLL_S)).arrived:
        raise Failure(journey.reason)
