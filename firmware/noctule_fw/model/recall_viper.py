"""The viper twin of `recall.py`. Viper checks no bounds, so it must get a checked model."""

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noctule_fw.model.pointers import ptr8, ptr16, ptr32, uint


@micropython.viper
def encode(cells: ptr16, inputs: ptr16, symbols: ptr8, positions: int) -> int:
    at = 0
    position = 0
    while position < positions:
        # Loads are unsigned. Flipping the top bit turns signed order into unsigned order.
        value = inputs[cells[at]] ^ 0x8000
        width = cells[at + 2]
        bit = 0
        if width:
            if value > 0x8000:
                steps = (value - 0x8000) // cells[at + 1]
                if steps >> width:
                    steps = (1 << width) - 1
                bit = (steps ^ steps >> 1) >> cells[at + 3] & 1
        elif value > cells[at + 1] ^ 0x8000:
            bit = 1
        symbols[position] = bit
        position += 1
        at += 4
    return 0


@micropython.viper
def _add_cells(plan: ptr16, tables: ptr32, symbols: ptr8, sums: ptr32) -> int:
    """Add up the cells of one merge into `sums[16:32]`. `sums[48:50]` are the cursors in plan and tables.

    A cell is fetched 32 bits at a time, and each addition sums two classes, in the halves of a word.
    """
    table_bit = sums[49]
    base = plan[2]
    bits = plan[4]
    cell_bits = plan[3] * bits
    mask = ((1 << bits) - 1) * 0x10001
    lane0 = lane1 = lane2 = lane3 = 0
    neurons = plan[1]
    quick = bits == 4 and cell_bits <= 32
    # Viper makes a constant index one instruction and a variable one four, so the pointer moves instead.
    start = uint(plan)
    plan = ptr16(start + sums[48])
    while neurons:
        neurons -= 1
        taps = plan[1]
        address = symbols[plan[2]]
        if taps > 1:
            address = address * base + symbols[plan[3]]
            if taps > 2:
                address = address * base + symbols[plan[4]]
                tap = 3
                while tap < taps:
                    address = address * base + symbols[plan[tap + 2]]
                    tap += 1
        bit = address * cell_bits + table_bit
        table_bit += plan[0] * cell_bits
        plan = ptr16(uint(plan) + taps + taps + 4)
        words = ptr32(uint(tables) + (bit >> 5 << 2))
        bit &= 31
        cell = int(uint(words[0]) >> bit) | words[1] << 1 << (bit ^ 31)
        if quick:
            lane0 += cell & mask
            lane1 += cell >> 4 & mask
            lane2 += cell >> 8 & mask
            lane3 += cell >> 12 & mask
            continue
        lane = 32
        shift = 0
        while shift < 16 and shift < cell_bits:
            sums[lane] += cell >> shift & mask
            lane += 1
            shift += bits
        if cell_bits > 32:
            cell = int(uint(words[1]) >> bit) | words[2] << 1 << (bit ^ 31)
            lane0 += cell & mask
            lane1 += cell >> 4 & mask
            lane2 += cell >> 8 & mask
            lane3 += cell >> 12 & mask
    sums[48] = int(uint(plan) - start)
    sums[49] = table_bit
    if bits == 4:
        lane = 32 if quick else 36
        sums[lane] = lane0
        sums[lane + 1] = lane1
        sums[lane + 2] = lane2
        sums[lane + 3] = lane3
    label = 16
    bit = 0
    while bit < cell_bits:
        lane = 32 + (bit >> 5 << 2) + ((bit & 15) >> (bits >> 1))
        sums[label] = sums[lane] >> (bit & 16) & 0xFFFF
        label += 1
        bit += bits
    return 0


@micropython.viper
def run_group(plan: object, tables: object, symbols: object, sums_array: object) -> int:
    head = ptr16(plan)
    sums = ptr32(sums_array)
    winners = ptr8(symbols)
    merges = head[0]
    classes = head[3]
    sums[48] = 16
    sums[49] = head[6] | head[7] << 15
    for label in range(classes):
        sums[label] = 0
    for merge in range(merges):
        for label in range(classes):
            sums[32 + label] = 0
        _add_cells(plan, tables, symbols, sums_array)
        top = -1
        for label in range(classes):
            if sums[16 + label] > top:
                top = sums[16 + label]
                winners[merges + merge] = label
        for label in range(classes):
            if not head[5]:
                sums[label] += sums[16 + label]
            elif sums[16 + label] == top:
                sums[label] += 1
    changed = 0
    for merge in range(merges):
        changed |= winners[merge] ^ winners[merges + merge]
        winners[merge] = winners[merges + merge]
    return changed


@micropython.viper
def best(sums: ptr32, start: int, classes: int) -> int:
    winner = 0
    for label in range(1, classes):
        if sums[start + label] > sums[start + winner]:
            winner = label
    return winner
