"""Small float networks, for the teacher and the critic. Neither is part of a finished model."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from noctule_sim.kernels.arrays import Singles
from noctule_sim.kernels.compiled import compiled
from noctule_sim.kernels.lanes import WIDTH, fma, load, spread, store

_HIDDEN = (64, 64)
_OUTPUT_SCALE = 0.05  # so that every class starts about as likely


def new_layers(inputs: int, rng: np.random.Generator) -> list[Singles]:
    """Each is [input, output]. The last has `WIDTH` outputs."""
    shapes = pairwise((inputs, *_HIDDEN, WIDTH))
    layers = [rng.normal(0, np.sqrt(2 / shape[0]), shape).astype(np.float32) for shape in shapes]
    layers[-1] *= _OUTPUT_SCALE
    return layers


def forward(layers: Sequence[Singles], inputs: Singles) -> list[Singles]:
    """The input of each layer and then the outputs, as [example, unit]. A constant first unit gives the biases."""
    activities = [inputs]
    for layer in layers[:-1]:
        hidden = product(activities[-1], layer)
        np.maximum(hidden, 0, out=hidden)
        hidden[:, 0] = 1
        activities.append(hidden)
    return [*activities, product(activities[-1], layers[-1])]


def backward(layers: Sequence[Singles], activities: Sequence[Singles], slopes: Singles) -> list[Singles]:
    """Each layer's gradient, from that of the outputs."""
    gradients = []
    for at in reversed(range(len(layers))):
        gradients.append(product(activities[at].T, slopes))
        if at:
            slopes = product(slopes, layers[at].T)
            slopes *= activities[at] > 0
            slopes[:, 0] = 0
    return gradients[::-1]


def product(left: Singles, right: Singles) -> Singles:
    """`left @ right`, whose columns fill whole lanes. BLAS would start threads of its own, whatever `jobs` is."""
    result = np.empty((len(left), right.shape[1]), np.float32)
    _multiply(left, np.ascontiguousarray(right), result)
    return result


@compiled
def _multiply(left: Singles, right: Singles, result: Singles) -> None:
    """Eight rows at a time, so that no sum waits for another. Past the end, the last row repeats."""
    last, columns = len(left) - 1, right.shape[1]
    for first in range(0, len(left), 8):
        rows = (first, min(first + 1, last), min(first + 2, last), min(first + 3, last))
        more = (min(first + 4, last), min(first + 5, last), min(first + 6, last), min(first + 7, last))
        for column in range(0, columns, WIDTH):
            a = b = c = d = e = f = g = h = spread(0.0)
            for inner in range(len(right)):
                weights, values = load(right, inner * columns + column), left[:, inner]
                a, b = fma(weights, values[rows[0]], a), fma(weights, values[rows[1]], b)
                c, d = fma(weights, values[rows[2]], c), fma(weights, values[rows[3]], d)
                e, f = fma(weights, values[more[0]], e), fma(weights, values[more[1]], f)
                g, h = fma(weights, values[more[2]], g), fma(weights, values[more[3]], h)
            for at, (upper, lower) in enumerate(((a, e), (b, f), (c, g), (d, h))):
                store(result, rows[at] * columns + column, upper)
                store(result, more[at] * columns + column, lower)
