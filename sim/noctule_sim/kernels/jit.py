"""The one way in which Noctule compiles a kernel, and what its cached code depends on."""

import functools
import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from locket import LockError, lock_file
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGES_BELOW = ("noctule_sim", "noctule_fw")  # imports point one way, so a kernel reaches only these and its own
_MANY_FUNCTIONS = 20
_LONGEST_WAIT_S = 120


class _Notice(event.Listener):  # type: ignore[misc]
    """Compiling is silent and slow, so it is logged: once, and only if there is much of it."""

    functions = 0

    def on_start(self, _: object) -> None:
        self.functions += 1
        if self.functions == _MANY_FUNCTIONS:
            logging.getLogger(__name__).info("Compiling, for up to a minute. Later runs start at once.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(*, cache: bool = True, **options: object) -> Callable[[Function], Function]:
    """`numba.njit` that keeps the function's type and frees the GIL, so that jobs can be threads.

    numba's cache misses an edit in another file, and would keep an old guard. So the name that a kernel is cached
    under holds a digest of all the source in the packages that it can reach.
    """
    jit = numba.njit(nogil=True, cache=cache, error_model="numpy", **options)

    def compile_lazily(function: Function) -> Function:
        if not cache or numba.config.DISABLE_JIT:
            return cast(Function, jit(function))
        digest = source_digest(function.__module__.partition(".")[0])
        function.__qualname__ += "_" + digest
        dispatcher = jit(function)
        _delete_stale(dispatcher.stats.cache_path, digest)
        lock = Path(dispatcher.stats.cache_path, f"{function.__module__}.{function.__name__}.lock")
        dispatcher.compile = functools.partial(_in_turn, lock, dispatcher.compile)
        return cast(Function, dispatcher)

    return compile_lazily


def _in_turn(lock: Path, compile_or_load: Callable[[object], object], signature: object) -> object:
    """A process waits for another that compiles the same kernel, and then loads that."""
    with global_compiler_lock, ExitStack() as held:  # always in this order, or two threads could wait for each other
        with suppress(LockError, OSError):  # the other may be suspended, or another user's
            held.enter_context(lock_file(lock, timeout=_LONGEST_WAIT_S))
        return compile_or_load(signature)


def source_digest(package: str) -> str:
    """Of a package's source, and of all that it can reach."""
    return sha256(b"".join(map(_source_digest, (package, *_PACKAGES_BELOW)))).hexdigest()[:12]


@functools.cache
def _source_digest(package: str) -> bytes:
    paths = Path(import_module(package).__path__[0]).rglob("[!.]*.py")  # an editor's lock file begins with a dot
    return sha256(b"\0".join(path.read_bytes() for path in sorted(paths, key=str))).digest()


@functools.cache
def _delete_stale(folder: str, digest: str) -> None:
    """numba keeps a folder for each folder of source. A process that loses a file to this compiles it again."""
    for path in Path(folder).glob("*.nb[ci]"):
        if digest not in path.name:
            with suppress(OSError):
                path.unlink()
