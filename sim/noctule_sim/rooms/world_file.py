"""A room written by hand, in TOML."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from noctule_sim.errors import BadInput
from noctule_sim.rooms.room import Room
from noctule_sim.spec.robot import Robot
from noctule_sim.spec.settings import Settings
from noctule_sim.spec.toml_file import Format, Real, read_settings

MAX_SIDE_M = 100
MAX_SHAPES = 10_000

Coordinate = Annotated[Real, Field(ge=-1e6, le=1e6)]
Length = Annotated[Real, Field(ge=0.001, le=MAX_SIDE_M)]
Place = tuple[Coordinate, Coordinate]
Degrees = Annotated[Real, Field(ge=-360, le=360)]


class Wall(Settings):
    points: list[Place] = Field(min_length=2)
    thickness: Length = 0.1

    def boxes(self) -> list[tuple[float, ...]]:
        """A box for each stretch, lengthened at each bend until the outer faces meet."""
        points = [complex(*point) for point in self.points]
        stretches = [(a, b) for a, b in pairwise(points) if abs(b - a) > 1e-6]
        ways = [(b - a) / abs(b - a) for a, b in stretches]
        is_loop = points[0] == points[-1]
        bends = zip([ways[-1] if is_loop else ways[0], *ways], [*ways, ways[0] if is_loop else ways[-1]], strict=True)
        extras = [self.thickness / 2 * min(1, abs(b - a) / max(abs(b + a), 1e-9)) for a, b in bends]
        boxes: list[tuple[float, ...]] = []
        for (a, b), way, (before, after) in zip(stretches, ways, pairwise(extras), strict=True):
            centre, length = (a + b + way * (after - before)) / 2, abs(b - a) + before + after
            boxes.append((centre.real, centre.imag, length, self.thickness, math.atan2(way.imag, way.real)))
        return boxes

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if all(math.dist(a, b) <= 1e-6 for a, b in pairwise(self.points)):
            raise ValueError("its points should differ")
        return self


class Box(Settings):
    centre: Place
    size: tuple[Length, Length]
    angle_deg: Degrees = 0


class Pole(Settings):
    centre: Place
    radius: Length


class WorldFile(Settings):
    format: Format = 1
    size: tuple[Length, Length]
    start: Place
    heading_deg: Degrees | None = None
    goal: Place | None = None
    """A world with no goal is for wandering."""
    wall: tuple[Wall, ...] = ()
    box: tuple[Box, ...] = ()
    pole: tuple[Pole, ...] = ()

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        shapes = len(self.box) + len(self.pole) + sum(len(wall.points) - 1 for wall in self.wall)
        if shapes > MAX_SHAPES:
            raise ValueError(f"wall, box and pole make {shapes:,} shapes; the limit is {MAX_SHAPES:,}")
        for key, is_inside in self._placings():
            if not is_inside:
                raise ValueError(f"{key} lies outside the size; give it in metres from the lower left")
        return self

    def _placings(self) -> Iterator[tuple[str, bool]]:
        """Each thing's key, and whether it can reach into the room."""

        def is_within(reach_m: float, place: Place) -> bool:
            return all(-reach_m < part < side + reach_m for part, side in zip(place, self.size, strict=True))

        yield "start", is_within(0, self.start)
        yield "goal", self.goal is None or is_within(0, self.goal)
        for number, box in enumerate(self.box, 1):
            yield f"box.{number}", is_within(math.hypot(*box.size) / 2, box.centre)
        for number, pole in enumerate(self.pole, 1):
            yield f"pole.{number}", is_within(pole.radius, pole.centre)
        for number, wall in enumerate(self.wall, 1):
            yield f"wall.{number}", all(is_within(max(self.size), point) for point in wall.points)


def load_world(path: Path, robot: Robot | None = None) -> Room:
    """The room in `path`, once it is sure that `robot` fits at the start and can reach the goal."""
    world = read_settings(WorldFile, path)
    boxes = [box for wall in world.wall for box in wall.boxes()]
    boxes += [(*box.centre, *box.size, math.radians(box.angle_deg)) for box in world.box]
    poles = [(*pole.centre, pole.radius) for pole in world.pole]
    shapes = np.array(boxes, float).reshape(-1, 5), np.array(poles, float).reshape(-1, 3)
    room = Room(str(path), world.size, *shapes, world.start, world.goal, world.heading_deg)
    radius_m = (robot or Robot()).body.radius_mm / 1000
    for key, place in (("start", room.start), ("goal", room.goal)):
        if place and room.clearances_m(place)[0] <= radius_m:
            raise BadInput(
                f"{path}: {key} is inside or against a wall, box or pole; "
                f"move it more than the robot's radius, {radius_m:g} m, from them all."
            )
    if not room.lets_pass(radius_m):
        raise BadInput(f"{path}: goal cannot be reached from start; leave a way over {2 * radius_m:g} m wide.")
    return room
