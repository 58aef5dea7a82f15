"""The whole path with no hardware: evolve, score, draw, flash, drive, log, go to another room, and get back."""

import math
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from noctule.driving.evolve import evolve_driver
from noctule.driving.plot import draw_drive
from noctule.driving.score import DrivingScore, score_driver
from noctule.driving.settings import DriverSearch
from noctule.driving.trace import trace_drive
from noctule.emulation.hand import Hand
from noctule.emulation.rig import Rig
from noctule.emulation.virtual import VirtualRobot
from noctule.files import together, write_whole
from noctule.gcn.model import Model
from noctule.learning.plot import plot_log
from noctule.link.board import connect
from noctule.link.flash import flash
from noctule.plots.robot_map import draw_track
from noctule.progress import progress_bar
from noctule.robot.describing.template import parse_robot_toml, robot_toml
from noctule.robot.running.drive import DriveTally, ModelHelm, drive
from noctule.robot.running.session import Reading, Session
from noctule.robot.running.trips import Journey, go
from noctule.runs.folder import claim_results
from noctule_sim.rooms.shapes import Point
from noctule_sim.rooms.suites import SUITES, draw_room
from noctule_sim.rooms.tracing import plan_of
from noctule_sim.rooms.world_file import WorldFile
from noctule_sim.sonar.rover import Rover

SUITE = "clutter"
HARDER_SUITE = "home"  # in clutter, any fair driver reaches almost every goal
_WANDER_ROOMS = 200
_GOAL_ROOMS = 1000
_DRIVE_S = 30
_PUT_DOWN_FACING_DEG = 130


class Trip(NamedTuple):
    place: str
    """Where it was sent, or where it was put down."""
    journey: Journey
    found_s: float | None
    """When its search ended, if it searched."""
    miss_m: float
    """How far from its goal it really ended."""


@dataclass(frozen=True)
class Demo:
    model: Model
    wandering: DrivingScore
    seeking: DrivingScore
    seeking_in_homes: DrivingScore
    drive: DriveTally
    trip: Trip
    way_home: Trip
    files: dict[str, Path]


def run_demo(
    out: Path,
    settings: DriverSearch | None = None,
    *,
    seed: int = 0,
    jobs: int | None = None,
    resume: bool = False,
    force: bool = False,
) -> Demo:
    """Even with `force`, an earlier log is kept: the new one takes the next free name."""
    logs = (out / f"drive-{number}.csv" for number in count(1))
    log = next(path for path in logs if not (path.exists() or path.with_suffix(".png").exists()))
    files = {"model": out / "driver.gcn", "picture": out / "wander.png", "log": log, "plot": log.with_suffix(".png")}
    files |= {"home": out / "home.toml", "trip": out / "trip.png", "found": out / "found.png"}
    names = [path.name for path in files.values()]
    claim_results(out, names, started=(out / "driver.gcn.run").exists(), resume=resume, force=force)
    with progress_bar("Evolving") as report:
        settings = settings or DriverSearch.quick()
        model = evolve_driver(
            settings, seed=seed, jobs=jobs, out=files["model"], resume=resume, force=force, report=report
        ).model
    scores = []
    for suite, wander in ((SUITE, True), (SUITE, False), (HARDER_SUITE, False)):
        rooms = _WANDER_ROOMS if wander else _GOAL_ROOMS
        with progress_bar("Scoring") as report:
            scores.append(
                score_driver(
                    model, suite, rooms, wander=wander, baselines=["rule"], seed=seed, jobs=jobs, report=report
                )
            )
    room = draw_room(SUITES[SUITE], 0, seed=seed)
    draw_drive(trace_drive(model, room, wander=True, seed=seed), files["picture"])
    robot = VirtualRobot(Rig(parse_robot_toml(robot_toml(measured=True)), Rover(room, seed=seed, wander=True)))
    flash(robot.port(), files["model"].read_bytes())
    tally = drive(connect(robot.port()), ModelHelm(), seconds=_DRIVE_S, log=log)
    plot_log(log, files["plot"])
    return Demo(model, scores[0], scores[1], scores[2], tally, *_trips(files, seed), files)


@together()
def _trips(files: dict[str, Path], seed: int) -> tuple[Trip, Trip]:
    """A second virtual robot, with a gyro, gets a home's plan and is sent to the place nearest its start. Then it is
    carried to another place, is not told so, and is sent home.
    """
    home = WorldFile.of(draw_room(SUITES["home"], 0, seed=seed))
    write_whole(files["home"], home.text().encode())
    near, other, *_ = sorted(home.places, key=lambda name: math.dist(home.places[name], home.start))
    built = parse_robot_toml(robot_toml(measured=True, gyro="mpu6050", encoders="slotted"))
    rover = Rover(home.room(), built.robot, seed=seed, wander=True)
    rig = Rig(built, rover)
    robot = VirtualRobot(rig)
    flash(robot.port(), files["model"].read_bytes(), plan=plan_of(home))

    def travel(place: str, goal: str, title: str, picture: Path) -> Trip:
        track, searched_rows, found_s = list[Point](), 0, None

        def watch(session: Session, reading: Reading) -> None:
            nonlocal searched_rows, found_s
            track.append(rover.pose[:2])
            if reading.health == "lost":
                searched_rows, found_s = len(track), reading.time_ms / 1000

        with progress_bar(title):
            journey = go(robot.port(), [goal], watch=watch)
        draw_track(home.room(), track, title, picture, searched_rows)
        return Trip(place, journey, found_s, math.dist(rover.pose[:2], home.places.get(goal, home.start)))

    trip = travel(near, near, f"From home to {near}", files["trip"])
    hand = Hand(robot, rig, rover)
    hand.carry(*home.places[other], _PUT_DOWN_FACING_DEG)
    while not hand.is_free:
        robot.run(100_000)
    return trip, travel(other, "home", f"Carried to {other}, and sent home", files["found"])
