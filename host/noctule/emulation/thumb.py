"""The instructions of a Cortex-M0+ that touch only registers, memory and the divider, as one kernel.

rp2040py takes over for all others. Both count the same cycles, so a board's time does not depend on which one ran.
"""

import numpy as np
from numpy.typing import NDArray

from noctule_sim.kernels.compiled import compiled

_Words = NDArray[np.uint32]

DIVIDER_WORDS = 5
_DIVIDEND, _DIVISOR, _QUOTIENT, _REMAINDER, _STATUS = range(DIVIDER_WORDS)
_READY, _DIRTY = 1, 2
_FLASH, _RAM, _CORE_NUMBER, _DIVIDER, _RESULTS = 0x10000000, 0x20000000, 0xD0000000, 0xD0000060, 0xD0000070
_SP, _LR, _PC = 13, 14, 15
_WORD, _SIGN = 0xFFFFFFFF, 0x80000000
_ELSEWHERE = -1
_EXCEPTION_RETURN = 0xF0000000
_NOP, _BARRIER = 0xBF00, 0xF3BF

# The operations on two low registers, by their number in the instruction. Others are turned into these.
_AND, _EOR, _LSL, _LSR, _ASR, _ADC, _SBC, _ROR, _TST, _NEG, _CMP, _CMN, _ORR, _MUL, _BIC, _MVN = range(16)
_ADD, _SUB, _MOV = 16, 17, 18


def _get(words: _Words, at: int) -> int:
    """As a signed number of 64 bits. The mask tells the compiler that `at` does not count from the end."""
    return int(words[at & 0x3FFFFFF] + 0)


def _signed(value: int, bits: int) -> int:
    return (value << 64 - bits) >> 64 - bits


def _word_at(address: int, rom: _Words, flash: _Words, ram: _Words) -> int:
    """The whole word that holds this address."""
    if _FLASH <= address < _FLASH + 4 * len(flash):
        return _get(flash, address >> 2)
    if _in_ram(address, 1, ram):
        return _get(ram, address >> 2)
    return _get(rom, address >> 2) if 0 <= address < 4 * len(rom) else _ELSEWHERE


def _in_ram(address: int, size: int, ram: _Words) -> bool:
    return address >= _RAM and address + size <= _RAM + 4 * len(ram)


def _calculate(operation: int, a: int, b: int, carry: bool, overflow: bool) -> tuple[int, bool, bool]:
    if operation in (_ADD, _SUB, _CMP, _CMN, _ADC, _SBC, _NEG):
        adds = operation in (_ADD, _CMN, _ADC)
        a, b = 0 if operation == _NEG else a, b if adds else b ^ _WORD
        total = a + b + (carry if operation in (_ADC, _SBC) else not adds)
        return total & _WORD, total > _WORD, (a ^ total) & (b ^ total) & _SIGN != 0
    if operation in (_LSL, _LSR, _ASR, _ROR):
        places = b & 0xFF
        if places == 0:
            return a, carry, overflow
        if operation == _LSL:
            wide = a << min(places, 33)
            return wide & _WORD, wide >> 32 & 1 != 0, overflow
        if operation == _ROR:
            turned = (a | a << 32) >> (places & 31) & _WORD
            return turned, turned >= _SIGN, overflow
        wide = (_signed(a, 32) if operation == _ASR else a) >> min(places, 33) - 1
        return wide >> 1 & _WORD, wide & 1 != 0, overflow
    if operation in (_AND, _TST):
        b &= a
    elif operation == _EOR:
        b ^= a
    elif operation == _ORR:
        b |= a
    elif operation == _MUL:
        b *= a
    elif operation == _BIC:
        b = a & ~b
    elif operation == _MVN:
        b = ~b
    return b & _WORD, carry, overflow


def _holds(condition: int, n: bool, z: bool, c: bool, v: bool) -> bool:
    """A condition's lowest bit turns it round."""
    truths = z | c << 1 | n << 2 | v << 3 | (c and not z) << 4 | (n == v) << 5 | (n == v and not z) << 6
    return (truths >> (condition >> 1) ^ condition) & 1 != 0


def _write_divider(divider: _Words, address: int, value: int) -> None:
    divider[_STATUS] = _READY | _DIRTY
    if address >= _RESULTS:
        divider[_QUOTIENT + (address >> 2 & 1)] = value
        return
    divider[address >> 2 & 1] = value
    bits = 32 if address & 8 else 33
    top, bottom = _signed(_get(divider, _DIVIDEND), bits), _signed(_get(divider, _DIVISOR), bits)
    size = abs(top) // abs(bottom) if bottom else -1
    quotient = size if (top < 0) == (bottom < 0) else -size
    divider[_QUOTIENT], divider[_REMAINDER] = quotient, top - quotient * bottom


def _read_divider(divider: _Words, address: int) -> int:
    if address == _RESULTS:
        divider[_STATUS] = _READY
    return _get(divider, _QUOTIENT + (address - _RESULTS >> 2) if address >= _RESULTS else address >> 2 & 1)


def _transfer(code: int, pc: int, r: _Words, divider: _Words, rom: _Words, flash: _Words, ram: _Words) -> int:
    """Loads or stores one register. Gives its cycles, or 0 if it must be left to rp2040py."""
    kind, target, base = code >> 12, code & 7, _get(r, code >> 3 & 7)
    loads, size, extends = code >> 11 & 1 != 0, 4, False
    if kind == 4:
        target, address = code >> 8 & 7, (pc + 4 & ~3) + 4 * (code & 0xFF)
    elif kind == 9:
        target, address = code >> 8 & 7, r[_SP] + 4 * (code & 0xFF)
    elif kind == 5:
        way = code >> 9 & 7  # STR, STRH, STRB, LDRSB, LDR, LDRH, LDRB, LDRSH
        loads, size, extends = way >= 3, 0x21241124 >> 4 * way & 7, way & 3 == 3
        address = base + r[code >> 6 & 7] & _WORD
    else:
        size = 4 if kind == 6 else kind - 6
        address = base + size * (code >> 6 & 31)
    if address & size - 1:
        return 0
    shift, mask = 8 * (address & 3), (1 << 8 * size) - 1
    word = _word_at(address, rom, flash, ram)
    if loads and word != _ELSEWHERE:
        value = word >> shift & mask
        r[target] = _signed(value, 8 * size) if extends else value
        return 2
    if _in_ram(address, size, ram):
        at = (address & 0xFFFFFFF) >> 2
        ram[at] = ram[at] & ~(mask << shift) | (r[target] & mask) << shift
        return 2
    if loads and address == _CORE_NUMBER:
        r[target] = 0
    elif size == 4 and loads and _DIVIDER <= address <= _RESULTS + 8:
        r[target] = _read_divider(divider, address)
    elif size == 4 and _DIVIDER <= address < _RESULTS + 8:
        _write_divider(divider, address, r[target])
    else:
        return 0
    return 1


def _transfer_many(code: int, r: _Words, ram: _Words) -> int:
    """PUSH, POP, STMIA and LDMIA. Gives the cycles as `_transfer` does, and leaves a popped PC to its caller."""
    on_stack, loads, size = code >> 12 == 0xB, code >> 11 & 1, 0
    base, links = _SP if on_stack else code >> 8 & 7, on_stack and code >> 8 & 1 != 0
    for number in range(8):
        size += 4 * (code >> number & 1)
    pushes, whole = on_stack and not loads, size + 4 * links
    address = _get(r, base) - (whole if pushes else 0)
    at = (address & 0xFFFFFFF) >> 2
    if (
        address & 3
        or not _in_ram(address, whole, ram)
        or (links and loads and ram[at + size // 4] >= _EXCEPTION_RETURN)
    ):
        return 0
    for number in range(8):
        if code >> number & 1:
            if loads:
                r[number] = ram[at]
            else:
                ram[at] = r[number]
            at += 1
    if links and pushes:
        ram[at] = r[_LR]
    if on_stack or not code >> base & 1:
        r[base] = address if pushes else address + whole
    return 1 + size // 4


@compiled
def run(
    r: _Words,
    divider: _Words,
    rom: _Words,
    flash: _Words,
    ram: _Words,
    most_cycles: int,
    n: bool,
    z: bool,
    c: bool,
    v: bool,
) -> tuple[int, bool, bool, bool, bool]:
    """Until the cycles are used up, or before an instruction that it leaves. Gives the cycles and the four flags."""
    pc, cycles = _get(r, _PC) & ~1, 0
    while cycles < most_cycles:
        word = _word_at(pc, rom, flash, ram)
        code = word >> 8 * (pc & 2) & 0xFFFF  # outside memory this is 0xFFFF, which is no instruction
        kind, after, taken = code >> 11, pc + 2, 1
        if code < 0x4400 or code >> 8 == 0x45:  # all that set the flags
            target, a, b = code & 7, _get(r, code >> 3 & 7), code >> 6 & 31
            if kind < 3:
                operation, b = _LSL + kind, b if b or not kind else 32
            elif kind == 3:
                operation, b = _ADD + (code >> 9 & 1), b & 7 if code >> 10 & 1 else _get(r, b & 7)
            elif kind < 8:
                operation, target = _MOV if kind == 4 else _CMP if kind == 5 else _ADD + (kind & 1), code >> 8 & 7
                a, b = _get(r, target), code & 0xFF
            elif code < 0x4400:
                operation, a, b = b & 15, _get(r, target), a
            else:
                r[_PC] = after
                operation, a, b = _CMP, _get(r, code >> 4 & 8 | target), _get(r, code >> 3 & 15)
            value, c, v = _calculate(operation, a, b, c, v)
            n, z = value >= _SIGN, value == 0
            if operation not in (_TST, _CMP, _CMN):
                r[target] = value
        elif kind == 8:  # ADD, MOV, BX and BLX, on any register
            r[_PC], target, way = pc + 4, code >> 4 & 8 | code & 7, code >> 8 & 3
            value = _get(r, code >> 3 & 15) + (_get(r, target) if way == 0 else 0) & _WORD
            if way == 3 and (value >= _EXCEPTION_RETURN or code & 7 or code >> 3 & 15 >= _LR + (code < 0x4780)):
                break
            if way == 3 and code & 0x80:
                r[_LR] = after | 1
            if way == 3 or target == _PC:
                after, taken = value & ~1, 2
            else:
                r[target] = value & ~3 if target == _SP else value
        elif kind < 20:
            taken = _transfer(code, pc, r, divider, rom, flash, ram)
        elif code >> 12 == 0xD and code < 0xDE00:
            if _holds(code >> 8 & 15, n, z, c, v):
                after, taken = pc + 4 + 2 * _signed(code, 8), 2
        elif kind == 28:
            after, taken = pc + 4 + 2 * _signed(code, 11), 2
        elif code >> 12 == 0xC or code & 0xF600 == 0xB400:
            taken = _transfer_many(code, r, ram)
            if taken and code >> 8 == 0xBD:
                after, taken = _get(ram, _get(r, _SP) // 4 - 1) & ~1, taken + 2
        elif kind == 30:
            second = _word_at(after, rom, flash, ram) >> 8 * (after & 2) & 0xFFFF
            after, taken = pc + 4, 3
            if second & 0xD000 == 0xD000:  # BL
                r[_LR], flipped = after | 1, second if code & 0x400 else ~second
                high = (code & 0x400) << 13 | (flipped & 0x2000) << 9 | (flipped & 0x800) << 10
                after += 2 * _signed(high | (code & 0x3FF) << 11 | second & 0x7FF, 24)
            elif code != _BARRIER or not 0x8F40 <= second < 0x8F70:
                break
        elif kind < 22:  # an address beside the PC or the SP
            r[code >> 8 & 7] = (pc + 4 & ~3 if kind == 20 else _get(r, _SP)) + 4 * (code & 0xFF)
        elif code >> 8 == 0xB0:
            r[_SP] += (-4 if code & 0x80 else 4) * (code & 0x7F)
        elif code >> 8 == 0xB2:  # SXTH, SXTB, UXTH and UXTB
            bits, value = 8 if code & 0x40 else 16, _get(r, code >> 3 & 7)
            r[code & 7] = value & (1 << bits) - 1 if code & 0x80 else _signed(value, bits)
        elif code != _NOP:
            break
        if not taken:
            break
        pc, cycles = after & _WORD, cycles + taken
    r[_PC] = pc
    return cycles, n, z, c, v
