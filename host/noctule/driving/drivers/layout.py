"""What a simulator model reads and what it can choose: its matrix and its steering classes."""

import numpy as np

from noctule.gcn.architecture import Architecture, Matrix, Threshold
from noctule.gcn.genome import Genome
from noctule.gcn.model import Model, Sensor, SteeringClass
from noctule_fw.control.signals import DEGREE, SHARE
from noctule_fw.control.wheel_law import SPIN_DEG
from noctule_fw.robot.pilot import input_sources
from noctule_sim.kernels.arrays import Bytes, Integers
from noctule_sim.spec.robot import Robot

CLASS_COUNTS = (5, 7, 9, 11)
COLUMNS = (4, 5, 6, 8)

# Each row of the matrix is one input, cut at about these levels.
_CLEARANCE_MM = (50, 100, 160, 240, 360, 550, 900, 1600)
_SIGNAL_ROWS = (
    ("bearing_wound", (-200, -150, -110, -80, -55, -35, -18, -6)),
    ("bearing_wound", (5, 17, 34, 54, 79, 109, 149, 199)),
    ("bearing_slow", tuple(DEGREE * level for level in (-110, -65, -35, -12, 12, 35, 65, 110))),
    ("turn_fast", tuple(SHARE * level for level in (-420, -270, -140, -40, 40, 140, 270, 420))),
    ("turn_slow", tuple(SHARE * level for level in (-280, -160, -80, -25, 25, 80, 160, 280))),
    ("frustration", (0, 300, 800, 1500, 2500, 4000, 6500, 10000)),
    ("off_course", tuple(DEGREE * level for level in (1, 8, 16, 30, 45, 65, 90, 120))),
)
SIGNALS = tuple(dict.fromkeys(name for name, _ in _SIGNAL_ROWS))


def matrix_shapes(robot: Robot) -> list[tuple[int, int]]:
    return [(len(robot.sonar) + len(_SIGNAL_ROWS), columns) for columns in COLUMNS]


def thermometer_matrix(robot: Robot, columns: int) -> Matrix:
    """The sonars from left to right, then the signals. Fewer columns cut each row more coarsely."""
    gap_mm = robot.body.radius_mm - robot.body.sonar_mount_mm
    by_angle = np.argsort(robot.angles_deg)[::-1].tolist()
    rows = [(sonar, np.add(_CLEARANCE_MM, gap_mm)) for sonar in by_angle]
    rows += [(len(robot.sonar) + SIGNALS.index(name), np.array(levels)) for name, levels in _SIGNAL_ROWS]
    cells = [
        Threshold(source, round(level))
        for source, levels in rows
        for level in np.interp(np.linspace(0, len(levels) - 1, columns), np.arange(len(levels)), levels)
    ]
    return Matrix(tuple(cells), columns)


def sources_of(robot: Robot, signals: tuple[str, ...] = SIGNALS) -> list[int]:
    """Where the inputs of the matrix lie in the firmware's state."""
    return input_sources([(sonar.name, sonar.angle_deg) for sonar in robot.sonar], signals, robot.angles_deg)


def architecture_of(genome: Genome, robot: Robot) -> Architecture:
    return Architecture(thermometer_matrix(robot, genome.shape[1]), genome.classes, genome.pre, bits=genome.bits)


def steering_deg(classes: int) -> Integers:
    """Evenly spread from a spin to the left to one to the right. Straight ahead comes first, to win ties."""
    angles = np.linspace(SPIN_DEG, -SPIN_DEG, classes).round().astype(np.int32)
    return angles[np.argsort(abs(angles), kind="stable")]


def driving_model(robot: Robot, architecture: Architecture, scores: Bytes, signals: tuple[str, ...] = SIGNALS) -> Model:
    classes = [
        SteeringClass(f"{'left' if angle > 0 else 'right'}_{abs(angle)}" if angle else "straight", angle)
        for angle in steering_deg(architecture.classes).tolist()
    ]
    sensors = tuple(Sensor(sonar.name, sonar.angle_deg) for sonar in robot.sonar)
    return Model(sensors, tuple(classes), architecture, scores, signals)
