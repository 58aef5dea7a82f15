"""The one way in which Noctule compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*, cache: bool = True, **options: object) -> Callable[[Function], Function]:
    """`numba.njit` that keeps the function's type and frees the GIL, so that jobs can be threads.

    The cache notices edits only in the kernel's own file.
    """

    def compile_lazily(function: Function) -> Function:
        return cast(Function, numba.njit(nogil=True, cache=cache, error_model="numpy", **options)(function))

    return compile_lazily
