"""Moving float weights along their gradients."""

from collections.abc import Sequence

import numpy as np

from noctule.driving.training.perceptron import product
from noctule_sim.kernels.arrays import Singles

_MOMENTUM = 0.9
_SQUARE_DECAY = 0.99
_FLOOR = 0.01
_HIDDEN_RATE_GAIN = 5
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


def with_moments(weights: Sequence[Singles]) -> list[Singles]:
    """Each layer as [weights, mean gradient, mean squared gradient]."""
    return [np.stack([layer, np.zeros_like(layer), np.zeros_like(layer)]) for layer in weights]


def improve(layers: Sequence[Singles], gradients: Sequence[Singles], rate: float, steps: int) -> None:
    """Adam's step for the last layer, and Muon's for any before it. `steps` counts from 1."""
    for at, ((weights, mean, square), gradient) in enumerate(zip(layers, gradients, strict=True), 1):
        mean += (1 - _MOMENTUM) * (gradient - mean) + 1e-15  # the last keeps off slow denormals
        if at < len(layers):
            weights += _HIDDEN_RATE_GAIN * rate * _orthogonal(mean)
        else:
            square += (1 - _SQUARE_DECAY) * (gradient * gradient - square)
            weights += rate * mean / (np.sqrt(square / (1 - _SQUARE_DECAY**steps)) + _FLOOR)


def _orthogonal(matrix: Singles) -> Singles:
    """The same directions with every singular value near 1, so that the rare is learned as fast as the usual."""
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / np.sqrt(np.square(matrix).sum() + 1e-12)
    for _ in range(5):
        square = product(matrix, matrix.T)
        matrix = linear * matrix + product(cubic * square + quintic * product(square, square), matrix)
    return np.asarray(matrix)
