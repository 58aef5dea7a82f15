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
