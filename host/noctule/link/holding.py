"""A port has one holder, so `noctule stop` asks that holder to stop the robot. It can ask for nothing else."""

import json
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path
from threading import Event, RLock, Thread

from platformdirs import user_state_path

from noctule.errors import Failure
from noctule.link.link import Link
from noctule.link.port import Port
from noctule_fw.link import protocol

_TURN_S = 0.05  # the longest that a read keeps a stop waiting
_PICK_UP_S = 0.4  # a holder that is slower than this is suspended
_STOPPING_S = 4.0


class Stopped(Failure):
    """Someone ran `noctule stop`."""


class StopListener:
    """Until it is closed, a thread calls `stop` when asked to, whatever the holder is busy with."""

    def __init__(self, port_name: str, stop: Callable[[], object]) -> None:
        self._stop = stop
        self._closing = False
        self._listener = Listener()  # a socket or a pipe that only this user can reach
        self._note = _folder() / f"{secrets.token_hex(8)}.json"
        with suppress(OSError):  # with no home folder to write in, `stop` can still break in on a serial port
            self._note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._note.write_text(json.dumps([port_name, _identity(port_name), self._listener.address]))
        self._thread = Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            with suppress(OSError):
                self._note.unlink()
            with suppress(OSError):
                Client(self._listener.address).close()  # wakes the thread
                self._thread.join()
            self._listener.close()

    def _serve(self) -> None:
        while not self._closing:
            with suppress(OSError, EOFError, Failure), self._listener.accept() as caller:
                caller.recv_bytes(0)
                caller.send_bytes(b"stopping")
                self._stop()
                caller.send_bytes(b"stopped")


class HeldPort:
    """Once it has stopped the robot on request, it raises `Stopped` at whoever uses it."""

    def __init__(self, port: Port) -> None:
        self.name, self.needs_key = port.name, port.needs_key
        self._port, self._lock, self._is_stopped = port, RLock(), Event()
        self._stop_listener = StopListener(port.name, self._stop)

    def read(self, timeout_s: float) -> bytes:
        deadline_s = self.time_s() + timeout_s
        while True:
            self._check()
            with self._lock:
                self._check()
                data = self._port.read(min(timeout_s, _TURN_S))
            if data or self.time_s() >= deadline_s:
                return data

    def write(self, data: bytes) -> None:
        with self._lock:
            self._check()
            self._port.write(data)

    def close(self) -> None:
        self._stop_listener.close()
        self._port.close()

    def time_s(self) -> float:
        return self._port.time_s()

    def _check(self) -> None:
        if self._is_stopped.is_set():
            raise Stopped("This ended because `noctule stop` was run.")

    def _stop(self) -> None:
        self._is_stopped.set()
        with self._lock:
            Link(self._port).request(protocol.STOP, patience_s=_STOPPING_S)


def ask_holders(port_name: str | None) -> dict[str, bool]:
    """For each held port, or only for the one named: whether its holder stopped the robot."""
    answers = {}
    for note in _folder().glob("*.json"):
        with suppress(OSError, ValueError):  # its holder is just coming or going
            name, identity, address = json.loads(note.read_text())
            if port_name is None or identity == _identity(port_name):
                try:
                    answers[name] = _ask(address)
                except (FileNotFoundError, ConnectionRefusedError):  # its holder was killed
                    note.unlink()
    return answers


def _ask(address: str) -> bool:
    with Client(address) as holder, suppress(EOFError, ConnectionResetError, BrokenPipeError):
        holder.send_bytes(b"")
        return all(holder.poll(wait_s) and holder.recv_bytes() for wait_s in (_PICK_UP_S, 2 * _STOPPING_S))
    return False


def _identity(port_name: str) -> str:
    """One device has several names, such as its link in /dev/serial/by-id."""
    return (os.path.realpath(port_name) if os.path.islink(port_name) else port_name).casefold()


def _folder() -> Path:
    return user_state_path("noctule") / "holders"
