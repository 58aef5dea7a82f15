"""A driver in training: float tables, which become a model's scores once they are rounded."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from noctule.driving.drivers.layout import driving_model, sources_of, steering_deg
from noctule.driving.drivers.model_driver import TableDriver
from noctule.driving.drivers.tracking import Wires, in_lanes, out_of_lanes, wire
from noctule.driving.training.reward import HINT_VALUES, HINTS
from noctule.gcn.architecture import Architecture
from noctule.gcn.model import Model
from noctule_sim.kernels.arrays import Singles
from noctule_sim.spec.robot import Robot

_USUAL_NEURONS = 576
_UNCLIPPED_SHARE = 0.999


@dataclass(frozen=True, eq=False)
class Policy:
    robot: Robot
    architecture: Architecture
    tables: Singles
    """[lane group, row, lane]: a lane for each class, then one for the critic."""
    hint_weights: Singles

    @classmethod
    def blank(cls, robot: Robot, architecture: Architecture) -> Self:
        tables = in_lanes(np.zeros((architecture.table_rows, architecture.classes + 1)))
        return cls(robot, architecture, tables, np.zeros(HINTS * HINT_VALUES, np.float32))

    @cached_property
    def wires(self) -> Wires:
        return wire(self.architecture, sources_of(self.robot))

    def driver(self) -> TableDriver:
        return TableDriver(self.wires, self.tables, steering_deg(self.architecture.classes))

    def rates(self, actor: float, critic: float) -> Singles:
        """Learning rates by lane. Fewer neurons must each move farther."""
        scarcity, classes = _USUAL_NEURONS / len(self.wires.first_rows), self.architecture.classes
        rates = np.zeros(self.tables[:, 0].size, np.float32)
        rates[:classes], rates[classes] = actor * scarcity**0.75, critic * scarcity
        return rates

    def model(self) -> Model:
        """Adding the same to all of a row's scores changes no choice, so each row is centred and then rounded."""
        logits = out_of_lanes(self.tables)[:, : self.architecture.classes].astype(float)
        logits -= (logits.max(axis=1, keepdims=True) + logits.min(axis=1, keepdims=True)) / 2
        reach, top = max(np.quantile(logits.max(axis=1), _UNCLIPPED_SHARE), 1e-6), (1 << self.architecture.bits) - 1
        exact = (logits / reach + 1) * top / 2
        return driving_model(self.robot, self.architecture, np.rint(exact).clip(0, top).astype(np.uint8))
