"""Every setting of the simulated world."""

from zlib import crc32

import numpy as np
from pydantic import model_validator

from noctule_sim.errors import BadInput
from noctule_sim.rooms.furniture import silenced
from noctule_sim.rooms.homes import HomeSuite
from noctule_sim.rooms.room import Room
from noctule_sim.rooms.suites import CLUTTER, FLAT, HOMES, SUITES, Suite
from noctule_sim.spec.physics import Physics
from noctule_sim.spec.robot import Robot

_LEEWAY_M = 0.05


class World(Physics):
    clutter: Suite = CLUTTER
    flat: Suite = FLAT
    home: HomeSuite = HOMES

    @model_validator(mode="before")
    @classmethod
    def _holds_nothing_of_the_robot(cls, values: dict[str, object]) -> dict[str, object]:
        for key in values.keys() & Robot.model_fields:
            raise ValueError(f"{key} is the robot's own, so put it in robot.toml")
        return values

    def suite(self, name: str, robot: Robot) -> Suite | HomeSuite:
        """With its passages widened if `robot` is too big for them."""
        if name not in SUITES:
            raise BadInput(f"There is no suite {name!r}; choose {' or '.join(SUITES)}.")
        suite: Suite | HomeSuite = getattr(self, name)
        least_m = robot.body.radius_mm / 1000 + _LEEWAY_M
        widened = {key: max(getattr(suite, key), least_m) for key in ("passage_radius_m", "clear_m")}
        return suite.model_copy(update=widened)


def as_heard(room: Room, physics: Physics) -> Room:
    """With `silent_furniture` pieces silenced. Which they are depends only on the room."""
    count = physics.silent_furniture
    return silenced(room, crc32(np.array(room.start, "<f8").tobytes()), count) if count else room
