"""Filling an architecture's tables from examples: the paper's set cells, or error-driven scores."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.architecture import Architecture, Wiring
from noctule.gcn.recall import merge_positions, run_group, table_rows
from noctule_sim.jit import kernel

_LANES = 4  # classes that the kernel sums side by side
# A cell's span in logits, times the root of the neuron count. Fewer bits reach less far.
_REACH_BY_BITS = {1: 4.0, 2: 7.0, 4: 16.0}


@dataclass(frozen=True)
class Lesson:
    """How error-driven scores are learned."""

    updates: int
    seed: int
    rate: float = 1.0
    """The logits by which the first wrong answer moves."""
    label_noise: float = 0.05
    """The share of labels presumed wrong. A row that the tables flatly contradict then barely moves them."""


def train_set_cells(
    architecture: Architecture, symbols: NDArray[np.uint8], labels: NDArray[np.intp]
) -> NDArray[np.uint8]:
    """In one shot: a cell holds the set of classes that were seen at its address."""

    def seen(wiring: Wiring, inputs: NDArray[np.uint8]) -> NDArray[np.uint8]:
        cells = np.zeros((wiring.table_rows, architecture.classes), np.uint8)
        _mark_seen(table_rows(wiring, inputs), labels, cells)
        return cells

    pre = architecture.pre_wiring()
    pre_cells = seen(pre, symbols)
    if not architecture.main:
        return pre_cells
    _, winners = run_group(pre, pre_cells, symbols, votes=True)
    return np.vstack([pre_cells, seen(architecture.main_wiring(), winners)])


def logits_per_step(architecture: Architecture) -> float:
    """What one step of an error-driven score is worth."""
    neurons = len(architecture.pre) * len(architecture.matrix.cells)
    return _REACH_BY_BITS[architecture.bits] / ((1 << architecture.bits) - 1) / sqrt(neurons)


def train_scores(
    architecture: Architecture,
    symbols: NDArray[np.uint8],
    labels: NDArray[np.intp],
    weights: NDArray[np.floating],
    lesson: Lesson,
) -> NDArray[np.uint8]:
    """Scores whose sums are the logits of the labels. The Main group learns what the Pre group gets wrong."""
    rng = np.random.default_rng(lesson.seed)
    rounds = -(-lesson.updates // len(labels))
    order = np.concatenate([rng.permutation(len(labels)) for _ in range(rounds)])[: lesson.updates]
    pre = architecture.pre_wiring()
    top = (1 << architecture.bits) - 1
    step_logits = logits_per_step(architecture)
    lanes = -(-architecture.classes // _LANES) * _LANES
    row_weights = (weights / weights.mean()).astype(np.float32)

    def learn(wiring: Wiring, addressed: NDArray[np.uint32], head_start: NDArray[np.int32]) -> NDArray[np.uint8]:
        scores = np.full((wiring.table_rows, lanes), top / 2, np.float32)
        step = lesson.rate / step_logits / addressed.shape[1]
        settings = (float(top), step_logits, float(step), lesson.label_noise)
        _descend(scores, addressed, head_start, labels, row_weights, order, settings)
        return np.rint(scores[:, : architecture.classes]).astype(np.uint8)

    addressed = table_rows(pre, symbols)
    pre_scores = learn(pre, addressed, np.zeros((len(labels), architecture.classes), np.int32))
    if not architecture.main:
        return pre_scores
    main = architecture.main_wiring()
    totals, winners = merge_positions(addressed, pre_scores, len(pre.taps), False)
    return np.vstack([pre_scores, learn(main, table_rows(main, winners), totals)])


@kernel()
def _mark_seen(addressed: NDArray[np.uint32], labels: NDArray[np.intp], cells: NDArray[np.uint8]) -> None:
    for row in range(len(labels)):
        for neuron in range(addressed.shape[1]):
            cells[addressed[row, neuron], labels[row]] = 1


@kernel()
def _descend(
    scores: NDArray[np.float32],
    addressed: NDArray[np.uint32],
    head_start: NDArray[np.int32],
    labels: NDArray[np.intp],
    weights: NDArray[np.float32],
    order: NDArray[np.int64],
    settings: tuple[float, float, float, float],
) -> None:
    """Stochastic descent on the cross-entropy. The last part of it sums rounded scores, as a board will."""
    top, step_logits, first_step, label_noise = settings
    classes, lanes = head_start.shape[1], scores.shape[1]
    summed = scores
    pull = np.zeros(lanes, np.float32)
    rounding = False
    for update in range(len(order)):
        if not rounding and update * 10 >= len(order) * 6:
            rounding, summed = True, np.rint(scores)
        row = order[update]
        cells = addressed[row]
        for lane in range(0, lanes, _LANES):
            a = b = c = d = np.float32(0)
            at = np.uint32(lane)
            for cell in cells:
                a += summed[cell, at]
                b += summed[cell, at + np.uint32(1)]
                c += summed[cell, at + np.uint32(2)]
                d += summed[cell, at + np.uint32(3)]
            pull[lane], pull[lane + 1], pull[lane + 2], pull[lane + 3] = a, b, c, d
        highest = -np.inf
        for label in range(classes):
            pull[label] += head_start[row, label]
            highest = max(highest, pull[label])
        total = 0.0
        for label in range(classes):
            pull[label] = np.exp((pull[label] - highest) * step_logits)
            total += pull[label]
        belief = pull[labels[row]] / total
        trust = belief / (belief + label_noise / classes)
        if trust * (1 - belief) < 0.005:
            continue
        step = first_step * (1 - update / len(order)) * trust * weights[row]
        for label in range(classes):
            change = np.float32(step * ((label == labels[row]) - pull[label] / total))
            if abs(change) < 0.002 * step:
                continue
            for cell in cells:
                score = min(max(scores[cell, label] + change, np.float32(0)), np.float32(top))
                scores[cell, label] = score
                if rounding:
                    summed[cell, label] = np.rint(score)
