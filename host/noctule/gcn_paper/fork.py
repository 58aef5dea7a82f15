"""The paper's test: seven steps past obstacles, on a route that forks at the second.

The paper's drawing of it is lost, so the room is ours. At each step the robot faces the way that it came, and
the right decision is the class nearest to the next step.
"""

import cmath
import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from noctule.driving.drivers.layout import steering_deg
from noctule.driving.training.paper import Scans, nearest_class, paper_architecture
from noctule.gcn.genome import Genome
from noctule.gcn.recall import class_totals
from noctule.gcn.search import paper_fitness
from noctule.runs.folder import Figures
from noctule_fw.control.slot import take_bearing
from noctule_fw.robot.pilot import Pilot
from noctule_sim.kernels.arrays import Integers
from noctule_sim.rooms.room import Room
from noctule_sim.sonar.rover import Rover
from noctule_sim.spec.robot import Robot

START, GOAL = (3.5, 0.6), (3.5, 7.5)
ROUTES = (
    (START, (3.5, 2.0), (2.1, 2.6), (2.0, 3.9), (2.8, 4.6), (2.8, 5.9), (3.2, 6.8), GOAL),
    (START, (3.5, 2.0), (4.9, 2.6), (5.1, 3.9), (4.9, 5.1), (4.8, 6.2), (4.1, 6.8), GOAL),
)
"""The left one and the right one."""
_BOXES = ((3.5, 3.0, 1.6, 0.6), (1.7, 5.0, 1.1, 0.7), (3.75, 5.2, 0.8, 1.2), (6.0, 4.6, 0.8, 1.2), (5.0, 7.2, 0.8, 0.6))
ROOM = Room("the forked route", (7.0, 8.0), np.pad(_BOXES, ((0, 0), (0, 1))), np.empty((0, 3)), START, GOAL)
STEPS = 7
_FORK = 1
_STRAY_M = 0.12
_STRAY_DEG = 12


class RouteErrors(NamedTuple):
    error: float
    """The paper's: one less the mean recognition rate, where a wrong decision has none."""
    wrong_share: float
    steering_error_deg: float


@dataclass(frozen=True, eq=False)
class ForkJudge:
    """Each set of scans is [pass, route, step], flattened."""

    robot: Robot
    training: Scans
    test: Scans
    """One pass through the exact steps. The search is judged on it, as in the paper."""
    new: Scans
    """Passes that neither the tables nor the search have seen."""

    @classmethod
    def recorded(cls, passes: int, rng: np.random.Generator) -> Self:
        robot = Robot()
        return cls(robot, *(_record(robot, count, stray, rng) for count, stray in ((passes, 1), (1, 0), (passes, 1))))

    def __call__(self, genome: Genome) -> Figures:
        error = self.errors(genome, self.test).error
        table_bytes = paper_architecture(genome, len(self.robot.sonar)).table_bytes
        return {"fitness": paper_fitness(error, genome.layers), "error": error, "table_bytes": table_bytes}

    def errors(self, genome: Genome, scans: Scans) -> RouteErrors:
        architecture = paper_architecture(genome, len(self.robot.sonar))
        return route_errors(
            class_totals(architecture, self.training.teach(architecture), scans.symbols), scans.steer_deg
        )


def route_errors(totals: Integers, right_deg: NDArray[np.number]) -> RouteErrors:
    """A step's recognition rate is the winning class's share of all the votes."""
    classes = totals.shape[1]
    totals, right_deg = totals.reshape(-1, len(ROUTES), STEPS, classes), right_deg.reshape(-1, len(ROUTES), STEPS)
    angles_deg, passes = steering_deg(classes), np.arange(len(totals))
    # The two routes share their first scans, and the decision at the fork chooses the rest.
    route = (angles_deg[totals[:, 0, _FORK].argmax(axis=1)] < 0).astype(int)
    totals, right_deg = totals[passes, route], right_deg[passes, route]
    chosen = totals.argmax(axis=2)
    is_right = chosen == nearest_class(right_deg, classes)
    recognition = is_right * totals.max(axis=2) / totals.sum(axis=2)
    off_deg = abs(angles_deg[chosen] - right_deg)
    return RouteErrors(float(1 - recognition.mean()), float(1 - is_right.mean()), float(off_deg.mean()))


def _record(robot: Robot, passes: int, stray: float, rng: np.random.Generator) -> Scans:
    states, right_deg = [], []
    for _ in range(passes):
        taken: dict[object, tuple[list[int], complex, float]] = {}
        for route in ROUTES:
            places = [complex(*place) for place in route]
            for step in range(STEPS):
                if route[step] not in taken:
                    place = places[step] + stray * _STRAY_M * complex(*rng.uniform(-1, 1, 2))
                    came = places[max(step, 1)] - places[max(step, 1) - 1]
                    heading = cmath.phase(came) + stray * math.radians(rng.uniform(-_STRAY_DEG, _STRAY_DEG))
                    taken[route[step]] = _scan(robot, place, heading, rng), place, heading
                state, place, heading = taken[route[step]]
                states.append(state)
                right_deg.append(math.degrees(cmath.phase((places[step + 1] - place) / cmath.rect(1, heading))))
    return Scans.of(robot, np.array(states, np.int32), np.array(right_deg))


def _scan(robot: Robot, place: complex, heading: float, rng: np.random.Generator) -> list[int]:
    """The firmware's state after one ping of each sonar."""
    room = replace(ROOM, start=(place.real, place.imag), heading_deg=math.degrees(heading))
    rover, pilot = Rover(room, robot, seed=int(rng.integers(1 << 62))), Pilot(robot.pilot_settings())
    for sonar in range(len(robot.sonar)):
        pilot.record(sonar, *rover.ping(sonar))
    take_bearing(pilot.state, pilot.config, rover.bearing_deg())
    return list(pilot.state)
