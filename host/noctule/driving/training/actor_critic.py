"""The arithmetic of reward training, which is proximal policy optimisation."""

import numpy as np
from numpy.typing import NDArray

from noctule.driving.drivers.layout import CLASSES
from noctule_sim.kernels.arrays import Floats, Singles
from noctule_sim.kernels.lanes import WIDTH

_TRUST = 1.25  # a rollout stops pushing a choice once its chance has changed by this factor
_MOST_ADVANTAGE_M = 3


def chances_of(logits: Singles) -> Singles:
    """[example, lane] as [class, example]. With the classes first, numpy's loops are long ones."""
    by_class = np.ascontiguousarray(logits[:, :CLASSES].T)
    odds = np.exp(np.maximum(by_class - by_class.max(axis=0), -20))
    return np.asarray(odds / odds.sum(axis=0))


def draw(chances: Singles, uniforms: Floats) -> NDArray[np.intp]:
    return np.asarray((chances[:-1].cumsum(axis=0) < uniforms).sum(axis=0))


def advantages(rewards: Singles, values: Singles, running: NDArray[np.bool_], discount: float, trace: float) -> Singles:
    """Generalised advantages, as [step, robot]. `values` has one step more."""
    surprises, found = rewards + discount * values[1:] - values[:-1], np.zeros_like(values)
    for step in reversed(range(len(rewards))):
        found[step] = running[step] * (surprises[step] + discount * trace * found[step + 1])
    return found[:-1]


def policy_slopes(
    logits: Singles, choices: NDArray[np.intp], drawn_chances: Singles, advantage_m: Singles, entropy_m: float
) -> Singles:
    """The gradient of the clipped objective and of the bonus for entropy, as [example, lane]."""
    chances, examples = chances_of(logits), np.arange(len(choices))
    ratios, logs = chances[choices, examples] / drawn_chances, np.log(chances)
    is_trusted = np.where(advantage_m > 0, ratios < _TRUST, ratios > 1 / _TRUST)
    weights = (advantage_m * ratios * is_trusted).clip(-_MOST_ADVANTAGE_M, _MOST_ADVANTAGE_M)
    slopes = np.zeros((len(choices), WIDTH), np.float32)
    slopes.T[:CLASSES] = -chances * (weights + entropy_m * (logs - (chances * logs).sum(axis=0)))
    slopes[examples, choices] += weights
    return slopes
