"""A file as text, however an editor, a shell or a spreadsheet saved it."""

from pathlib import Path

from noctule_sim.errors import BadInput

# With every code page on offer, a file with one accent in it is too short to tell them apart.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def read_bounded(path: Path, most_bytes: int, refusal: str) -> bytes:
    """A pipe or a device tells no size beforehand. `refusal` follows the file's name."""
    with path.open("rb") as file:
        data = file.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise BadInput(f"{path} {refusal}")
    return data


def encoding_of(data: bytes, *, trust_mark: bool = True) -> str:
    """A codec's name. Encoding with it gives back a byte-order mark, if there was one."""
    import chardet

    content = data.rstrip(b"\0")  # a power cut leaves a tail of zeros
    offered = [name for name in _ENCODINGS if trust_mark or name != "utf-16"]
    return chardet.detect(content, include_encodings=offered, max_bytes=len(data) + 1)["encoding"] or "utf-8"


def decode(data: bytes, *, trust_mark: bool = True) -> str:
    """Line ends stay as they are. A byte that means nothing becomes U+FFFD.

    A board's boot noise can start like UTF-16's byte-order mark. Without `trust_mark`, UTF-16 is known by its zero
    bytes alone, and keeps its mark.
    """
    return data.decode(encoding_of(data, trust_mark=trust_mark), errors="replace")
