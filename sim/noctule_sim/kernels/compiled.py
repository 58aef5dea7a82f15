"""Compiles a function together with the plain Python that it calls, the firmware's included."""

from functools import cache
from types import FunctionType

from numba.extending import register_jitable

from noctule_sim.kernels import lanes
from noctule_sim.kernels.jit import Function, kernel, reached_globals

# Without the runtime nothing can allocate, and no call pays for counting references to its arrays.
_OPTIONS = {"_nrt": False, "fastmath": True}


def compiled(function: Function) -> Function:
    """A kernel that allocates nothing. Define it below all that it calls."""
    for value in reached_globals(function).values():
        if isinstance(value, FunctionType) and value.__module__ != lanes.__name__:  # those are instructions
            _register(value)
    return kernel(**_OPTIONS)(function)


@cache
def _register(function: FunctionType) -> None:
    register_jitable(error_model="numpy", forceinline=True, **_OPTIONS)(function)
