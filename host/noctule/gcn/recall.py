"""The firmware's recall for many rows at once."""

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.architecture import Architecture, Wiring
from noctule_sim.kernels.jit import kernel

_ROWS_AT_ONCE = 1024  # keeps a batch's addresses in the cache


def class_totals(
    architecture: Architecture, scores: NDArray[np.uint8], symbols: NDArray[np.uint8]
) -> NDArray[np.int32]:
    """Each class's total for each row of `symbols`, which `Matrix.encode` makes."""
    pre, main = architecture.pre_wiring(), architecture.main_wiring()
    votes = architecture.merge == "vote"
    pre_scores, main_scores = scores[: pre.table_rows], scores[pre.table_rows :]
    if not (votes or architecture.main):
        return _plain_sums(pre, scores, symbols)
    totals = np.empty((len(symbols), architecture.classes), np.int32)
    for start in range(0, len(symbols), _ROWS_AT_ONCE):
        batch = slice(start, start + _ROWS_AT_ONCE)
        totals[batch], winners = run_group(pre, pre_scores, symbols[batch], votes)
        if architecture.main:
            # A row that has settled repeats itself, so running every pass equals stopping early.
            for _ in range(architecture.passes):
                main_totals, winners = run_group(main, main_scores, winners, votes)
            totals[batch] = main_totals + (0 if votes else totals[batch])
    return totals


def table_rows(wiring: Wiring, symbols: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """[row, neuron]: the row of the group's table that each neuron reads."""
    return _table_rows(wiring.taps, wiring.first_rows, wiring.base, np.ascontiguousarray(symbols.T))


def run_group(
    wiring: Wiring, scores: NDArray[np.uint8], symbols: NDArray[np.uint8], votes: bool
) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """One pass of a group: each class's total and each position's winner, for every row."""
    return merge_positions(table_rows(wiring, symbols), scores, len(wiring.taps), votes)


def _plain_sums(wiring: Wiring, scores: NDArray[np.uint8], symbols: NDArray[np.uint8]) -> NDArray[np.int32]:
    """Where nothing needs each position's winner. One addition sums four classes, in 16 bits each."""
    classes = scores.shape[1]
    lanes = np.zeros((len(scores), -(-classes // 4) * 4), np.uint16)
    lanes[:, :classes] = scores
    words = np.ascontiguousarray(lanes.view(np.uint64).T)
    sums = _add_words(wiring.taps, wiring.first_rows, np.ascontiguousarray(symbols.T), words)
    return np.ascontiguousarray(sums.T).view(np.uint16)[:, :classes].astype(np.int32)


@kernel()
def _address(taps: NDArray[np.int32], base: int, by_position: NDArray[np.uint8], address: NDArray[np.uint16]) -> None:
    """One neuron's, for every row."""
    for row in range(len(address)):
        address[row] = 0
    for tap in taps:
        if tap >= 0:
            symbols = by_position[tap]
            for row in range(len(address)):
                address[row] = address[row] * base + symbols[row]


@kernel()
def _table_rows(
    taps: NDArray[np.int32], first_rows: NDArray[np.int32], base: int, by_position: NDArray[np.uint8]
) -> NDArray[np.uint32]:
    (positions, layers), rows = first_rows.shape, by_position.shape[1]
    result = np.empty((rows, positions * layers), np.uint32)
    address = np.empty(rows, np.uint16)
    for position in range(positions):
        for layer in range(layers):
            _address(taps[position, layer], base, by_position, address)
            for row in range(rows):
                result[row, position * layers + layer] = first_rows[position, layer] + address[row]
    return result


@kernel()
def _add_words(
    taps: NDArray[np.int32], first_rows: NDArray[np.int32], by_position: NDArray[np.uint8], words: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    (positions, layers), rows = first_rows.shape, by_position.shape[1]
    sums = np.zeros((len(words), rows), np.uint64)
    address = np.empty(rows, np.uint16)
    for position in range(positions):
        for layer in range(layers):
            _address(taps[position, layer], 2, by_position, address)
            for word in range(len(words)):
                table, total = words[word, first_rows[position, layer] :], sums[word]
                for row in range(rows):
                    total[row] += table[address[row]]
    return sums


@kernel()
def merge_positions(
    addressed: NDArray[np.uint32], scores: NDArray[np.uint8], positions: int, votes: bool
) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    rows, classes, layers = len(addressed), scores.shape[1], addressed.shape[1] // positions
    totals = np.zeros((rows, classes), np.int32)
    winners = np.empty((rows, positions), np.uint8)
    sums = np.empty(classes, np.int32)
    for row in range(rows):
        for position in range(positions):
            top, winner = -1, 0
            for label in range(classes):
                total = 0
                for neuron in range(position * layers, (position + 1) * layers):
                    total += scores[addressed[row, neuron], label]
                sums[label] = total
                if total > top:
                    top, winner = total, label
            winners[row, position] = winner
            for label in range(classes):
                totals[row, label] += (sums[label] == top) if votes else sums[label]
    return totals, winners
