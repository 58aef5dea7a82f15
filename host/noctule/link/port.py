"""A stream of bytes to a board, whatever carries it."""

from typing import Protocol

from noctule.errors import Failure


class Disconnected(Failure):
    """The board was there, and has gone or fallen silent."""


class Port(Protocol):
    name: str
    needs_key: bool

    def read(self, timeout_s: float) -> bytes:
        """Whatever arrives first, or nothing once the time is up."""

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...

    def time_s(self) -> float:
        """The clock by which waits are measured."""


def open_port(name: str | Port | None) -> Port:
    """A serial device, a pyserial URL or `ble:NAME`. None is the one attached board, and an open port passes."""
    if not (name is None or isinstance(name, str)):
        return name
    if name and name.lower().startswith("ble:"):
        from noctule.link.ble import BlePort

        return BlePort(name[len("ble:") :])
    from noctule.link.serial_port import SerialPort, only_board

    return SerialPort(name or only_board())
