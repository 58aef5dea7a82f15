"""A robot with no sonar to the side cannot hear a wall that it nears at a shallow angle. So it never goes straight.

It sways from side to side instead, and its sonars sweep the walls. Learners still choose "straight".
In the finished model that class is split in two, with one more neuron to choose between them.
"""

from dataclasses import replace

import numpy as np

from noctule.driving.drivers.layout import SIGNALS
from noctule.gcn.architecture import Architecture, Threshold
from noctule.gcn.model import Model, SteeringClass
from noctule_fw.control.signals import source_of
from noctule_sim.kernels.arrays import Integers
from noctule_sim.spec.robot import Robot

_SIDEWAYS_DEG = 60
_SWAY_DEG = 30
_SWUNG = 1200  # of `turn_slow`, which it reaches about 20 degrees off its course
_TAPS = (("turn_slow", _SWUNG), ("turn_slow", -_SWUNG), ("turn_fast", 0))
_GOES_LEFT = np.array([1, 1, 0, 1, 0, 0, 0, 0], np.uint8)  # by those taps: it turns on until it has swung far enough
SWAY_TAPS = len(_TAPS)


def sways(robot: Robot) -> bool:
    return max(map(abs, robot.angles_deg)) < _SIDEWAYS_DEG


def swayed(steer_deg: Integers, states: Integers) -> Integers:
    address = sum((states[:, source_of(name)] > level) << bit for bit, (name, level) in enumerate(reversed(_TAPS)))
    return np.where(steer_deg, steer_deg, np.where(_GOES_LEFT[address], _SWAY_DEG, -_SWAY_DEG)).astype(np.int32)


def with_sway(model: Model) -> Model:
    """Of a grown model whose first class is straight."""
    old, taps = model.architecture, model.architecture.matrix.columns
    own = [Threshold(len(model.sensors) + SIGNALS.index(name), level) for name, level in _TAPS]
    neurons = [*np.reshape(old.matrix.cells, (-1, taps, 2)).tolist(), own[:1] * (taps - SWAY_TAPS) + own]
    table = np.zeros((2**taps, old.classes + 1), np.uint8)
    table[:, 0] = np.resize(_GOES_LEFT, len(table))
    table[:, 1] = 1 - table[:, 0]
    return replace(
        model,
        classes=(SteeringClass("sway_left", _SWAY_DEG), SteeringClass("sway_right", -_SWAY_DEG), *model.classes[1:]),
        architecture=Architecture.grown(neurons, old.classes + 1, old.bits, old.carry_shift, old.carry_ms),
        scores=np.vstack([np.hstack([model.scores[:, :1], model.scores]), table]),
    )
