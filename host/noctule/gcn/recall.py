"""The host's fast twin of the firmware's recall, for many rows at once."""

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.architecture import Architecture, Group
from noctule_sim.kernels.arrays import Bytes, Integers, Unsigned
from noctule_sim.kernels.jit import kernel

# One addition sums four classes, in 16 bits each. The model file's limit on neurons keeps a total within them.
Words = NDArray[np.uint64]


def class_totals(architecture: Architecture, scores: Bytes, symbols: Bytes) -> Integers:
    """Each class's total for each row of `symbols`, which `Matrix.encode` makes."""
    pre, votes = architecture.pre_group, architecture.merge == "vote"
    totals, winners = run_group(pre, scores[: pre.table_rows], symbols, votes, find_winners=bool(architecture.main))
    if not architecture.main:
        return totals
    # A row that has settled repeats itself, so running every pass equals stopping early.
    main = architecture.main_group
    main_totals, _ = run_group(main, scores[pre.table_rows :], winners, votes, passes=architecture.passes)
    return main_totals if votes else main_totals + totals


@kernel()
def carry_through(totals: Integers, shift: int, carried: Integers) -> None:
    """Let each row start from the one before it, in place. `carried` holds the totals before the first, and then after
    the last.
    """
    for row in range(len(totals) if shift else 0):
        for label in range(len(carried)):
            totals[row, label] += carried[label] >> shift
            carried[label] = totals[row, label]


def run_group(
    group: Group, scores: Bytes, symbols: Bytes, votes: bool, *, passes: int = 1, find_winners: bool = True
) -> tuple[Integers, Bytes]:
    """Each class's total and each position's winner, for every row. Without `find_winners` the winners are garbage."""
    classes, words, winners = scores.shape[1], _in_words(scores), np.ascontiguousarray(symbols.T)
    for _ in range(passes):
        totals, winners = _pass(group.taps, group.first_rows, group.base, winners, words, classes, votes, find_winners)
    return np.ascontiguousarray(totals.T).view(np.uint16)[:, :classes].astype(np.int32), winners.T


def table_rows(group: Group, symbols: Bytes) -> Unsigned:
    """[row, neuron]: the row of the group's table that each neuron reads, for training to write to."""
    return _table_rows(group.taps, group.first_rows, group.base, np.ascontiguousarray(symbols.T))


def _in_words(scores: Bytes) -> Words:
    """[row, class] as [word, row]."""
    fields = np.zeros((-(-scores.shape[1] // 4), len(scores), 4), np.uint16)
    for label, column in enumerate(scores.T):
        fields[label // 4, :, label % 4] = column
    return fields.view(np.uint64)[..., 0]


@kernel()
def _address(taps: Integers, base: int, by_position: Bytes, address: NDArray[np.uint16]) -> None:
    """One neuron's, for every row."""
    for row in range(len(address)):
        address[row] = 0
    for tap in taps:
        if tap >= 0:
            symbols = by_position[tap]
            for row in range(len(address)):
                address[row] = address[row] * base + symbols[row]


@kernel()
def _table_rows(taps: Integers, first_rows: Integers, base: int, by_position: Bytes) -> Unsigned:
    (positions, layers), rows = first_rows.shape, by_position.shape[1]
    result = np.empty((rows, positions * layers), np.uint32)
    address = np.empty(rows, np.uint16)
    for position in range(positions):
        for layer in range(layers):
            _address(taps[position, layer], base, by_position, address)
            for row in range(rows):
                result[row, position * layers + layer] = first_rows[position, layer] + address[row]
    return result


@kernel(_nrt=False)
def _merge(sums: Words, classes: int, votes: bool, top: Words, winners: Bytes, totals: Words) -> None:
    """Find one position's winners, and move its `sums` into the `totals`."""
    field = np.uint64(0xFFFF)
    for label in range(classes):
        own, shift = sums[label // 4], np.uint64(label % 4 * 16)
        for row in range(len(top)):
            score = own[row] >> shift & field
            leads = (score > top[row]) | (label == 0)
            top[row], winners[row] = score if leads else top[row], label if leads else winners[row]
    for label in range(classes):
        own, total, shift = sums[label // 4], totals[label // 4], np.uint64(label % 4 * 16)
        for row in range(len(top)):
            score = own[row] >> shift & field
            total[row] += (np.uint64(score == top[row]) if votes else score) << shift
            own[row] ^= score << shift


@kernel()
def _pass(
    taps: Integers,
    first_rows: Integers,
    base: int,
    by_position: Bytes,
    words: Words,
    classes: int,
    votes: bool,
    find_winners: bool,
) -> tuple[Words, Bytes]:
    (positions, layers), rows = first_rows.shape, by_position.shape[1]
    sums, totals = np.zeros((len(words), rows), np.uint64), np.zeros((len(words), rows), np.uint64)
    address, top, winners = np.empty(rows, np.uint16), np.empty(rows, np.uint64), np.empty((positions, rows), np.uint8)
    for position in range(positions):
        for layer in range(layers):
            _address(taps[position, layer], base, by_position, address)
            for word in range(len(words)):
                table, own = words[word, first_rows[position, layer] :], sums[word]
                for row in range(rows):
                    own[row] += table[address[row]]
        if votes or find_winners:
            _merge(sums, classes, votes, top, winners[position], totals)
    return totals if votes or find_winners else sums, winners
