import ast
import re
from pathlib import Path

import pytest

import noctule
import noctule_fw
import noctule_sim
from noctule.cli import flags
from noctule.cli.flags import with_flags
from noctule.cockpit import wording
from noctule.outcomes import Cure


@pytest.mark.parametrize(
    ("library", "command"),
    [
        ("give `angles_deg`, or `force=True`.", "give --angles, or --force."),
        ("add `keep=['1>=-1', '1<=1']`", "add --keep '1>=-1' --keep '1<=1'"),
        ("`sensors=['a', 'b']` and `steer_deg={'L': 30, 'R': -30}`", "--sensors a,b and --steer L=30,R=-30"),
        ("`unit='cm'`, `max_bytes=64`", "--unit cm, --max-bytes 64"),
        ("`changes`: add `changes={'life_steps': 9}`", "--set: add --set life_steps=9"),
        ("run `noctule flash`; `nothing`, `unit=(`", "run `noctule flash`; `nothing`, `unit=(`"),
    ],
)
def test_arguments_become_flags(library, command):
    assert with_flags(library) == command


@pytest.mark.parametrize("package", [noctule, noctule_sim, noctule_fw])
def test_the_library_names_no_flag(package):
    named = []
    for path in (path for path in Path(package.__file__).parent.rglob("*.py") if path.parent.name != "cli"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        # The comments that go into a robot.toml are read beside a terminal.
        for text in (re.sub("# .*", "", text) for text in texts if isinstance(text, str)):
            named += [(path.name, flag) for flag in re.findall(r"(?<![\w-])--[a-z-]+\b", text)]
    assert named == []


@pytest.mark.parametrize("cures", [flags.CURES, wording.CURES], ids=["command line", "page"])
def test_each_interface_has_its_own_words_for_every_cure(cures):
    assert set(cures) == set(Cure) and not any(one in other for one in Cure for other in Cure if one != other)


def test_the_page_names_no_command_flag_or_argument():
    assert not [words for words in wording.CURES.values() if "`" in words or "--" in words]
