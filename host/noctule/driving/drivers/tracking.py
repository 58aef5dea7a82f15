"""Recall for a fleet: each robot's totals are corrected for the few cells that flip in a slot.

A model that only sums drives on it about three times as fast as on `gcn/recall.py`. Tables are [lane group, row, lane].
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.architecture import Architecture, Threshold
from noctule_sim.kernels.arrays import Bytes, Integers, Singles, Unsigned
from noctule_sim.kernels.compiled import compiled
from noctule_sim.kernels.lanes import WIDTH, load, store

MAX_OFFSETS = 8  # an address is kept in a byte
_NEVER = 1 << 30


class Wires(NamedTuple):
    sources: Unsigned
    """[input]: where it lies in the firmware's state."""
    edges: Integers
    """Each input's levels in order, between two that nothing crosses."""
    edge_cells: Unsigned
    readers: Unsigned
    """[cell, reader]: a neuron that reads the cell, its first row, and the bit of its address."""
    first_rows: Unsigned
    """[neuron]"""


class Tracks(NamedTuple):
    cursors: Unsigned
    """[robot, input]: the highest edge that the input is above."""
    addresses: Bytes
    """[lane group, robot, neuron]"""
    totals: Singles
    """[robot, lane]"""
    carried: Integers
    """[robot, lane]"""
    flips: Unsigned
    """Room to list one robot's cells in."""
    winners: Integers


def can_track(architecture: Architecture) -> bool:
    return (
        architecture.merge == "sum"
        and not architecture.main
        and max(map(len, architecture.pre)) <= MAX_OFFSETS
        and all(isinstance(cell, Threshold) for cell in architecture.matrix.cells)
    )


def wire(architecture: Architecture, sources: Sequence[int]) -> Wires:
    cells = cast(tuple[Threshold, ...], architecture.matrix.cells)
    edges: list[tuple[int, int]] = []
    for source in range(len(sources)):
        own = sorted((cell.level, position) for position, cell in enumerate(cells) if cell.source == source)
        edges += [(-_NEVER, 0), *own, (_NEVER, 0)]
    pre = architecture.pre_group
    taps, first_rows = pre.taps.reshape(pre.first_rows.size, -1), pre.first_rows.ravel()
    neurons, offsets = np.nonzero(taps >= 0)
    bits = 1 << (taps >= 0).sum(axis=1)[neurons] - 1 - offsets
    readers = np.stack([neurons, first_rows[neurons], bits], axis=1)[np.argsort(taps[neurons, offsets], kind="stable")]
    return Wires(
        np.array(sources, np.uint32),
        np.array([level for level, _ in edges], np.int32),
        np.array([position for _, position in edges], np.uint32),
        readers.reshape(len(cells), -1, 3).astype(np.uint32),
        first_rows.astype(np.uint32),
    )


def new_tracks(wires: Wires, tables: Singles, robots: int) -> Tracks:
    """Every cell starts at 0."""
    cursors = np.tile(np.flatnonzero(wires.edges == -_NEVER).astype(np.uint32), (robots, 1))
    addresses = np.zeros((len(tables), robots, len(wires.first_rows)), np.uint8)
    totals = np.tile(tables[:, wires.first_rows].sum(axis=1).ravel(), (robots, 1))
    carried, flips = np.zeros(totals.shape, np.int32), np.zeros(len(wires.readers), np.uint32)
    return Tracks(cursors, addresses, totals, carried, flips, np.zeros(robots, np.int32))


def in_lanes(scores: NDArray[np.number]) -> Singles:
    """[row, class] as [lane group, row, lane]."""
    padded = np.pad(scores, ((0, 0), (0, -scores.shape[1] % WIDTH)))
    return np.ascontiguousarray(padded.reshape(len(scores), -1, WIDTH).transpose(1, 0, 2), np.float32)


def _toggle(wires: Wires, addresses: Bytes, cell: int, reader: int) -> tuple[int, int]:
    """Flip a cell for one of its readers. Returns where in a table that neuron read, and where it reads now."""
    neuron, first_row = wires.readers[cell, reader, 0], wires.readers[cell, reader, 1]
    before = addresses[neuron]
    after = before ^ wires.readers[cell, reader, 2]
    addresses[neuron] = after
    return (first_row + before) * WIDTH, (first_row + after) * WIDTH


def _list_flips(wires: Wires, cursors: Unsigned, state: Integers, flips: Unsigned) -> int:
    count = 0
    for at in range(len(wires.sources)):
        value, cursor = state[wires.sources[at]], np.int64(cursors[at])
        while value > wires.edges[cursor + 1]:
            cursor += 1
            flips[count] = wires.edge_cells[cursor]
            count += 1
        while value <= wires.edges[cursor]:
            flips[count] = wires.edge_cells[cursor]
            cursor -= 1
            count += 1
        cursors[at] = cursor
    return count


@compiled
def follow(
    wires: Wires,
    tracks: Tracks,
    tables: Singles,
    states: Integers,
    running: NDArray[np.bool_],
    classes: int,
    carry_shift: int,
    takes_carry: bool,
) -> None:
    """Bring each running robot's totals and winner up to its state."""
    for robot in range(len(running)):
        if not running[robot]:
            continue
        count, totals = _list_flips(wires, tracks.cursors[robot], states[robot], tracks.flips), tracks.totals[robot]
        for group in range(len(tables)):
            table, addresses, total = tables[group], tracks.addresses[group, robot], load(totals, group * WIDTH)
            for flip in range(count):
                for reader in range(wires.readers.shape[1]):
                    before, after = _toggle(wires, addresses, tracks.flips[flip], reader)
                    total = total + (load(table, after) - load(table, before))
            store(totals, group * WIDTH, total)
        winner, most, carried = 0, -1, tracks.carried[robot]
        for label in range(classes):
            own = int(totals[label]) + (carried[label] >> carry_shift)
            carried[label] = own if takes_carry else carried[label]
            winner, most = (label, own) if own > most else (winner, most)  # the first of equals, as on a board
        tracks.winners[robot] = winner
