"""The forward pass of reward training: totals of float tables, corrected for the few cells that flip in a slot.

Its list of flips is what `training/optimiser.py` runs backwards for the gradient. A finished model of the same kind,
a thermometer matrix with a summed Pre group, drives on it about three times as fast as on `gcn/recall.py`.
Tables are [lane group, row, lane].
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.architecture import Architecture, Threshold
from noctule_sim.kernels.arrays import Bytes, Integers, Singles, Unsigned
from noctule_sim.kernels.compiled import compiled
from noctule_sim.kernels.lanes import WIDTH, Lanes, load, spread, store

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


class Trail(NamedTuple):
    """What `follow` found, as [step, robot]."""

    flips: Unsigned
    flip_counts: Integers
    totals: Singles
    winners: Integers


def can_track(architecture: Architecture) -> bool:
    return (
        architecture.merge == "sum"
        and not architecture.main
        and not architecture.carry_shift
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


def new_tracks(wires: Wires, groups: int, robots: int) -> Tracks:
    """Every cell starts at 0, and the totals wait for `recount`."""
    cursors = np.tile(np.flatnonzero(wires.edges == -_NEVER).astype(np.uint32), (robots, 1))
    addresses = np.zeros((groups, robots, len(wires.first_rows)), np.uint8)
    return Tracks(cursors, addresses, np.zeros((robots, groups * WIDTH), np.float32))


def new_trail(wires: Wires, tracks: Tracks, steps: int) -> Trail:
    robots, lanes = tracks.totals.shape
    flips = np.zeros((steps, robots, len(wires.readers)), np.uint32)
    counts = np.zeros((steps, robots), np.int32)
    return Trail(flips, counts, np.zeros((steps, robots, lanes), np.float32), counts.copy())


def in_lanes(scores: NDArray[np.number]) -> Singles:
    """[row, class] as [lane group, row, lane]."""
    padded = np.pad(scores, ((0, 0), (0, -scores.shape[1] % WIDTH)))
    return np.ascontiguousarray(padded.reshape(len(scores), -1, WIDTH).transpose(1, 0, 2), np.float32)


def out_of_lanes(tables: Singles) -> Singles:
    """[lane group, row, lane] as [row, lane]."""
    return tables.transpose(1, 0, 2).reshape(tables.shape[1], -1)


def toggle(wires: Wires, addresses: Bytes, cell: int, reader: int) -> tuple[int, int]:
    """Flip a cell for one of its readers. Returns where in a table that neuron read, and where it reads now."""
    neuron, first_row = wires.readers[cell, reader, 0], wires.readers[cell, reader, 1]
    before = addresses[neuron]
    after = before ^ wires.readers[cell, reader, 2]
    addresses[neuron] = after
    return (first_row + before) * WIDTH, (first_row + after) * WIDTH


def add_to(array: Singles, at: int, values: Lanes) -> None:
    store(array, at, load(array, at) + values)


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
    trail: Trail,
    first_step: int,
) -> None:
    """Take each running robot through `states`, which is [step, robot], and write the trail from `first_step`."""
    for robot in range(len(running)):
        for step in range(first_step, first_step + len(states) * running[robot]):
            flips, totals = trail.flips[step, robot], tracks.totals[robot]
            count = _list_flips(wires, tracks.cursors[robot], states[step - first_step, robot], flips)
            trail.flip_counts[step, robot] = count
            for group in range(len(tables)):
                table, addresses, total = tables[group], tracks.addresses[group, robot], load(totals, group * WIDTH)
                for flip in range(count):
                    for reader in range(wires.readers.shape[1]):
                        before, after = toggle(wires, addresses, flips[flip], reader)
                        total = total + (load(table, after) - load(table, before))
                store(totals, group * WIDTH, total)
                store(trail.totals[step, robot], group * WIDTH, total)
            winner = 0
            for label in range(1, classes):
                winner = label if totals[label] > totals[winner] else winner  # the first of equals, as on a board
            trail.winners[step, robot] = winner


@compiled
def recount(wires: Wires, tracks: Tracks, tables: Singles) -> None:
    """Sum every neuron afresh, for new tables."""
    for group in range(len(tables)):
        for robot in range(len(tracks.totals)):
            table, addresses, total = tables[group], tracks.addresses[group, robot], spread(0.0)
            for neuron in range(len(addresses)):
                total = total + load(table, (wires.first_rows[neuron] + addresses[neuron]) * WIDTH)
            store(tracks.totals[robot], group * WIDTH, total)
