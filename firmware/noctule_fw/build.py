"""Which firmware this is. `noctule flash` writes the hash of the installed sources here."""

BUILD = b""
