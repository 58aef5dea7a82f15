"""The one way in which Noctule compiles a kernel, and what its cached code depends on."""

import inspect
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*, cache: bool = True, **options: object) -> Callable[[Function], Function]:
    """`numba.njit` that keeps the function's type and frees the GIL, so that jobs can be threads.

    numba's cache misses an edit in another file, and would keep an old guard. So the name that a kernel is cached
    under holds a digest of every source file and constant that it can reach. Define it below all that it calls.
    """

    def compile_lazily(function: Function) -> Function:
        if cache:
            function.__qualname__ += "_" + _digest(function)
        return cast(Function, numba.njit(nogil=True, cache=cache, error_model="numpy", **options)(function))

    return compile_lazily


def reached_globals(function: Callable[..., object]) -> dict[str, object]:
    """By dotted name, the globals that `function` uses, itself or through what it calls."""
    reached: dict[str, object] = {}
    callers = [function]
    for caller in callers:
        for name in caller.__code__.co_names:
            key, value = f"{caller.__module__}.{name}", caller.__globals__.get(name)
            if key not in reached:
                reached[key] = value
                if isinstance(source := _source_function(value), FunctionType):
                    callers.append(source)
    return reached


def _source_function(value: object) -> object:
    """The Python function behind a kernel. Any other value is itself."""
    return getattr(value, "py_func", value)


def _digest(function: Callable[..., object]) -> str:
    values = [function, *map(_source_function, reached_globals(function).values())]
    files = dict.fromkeys(inspect.getfile(value) for value in values if isinstance(value, FunctionType))
    constants = [value for value in values if isinstance(value, int | float | tuple)]
    return sha256(b"".join(Path(file).read_bytes() for file in files) + repr(constants).encode()).hexdigest()[:12]
