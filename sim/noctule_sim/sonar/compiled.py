"""Compiles a function together with the plain Python that it calls, the firmware's included."""

import inspect
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType

from numba.extending import register_jitable

from noctule_sim import lanes
from noctule_sim.jit import Function, kernel

# Without the runtime nothing can allocate, and no call pays for counting references to its arrays.
_OPTIONS = {"_nrt": False, "fastmath": True}


def compiled(function: Function) -> Function:
    """A kernel that allocates nothing. Define it below all that it calls.

    numba's cache misses an edit in another file, and would keep an old guard. So the name that it is cached
    under holds a digest of every source file and constant that the function can reach.
    """
    reached: dict[str, bytes] = {}
    _reach(function, reached)
    function.__qualname__ += "_" + sha256(b"".join(reached.values())).hexdigest()[:12]
    return kernel(**_OPTIONS)(function)


def _reach(function: Callable[..., object], reached: dict[str, bytes]) -> None:
    reached[function.__module__] = Path(inspect.getfile(function)).read_bytes()
    for name in function.__code__.co_names:
        key, value = f"{function.__module__}.{name}", function.__globals__.get(name)
        if key in reached:
            continue
        reached[key] = repr(value).encode() if isinstance(value, int | float | tuple) else b""
        if isinstance(value, FunctionType) and value.__module__ != lanes.__name__:  # those are instructions
            _register(value)
            _reach(value, reached)


@cache
def _register(function: FunctionType) -> None:
    register_jitable(error_model="numpy", forceinline=True, **_OPTIONS)(function)
