"""The chip: pins, time, memory and the console. Nothing is touched until a method asks for it."""

import gc
import os
import select
import sys
import time

import machine

from noctule_fw.board.watchdog import ChipWatchdog
from noctule_fw.storage.folder import Folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from noctule_fw.interfaces import Radio

_READ_BYTES = 40  # one acknowledgement or two; a longer read could make a slot late
_FIRST_ESP32_PIN_WITHOUT_PULLS = 34


class Console:
    """stdin only says that one byte is ready, and a longer read would wait for all of it."""

    def __init__(self) -> None:
        self.poller = select.poll()
        self.poller.register(sys.stdin, select.POLLIN)
        buffer = memoryview(bytearray(_READ_BYTES))
        self._buffer = buffer
        self._cells = [buffer[at : at + 1] for at in range(_READ_BYTES)]

    def read(self) -> bytes:
        ready, read_into = self.poller.ipoll, sys.stdin.buffer.readinto
        count = 0
        for cell in self._cells:
            for _ in ready(0):
                read_into(cell)
                break
            else:
                break
            count += 1
        return bytes(self._buffer[:count]) if count else b""

    def write(self, line: bytes) -> bool:
        sys.stdout.buffer.write(line)
        return True


class Chip:
    def __init__(self) -> None:
        chip = os.uname().machine.split()[-1].lower()  # such as "Raspberry Pi Pico2 with RP2350-RISCV"
        self.kind = chip.replace("-riscv", "").replace("-unicore", "").replace("-d2wd", "")
        self.clock: Any = time  # its stubs give ticks types of their own
        self.files = Folder("/noctule")
        self.console = Console()
        self.watchdog = ChipWatchdog(self.kind)
        self.time_pulse_us = machine.time_pulse_us

    def output(self, pin: int | str) -> machine.Pin:
        return machine.Pin(pin, machine.Pin.OUT, value=0)

    def input(self, pin: int, pull_up: bool) -> machine.Pin:
        if self.kind == "esp32" and pin >= _FIRST_ESP32_PIN_WITHOUT_PULLS:
            return machine.Pin(pin, machine.Pin.IN)
        return machine.Pin(pin, machine.Pin.IN, machine.Pin.PULL_UP if pull_up else machine.Pin.PULL_DOWN)

    def pwm(self, pin: int, frequency_hz: int) -> machine.PWM:
        return machine.PWM(machine.Pin(pin), freq=frequency_hz, duty_u16=0)  # an ESP32 would start at half duty

    def radio(self, name: str) -> "Radio":
        from noctule_fw.board.radio import UartRadio

        return UartRadio(name)

    def idle(self, duration_us: int) -> None:
        tick_ms = 10 if self.kind == "esp32" else 1  # a poll may overshoot by one
        if duration_us < 2000 * tick_ms:
            time.sleep_us(min(duration_us, 2000))
        else:
            self.console.poller.ipoll(duration_us // 1000 - tick_ms)

    def collect(self) -> None:
        gc.collect()

    def memory(self) -> tuple[int, int]:
        return gc.mem_alloc(), gc.mem_free()

    def random_bytes(self, count: int) -> bytes:
        return os.urandom(count)
