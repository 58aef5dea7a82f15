"""The Nordic UART Service as a stream of bytes, for one peer at a time."""

import bluetooth

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SERVICE: "Any" = bluetooth.UUID("6E400001-B5A3-F393-E0A9-E50E24DCCA9E")
_FROM_HOST = (bluetooth.UUID("6E400002-B5A3-F393-E0A9-E50E24DCCA9E"), 0x0004 | 0x0008)  # both kinds of write
_TO_HOST = (bluetooth.UUID("6E400003-B5A3-F393-E0A9-E50E24DCCA9E"), 0x0010)  # notify
_CONNECTED = 1
_DISCONNECTED = 2
_MTU_EXCHANGED = 21
_ATT_HEADER_BYTES = 3
_SMALLEST_MTU = 23
_WANTED_MTU = 247
_INPUT_BYTES = 512
_READ_BYTES = 64  # so that a flood cannot make a slot late
_ADVERTISE_EVERY_US = 100_000


def switched_on() -> bluetooth.BLE:
    ble = bluetooth.BLE()
    if not ble.active():  # or NimBLE would restart its stack, and panic if memory is short by now
        ble.active(True)
    return ble


class UartRadio:
    def __init__(self, name: str) -> None:
        self.connection = 0
        self._connections = 0
        self._peer: int | None = None
        self._packet_bytes = _SMALLEST_MTU - _ATT_HEADER_BYTES
        self._unsent = self._unread = b""
        self._is_advertising = False
        # The flags and the service's UUID leave little room, so the name goes in the scan response.
        self._advertisement = b"\x02\x01\x06\x11\x07" + bytes(_SERVICE)
        self._scan_response = bytes([len(name) + 1, 0x09]) + name.encode()
        self._ble: Any = switched_on()  # its stubs disagree with its documentation
        self._ble.config(gap_name=name)
        self._ble.config(mtu=_WANTED_MTU)
        self._ble.irq(self._on_event)
        ((self._to_host, self._from_host),) = self._ble.gatts_register_services(((_SERVICE, (_TO_HOST, _FROM_HOST)),))
        self._ble.gatts_set_buffer(self._from_host, _INPUT_BYTES, True)  # or each write would replace the last

    def read(self) -> bytes:
        if self._peer is None and not self._is_advertising:
            self._unsent = self._unread = b""
            self._is_advertising = True
            self._ble.gap_advertise(_ADVERTISE_EVERY_US, adv_data=self._advertisement, resp_data=self._scan_response)
        self._flush()
        data = self._unread or self._ble.gatts_read(self._from_host)
        self._unread = data[_READ_BYTES:]
        return data[:_READ_BYTES]

    def write(self, line: bytes) -> bool:
        """A line is either queued whole or dropped whole."""
        self._flush()
        if self._unsent or self._peer is None:
            return False
        self._unsent = line
        self._flush()
        return True

    def hang_up(self) -> None:
        peer = self._peer
        if peer is not None:
            try:
                self._ble.gap_disconnect(peer)
            except OSError:  # it was already going
                pass

    def close(self) -> None:
        self._ble.active(False)

    def _flush(self) -> None:
        peer, size = self._peer, self._packet_bytes
        while self._unsent and peer is not None:
            try:
                self._ble.gatts_notify(peer, self._to_host, self._unsent[:size])
            except OSError:  # the queue is full, or the peer has just gone
                return
            self._unsent = self._unsent[size:]

    def _on_event(self, event: int, data: "tuple[Any, ...]") -> None:
        if event == _CONNECTED:
            self._peer = data[0]
            self._is_advertising = False
            self._connections += 1
            self.connection = self._connections
        elif event == _DISCONNECTED:
            self._peer = None
            self._is_advertising = False
            self._packet_bytes = _SMALLEST_MTU - _ATT_HEADER_BYTES
            self.connection = 0
        elif event == _MTU_EXCHANGED:
            self._packet_bytes = data[1] - _ATT_HEADER_BYTES
