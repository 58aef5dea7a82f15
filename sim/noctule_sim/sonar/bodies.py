"""The true state of each simulated robot, which no driver sees: one record a run."""

import math
from typing import Protocol, get_type_hints

import numpy as np
from numpy.typing import NDArray

from noctule_fw.control.state import MAX_SONARS
from noctule_sim.errors import BadInput
from noctule_sim.kernels.arrays import Floats
from noctule_sim.rooms.scenery import TILE_M, Scenery
from noctule_sim.spec.physics import Physics
from noctule_sim.spec.robot import Robot

RUNNING, GOAL, COLLISION, TIME_OUT = range(4)
OUTCOMES = ("running", "goal", "collision", "time-out")


class BodyRecord(Protocol):
    """One of `Bodies`, as a kernel sees it."""

    x: float
    y: float
    cos: float
    sin: float
    left_m_s: float
    right_m_s: float
    slack_m: float
    distance_m: float
    goal_x: float
    goal_y: float
    left_gain: float
    right_gain: float
    radius_m: float
    mount_m: float
    track_m: float
    lag_ms: float
    slot_lag: float
    edge_slope: float
    incidence_cos: float
    corner_reach_m: float
    noise_mm: float
    noise_share: float
    lost_share: float
    false_share: float
    bearing_noise_deg: float
    goal_radius_m: float
    random: np.uint64
    room: int
    first_tile: int
    tile_columns: int
    outcome: int
    time_ms: int
    time_limit_ms: int
    slot_ms: int
    blocked_ms: int
    pings: int
    cells: int
    burst_pings: int
    dead_sonar: int
    wanders: int
    guarded: int
    sonar_cos: Floats
    sonar_sin: Floats
    pings_to_lose: NDArray[np.int16]


_STORED_AS = {int: np.int32, Floats: (np.float64, MAX_SONARS), NDArray[np.int16]: (np.int16, MAX_SONARS)}
BODY = np.dtype([(name, _STORED_AS.get(kind, kind)) for name, kind in get_type_hints(BodyRecord).items()], align=True)
Bodies = NDArray[np.void]


def new_bodies(scenery: Scenery, rooms: NDArray[np.int64], noise: Floats, robot: Robot, physics: Physics) -> Bodies:
    """Robots at the starts of `rooms`. A row of `draw_noise` decides all that is random in a run."""
    bodies = np.zeros(len(rooms), BODY)
    for name, value in _constants(robot, physics).items():
        bodies[name] = value
    bodies["room"], bodies["first_tile"] = rooms, scenery.first_tiles[rooms]
    bodies["tile_columns"] = np.ceil(scenery.sizes[rooms, 0] / TILE_M)
    bodies["x"], bodies["y"] = scenery.starts[rooms].T
    bodies["goal_x"], bodies["goal_y"] = scenery.goals[rooms].T
    heading = np.where(np.isnan(scenery.headings[rooms]), noise[:, 0] * 2 * np.pi, scenery.headings[rooms])
    bodies["cos"], bodies["sin"] = np.cos(heading), np.sin(heading)
    bodies["left_gain"], bodies["right_gain"] = 1 + physics.gain_spread * (2 * noise[:, 1:3].T - 1)
    sides = np.where(noise[:, 3] < 0.5, np.argmax(robot.angles_deg), np.argmin(robot.angles_deg))
    bodies["dead_sonar"] = sides if physics.dead_side_sonar else -1
    bodies["random"] = noise[:, 4] * 2.0**53
    return bodies


def draw_noise(rng: np.random.Generator, runs: int) -> Floats:
    """A run's row does not depend on how many runs follow it."""
    return rng.random((runs, 5))


def _constants(robot: Robot, physics: Physics) -> dict[str, object]:
    angles = np.radians(np.pad(robot.angles_deg, (0, MAX_SONARS - len(robot.sonar))))
    slot_ms = max(robot.slot_ms, physics.min_slot_ms)
    if robot.wheels.top_speed_mm_s * (1 + physics.gain_spread) * slot_ms / 1000 >= robot.body.radius_mm:
        raise BadInput(
            f"The robot would move more than its radius in a slot of {slot_ms} ms, and so through walls; "
            "lower wheels.top_speed_mm_s."
        )
    return {
        **physics.model_dump(include=set(BODY.names or ())),
        "radius_m": robot.body.radius_mm / 1000,
        "mount_m": robot.body.sonar_mount_mm / 1000,
        "track_m": robot.wheels.track_mm / 1000,
        "lag_ms": robot.wheels.lag_ms,
        "slot_ms": slot_ms,
        "slot_lag": math.exp(-slot_ms / robot.wheels.lag_ms),
        "sonar_cos": np.cos(angles),
        "sonar_sin": np.sin(angles),
        "edge_slope": math.tan(math.radians(physics.cone_deg)),
        "incidence_cos": math.cos(math.radians(physics.incidence_deg)),
        "time_limit_ms": round(physics.time_limit_s * 1000),
        "guarded": True,
    }
