"""Filling an architecture's tables from examples: the paper's set cells, or error-driven scores."""

from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.architecture import Architecture, Group
from noctule.gcn.recall import run_group, table_rows
from noctule_sim.kernels.arrays import Bytes, Integers, Singles, Unsigned
from noctule_sim.kernels.jit import kernel
from noctule_sim.kernels.lanes import WIDTH, floor, load, maximum, minimum, spread, store

# A cell's span in logits, times the root of the neuron count. Fewer bits reach less far.
_REACH_BY_BITS = {1: 4.0, 2: 7.0, 4: 16.0}


@dataclass(frozen=True)
class Descent:
    """How error-driven scores are learned."""

    updates: int
    seed: int
    rate: float = 1.0
    """The logits by which the first wrong answer moves."""
    label_noise: float = 0.05
    """The share of labels presumed wrong. A row that the tables flatly contradict then barely moves them."""


def train_set_cells(architecture: Architecture, symbols: Bytes, labels: NDArray[np.intp]) -> Bytes:
    """In one shot: a cell holds the set of classes that were seen at its address."""

    def seen(group: Group, inputs: Bytes) -> Bytes:
        cells = np.zeros((group.table_rows, architecture.classes), np.uint8)
        _mark_seen(table_rows(group, inputs), labels, cells)
        return cells

    pre = architecture.pre_group
    pre_cells = seen(pre, symbols)
    if not architecture.main:
        return pre_cells
    _, winners = run_group(pre, pre_cells, symbols, votes=True)
    return np.vstack([pre_cells, seen(architecture.main_group, winners)])


def logits_per_step(architecture: Architecture) -> float:
    """What one step of an error-driven score is worth."""
    neurons = len(architecture.pre) * len(architecture.matrix.cells)
    return _REACH_BY_BITS[architecture.bits] / ((1 << architecture.bits) - 1) / sqrt(neurons)


def train_scores(
    architecture: Architecture,
    symbols: Bytes,
    labels: NDArray[np.intp],
    weights: NDArray[np.floating],
    descent: Descent,
) -> Bytes:
    """Scores whose sums are the logits of the labels. The Main group learns what the Pre group gets wrong."""
    order = _shuffled_rows(len(labels), descent.updates, descent.seed)
    pre = architecture.pre_group
    top = (1 << architecture.bits) - 1
    step_logits = logits_per_step(architecture)
    lanes = -(-architecture.classes // WIDTH) * WIDTH
    row_weights = (weights / weights.mean()).astype(np.float32)

    def learn(group: Group, addressed: Unsigned, head_start: Integers) -> Bytes:
        scores = np.full((group.table_rows, lanes), top / 2, np.float32)
        step = descent.rate / step_logits / addressed.shape[1]
        settings = (float(top), step_logits, float(step), descent.label_noise)
        _descend(scores, addressed, head_start, labels, row_weights, order, settings)
        return np.asarray(np.floor(scores[:, : architecture.classes] + 0.5), np.uint8)

    pre_scores = learn(pre, table_rows(pre, symbols), np.zeros((len(labels), architecture.classes), np.int32))
    if not architecture.main:
        return pre_scores
    main = architecture.main_group
    totals, winners = run_group(pre, pre_scores, symbols, votes=False)
    return np.vstack([pre_scores, learn(main, table_rows(main, winners), totals)])


@lru_cache(maxsize=64)
def _shuffled_rows(rows: int, updates: int, seed: int) -> NDArray[np.int64]:
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.permutation(rows) for _ in range(-(-updates // rows))])[:updates]


@kernel()
def _mark_seen(addressed: Unsigned, labels: NDArray[np.intp], cells: Bytes) -> None:
    for row in range(len(labels)):
        for neuron in range(addressed.shape[1]):
            cells[addressed[row, neuron], labels[row]] = 1


@kernel()
def _descend(
    scores: Singles,
    addressed: Unsigned,
    head_start: Integers,
    labels: NDArray[np.intp],
    weights: Singles,
    order: NDArray[np.int64],
    settings: tuple[float, float, float, float],
) -> None:
    """Stochastic descent on the cross-entropy. The last part of it sums rounded scores, as a board will."""
    top, step_logits, first_step, label_noise = settings
    classes, lanes = head_start.shape[1], scores.shape[1]
    summed = scores
    gradient = np.zeros(lanes, np.float32)
    rounding = False
    for update in range(len(order)):
        if not rounding and update * 10 >= len(order) * 6:
            rounding, summed = True, np.floor(scores + np.float32(0.5))
        row = order[update]
        cells = addressed[row]
        for lane in range(0, lanes, WIDTH):
            odd = even = spread(0.0)  # two sums, so that neither waits for the other
            for at in range(1, len(cells), 2):
                odd = odd + load(summed, cells[at] * lanes + lane)
                even = even + load(summed, cells[at - 1] * lanes + lane)
            if len(cells) % 2:
                even = even + load(summed, cells[-1] * lanes + lane)
            store(gradient, lane, odd + even)
        highest = -np.inf
        for label in range(classes):
            gradient[label] += head_start[row, label]
            highest = max(highest, gradient[label])
        total = 0.0
        for label in range(classes):
            gradient[label] = np.exp((gradient[label] - highest) * step_logits)
            total += gradient[label]
        belief = gradient[labels[row]] / total
        trust = belief / (belief + label_noise / classes)
        if trust * (1 - belief) < 0.005:
            continue
        step = first_step * (1 - update / len(order)) * trust * weights[row]
        for label in range(classes):
            gradient[label] = step * ((label == labels[row]) - gradient[label] / total)
        for label in range(classes, lanes):
            gradient[label] = 0
        for lane in range(0, lanes, WIDTH):
            change = load(gradient, lane)
            for cell in cells:
                moved = minimum(maximum(load(scores, cell * lanes + lane) + change, 0.0), top)
                store(scores, cell * lanes + lane, moved)
                if rounding:
                    store(summed, cell * lanes + lane, floor(moved + 0.5))
