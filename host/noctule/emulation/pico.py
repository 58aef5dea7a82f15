"""The official MicroPython image on an emulated RP2040, stepped in the board's own time."""

import math
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rp2040py.boards import BOARDS, resolve_firmware
from rp2040py.device import MicroPythonDevice
from rp2040py.device.base_device import ResetCause
from rp2040py.memory_map import FLASH_START_ADDRESS
from rp2040py.peripherals.pio import RPPIO
from rp2040py.peripherals.sysinfo import PLATFORM, RP2040SysInfo
from rp2040py.peripherals.timer import TIMERAWL

from noctule.emulation import thumb
from noctule.emulation.image import RADIO_CHIP
from noctule.errors import BadInput, Failure
from noctule.files import write_whole

# MicroPython looks for `bluetooth` among the files first. What a loop calls makes no garbage, as on a real radio.
IDLE_RADIO = b"""# The emulator has no radio, so this stands in for one that no host ever connects to.
UUID = lambda text: bytes(16)
class BLE:
    gatts_read = lambda self, handle: b''
    gatts_register_services = lambda self, services: ((1, 2),)
    __getattr__ = lambda self, name: lambda *arguments, **options: None
"""
_WITHOUT_RADIO = f"""import machine, os
os.mkdir('lib')
with open('lib/bluetooth.py', 'wb') as file: file.write({IDLE_RADIO!r})
print('pins', id(machine.Pin('LED')), id(machine.Pin(25)))
""".encode()
_FLASH_BYTES = 2 << 20
_FILES_START, _W_FILES_START = 0xA0000, 0x12C000
_BOOT_US = 2_000_000
_SAVE_EVERY_US = 100_000
_SYSINFO = 0x40000
_FPGA = 1
_SPIN_NS, _SPIN_READS = 1200, 8  # so many looks at the timer, this close together, are a loop that only waits
_LONGEST_NAP_NS = 50_000
_CYCLE_NS = 8


class _NotSilicon(RP2040SysInfo):
    """By this the firmware knows that its wheels are not a real robot's."""

    def read_uint32(self, offset: int) -> int:
        return _FPGA if offset == PLATFORM else super().read_uint32(offset)


class EmulatedPico:
    """Bytes go in with `send` and come out of `receive`, as over USB. Nothing happens outside `run`."""

    def __init__(self, image: Path, flash: bytes | None = None) -> None:
        """`flash` is another Pico's `flash_contents()`, files and all."""
        self._device = MicroPythonDevice(board=resolve_firmware(BOARDS["pico"], "micropython", str(image)))
        self.mcu = self._device.mcu
        memories: list[Any] = [self.mcu.core.registers, self.mcu.bootrom, self.mcu.flash, self.mcu.sram]
        self._words = [np.frombuffer(memory, np.uint32) for memory in memories]
        self._divider = np.zeros(thumb.DIVIDER_WORDS, np.uint32)
        self.mcu.peripherals[_SYSINFO] = _NotSilicon(self.mcu, "SYSINFO_BASE")
        self.clock = self._device.simulator.clock
        self.is_w = RADIO_CHIP in image.read_bytes()
        self.file_system = slice(_W_FILES_START if self.is_w else _FILES_START, _FLASH_BYTES)
        """Where in the flash its littlefs is."""
        self._to_board = bytearray()
        self._from_board = bytearray()
        self._held_read: tuple[int, int] | None = None
        self._store: Path | None = None
        self._stored, self._stored_us = b"", 0
        self._button_pin = 0
        self._release = self.clock.create_alarm(lambda: self.mcu.gpio[self._button_pin].set_input_value(True))
        self._is_running = False
        self._pause = self.clock.create_alarm(partial(setattr, self, "_is_running", False))
        self._wake = self.clock.create_alarm(partial(setattr, self.mcu.core, "waiting", False))
        self._spins, self._spun_from_ns, self._looked_ns = 0, 0.0, 0.0
        self._read_timer = self.mcu.timer.read_uint32
        self.mcu.timer.read_uint32 = self._nap_while_spinning  # type: ignore[method-assign]
        self._device.cdc.on_serial_data = self._from_board.extend
        self.mcu.usb_ctrl.on_endpoint_read = self._hold_read
        self._device.cdc.on_device_connected = self._answer_read
        self.mcu.core.pc = FLASH_START_ADDRESS
        if flash is not None:
            self.mcu.flash[:] = flash
        elif self.is_w:
            self._do_without_radio_chip(image)

    @property
    def time_us(self) -> int:
        return int(self.clock.nanos // 1000)

    def run(self, duration_us: int) -> None:
        core, clock = self.mcu.core, self.clock
        registers, rom, flash, ram = self._words
        self._is_running = True
        self._pause.schedule(duration_us * 1000)
        pios = [pio for pio in self.mcu.pio if not pio.stopped]  # one that starts now joins at the next `run`
        while self._is_running:
            if core.waiting:
                self._pass(clock.nanos_to_next_alarm, pios)
            elif not (core.interrupts_updated and core.check_for_interrupts()):
                most_cycles = max(1, math.ceil(clock.nanos_to_next_alarm / _CYCLE_NS))
                for pio in pios:
                    most_cycles = max(1, min(most_cycles, (pio.next_due_fp - pio.cycle_fp) >> 8))
                cycles, core.n, core.z, core.c, core.v = thumb.run(
                    registers, self._divider, rom, flash, ram, most_cycles, core.n, core.z, core.c, core.v
                )
                self._pass(cycles * _CYCLE_NS, pios)
                if cycles < most_cycles:
                    self._pass(core.execute_instruction() * _CYCLE_NS, pios)

    def send(self, data: bytes) -> None:
        self._to_board += data
        self._answer_read()

    def receive(self) -> bytes:
        data = bytes(self._from_board)
        self._from_board.clear()
        if self._store and (data or self.time_us - self._stored_us >= _SAVE_EVERY_US):
            self._save(self._store)  # first, so that a host never hears of a write that a kill could undo
        return data

    def keep_files_in(self, folder: Path) -> None:
        """Call it before the first `run`. A kill then leaves the flash as a power cut would."""
        self._store = path = folder / ("pico-w.littlefs" if self.is_w else "pico.littlefs")
        if path.exists():
            self._stored = path.read_bytes()
            if len(self._stored) != self.file_system.stop - self.file_system.start:
                raise BadInput(f"{path} is not a whole copy of this board's files; move it away to start afresh.")
            self.mcu.flash[self.file_system] = self._stored

    def hold_button(self, pin: int, duration_us: int) -> None:
        self._button_pin = pin
        self.mcu.gpio[pin].set_input_value(False)
        self._release.schedule(1000 * duration_us)

    def power_cycle(self) -> None:
        self._to_board.clear()
        self._held_read = None
        self._device.hard_reset(cause=ResetCause.POWER_ON)

    def reset(self) -> None:
        """As the RUN pin would: files stay, and all else starts again."""
        self._device.hard_reset()

    def flash_contents(self) -> bytes:
        return bytes(self.mcu.flash)

    def _pass(self, duration_ns: float, pios: list[RPPIO]) -> None:
        self.clock.tick(duration_ns)
        for pio in pios:
            pio.advance(max(1, int(duration_ns / _CYCLE_NS)))

    def _nap_while_spinning(self, offset: int) -> int:
        """The core spins on its timer while an echo is out, and in a short sleep. It may as well nap, which costs
        nothing. A nap ends at the next event, such as a pin's edge, and is at most an eighth of the wait so far.
        """
        core, clock = self.mcu.core, self.clock
        if offset == TIMERAWL and not (core.pm or core.ipsr):
            now_ns = clock.nanos
            if now_ns - self._looked_ns > _SPIN_NS:
                self._spins, self._spun_from_ns = 0, now_ns
            self._spins, self._looked_ns = self._spins + 1, now_ns
            if self._spins > _SPIN_READS:
                nap_ns = min((now_ns - self._spun_from_ns) / 8, _LONGEST_NAP_NS, clock.nanos_to_next_alarm)
                self._wake.schedule(nap_ns)
                core.waiting, self._looked_ns = True, now_ns + nap_ns
        return int(self._read_timer(offset))

    def _save(self, path: Path) -> None:
        files, self._stored_us = bytes(self.mcu.flash[self.file_system]), self.time_us
        if files != self._stored:
            write_whole(path, files)
            self._stored = files

    def _do_without_radio_chip(self, image: Path) -> None:
        """A Pico W's LED is on that chip, and each blink would wait 350 ms for it. So it moves to a Pico's pin."""
        self.send(b"\x01" + _WITHOUT_RADIO + b"\x04")
        while not (found := re.search(rb"pins (\d+) (\d+)\r", self._from_board)):
            if self.time_us > _BOOT_US:
                raise Failure(f"{image} does not start on the emulator; use MicroPython 1.25 for the Pico W.")
            self.run(1000)
        led, gp25 = (int(address).to_bytes(4, "little") for address in found.groups())
        program = slice(self.file_system.start)
        self.mcu.flash[program] = bytes(self.mcu.flash[program]).replace(led, gp25)
        self.reset()
        self.receive()

    def _hold_read(self, endpoint: int, size: int) -> None:
        # rp2040py answers an idle read with an empty packet, whose interrupts slow the board threefold.
        if endpoint:
            self._held_read = endpoint, size
            self._answer_read()

    def _answer_read(self) -> None:
        if self._held_read and self._to_board and self._device.cdc.dtr:
            (endpoint, size), self._held_read = self._held_read, None
            self.mcu.usb_ctrl.endpoint_read_done(endpoint, self._to_board[:size])
            del self._to_board[:size]
