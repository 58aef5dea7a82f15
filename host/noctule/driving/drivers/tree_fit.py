"""The tree that scikit-learn grows by entropy, best split first. Sorting once, not at each node, is far quicker."""

from heapq import heappop, heappush

import numpy as np
from numpy.typing import NDArray

from noctule_sim.kernels.arrays import Bytes, Integers
from noctule_sim.kernels.compiled import compiled

LEAF = -1
Longs = NDArray[np.int64]
# A key holds an input's value above its row and that row's label, so that one array is all that a scan reads.
_ROW_SHIFT, _VALUE_SHIFT = 8, 32
_LABEL_MASK, _ROW_MASK = (1 << _ROW_SHIFT) - 1, (1 << _VALUE_SHIFT - _ROW_SHIFT) - 1
_STEPS_A_BIT = 1 << 24  # whole numbers add up alike on every machine


def fit_tree(inputs: Integers, labels: NDArray[np.intp], leaves: int) -> Integers:
    """[node]: an input, the most that it is in the first child, and both children; or LEAF and a label, below 256."""
    rows = np.arange(len(labels), dtype=np.int64)
    keys = np.ascontiguousarray(inputs.T, np.int64) << _VALUE_SHIFT | rows << _ROW_SHIFT | labels
    keys.sort()
    sizes = np.arange(len(labels) + 1)
    n_log_n = np.rint(_STEPS_A_BIT * sizes * np.log2(sizes.clip(1))).astype(np.int64)
    spare, is_above = np.empty_like(rows), np.empty(len(rows), np.uint8)
    nodes: list[tuple[int, ...]] = []
    splits: list[tuple[int, ...]] = []

    def add_leaf(start: int, end: int) -> int:
        counts = np.bincount(keys[0, start:end] & _LABEL_MASK)
        gain, column, middle = _best_split(keys, start, end, counts, np.empty_like(counts), n_log_n)
        if gain:
            heappush(splits, (-gain, len(nodes), column, start, middle, end))
        nodes.append((LEAF, int(counts.argmax()), LEAF, LEAF))
        return len(nodes) - 1

    add_leaf(0, len(rows))
    while splits and len(nodes) < 2 * leaves - 1:
        _, node, column, start, middle, end = heappop(splits)
        level = int((keys[column, middle - 1 : middle + 1] >> _VALUE_SHIFT).sum()) // 2
        _divide(keys, column, start, middle, end, is_above, spare)
        nodes[node] = column, level, add_leaf(start, middle), add_leaf(middle, end)
    return np.array(nodes, np.int32)


@compiled
def _best_split(keys: Longs, start: int, end: int, counts: Longs, below: Longs, n_log_n: Longs) -> tuple[int, int, int]:
    """The entropy that it saves over all of a node's rows, its input, and where its second child starts."""
    best = 0, 0, 0
    for column in range(len(keys)):
        for label in range(len(below)):
            below[label] = 0
        purity = n_log_n[end - start]
        for at in range(start + 1, end):
            key = keys[column, at - 1]
            label = key & _LABEL_MASK
            low, high = below[label], counts[label] - below[label]
            purity += n_log_n[low + 1] - n_log_n[low] + n_log_n[high - 1] - n_log_n[high]
            below[label] = low + 1
            gain = purity - n_log_n[at - start] - n_log_n[end - at]
            if gain > best[0] and (key ^ keys[column, at]) >> _VALUE_SHIFT:
                best = gain, column, at
    return best


@compiled
def _divide(keys: Longs, column: int, start: int, middle: int, end: int, is_above: Bytes, spare: Longs) -> None:
    """Moves every input's keys to their row's side of `middle`, and keeps each side in order."""
    for at in range(start, end):
        is_above[keys[column, at] >> _ROW_SHIFT & _ROW_MASK] = at >= middle
    for other in range(len(keys)):
        highs = 0
        for at in range(start, end):
            keys[other, at - highs] = spare[highs] = key = keys[other, at]
            highs += is_above[key >> _ROW_SHIFT & _ROW_MASK]
        for at in range(highs):
            keys[other, middle + at] = spare[at]
