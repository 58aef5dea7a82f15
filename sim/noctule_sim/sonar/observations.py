"""What a controller is given, in the simulator and on a real robot. It loads no numba."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noctule_fw.control import signals
from noctule_fw.control import state as at
from noctule_sim.kernels.arrays import Integers


@dataclass(frozen=True, eq=False)
class Observations:
    """All that a driver may know. Each array has a row for every robot, and is updated in place."""

    angles_deg: NDArray[np.int64]
    """[sonar], with left positive."""
    state: Integers
    """The firmware's own, as `noctule_fw.control.state` lays it out."""
    running: NDArray[np.bool_]
    """The steering of the other robots is ignored."""
    memory: dict[str, Any] = field(default_factory=dict)
    """The driver's own, to keep its past in. It is empty when the runs start."""

    @property
    def distances_mm(self) -> Integers:
        """[robot, sonar]. It is 32767 unless the status is OK."""
        return self.state[:, at.DISTANCE_MM : at.DISTANCE_MM + len(self.angles_deg)]

    @property
    def ages_ms(self) -> Integers:
        return self.state[:, at.AGE_MS : at.AGE_MS + len(self.angles_deg)]

    @property
    def statuses(self) -> Integers:
        return self.state[:, at.STATUS : at.STATUS + len(self.angles_deg)]

    @property
    def bearing_deg(self) -> Integers:
        return self.signal("bearing")

    def signal(self, name: str) -> Integers:
        if name not in signals.NAMES:
            raise ValueError(f"there is no signal {name!r}; choose from {', '.join(signals.NAMES)}")
        return self.state[:, signals.source_of(name)]


Controller = Callable[[Observations], ArrayLike]
"""Gives each robot's steering angle in degrees, with left positive."""
