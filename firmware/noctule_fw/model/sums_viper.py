"""The viper twin of recall, in one call, for networks that only sum neurons on thresholds. Viper checks no bounds."""

from array import array

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noctule_fw.model.model_file import Header
    from noctule_fw.model.pointers import ptr8, ptr32, uint


class SumsEngine(array):  # type: ignore[type-arg]
    """One array of words, so that a call needs no Python frame and no attribute. Viper wants numbers for indices:

    0-4    the counts of sensors, inputs, neurons, classes, and the cells of all tables
    5-7    the carry's shift, the decisions since it was taken, and how many it holds for
    8-15   where the neurons start, in bytes; whether they have over four taps; four sums; and two masks
    16-47  the totals, and the carried totals
    48-    the inputs. Then each neuron: its first cell, and for each of 4 or 8 taps a level and its input's byte.
           Then the cells, each eight 4-bit scores in a word; classes from the ninth on have cells of their own.
    """

    def hold_carry(self, decisions: int) -> None:
        self[7] = decisions

    def totals(self) -> list[int]:
        return [self[16 + label] for label in range(self[3])]

    def forget(self) -> None:
        for at in range(32, 48):
            self[at] = 0
        self[6] = 0

    @micropython.viper
    def take(self: ptr32, distances: object) -> int:
        """Set the inputs, with every signal at zero. A float raises TypeError."""
        at = 0
        while at < self[0]:
            distance = distances[at]  # type: ignore[index]
            value = 0
            if distance:
                value = int(distance)
            if (value - 1 | value) >> 15:  # not from 1 to 32767
                value = 32767
            self[48 + at] = value
            at += 1
        while at < self[1]:
            self[48 + at] = 0
            at += 1
        return 0

    @micropython.viper
    def recall(self: ptr32) -> int:
        taps = self  # the first three locals are registers
        value = 0
        winner = 0
        top = -1
        label = 0
        plane = 0
        while label < self[3]:
            if not label & 7:
                self[10] = 0
                self[11] = 0
                self[12] = 0
                self[13] = 0
                taps = ptr32(uint(self) + self[8])
                at = self[2]
                while at:
                    even = 0  # one addition sums four classes, a byte each, which holds the scores of 16 neurons
                    odd = 0
                    while True:
                        # A level less a greater input has all its high bits set.
                        value = taps[0] + plane
                        value = (taps[1] - ptr32(taps[2] + int(self))[0] >> 20 & 1) + value
                        value = (taps[3] - ptr32(taps[4] + int(self))[0] >> 20 & 2) + value
                        value = (taps[5] - ptr32(taps[6] + int(self))[0] >> 20 & 4) + value
                        value = (taps[7] - ptr32(taps[8] + int(self))[0] >> 20 & 8) + value
                        if self[9]:
                            value = (taps[9] - ptr32(taps[10] + int(self))[0] >> 20 & 16) + value
                            value = (taps[11] - ptr32(taps[12] + int(self))[0] >> 20 & 32) + value
                            value = (taps[13] - ptr32(taps[14] + int(self))[0] >> 20 & 64) + value
                            value = (taps[15] - ptr32(taps[16] + int(self))[0] >> 20 & 128) + value
                            taps = ptr32(uint(taps) + 32)
                        taps = ptr32(uint(taps) + 36)
                        value = self[value]
                        even += value & self[14]
                        odd += value >> 4 & self[14]
                        at -= 1
                        if not at & 15:
                            break
                    self[10] += even & self[15]
                    self[11] += odd & self[15]
                    self[12] += even >> 8 & self[15]
                    self[13] += odd >> 8 & self[15]
                plane = self[4]
            value = self[10 + (label & 3)] >> ((label & 4) << 2) & 0xFFFF
            if self[5]:
                value += self[32 + label] >> self[5]
                if self[6] + 1 >= self[7]:
                    self[32 + label] = value
            self[16 + label] = value
            if value > top:
                top = value
                winner = label
            label += 1
        self[6] += 1
        if self[6] >= self[7]:
            self[6] = 0
        return winner

    @micropython.viper
    def unpack(self: ptr32, data: ptr8, bits: int, cells_at: int) -> int:
        bit = 0
        for row in range(self[4]):
            for label in range(self[3]):
                at = cells_at + row + (label >> 3) * self[4]
                score = data[bit >> 3] >> (bit & 7) & (1 << bits) - 1
                self[at] = (self[at] if label & 7 else 0) | score << ((label & 7) << 2)
                bit += bits
        return 0


def new_engine(tables: memoryview, header: "Header") -> "tuple[SumsEngine, memoryview]":
    """Also gives its inputs."""
    inputs, classes, cells = len(header.sensors) + len(header.signals), len(header.classes), header.cells
    live, is_wide = len(header.live_positions()), max(len(layer) for layer in header.pre) > 4
    neurons, rows = live * len(header.pre), live * sum(1 << len(layer) for layer in header.pre)
    at, taps = 48 + inputs, 8 if is_wide else 4
    row = cells_at = at + neurons * (1 + 2 * taps)
    engine = SumsEngine("i", range(cells_at + rows * ((classes + 7) // 8)))
    head = (len(header.sensors), inputs, neurons, classes, rows, header.carry_shift, 0, 1, 4 * at, int(is_wide))
    for index, number in enumerate(head + (0, 0, 0, 0, 0x0F0F0F0F, 0x00FF00FF) + (0,) * (32 + inputs)):
        engine[index] = number
    for positions in header.neurons(header.pre):
        engine[at] = row
        row += 1 << len(positions)
        for _ in range(taps):  # lowest bit first; one that the neuron lacks has a level that nothing is above
            cell = 4 * positions.pop() if positions else -1
            engine[at + 1], engine[at + 2] = (32767, 192) if cell < 0 else (cells[cell + 1], 192 + 4 * cells[cell])
            at += 2
        at += 1
    engine.unpack(tables, header.bits, cells_at)
    return engine, memoryview(engine)[48 : 48 + inputs]
