"""The official MicroPython image on an emulated RP2040, stepped in the board's own time."""

from pathlib import Path

from rp2040py.boards import BOARDS, resolve_firmware
from rp2040py.device import MicroPythonDevice
from rp2040py.memory_map import FLASH_START_ADDRESS
from rp2040py.peripherals.sysinfo import PLATFORM, RP2040SysInfo

_SYSINFO = 0x40000
_FPGA = 1
_BUS_METHODS = [f"{way}_uint{bits}" for way in ("read", "write") for bits in (8, 16, 32)]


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
        for name in _BUS_METHODS:  # or its compiled core binds one anew at every access, which is 40% of its time
            setattr(self.mcu, name, getattr(self.mcu, name))
        self.mcu.peripherals[_SYSINFO] = _NotSilicon(self.mcu, "SYSINFO_BASE")
        self.clock = self._device.simulator.clock
        if flash is not None:
            self.mcu.flash[:] = flash
        self._to_board = bytearray()
        self._from_board = bytearray()
        self._held_read: tuple[int, int] | None = None
        self._pause = self.clock.create_alarm(self._device.simulator.stop)
        self._device.cdc.on_serial_data = self._from_board.extend
        self.mcu.usb_ctrl.on_endpoint_read = self._hold_read
        self._device.cdc.on_device_connected = self._answer_read
        self.mcu.core.pc = FLASH_START_ADDRESS

    @property
    def time_us(self) -> int:
        return int(self.clock.nanos // 1000)

    def run(self, duration_us: int) -> None:
        simulator = self._device.simulator
        simulator.stopped = False
        self._pause.schedule(duration_us * 1000)
        while not simulator.stopped:
            simulator._execute_batch()

    def send(self, data: bytes) -> None:
        self._to_board += data
        self._answer_read()

    def receive(self) -> bytes:
        data = bytes(self._from_board)
        self._from_board.clear()
        return data

    def reset(self) -> None:
        """As the RUN pin would: files stay, and all else starts again."""
        self._device.hard_reset()

    def flash_contents(self) -> bytes:
        return bytes(self.mcu.flash)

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
