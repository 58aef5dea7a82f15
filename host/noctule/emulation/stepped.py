"""A board whose time passes only when it is told to, and that board as a port within this process."""

from typing import Protocol

_STEP_US = 2000


class SteppedBoard(Protocol):
    @property
    def time_us(self) -> int: ...

    def run(self, duration_us: int) -> None: ...

    def send(self, data: bytes) -> None: ...

    def receive(self) -> bytes: ...


class SteppedPort:
    """The board runs while the host waits for it, so waits count in board time and nothing takes real time."""

    name = "its virtual port"
    needs_key = False

    def __init__(self, board: SteppedBoard) -> None:
        self.board = board

    def read(self, timeout_s: float) -> bytes:
        deadline_s = self.time_s() + timeout_s
        while not (data := self.board.receive()) and self.time_s() < deadline_s:
            self.board.run(_STEP_US)
        return data

    def write(self, data: bytes) -> None:
        self.board.send(data)

    def close(self) -> None:
        pass

    def time_s(self) -> float:
        return self.board.time_us / 1e6
