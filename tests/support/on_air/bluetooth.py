"""Stands in for MicroPython's `bluetooth`, with NimBLE's habits. Lines on stdin and stdout lead to the air."""

import errno
import select
import sys
from binascii import hexlify, unhexlify

_BURST = 70
_OUTAGE_EVERY = 997  # notifications; then the queue is full for a while
_OUTAGE_TRIES = 25

poller = select.poll()
poller.register(sys.stdin, select.POLLIN)


def UUID(text):
    return bytes(reversed(unhexlify(text.replace("-", ""))))


def tell(word, *parts):
    print(word, *[hexlify(part).decode() for part in parts])


class BLE:
    burst = 0
    is_on = False

    def __init__(self):
        self._value, self._room, self._appends = b"", 20, False
        self._mtu = self._wanted_mtu = 23
        self._notified = self._refusals = 0

    def active(self, is_on=None):
        if is_on and BLE.is_on:
            raise MemoryError("NimBLE restarts its stack, and panics if memory is short")
        BLE.is_on = BLE.is_on if is_on is None else is_on
        return BLE.is_on

    def config(self, gap_name=None, mtu=None):
        self._wanted_mtu = mtu or self._wanted_mtu

    def irq(self, handler):
        self._handler = handler

    def gatts_register_services(self, services):
        ((service, ((notified, _), (written, _))),) = services
        tell("services", service, notified, written, bytes([self._wanted_mtu]))
        return ((1, 2),)

    def gatts_set_buffer(self, handle, room, appends):
        self._room, self._appends = room, appends

    def gap_advertise(self, interval_us, adv_data, resp_data):
        assert len(adv_data) <= 31 and len(resp_data) <= 31
        tell("advertise", adv_data, resp_data)

    def gap_disconnect(self, peer):
        tell("hang_up")

    def gatts_notify(self, peer, handle, data):
        if self._refusals or BLE.burst >= _BURST:
            self._refusals = max(0, self._refusals - 1)
            raise OSError(errno.ENOMEM)
        BLE.burst += 1
        self._notified += 1
        self._refusals = 0 if self._notified % _OUTAGE_EVERY else _OUTAGE_TRIES
        tell("notify", data[: self._mtu - 3])

    def gatts_read(self, handle):
        value, self._value = self._value, b"" if self._appends else self._value
        return value

    def take_events(self):
        while poller.poll(0):
            word, _, rest = sys.stdin.readline().strip().partition(" ")
            if word == "write":
                self._value = ((self._value if self._appends else b"") + unhexlify(rest))[: self._room]
            elif word == "mtu":
                self._mtu = int(rest)
                self._handler(21, (0, self._mtu))
            elif word:
                self._mtu = 23
                self._handler(1 if word == "connect" else 2, (0, 0, b""))
            else:
                sys.exit()
