"""Runs code on an emulated Pico through the raw REPL, for tests and benchmarks."""

import ast
from base64 import b64encode
from collections.abc import Mapping
from typing import Any

from noctule.emulation.pico import EmulatedPico

_RAW_BANNER = b"raw REPL; CTRL-B to exit\r\n>"
_CHUNK_BYTES = 3000


def read_until(pico: EmulatedPico, ending: bytes, timeout_s: float = 30) -> bytes:
    """The timeout counts in the board's time."""
    deadline_us = pico.time_us + timeout_s * 1e6
    data = b""
    while ending not in data:
        if pico.time_us > deadline_us:
            raise TimeoutError(f"no {ending!r} in {data[-400:]!r}")
        pico.run(1000)
        data += pico.receive()
    return data


def enter_raw_repl(pico: EmulatedPico) -> None:
    for _ in range(20):
        pico.send(b"\r\x03")
        pico.run(20_000)
        pico.send(b"\r\x01")
        try:
            read_until(pico, _RAW_BANNER, 0.3)
        except TimeoutError:
            continue
        pico.run(5000)
        pico.receive()
        return
    raise TimeoutError("the board never reached its REPL")


def execute(pico: EmulatedPico, code: str) -> str:
    """What `code` prints. An exception on the board raises RuntimeError."""
    pico.send(code.encode() + b"\x04")
    output, error, _ = read_until(pico, b"\x04>").removeprefix(b"OK").decode().split("\x04")
    if error:
        raise RuntimeError(error)
    return output


def evaluate(pico: EmulatedPico, expression: str) -> Any:  # noqa: ANN401
    return ast.literal_eval(execute(pico, f"print(repr({expression}))"))


def write_files(pico: EmulatedPico, files: Mapping[str, bytes]) -> None:
    execute(pico, "import os\nfrom binascii import a2b_base64")
    for path, data in files.items():
        for end in (index for index, letter in enumerate(path) if letter == "/"):
            execute(pico, f"try: os.mkdir({path[:end]!r})\nexcept OSError: pass")
        execute(pico, f"f = open({path!r}, 'wb')")
        for start in range(0, len(data), _CHUNK_BYTES):
            execute(pico, f"f.write(a2b_base64({b64encode(data[start : start + _CHUNK_BYTES])!r}))")
        execute(pico, "f.close()")
