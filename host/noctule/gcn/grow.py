"""Growing a network on examples, one neuron at a time, so that the sums of its tables are the labels' logits.

Each tap is the cut with the greatest second-order gain in log-loss, and the tables follow by Newton's steps.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.architecture import Threshold
from noctule.gcn.plan import GrowthPlan
from noctule_sim.kernels.arrays import Bytes, Singles, Unsigned
from noctule_sim.kernels.jit import kernel
from noctule_sim.kernels.lanes import WIDTH, load, store

_COARSE_CUTS = 24  # of each input. Every cut is tried only round the best of these
_FEW_NEURONS = 24  # in a larger network, later neurons make up for a poor early one, and varied levels do good
_MOST_REWIRINGS = 2
_REFITS = 2
_RATE = 0.6  # each class steps as if the others stood still, so a whole step would overshoot
_LONGEST_STEP_LOGITS = 2.0
_NEIGHBOURS_SHARE = 0.8  # the ridge pulls a row toward those one tap away, so an unseen address answers as they do
_DOUBT = 0.2  # of the labels. A row that the tables flatly contradict then barely moves them
_SAME_LEVEL_RATIO = 0.1
_SAME_LEVEL_GAIN = 2.0

_part = kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)


class Grown(NamedTuple):
    neurons: list[list[Threshold]]
    scores: Bytes
    logits_per_step: float
    """What one step of a score is worth."""
    loss: float
    """The Brier score on its own examples."""


class _Examples(NamedTuple):
    inputs: NDArray[np.int16]
    """[input, row]"""
    order: Unsigned
    """[input, rank]: the rows, by rising value."""
    ranked: NDArray[np.int16]
    """[input, rank]: their values."""
    labels: Bytes
    weights: Singles


class _Network(NamedTuple):
    ridge: np.float32
    taps: NDArray[np.int64]
    """[neuron, tap]: an input, or -1 before it is wired, and a level."""
    tables: Singles
    """[neuron, address, class], in logits."""
    addresses: Bytes
    """[neuron, row]"""
    beliefs: Singles
    """[row, class]: the probabilities that the tables give."""
    slopes: Singles
    """[row, lane]: the log-likelihood's slope for each class, and then its curvature for each."""
    sums: Singles
    """[address, lane]: of the slopes, for the neuron at hand."""
    below: Singles
    """The same, of the rows below a cut."""
    wanted: Singles
    """[address, class]: the next table of the neuron at hand."""


def grow(
    plan: GrowthPlan,
    inputs: NDArray[np.int16],
    labels: NDArray[np.intp],
    weights: NDArray[np.float64],
    rng: np.random.Generator,
    prior: NDArray[np.float64] | float = 1.0,
) -> Grown:
    """`inputs` is [row, input]. A row of weight 1 counts as one example against the plan's ridge.

    `prior` is each class's odds before any table speaks. The tables learn only the rest, so they answer without it.
    """
    by_input = np.ascontiguousarray(inputs.T)
    order = np.argsort(by_input, axis=1, kind="stable").astype(np.uint32)
    ranked = np.take_along_axis(by_input, order, axis=1)
    examples = _Examples(by_input, order, ranked, labels.astype(np.uint8), weights.astype(np.float32))
    net = _empty_network(plan, len(labels))
    net.beliefs[:] = prior
    wirings = 1 + min(_MOST_REWIRINGS, _FEW_NEURONS // plan.neurons)
    _grow(net, examples, rng.integers(1 << 30, size=(wirings, plan.neurons, plan.taps)))
    top, scores = (1 << plan.bits) - 1, np.zeros(net.tables.shape, np.uint8)
    step = _best_step(net, top)
    _round(net, examples, step, top, scores)
    misses = ((net.beliefs - np.eye(plan.classes)[labels]) ** 2).sum(axis=1)
    neurons = [[Threshold(*tap) for tap in neuron] for neuron in net.taps.tolist()]
    return Grown(neurons, scores.reshape(-1, plan.classes), step, float(np.average(misses, weights=weights)) / 2)


def _empty_network(plan: GrowthPlan, rows: int) -> _Network:
    size, lanes = 1 << plan.taps, -(-2 * plan.classes // WIDTH) * WIDTH
    return _Network(
        ridge=np.float32(plan.ridge),
        taps=np.full((plan.neurons, plan.taps, 2), -1, np.int64),
        tables=np.zeros((plan.neurons, size, plan.classes), np.float32),
        addresses=np.zeros((plan.neurons, rows), np.uint8),
        beliefs=np.ones((rows, plan.classes), np.float32),
        slopes=np.zeros((rows, lanes), np.float32),
        sums=np.zeros((size, lanes), np.float32),
        below=np.zeros((size, lanes), np.float32),
        wanted=np.zeros((size, plan.classes), np.float32),
    )


def _best_step(net: _Network, top: int) -> float:
    """The logits to a step of a score that round the tables with least harm."""
    behind = net.tables.max(axis=2, keepdims=True) - net.tables
    stiffness = np.empty_like(behind)
    for neuron, own in enumerate(stiffness):
        _sum_slopes(net, neuron)
        own[:] = net.sums[:, own.shape[1] : 2 * own.shape[1]] + net.ridge

    def harm(step: float) -> float:
        errors = np.minimum(np.rint(behind / step), top) * step - behind
        errors -= np.average(errors, axis=2, weights=stiffness, keepdims=True)  # what all classes share is harmless
        return float((stiffness * errors**2).sum())

    return min((max(float(behind.max()), 1e-3) / top * 0.8**finer for finer in range(12)), key=harm)


@kernel(_nrt=False)
def _grow(net: _Network, examples: _Examples, dither: NDArray[np.int64]) -> None:
    """`dither` is [wiring, neuron, tap]. It moves the coarse cuts, so that no two searches miss the same one."""
    for wiring in range(len(dither)):
        for neuron in range(len(net.taps)):
            _clear(net.wanted)
            _adopt(net, examples, neuron)
            for tap in range(net.taps.shape[1]):
                _wire(net, examples, neuron, tap, dither[wiring, neuron, tap])
            for _ in range(_REFITS):
                _newton(net, neuron)
                _adopt(net, examples, neuron)
        for turn in range(_REFITS * len(net.taps)):
            _newton(net, turn % len(net.taps))
            _adopt(net, examples, turn % len(net.taps))


@kernel(_nrt=False)
def _round(net: _Network, examples: _Examples, step: float, top: int, scores: Bytes) -> None:
    """One neuron at a time, so that each makes up for the rounding of those before it."""
    neurons, size, classes = scores.shape
    for turn in range(_REFITS * neurons):
        neuron = turn % neurons
        _newton(net, neuron)
        for address in range(size):
            logits, own = net.wanted[address], scores[neuron, address]
            highest, mean = logits[0], 0.0
            for label in range(classes):
                highest = max(highest, logits[label])
            for label in range(classes):
                own[label] = max(0, top - int((highest - logits[label]) / step + 0.5))
                mean += own[label] / classes
            for label in range(classes):
                logits[label] = (own[label] - mean) * step
        _adopt(net, examples, neuron)


@_part
def _wire(net: _Network, examples: _Examples, neuron: int, tap: int, dither: int) -> None:
    """Move one tap to where it tells most, given the neuron's others."""
    addresses, bit = net.addresses[neuron], 1 << net.taps.shape[1] - 1 - tap
    rows = len(addresses)
    for row in range(rows):
        addresses[row] &= ~bit
    _sum_slopes(net, neuron)
    source, every = min(0, rows), min(1, rows)  # numba would compile `_best_cut` anew for a literal
    best, rank, stride = -1.0, 0, max(1, rows // _COARSE_CUTS)
    for other in range(len(examples.inputs)):
        gain, cut = _best_cut(net, examples, neuron, other, dither % stride, rows, stride)
        if gain > best:
            best, source, rank = gain, other, cut
    best, rank = _best_cut(net, examples, neuron, source, rank - stride, rank + stride, every)
    old = net.taps[neuron, tap, 0]
    if old >= 0:
        was = _rank_above(examples.ranked[old], net.taps[neuron, tap, 1])
        gain, cut = _best_cut(net, examples, neuron, old, was - stride // 4, was + stride // 4 + 1, every)
        if gain > best:
            best, source, rank = gain, old, cut
    ranked = examples.ranked[source]
    level = (ranked[max(rank, 1) - 1] + ranked[rank]) // 2
    # The rows say only roughly where a level lies, but "too near" tends to be one distance for all sensors.
    net.taps[neuron, tap, 0] = -1
    for index in range(len(net.taps) * net.taps.shape[1] if len(net.taps) <= _FEW_NEURONS else 0):
        known = net.taps[index // net.taps.shape[1], index % net.taps.shape[1]]
        if known[0] >= 0 and abs(known[1] - level) < _SAME_LEVEL_RATIO * level:
            cut = _rank_above(ranked, known[1])
            if _best_cut(net, examples, neuron, source, cut, cut + 1, every)[0] > max(0, best - _SAME_LEVEL_GAIN):
                level = known[1]
                break
    net.taps[neuron, tap, 0], net.taps[neuron, tap, 1] = source, level
    values = examples.inputs[source]
    for row in range(rows):
        addresses[row] |= bit * (values[row] > level)


@_part
def _rank_above(ranked: NDArray[np.int16], level: int) -> int:
    low, high = 0, len(ranked)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if ranked[middle] > level else (middle + 1, high)
    return low


@_part
def _best_cut(
    net: _Network, examples: _Examples, neuron: int, source: int, start: int, stop: int, stride: int
) -> tuple[float, int]:
    """The greatest gain among about those ranks of one input, and the rank of the first row above that cut."""
    order, ranked, addresses = examples.order[source], examples.ranked[source], net.addresses[neuron]
    sums, below, slopes, ridge = net.sums, net.below, net.slopes, net.ridge
    classes, lanes = net.beliefs.shape[1], slopes.shape[1]
    _clear(below)
    best, best_rank, summed, rank = -1.0, 0, 0, max(start, 1)
    while rank < min(stop, len(order)):
        if ranked[rank] == ranked[rank - 1]:
            rank += 1
            continue
        for lane in range(0, lanes, WIDTH):
            for row in order[summed:rank]:
                at = addresses[row] * lanes + lane
                store(below, at, load(below, at) + load(slopes, row * lanes + lane))
        gain = np.float32(0)
        for address in range(len(sums)):
            for label in range(classes if sums[address, classes] else 0):
                slope, curve = below[address, label], below[address, classes + label]
                other_slope, other_curve = sums[address, label] - slope, sums[address, classes + label] - curve
                gain += slope * slope / (curve + ridge) + other_slope * other_slope / (other_curve + ridge)
        if gain > best:
            best, best_rank = float(gain), rank
        summed, rank = rank, rank + stride
    return best, best_rank


@kernel(_nrt=False)
def _sum_slopes(net: _Network, neuron: int) -> None:
    addresses, sums, slopes, lanes = net.addresses[neuron], net.sums, net.slopes, net.slopes.shape[1]
    _clear(sums)
    for lane in range(0, lanes, WIDTH):
        for row in range(len(addresses)):
            at = addresses[row] * lanes + lane
            store(sums, at, load(sums, at) + load(slopes, row * lanes + lane))


@_part
def _newton(net: _Network, neuron: int) -> None:
    """Set `wanted` one step on from the neuron's table."""
    _sum_slopes(net, neuron)
    table, taps, classes = net.tables[neuron], net.taps.shape[1], net.beliefs.shape[1]
    for address in range(len(table)):
        for label in range(classes):
            apart = table[address, label]
            for tap in range(taps):
                apart -= _NEIGHBOURS_SHARE / taps * table[address ^ 1 << tap, label]
            step = (net.sums[address, label] - net.ridge * apart) / (net.sums[address, classes + label] + net.ridge)
            step = min(max(_RATE * step, -_LONGEST_STEP_LOGITS), _LONGEST_STEP_LOGITS)
            net.wanted[address, label] = table[address, label] + step


@_part
def _adopt(net: _Network, examples: _Examples, neuron: int) -> None:
    """Make `wanted` the neuron's table, and bring every row's beliefs and slopes up to date."""
    table, factors, addresses = net.tables[neuron], net.wanted, net.addresses[neuron]
    beliefs, slopes, classes = net.beliefs, net.slopes, np.uint64(net.beliefs.shape[1])
    for address in range(len(table)):
        for label in range(classes):
            logit = factors[address, label]
            table[address, label], factors[address, label] = logit, np.exp(logit - table[address, label])
    one, doubt, least = np.float32(1), np.float32(_DOUBT / classes), np.float32(1e-18)  # zero could never rise again
    for row in range(np.uint64(len(addresses))):
        total, address, truth = np.float32(0), addresses[row], examples.labels[row]
        for label in range(classes):
            beliefs[row, label] *= factors[address, label]
            total += beliefs[row, label]
        weight = examples.weights[row] * beliefs[row, truth] / (beliefs[row, truth] + doubt * total)
        scale = one / total
        for label in range(classes):
            belief = beliefs[row, label] = max(beliefs[row, label] * scale, least)
            slopes[row, label], slopes[row, classes + label] = -weight * belief, weight * belief * (one - belief)
        slopes[row, truth] += weight


@_part
def _clear(table: Singles) -> None:
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            table[row, column] = 0
