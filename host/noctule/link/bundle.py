"""The firmware's sources as a board gets them."""

import hashlib
from functools import cache
from importlib import import_module
from pathlib import Path

import noctule_fw
from noctule.link.lean import lean

PACKAGE = "noctule_fw"
BUILD_FILE = f"{PACKAGE}/build.py"
_MAIN_FILE = f"{PACKAGE}/board/main.py"


@cache
def sources() -> dict[str, str]:
    """By their path from the board's root."""
    root = Path(noctule_fw.__file__).parent
    paths = sorted(root.rglob("*.py"), key=Path.as_posix)
    return {path.relative_to(root.parent).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def build_id() -> bytes:
    return hashlib.sha256(repr(sources()).encode()).hexdigest()[:12].encode()


def main_file() -> bytes:
    return sources()[_MAIN_FILE].encode()


def package_files() -> dict[str, bytes]:
    """In the order of writing. The build comes last, so an install that was cut short never looks current."""
    files = {path: for_the_board(path).encode() for path in sources() if path not in (BUILD_FILE, _MAIN_FILE)}
    return {**files, BUILD_FILE: f"BUILD = {build_id()!r}\n".encode()}


def for_the_board(path: str) -> str:
    """Only a portable module imports here, and so has its constants folded. The others import none of them."""
    is_portable = "/board/" not in path and "viper" not in path
    names = vars(import_module(path.removesuffix(".py").replace("/", "."))) if is_portable else {}
    return lean(sources()[path], names)
