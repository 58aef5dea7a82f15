"""The compiled core does what rp2040py's does, in as many cycles."""

from itertools import product

import numpy as np
from rp2040py.simulator import Simulator

from noctule.emulation import thumb
from noctule.emulation.pico import EmulatedPico
from tools.pico_repl import enter_raw_repl, evaluate

RAM, RAM_BYTES = 0x20000000, 2048
SHIFTS_BY_A_REGISTER, ROR = (0x102, 0x103, 0x104), 0x107


def test_the_instructions_that_it_takes_have_rp2040pys_results():
    mcu, random = Simulator().rp2040, np.random.default_rng(0)
    core, registers = mcu.core, np.frombuffer(mcu.core.registers, np.uint32)
    ram, nothing = np.frombuffer(mcu.sram, np.uint32)[: RAM_BYTES // 4], np.zeros(0, np.uint32)
    ram[:] = random.integers(0, 0xF0000000, len(ram))
    pointers = RAM + 4 * random.integers(100, 200, 16)
    kinds = [pointers, pointers, random.integers(0, 40, 16), random.integers(0, 1 << 32, 16)]
    taken = 0
    for code in range(0, 1 << 16, 3):
        registers[:] = np.choose(random.integers(0, 4, 16), kinds)
        registers[13], registers[15] = RAM + 512, RAM + 2 * (code * 7 % 64)
        mcu.write_uint16(int(registers[15]), code)
        mcu.write_uint16(int(registers[15]) + 2, int(random.integers(0xD000, 1 << 16)))
        core.n, core.z, core.c, core.v = flags = (random.random(4) < 0.5).tolist()
        ours, our_ram, places = registers.copy(), ram.copy(), registers[code >> 3 & 7] & 0xFF
        cycles, *flags = thumb.run(ours, np.zeros(thumb.DIVIDER_WORDS, np.uint32), nothing, nothing, our_ram, 1, *flags)
        if not cycles:
            assert (ours == registers).all() and (our_ram == ram).all(), hex(code)
            continue
        taken += 1
        assert cycles == core.execute_instruction(), hex(code)
        if code >> 6 == ROR or (code >> 6 in SHIFTS_BY_A_REGISTER and not 0 < places < 32):
            core.c = flags[2]  # here rp2040py's carry is not that of ARM's manual
        assert flags == [core.n, core.z, core.c, core.v], hex(code)
        assert (ours == registers).all() and (our_ram == ram).all(), hex(code)
    assert taken > 15_000


def test_micropython_divides_rightly_by_its_divider(pico_image):
    pico, pairs = EmulatedPico(pico_image), list(product([0, 7, -7, 123_456_789, -(2**29)], [1, -1, 2, -3, 2**29]))
    enter_raw_repl(pico)
    assert evaluate(pico, f"[divmod(*pair) for pair in {pairs}]") == [divmod(*pair) for pair in pairs]
