"""Frames on the wire: `$`, then the body and its CRC-32 in base64, then a line feed.

All of it is printable, so Ctrl-C and mpremote keep working. At a REPL, a frame is only a syntax error.
"""

import struct
from binascii import a2b_base64, b2a_base64, crc32

MAX_LINE_BYTES = 200  # well within an ESP32's 260-byte input buffer


def encode(body: bytes) -> bytes:
    return b"$" + b2a_base64(body + struct.pack("<I", crc32(body)))


def encoded_length(body_bytes: int) -> int:
    return (body_bytes + 6) // 3 * 4 + 2


class FrameReader:
    """Finds frames in a stream, and counts what else it holds: noise, banners, half frames, overlong lines."""

    def __init__(self) -> None:
        self.skipped = 0
        self._rest = b""

    def feed(self, data: bytes) -> list[bytes]:
        """The bodies of the frames that `data` completes."""
        lines = (self._rest + data).split(b"\n")
        # The end of an overlong line is kept, since a whole frame may start there.
        self._rest = lines.pop()[-MAX_LINE_BYTES - 1 :]
        bodies = []
        for line in lines:
            start = line.rfind(b"$")
            body = _decode(line[start + 1 :]) if start >= 0 else b""
            if body:
                bodies.append(body)
            if (start > 0 or not body) and line.strip():
                self.skipped += 1
        return bodies


def _decode(text: bytes) -> bytes:
    if len(text) >= MAX_LINE_BYTES:
        return b""
    try:
        packed = a2b_base64(text)
    except ValueError:
        return b""
    body = packed[:-4]
    return body if packed[-4:] == struct.pack("<I", crc32(body)) else b""
