"""Teaching a candidate architecture to copy a trained driver, which takes a small part of a second."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from noctule.driving.drivers.examples import Examples
from noctule.driving.drivers.layout import steering_deg
from noctule.driving.drivers.tracking import follow, new_tracks, new_trail, recount
from noctule.driving.training.optimiser import Adam, improve
from noctule.driving.training.policy import Policy
from noctule.gcn.architecture import Architecture
from noctule_sim.kernels.arrays import Integers, Singles

_CLIP = 8  # examples in a row, between which few cells flip
_CLIPS_A_BATCH = 96
_RATE = 0.008
_CRITIC_RATE = 0.003


@dataclass(frozen=True, eq=False)
class Demonstration:
    """What a teacher made of some examples, as [batch, step, clip]."""

    teacher: Policy
    states: Integers
    chances: Singles
    values: Singles

    @classmethod
    def of(cls, teacher: Policy, seen: Examples, rng: np.random.Generator) -> Self:
        states, reader, classes = seen.states[_batches(seen, rng)], _Reader(teacher), teacher.architecture.classes
        totals = np.array([reader.totals(teacher.tables, batch).copy() for batch in states])
        return cls(teacher, states, _chances(totals, classes), totals[..., classes])

    def distil(self, architecture: Architecture, updates: int) -> tuple[Policy, float]:
        """Also returns by how many degrees its mean steering is off, which is fair to every class count."""
        student = Policy.blank(self.teacher.robot, architecture)
        adam, reader, classes = Adam.of(student.tables), _Reader(student), architecture.classes
        angles_deg, gradients, errors_deg = steering_deg(classes), np.zeros_like(reader.trail.totals), []
        wanted = np.einsum("...t,tc->...c", self.chances, _shares(steering_deg(self.chances.shape[-1]), classes))
        for update in range(1, updates + 1):
            batch = update % len(self.states)
            totals = reader.totals(adam.weights, self.states[batch])
            gradients[..., :classes] = wanted[batch] - _chances(totals, classes)
            gradients[..., classes] = self.values[batch] - totals[..., classes]
            pace = 1 - (update - 1) / updates
            if pace <= 0.25 or update == updates:
                errors_deg.append(abs(np.einsum("...c,c", gradients[..., :classes], angles_deg)).mean())
            rates = student.rates(pace * _RATE, pace * _CRITIC_RATE)
            improve(adam, student.wires, reader.tracks, reader.trail, gradients, rates, update)
        return replace(student, tables=adam.weights, hint_weights=self.teacher.hint_weights), float(np.mean(errors_deg))


class _Reader:
    def __init__(self, policy: Policy) -> None:
        self._wires, self._everyone = policy.wires, np.ones(_CLIPS_A_BATCH, np.bool_)
        self.tracks = new_tracks(self._wires, len(policy.tables), _CLIPS_A_BATCH)
        self.trail = new_trail(self._wires, self.tracks, _CLIP)

    def totals(self, tables: Singles, states: Integers) -> Singles:
        recount(self._wires, self.tracks, tables)
        follow(self._wires, self.tracks, tables, states, self._everyone, 1, self.trail, 0)
        return self.trail.totals


def _chances(totals: Singles, classes: int) -> Singles:
    # With the classes first, numpy's loops are long ones.
    logits = np.ascontiguousarray(np.moveaxis(totals[..., :classes], -1, 0))
    odds = np.exp(np.maximum(logits - logits.max(axis=0), -20))
    return np.asarray(np.moveaxis(odds / odds.sum(axis=0), 0, -1))


def _batches(seen: Examples, rng: np.random.Generator) -> NDArray[np.intp]:
    count = len(seen.states)
    shape = (max(1, count // (_CLIP * _CLIPS_A_BATCH)), 1, _CLIPS_A_BATCH)
    clips = np.resize(rng.permutation(-(-count // _CLIP)), shape)
    return np.asarray(np.minimum(clips * _CLIP + np.arange(_CLIP)[:, None], count - 1))


def _shares(steer_deg: Integers, classes: int) -> Singles:
    """One more axis, of the classes: an angle between two of them is shared by the two."""
    angles_deg = steering_deg(classes)
    shares = np.maximum(1 - abs(steer_deg[..., None] - angles_deg) / np.diff(np.sort(angles_deg)).mean(), 0)
    return np.asarray(shares / shares.sum(axis=-1, keepdims=True), np.float32)
