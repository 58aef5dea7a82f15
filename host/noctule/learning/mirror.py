"""A drive with left and right exchanged."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.model import Sensor, SteeringClass
from noctule.learning.labelling import SAME_TURN_DEG


class Mirror(NamedTuple):
    sensors: list[int]
    """Each sensor's opposite."""
    classes: dict[int, NDArray[np.intp]]
    """By class count: each class's opposite."""


def mirror_of(sensors: Sequence[Sensor], classes: Mapping[int, Sequence[SteeringClass]]) -> Mirror | None:
    """None unless the angles are known, and every sensor and class has an opposite."""
    around_deg = [angle_deg % 360 for _, angle_deg in sensors if angle_deg is not None]
    if len(around_deg) < len(sensors) or {-angle_deg % 360 for angle_deg in around_deg} != set(around_deg):
        return None
    opposites = {}
    for count, own in classes.items():
        steer_deg = np.array([angle_deg for _, angle_deg in own], float)
        misses_deg = np.abs(steer_deg[:, None] + steer_deg)
        if not (misses_deg.min(axis=1) <= SAME_TURN_DEG).all():  # an unknown angle is NaN
            return None
        opposites[count] = misses_deg.argmin(axis=1)
    return Mirror([around_deg.index(-angle_deg % 360) for angle_deg in around_deg], opposites)
