"""The firmware's sources as a board gets them."""

import ast
import hashlib
import io
import tokenize
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import noctule_fw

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
    files = {path: lean(text).encode() for path, text in sources().items() if path not in (BUILD_FILE, _MAIN_FILE)}
    return {**files, BUILD_FILE: f"BUILD = {build_id()!r}\n".encode()}


def lean(source: str) -> str:
    """Without comments, docstrings and imports for type checkers. Line numbers stay, for tracebacks."""
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]].rstrip()
    for node, is_alone in _unneeded(ast.parse(source)):
        start, end = node.lineno - 1, node.end_lineno or node.lineno
        lines[start:end] = [" " * node.col_offset + "pass" if is_alone else ""] + [""] * (end - start - 1)
    return "\n".join(lines)


def _unneeded(module: ast.Module) -> Iterator[tuple[ast.stmt, bool]]:
    for parent in ast.walk(module):
        if isinstance(parent, ast.Module | ast.ClassDef | ast.FunctionDef):
            for node in parent.body:
                is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
                if is_text or (
                    parent is module and ast.unparse(node).startswith(("TYPE_CHECKING", "if TYPE_CHECKING"))
                ):
                    yield node, len(parent.body) == 1
