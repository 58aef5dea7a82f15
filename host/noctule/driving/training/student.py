"""A grown network in training: float tables, which become a model's scores once they are rounded."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from noctule.driving.drivers.layout import CLASSES, driving_model
from noctule.driving.training.sway import sways, with_sway
from noctule.gcn.architecture import Architecture
from noctule.gcn.model import Model
from noctule_fw.control.state import NO_ECHO_MM
from noctule_sim.kernels.arrays import Bytes, Integers, Singles
from noctule_sim.kernels.compiled import compiled
from noctule_sim.kernels.lanes import WIDTH, Lanes, load, spread, store
from noctule_sim.spec.robot import Robot

_BLANK_TAP = (0, NO_ECHO_MM)  # no reading is above it
_UNCLIPPED_SHARE = 0.995


@dataclass(frozen=True, eq=False)
class Student:
    """An `Actor` for reward training."""

    taps: Integers
    """[neuron, tap]: an input and a level."""
    weights: Sequence[Singles]
    """Only the tables, as [neuron, address, lane], with a lane for each class."""

    @classmethod
    def blank(cls, neurons: int, taps: int) -> Self:
        return cls(np.full((neurons, taps, 2), _BLANK_TAP, np.int32), [np.zeros((neurons, 2**taps, WIDTH), np.float32)])

    @cached_property
    def architecture(self) -> Architecture:
        """With a carry, since a learner holds each choice, but a board decides in every slot and would dither."""
        return Architecture.grown(self.taps.tolist(), CLASSES, carry_shift=1)

    def encode(self, inputs: Integers) -> Bytes:
        """The addresses, as [example, neuron]."""
        addresses = np.zeros((len(self.taps), len(inputs)), np.uint8)
        _address(self.taps, np.ascontiguousarray(inputs.T), addresses)
        return np.ascontiguousarray(addresses.T)

    def forward(self, encoded: Bytes) -> list[NDArray[Any]]:
        logits = np.empty((len(encoded), WIDTH), np.float32)
        _sum_rows(self.weights[0], encoded, logits)
        return [encoded, logits]

    def backward(self, activities: Sequence[NDArray[Any]], slopes: Singles) -> list[Singles]:
        gradient = np.zeros_like(self.weights[0])
        _spread_slopes(gradient, activities[0], slopes)
        return [gradient]

    def model(self, robot: Robot) -> Model:
        """Adding the same to all of a row's scores changes no choice, so each row is centred and then rounded."""
        logits = self.weights[0].reshape(-1, WIDTH)[:, :CLASSES].astype(float)
        logits -= (logits.max(axis=1, keepdims=True) + logits.min(axis=1, keepdims=True)) / 2
        reach, top = max(np.quantile(logits.max(axis=1), _UNCLIPPED_SHARE), 1e-6), (1 << self.architecture.bits) - 1
        exact = (logits / reach + 1) * top / 2
        model = driving_model(robot, self.architecture, np.rint(exact).clip(0, top).astype(np.uint8))
        return with_sway(model) if sways(robot) else model


def add_to(array: Singles, at: int, values: Lanes) -> None:
    store(array, at, load(array, at) + values)


@compiled
def _address(taps: Integers, inputs: Integers, addresses: Bytes) -> None:
    """The examples come last in `inputs` and `addresses`, so that many are compared at once."""
    for neuron in range(len(taps)):
        for tap in range(taps.shape[1]):
            own, values, level = addresses[neuron], inputs[taps[neuron, tap, 0]], taps[neuron, tap, 1]
            for example in range(len(own)):
                own[example] = 2 * own[example] + (values[example] > level)


@compiled
def _sum_rows(tables: Singles, addresses: Bytes, logits: Singles) -> None:
    for example in range(len(addresses)):
        total = spread(0.0)
        for neuron in range(len(tables)):
            total = total + load(tables[neuron], addresses[example, neuron] * WIDTH)
        store(logits, example * WIDTH, total)


@compiled
def _spread_slopes(gradient: Singles, addresses: Bytes, slopes: Singles) -> None:
    for example in range(len(addresses)):
        for neuron in range(len(gradient)):
            add_to(gradient[neuron], addresses[example, neuron] * WIDTH, load(slopes, example * WIDTH))
