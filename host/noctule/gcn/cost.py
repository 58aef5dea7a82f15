"""What a decision costs on a Pico, so that a search can bound time as well as bytes.

The constants are cycles, fitted to the emulated RP2040 and rounded up.
"""

from noctule.gcn.architecture import Architecture, GrayBit, Layer
from noctule_fw.model.network import is_quick

DECISION_LIMIT_US = 2000
_CYCLES_PER_US = 125


def decision_us(architecture: Architecture, sensors: int) -> float:
    """An upper estimate for `Network.classify`: encoding and recall."""
    cells, classes, most_taps = architecture.matrix.cells, architecture.classes, max(map(len, architecture.pre))
    only_sums = architecture.merge == "sum" and not architecture.main and not any(isinstance(c, GrayBit) for c in cells)
    if only_sums and is_quick(most_taps, architecture.table_rows, classes, architecture.table_bytes):
        look_ups = architecture.neurons * -(-classes // 8) * (180 if most_taps <= 4 else 265)
        return (10_000 + 400 * sensors + 340 * classes + look_ups) / _CYCLES_PER_US
    cycles = 2500 * classes * bool(architecture.carry_shift) + 21_000 + 1750 * sensors + 150 * architecture.classes
    cycles += sum(250 if isinstance(cell, GrayBit) else 130 for cell in cells)
    cycles += _group_cycles(architecture, architecture.pre)
    if architecture.main:
        cycles += architecture.passes * _group_cycles(architecture, architecture.main)
        cycles += 2500 * architecture.classes
    return cycles / _CYCLES_PER_US


def _group_cycles(architecture: Architecture, layers: tuple[Layer, ...]) -> int:
    positions, classes, bits = len(architecture.live_positions), architecture.classes, architecture.bits
    # A cell of up to eight 4-bit scores has a path of its own. Any other is summed in a loop.
    loop = 0 if bits == 4 and classes <= 8 else 100 * min(classes, 16 // bits) + (110 if bits == 4 else 0)
    look_ups = sum(loop + 240 + 30 * min(len(layer), 3) + 62 * max(len(layer) - 3, 0) for layer in layers)
    merges = positions if architecture.merge == "vote" or architecture.main else 1
    return 5000 + positions * look_ups + merges * (1600 + 330 * classes)
