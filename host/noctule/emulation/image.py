"""The MicroPython image for the emulated Pico."""

import hashlib
import os
from pathlib import Path
from urllib.request import urlopen

from platformdirs import user_cache_path

from noctule.errors import BadInput, Failure
from noctule.files import write_whole

VARIABLE = "NOCTULE_PICO_UF2"
_NAME = "RPI_PICO-20250415-v1.25.0.uf2"
_URL = f"https://micropython.org/resources/firmware/{_NAME}"
_SHA256 = "e0c40eacf1afc550a6add74888c48bb981b28788a6d75a62a0e2444e997b9864"


def image_path() -> Path:
    """Where the image is, or will be once it is fetched."""
    return Path(os.environ.get(VARIABLE) or user_cache_path("noctule") / _NAME)


def fetch_image() -> Path:
    """The file that the variable names, or else a copy that is downloaded once."""
    path = image_path()
    if os.environ.get(VARIABLE) and not (path.is_file() and path.read_bytes().startswith(b"UF2\n")):
        raise BadInput(f"{VARIABLE} is {path}, which is no UF2 image; point it at {_NAME}.")
    if not path.exists():
        try:
            with urlopen(_URL, timeout=30) as response:
                data = response.read()
        except OSError as error:
            raise Failure(f"Cannot download {_URL} ({error}); fetch it and set {VARIABLE} to its path.") from None
        if hashlib.sha256(data).hexdigest() != _SHA256:
            raise Failure(f"{_URL} arrived with the wrong checksum; try again, or set {VARIABLE}.")
        write_whole(path, data)
    return path
