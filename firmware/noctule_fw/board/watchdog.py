"""Resets a board whose loop hangs while the wheels turn."""

import machine

_RP2_TIMEOUT_MS = 400  # within the lease
_ESP32_TIMEOUT_MS = 1000  # some releases count in whole seconds
_ESP32_RESTING_MS = 60_000
_RP2_ENABLE = 1 << 30
_RP2_CLEAR_CONTROL = {"rp2040": 0x4005B000, "rp2350": 0x400DB000}  # a write here clears bits of WATCHDOG_CTRL


class Watchdog:
    def __init__(self, chip: str) -> None:
        self.caused_reset = machine.reset_cause() == machine.WDT_RESET
        self.is_running = False
        self._clear_control = _RP2_CLEAR_CONTROL.get(chip)
        self._timer: machine.WDT | None = None

    def start(self) -> None:
        self.is_running = True
        self._timer = machine.WDT(timeout=_RP2_TIMEOUT_MS if self._clear_control else _ESP32_TIMEOUT_MS)

    def feed(self) -> None:
        if self._timer:
            self._timer.feed()

    def rest(self) -> None:
        if not self.is_running:
            return
        if self._clear_control:
            machine.mem32[self._clear_control] = _RP2_ENABLE
            self.is_running, self._timer = False, None
        else:  # an ESP32's cannot be stopped, but a second constructor call sets a new timeout
            self._timer = machine.WDT(timeout=_ESP32_RESTING_MS)
