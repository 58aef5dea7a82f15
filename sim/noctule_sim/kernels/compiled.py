"""Compiles a function together with the plain Python that it calls, the firmware's included."""

from collections.abc import Callable
from types import FunctionType, ModuleType

from numba.extending import register_jitable

from noctule_sim.kernels import lanes
from noctule_sim.kernels.inlining import InlinedCompiler
from noctule_sim.kernels.jit import Function, kernel

# Without the runtime nothing can allocate, and no call pays for counting references to its arrays.
_OPTIONS = {"_nrt": False, "fastmath": True}
_INLINED = {"pipeline_class": InlinedCompiler, "no_cfunc_wrapper": True}
_registered: set[FunctionType] = set()


def compiled(function: Function) -> Function:
    """A kernel that allocates nothing. Define it below all that it calls. Only firmware is called through modules."""
    _register_callees(function)
    return kernel(**_OPTIONS)(function)


def shared(function: Function) -> Function:
    """A large part of several kernels, which only they can call. It is cached too, so only the first compiles it."""
    _register_callees(function)
    return kernel(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def _is_firmware(found: object) -> bool:
    return isinstance(found, ModuleType) and found.__name__.startswith("noctule_fw.")


def _register_callees(caller: Callable[..., object]) -> None:
    names = caller.__code__.co_names
    modules = [found for found in map(caller.__globals__.get, names) if _is_firmware(found)]
    for callee in (space.get(name) for space in (caller.__globals__, *map(vars, modules)) for name in names):
        # The functions of `lanes` are instructions.
        if isinstance(callee, FunctionType) and callee.__module__ != lanes.__name__ and callee not in _registered:
            _registered.add(callee)
            is_large = callee.__module__.startswith("noctule_fw.navigation.")  # as one function, it is slow to optimise
            register_jitable(error_model="numpy", forceinline=not is_large, **_INLINED, **_OPTIONS)(callee)
            _register_callees(callee)
