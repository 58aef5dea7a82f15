"""The shape of a GCN: its input matrix and its layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from noctule_fw.model.model_file import MAX_ADDRESSES, MAX_GROUP_NEURONS, MAX_GROWN_NEURONS, MAX_TAPS, TAP_BYTES
from noctule_sim.kernels.arrays import Bytes, Integers

PAPER_COLUMNS = 6

Offset = tuple[int, int]
"""Rows down and columns right. Offsets wrap round the matrix."""
Layer = tuple[Offset, ...]


class Threshold(NamedTuple):
    """A cell that is 1 when its input is above `level`."""

    source: int
    level: int


class GrayBit(NamedTuple):
    """A cell that holds one bit of the Gray code of `input // step`, capped to `width` bits."""

    source: int
    step: int
    width: int
    bit: int


Cell = Threshold | GrayBit


def gray_cells(source: int, step: int, width: int) -> tuple[GrayBit, ...]:
    """A whole Gray code, highest bit first."""
    return tuple(GrayBit(source, step, width, bit) for bit in reversed(range(width)))


def paper_distance_cells(sensors: int) -> tuple[GrayBit, ...]:
    """A row of `PAPER_COLUMNS` for each sensor. No other whole step fits the paper's examples."""
    return tuple(cell for sensor in range(sensors) for cell in gray_cells(sensor, 70, PAPER_COLUMNS))


@dataclass(frozen=True)
class Matrix:
    """The cells row by row. A cell's source counts the sensors first and then the signals."""

    cells: tuple[Cell, ...]
    columns: int

    @property
    def rows(self) -> int:
        return len(self.cells) // self.columns

    def encode(self, inputs: NDArray[np.integer]) -> Bytes:
        """One row of cell values for each row of inputs."""
        sources, levels = np.array([cell[:2] for cell in self.cells], np.int16).T
        values = inputs.T[sources]  # by position, which is how the kernels read them
        symbols: Bytes = (values > levels[:, None]).view(np.uint8)
        for position, cell in enumerate(self.cells):
            if isinstance(cell, GrayBit):
                steps = np.clip(values[position] // cell.step, 0, (1 << cell.width) - 1)
                symbols[position] = (steps ^ steps >> 1) >> cell.bit & 1
        return symbols.T


class Group(NamedTuple):
    """One group's neurons as arrays for the kernels. Neurons run by position, then by layer."""

    taps: Integers
    """[position, layer, offset]: the position that is read, or -1 past the layer's last offset."""
    first_rows: Integers
    """[position, layer]: the row of the group's table that holds the neuron's address 0."""
    base: int
    table_rows: int


@dataclass(frozen=True)
class Architecture:
    matrix: Matrix
    classes: int
    pre: tuple[Layer, ...]
    main: tuple[Layer, ...] = ()
    passes: int = 1
    """The most times that the Main group runs on its own output."""
    bits: int = 4
    merge: Literal["sum", "vote"] = "sum"
    is_grown: bool = False
    """Only the first column has neurons, and each reads its own row. See `grown`."""
    carry_shift: int = 0
    """Unless it is 0, a decision starts from the last one's totals, shifted right by this."""
    carry_ms: int = 0
    """The time between the rows that the carry was learned on, or 0 if that is not known."""

    @classmethod
    def grown(
        cls,
        neurons: Sequence[Sequence[Threshold]],
        classes: int,
        bits: int = 4,
        carry_shift: int = 0,
        carry_ms: int = 0,
    ) -> Self:
        """Each neuron has as many taps as the others, and its first tap is the highest bit of its address."""
        taps = len(neurons[0])
        cells = tuple(Threshold(int(source), int(level)) for neuron in neurons for source, level in neuron)
        layer = tuple((0, right) for right in range(taps))
        return cls(Matrix(cells, taps), classes, (layer,), (), 1, bits, "sum", True, carry_shift, carry_ms)

    @property
    def live_positions(self) -> range:
        return range(0, len(self.matrix.cells), self.matrix.columns if self.is_grown else 1)

    @property
    def neurons(self) -> int:
        return len(self.live_positions) * (len(self.pre) + len(self.main))

    @property
    def table_rows(self) -> int:
        addresses: int = sum(2 ** len(layer) for layer in self.pre)
        addresses += sum(self.classes ** len(layer) for layer in self.main)
        return addresses * len(self.live_positions)

    @property
    def table_bytes(self) -> int:
        return (self.table_rows * self.classes * self.bits + 7) // 8

    @property
    def model_bytes(self) -> int:
        """Tables, thresholds and wiring: all that recall needs. A grown network's wiring is its thresholds."""
        offsets = 0 if self.is_grown else sum(map(len, self.pre + self.main))
        return self.table_bytes + TAP_BYTES * len(self.matrix.cells) + 2 * offsets

    @property
    def fits_file(self) -> bool:
        """Whether the layers are within the model file's limits."""
        if self.is_grown:
            return self.neurons <= MAX_GROWN_NEURONS and self.matrix.columns <= MAX_TAPS
        return all(
            len(group) * len(self.matrix.cells) <= MAX_GROUP_NEURONS
            and all(base ** len(layer) <= MAX_ADDRESSES for layer in group)
            for group, base in ((self.pre, 2), (self.main, self.classes))
        )

    @cached_property
    def pre_group(self) -> Group:
        return _wire(self.matrix, self.live_positions, self.pre, 2)

    @cached_property
    def main_group(self) -> Group:
        return _wire(self.matrix, self.live_positions, self.main, self.classes)


def _wire(matrix: Matrix, live: range, layers: tuple[Layer, ...], base: int) -> Group:
    positions = len(live)
    row, column = np.divmod(np.array(live), matrix.columns)
    taps = np.full((positions, len(layers), max(map(len, layers), default=0)), -1, np.int32)
    for index, layer in enumerate(layers):
        down, right = np.array(layer).T
        rows, columns = (row[:, None] + down) % matrix.rows, (column[:, None] + right) % matrix.columns
        taps[:, index, : len(layer)] = rows * matrix.columns + columns
    sizes = np.tile(np.array([base ** len(layer) for layer in layers], np.int32), positions)
    first_rows = (np.cumsum(sizes, dtype=np.int32) - sizes).reshape(positions, len(layers))
    return Group(taps, first_rows, base, int(sizes.sum()))
