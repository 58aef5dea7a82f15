"""Signed requests, for a link that strangers can reach."""

import struct
from hashlib import sha256

KEY_BYTES = 32
NONCE_BYTES = 12
SIGNATURE_BYTES = 12  # a counter of 4, then 8 of the HMAC
_BLOCK_BYTES = 64


class Hmac:
    """HMAC-SHA256, as in RFC 2104. MicroPython has no hmac module."""

    def __init__(self, key: bytes) -> None:
        if len(key) > _BLOCK_BYTES:
            key = sha256(key).digest()
        key += bytes(_BLOCK_BYTES - len(key))
        self._inner = bytes(byte ^ 0x36 for byte in key)
        self._outer = bytes(byte ^ 0x5C for byte in key)

    def digest(self, message: bytes) -> bytes:
        digest: bytes = sha256(self._outer + sha256(self._inner + message).digest()).digest()
        return digest


class Signatures:
    """The board's nonce ties a request to one connection, and the counter ties it to its turn."""

    def __init__(self, hmac: Hmac, nonce: bytes) -> None:
        self.nonce = nonce
        self.counter = 0
        self._hmac = hmac

    def sign(self, body: bytes) -> bytes:
        self.counter += 1
        counted = body + struct.pack("<I", self.counter)
        return counted + self._hmac.digest(self.nonce + counted)[:8]

    def verify(self, signed: bytes) -> bytes:
        """The body, or nothing if the signature is wrong or was used before."""
        if len(signed) <= SIGNATURE_BYTES:
            return b""
        expected, start = self._hmac.digest(self.nonce + signed[:-8]), len(signed) - 8
        difference = 0
        for index in range(8):  # no early exit, so the time taken tells nothing
            difference |= expected[index] ^ signed[start + index]
        counter = struct.unpack_from("<I", signed, start - 4)[0]
        if difference or counter <= self.counter:
            return b""
        self.counter = counter
        return signed[:-SIGNATURE_BYTES]
