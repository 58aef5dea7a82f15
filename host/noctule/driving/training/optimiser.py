"""Moving float tables along a gradient that is known for the totals of each step."""

from typing import NamedTuple

import numpy as np

from noctule.driving.drivers.tracking import Tracks, Trail, Wires, add_to, toggle
from noctule_sim.kernels.arrays import Bytes, Singles
from noctule_sim.kernels.compiled import compiled
from noctule_sim.kernels.lanes import WIDTH, load, spread, sqrt, store

MOMENTUM = 0.9
SQUARE_DECAY = 0.995
_FLOOR = 0.01
# Most neurons read the same row most of the time, so a plain step shifts every total at once, and by far too
# much: one class then takes over for good. This share of that common shift is taken out of each step.
_COMMON_SHARE = 0.9


class Adam(NamedTuple):
    weights: Singles
    mean: Singles
    square: Singles

    @classmethod
    def of(cls, weights: Singles) -> "Adam":
        return cls(weights.copy(), np.zeros_like(weights), np.zeros_like(weights))


def improve(
    adam: Adam, wires: Wires, tracks: Tracks, trail: Trail, gradients: Singles, rates: Singles, updates: int
) -> None:
    """One step for tables. `gradients` is [step, robot, lane] and `rates` is [lane]. `tracks` ends the trail."""
    gradient, usage = np.zeros_like(adam.weights), np.zeros(adam.weights.shape[1], np.float32)
    _backpropagate(wires, tracks.addresses.copy(), trail, gradients, gradient, usage)
    for group, rate in enumerate(rates.reshape(-1, WIDTH)):
        step(Adam(*(part[group] for part in adam)), gradient[group], usage, rate, updates)


@compiled
def _backpropagate(
    wires: Wires, addresses: Bytes, trail: Trail, gradients: Singles, gradient: Singles, usage: Singles
) -> None:
    """A row gets the gradients of all the steps in which it was read: a running sum, from one flip to the next."""
    for group in range(len(gradient)):
        for robot in range(gradients.shape[1]):
            table, own, later = gradient[group], addresses[group, robot], spread(0.0)
            for step in range(len(gradients) - 1, -1, -1):
                later = later + load(gradients[step, robot], group * WIDTH)
                for flip in range(trail.flip_counts[step, robot] if step else 0):
                    for reader in range(wires.readers.shape[1]):
                        newer, older = toggle(wires, own, trail.flips[step, robot, flip], reader)
                        add_to(table, newer, later)
                        add_to(table, older, later * -1.0)
            for neuron in range(len(own)):
                row = wires.first_rows[neuron] + own[neuron]
                add_to(table, row * WIDTH, later)
                usage[row] += 1


@compiled
def step(adam: Adam, gradient: Singles, usage: Singles, rates: Singles, updates: int) -> None:
    """Adam's step for [row, lane]. `usage` is how often each row is read, and `updates` counts from 1."""
    unbias, common, norm = 1 / (1 - SQUARE_DECAY**updates), spread(0.0), 1e-9
    for row in range(len(usage)):
        at = row * WIDTH
        slope = load(gradient, at)
        mean = load(adam.mean, at) * MOMENTUM + slope * (1 - MOMENTUM) + 1e-20  # the last keeps off slow denormals
        square = load(adam.square, at) * SQUARE_DECAY + slope * slope * (1 - SQUARE_DECAY)
        move = mean / (sqrt(square * unbias) + _FLOOR)
        store(adam.mean, at, mean)
        store(adam.square, at, square)
        store(gradient, at, move)
        common, norm = common + move * usage[row], norm + usage[row] * usage[row]
    common = common * (_COMMON_SHARE / norm)
    for row in range(len(usage)):
        add_to(adam.weights, row * WIDTH, (load(gradient, row * WIDTH) - common * usage[row]) * load(rates, 0))
