import importlib
import sys

import pytest

CALLERS = {
    "plain Python": ("from noctule_sim.kernels.compiled import compiled as compile_it", ""),
    "another kernel": ("from noctule_sim.kernels.jit import kernel\ncompile_it = kernel()", "@kernel(cache=False)\n"),
}


@pytest.mark.parametrize("called", CALLERS)
@pytest.mark.parametrize("use", ["limit()", "LIMIT"])
def test_an_edit_to_another_file_is_not_hidden_by_the_cache(tmp_path, monkeypatch, called, use):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    compiler, decorator = CALLERS[called]
    (tmp_path / "caller.py").write_text(
        f"from called import *\n{compiler}\n@compile_it\ndef read():\n    return {use}\n"
    )
    for limit in (130, 200):
        (tmp_path / "called.py").write_text(
            f"from noctule_sim.kernels.jit import kernel\nLIMIT = {limit}\n"
            f"{decorator}def limit():\n    return {limit}\n"
        )
        assert importlib.import_module("caller").read() == limit
        del sys.modules["caller"], sys.modules["called"]
