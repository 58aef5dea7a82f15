"""How numba compiles a function that only other kernels call.

Left alone, it optimises each such function with all that it calls, and makes machine code of it that never runs. Here
that is done once, for the kernel at the top.
"""

from types import SimpleNamespace

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _UnbuiltLibrary(JITCodeLibrary):  # type: ignore[misc]
    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # there is no machine code to tell of it

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class InlinedCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self.state.library = _UnbuiltLibrary(self.state.targetctx.codegen(), "inlined")
