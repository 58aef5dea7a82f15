"""A model as a driver for the simulator, with the answers that a board would give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noctule.driving.drivers.tracking import Wires, can_track, follow, in_lanes, new_tracks, wire
from noctule.errors import BadInput
from noctule.gcn.model import Model
from noctule.outcomes import phrase
from noctule_fw.codes import Refusal
from noctule_fw.model.network import slots_a_row
from noctule_fw.robot.arrays import input_sources, steering_angles
from noctule_sim.kernels.arrays import Integers, Singles
from noctule_sim.sonar.observations import Controller, Observations
from noctule_sim.spec.robot import Robot


class Carry(NamedTuple):
    shift: int
    slots: int

    def is_taken(self, seen: Observations) -> bool:
        """Whether this slot's totals are the ones to carry."""
        seen.memory["slots"] = seen.memory.get("slots", 0) + 1
        return bool(self.shift and seen.memory["slots"] % self.slots == 0)


@dataclass(frozen=True, eq=False)
class TableDriver:
    wires: Wires
    tables: Singles
    angles_deg: Integers
    carry: Carry

    def __call__(self, seen: Observations) -> Integers:
        if "tracks" not in seen.memory:
            seen.memory["tracks"] = new_tracks(self.wires, self.tables, len(seen.state))
        tracks, carrying = seen.memory["tracks"], (self.carry.shift, self.carry.is_taken(seen))
        follow(self.wires, tracks, self.tables, seen.state, seen.running, len(self.angles_deg), *carrying)
        steer_deg: Integers = self.angles_deg.take(tracks.winners)
        return steer_deg


@dataclass(frozen=True, eq=False)
class RecallDriver:
    """For any model at all, by whole recalls."""

    model: Model
    sources: Sequence[int]
    angles_deg: Integers
    carry: Carry

    def __call__(self, seen: Observations) -> Integers:
        steer_deg = np.zeros(len(seen.state), np.int32)
        totals = self.model.totals(seen.state[seen.running][:, self.sources])
        carried = seen.memory.setdefault("carried", np.zeros((len(seen.state), totals.shape[1]), np.int32))
        totals += carried[seen.running] >> self.carry.shift
        if self.carry.is_taken(seen):
            carried[seen.running] = totals
        steer_deg[seen.running] = self.angles_deg[totals.argmax(axis=1)]
        return steer_deg


def model_driver(model: Model, robot: Robot, name: str = "The model") -> Controller:
    """Raises BadInput for a model that the robot's firmware would not let drive."""
    try:
        sources = input_sources(model.sensors, model.signals, robot.angles_deg)
        angles_deg = np.array(steering_angles(model.classes), np.int32)
    except Refusal as refusal:
        raise BadInput(f"{name} {phrase(refusal.args)}.") from None
    carry = Carry(model.architecture.carry_shift, slots_a_row(model.architecture.carry_ms, robot.slot_ms))
    if can_track(model.architecture):
        return TableDriver(wire(model.architecture, sources), in_lanes(model.scores), angles_deg, carry)
    return RecallDriver(model, sources, angles_deg, carry)
