"""The true state of each simulated robot, which no driver sees: one record a run."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noctule_fw.control.state import MAX_SONARS
from noctule_sim.errors import BadInput
from noctule_sim.rooms.scenery import TILE_M, Scenery
from noctule_sim.spec.physics import Physics
from noctule_sim.spec.robot import Robot

RUNNING, GOAL, COLLISION, TIME_OUT = range(4)
OUTCOMES = ("running", "goal", "collision", "time-out")

Body = Any
"""One record of `BODY`, whose fields a kernel reads as attributes."""
Bodies = NDArray[np.void]

_REALS = """x y cos sin left_m_s right_m_s slack_m distance_m goal_x goal_y left_gain right_gain
    radius_m mount_m track_m lag_ms slot_lag edge_slope incidence_cos corner_reach_m noise_mm
    noise_share lost_share false_share bearing_noise_deg goal_radius_m"""
_WHOLES = """room first_tile tile_columns outcome time_ms time_limit_ms slot_ms blocked_ms pings cells
    burst_pings dead_sonar wanders guarded"""
BODY = np.dtype(
    [(name, np.float64) for name in _REALS.split()]
    + [("random", np.uint64)]
    + [(name, np.int32) for name in _WHOLES.split()]
    + [("sonar_cos", np.float64, MAX_SONARS), ("sonar_sin", np.float64, MAX_SONARS)]
    + [("pings_to_lose", np.int16, MAX_SONARS)],
    align=True,
)


def new_bodies(
    scenery: Scenery, rooms: NDArray[np.int64], luck: NDArray[np.float64], robot: Robot, physics: Physics
) -> Bodies:
    """Robots at the starts of `rooms`. A row of `draw_luck` decides all that is random in a run."""
    bodies = np.zeros(len(rooms), BODY)
    for name, value in _constants(robot, physics).items():
        bodies[name] = value
    bodies["room"], bodies["first_tile"] = rooms, scenery.first_tiles[rooms]
    bodies["tile_columns"] = np.ceil(scenery.sizes[rooms, 0] / TILE_M)
    bodies["x"], bodies["y"] = scenery.starts[rooms].T
    bodies["goal_x"], bodies["goal_y"] = scenery.goals[rooms].T
    heading = np.where(np.isnan(scenery.headings[rooms]), luck[:, 0] * 2 * np.pi, scenery.headings[rooms])
    bodies["cos"], bodies["sin"] = np.cos(heading), np.sin(heading)
    bodies["left_gain"], bodies["right_gain"] = 1 + physics.gain_spread * (2 * luck[:, 1:3].T - 1)
    sides = np.where(luck[:, 3] < 0.5, np.argmax(robot.angles_deg), np.argmin(robot.angles_deg))
    bodies["dead_sonar"] = sides if physics.dead_side_sonar else -1
    bodies["random"] = luck[:, 4] * 2.0**53
    return bodies


def draw_luck(rng: np.random.Generator, runs: int) -> NDArray[np.float64]:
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
