"""Growing a student's neurons to copy a teacher: each tap by its gain in log-loss, each table by a Newton step."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from noctule.driving.drivers.layout import CLASSES
from noctule.driving.training.actor_critic import chances_of
from noctule.driving.training.student import Student, add_to
from noctule.driving.training.teacher import Teacher
from noctule_fw.control.state import NO_ECHO_MM
from noctule_sim.kernels.arrays import Bytes, Integers, Singles
from noctule_sim.kernels.compiled import compiled
from noctule_sim.kernels.lanes import WIDTH, load, store

_BINS = 32
_NEARNESS = 1.5  # a sonar's levels crowd toward its near readings, where millimetres matter
_SHARPNESS = 1.5  # a finished model never explores, so the teacher's first choice matters most
_RIDGE = 20
_LEAST_CURVATURE = 0.005
_NEW_SHARE = 0.5  # a new neuron takes only this much of its step, and leaves the rest to those after it


def levels_of(inputs: Integers, sonars: int) -> Integers:
    """[input, level]: where a tap may cut. They are quantiles of the readings that are neither at rest nor empty."""
    shares, levels = np.arange(1, _BINS) / _BINS, []
    for source, values in enumerate(inputs.T):
        telling = np.append(values[(values != 0) & (values != NO_ECHO_MM)], 0)
        levels.append(np.quantile(telling, shares**_NEARNESS if source < sonars else shares))
    return np.array(levels, np.int32)


def randomly_wired(student: Student, levels: Integers, rng: np.random.Generator) -> Student:
    sources, cuts = (rng.integers(size, size=student.taps.shape[:2]) for size in levels.shape)
    return Student(np.stack([sources, levels[sources, cuts]], axis=-1).astype(np.int32), student.weights)


@dataclass(frozen=True, eq=False)
class Demonstration:
    """What a teacher makes of some examples."""

    inputs: Integers
    """[example, input], stored by input."""
    levels: Integers
    bins: Bytes
    """[example, input]: how many levels the input is above."""
    chances: Singles
    """[example, class]"""

    @classmethod
    def of(cls, teacher: Teacher, inputs: Integers, levels: Integers) -> Self:
        bins = np.stack([*map(np.searchsorted, levels, inputs.T)], axis=1).astype(np.uint8)
        chances = chances_of(_SHARPNESS * teacher.forward(teacher.encode(inputs))[-1])
        return cls(np.asfortranarray(inputs), levels, bins, np.ascontiguousarray(chances.T))

    def divergence(self, student: Student) -> float:
        """Of the student's chances from the teacher's, in nats."""
        chances = chances_of(student.forward(student.encode(self.inputs))[-1]).T
        return float((self.chances * np.log(self.chances / chances)).sum(axis=1).mean())

    def regrown(self, student: Student, *, rewires: bool) -> Student:
        """Prune each neuron in turn and grow it again: move each of its taps to the best place, and fit its table."""
        taps, tables = student.taps.copy(), student.weights[0].copy()
        logits = student.forward(student.encode(self.inputs))[-1]
        slopes, one_bin = np.zeros((len(logits), 2, WIDTH), np.float32), np.zeros((len(logits), 1), np.uint8)
        for own, table in zip(taps, tables, strict=True):
            _take_out(table, self._addresses(own), logits, self.chances, slopes)
            for tap in range(len(own) * rewires):
                own[tap] = self._best_tap(np.delete(own, tap, axis=0), slopes)
            addresses, sums = self._addresses(own), np.zeros((len(table), 1, 1, 2, WIDTH), np.float32)
            _sum_by_bin(addresses, one_bin, slopes, sums)
            table[:] = (1 if table.any() else _NEW_SHARE) * sums[:, 0, 0, 0] / (sums[:, 0, 0, 1] + _RIDGE)
            logits += table.take(addresses, axis=0)
        return Student(taps, [tables])

    def _addresses(self, taps: Integers) -> Bytes:
        return Student(taps[None], []).encode(self.inputs).ravel()

    def _best_tap(self, others: Integers, slopes: Singles) -> tuple[int, int]:
        sums = np.zeros((2 ** len(others), len(self.levels), _BINS, 2, WIDTH), np.float32)
        _sum_by_bin(self._addresses(others), self.bins, slopes, sums)
        below = sums.cumsum(axis=2)
        sides = below[:, :, :-1], below[:, :, -1:] - below[:, :, :-1]
        gains = np.add(*(side[..., 0, :] ** 2 / (side[..., 1, :] + _RIDGE) for side in sides)).sum(axis=0).sum(axis=-1)
        source, cut = divmod(int(gains.argmax()), _BINS - 1)
        return source, self.levels[source, cut]


@compiled
def _take_out(table: Singles, addresses: Bytes, logits: Singles, wanted: Singles, slopes: Singles) -> None:
    """Remove a neuron from `logits`. `slopes` gets the gradient and curvature there, by a quadratic model."""
    for example in range(len(logits)):
        own, gradient, curvature = logits[example], slopes[example, 0], slopes[example, 1]
        top, total = own[0], np.float32(0)
        for label in range(CLASSES):
            top = max(top, own[label])
        for label in range(CLASSES):
            gradient[label] = math.exp(max(own[label] - top, np.float32(-20)))
            total += gradient[label]
        for label in range(CLASSES):
            chance = gradient[label] / total
            # Twice the diagonal, since all the classes move at once.
            curvature[label] = 2 * chance * (1 - chance) + _LEAST_CURVATURE
            gradient[label] = wanted[example, label] - chance
        scores = load(table, addresses[example] * WIDTH)
        add_to(gradient, 0, load(curvature, 0) * scores)
        store(own, 0, load(own, 0) - scores)


@compiled
def _sum_by_bin(addresses: Bytes, bins: Bytes, slopes: Singles, sums: Singles) -> None:
    """`sums` is [address, input, bin], each with a gradient and a curvature."""
    for example in range(len(addresses)):
        gradient, curvature, own = load(slopes[example], 0), load(slopes[example], WIDTH), sums[addresses[example]]
        for source in range(bins.shape[1]):
            add_to(own[source, bins[example, source]], 0, gradient)
            add_to(own[source, bins[example, source]], WIDTH, curvature)
