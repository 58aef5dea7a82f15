"""What is done to the firmware's source on its way to a board must not change what it means."""

import ast
import re
from types import ModuleType

import pytest

from noctule.link import bundle
from noctule.link.lean import lean
from noctule.link.linker import Linker

PROGRAMS = {
    "a function in a function": """
def outer(first, second):
    def inner(third, first=second):
        return third - 10 * first + 100 * second
    return inner(first) + inner(second, 1)
result = outer(2, 3)
""",
    "a lambda that hides a name": """
def outer(first, second):
    return sorted(first, key=lambda second: -second) + [second]
result = outer([1, 2], 3)
""",
    "a default that is a global of the same name": """
size = 5
def own(size=size):
    return size
result = own()
""",
    "names that other statements bind": """
def own(error, math):
    import math
    try:
        1 / 0
    except ZeroDivisionError as error:
        return str(error), math.pi
result = own(0, 0)
""",
    "a global that is one letter": """
A = [1]
def own(first):
    return A + [first]
result = own(2)
""",
    "a class": """
size_mm = 1
class Own:
    _has_told = 2
    def __init__(self, size_mm):
        self.size_mm = size_mm
    def to_bytes(self):
        return self.size_mm + Own._has_told + size_mm
result = Own(10).to_bytes(), (3).bit_length()
""",
    "keywords, comprehensions and text": """
def own(kept, items, sign):
    return [f"é {item * sign}" for item in items if item != kept]  # é
result = own(items=[1, 2], kept=1, sign=-1)
""",
    "constants": """
LOW, HIGH = -3, 4
TYPE_CHECKING = False
if TYPE_CHECKING:
    import absent
def nothing():
    "Only words."
    "And more."
result = LOW**2, HIGH.bit_length(), nothing()
""",
}


def linked(sources):
    return Linker(sources, dict.fromkeys(sources, "noctule_fw.all"), ["result"]).linked()["noctule_fw.all"][0]


@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_a_program_gives_what_it_gave(source):
    exec(source, names := {})
    exec(linked({"noctule_fw.one": lean(source, names)}), after := {})
    assert after["result"] == names["result"]


def test_modules_that_share_names_become_one_with_short_names_and_no_tuple_to_build():
    sources = {
        "noctule_fw.top": "from noctule_fw import low\ndef long_name(x): return -x\n"
        "result = long_name(low.long_name(2))",
        "noctule_fw.low": "def long_name(argument):\n    a, b = (\n argument, 3,)\n    return a * b",
    }
    exec(text := linked(sources), names := {})
    assert names["result"] == -6 and "a, b = A, 3" in text and "long_name" not in text and "import" not in text


def test_a_fault_is_mapped_back_to_its_line_only_for_this_build():
    text, build = bundle.linker().linked()["noctule_fw.robot"][0], bundle.build_id()[:4].decode()
    line = 1 + next(at for at, row in enumerate(text.split("\n")) if "'<bh'" in row)
    path, own = re.fullmatch(r"80 in (.*), line (\d+): Oops", bundle.located(f"80 @{build} robot {line} Oops")).groups()
    assert '"<bh"' in bundle.sources()[f"noctule_fw/{path}"].split("\n")[int(own) - 1]
    assert bundle.located(f"80 @zzzz noctule_fw/robot.py {line} Oops") == "80 in an earlier firmware: Oops"


def test_a_module_is_imported_only_if_more_than_its_constants_are_used():
    module = ModuleType("parts")
    module.SIZE, module.make = 7, list
    assert lean("from own import parts\nx = parts.SIZE", {"parts": module}) == "\nx = (7)"
    assert lean("from own import parts\nparts.make(parts.SIZE)", {"parts": module}).startswith("from own import parts")


def test_no_file_on_a_board_imports_one_that_stays_on_the_host():
    files = bundle.package_files()
    for text in files.values():
        for node in (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ImportFrom)):
            folder = node.module.replace(".", "/")
            wanted = {f"{folder}.py", *(f"{folder}/{alias.name}.py" for alias in node.names)}
            assert wanted & set(bundle.sources()) <= set(files)


def test_the_build_changes_with_the_code_that_makes_it(monkeypatch, tmp_path):
    before = bundle.build_id()
    copies = [tmp_path / path.name for path in bundle._RECIPE]
    for path, copy in zip(bundle._RECIPE, copies, strict=True):
        copy.write_bytes(path.read_bytes())
    monkeypatch.setattr(bundle, "_RECIPE", copies)
    assert bundle.build_id.__wrapped__() == before
    (tmp_path / "lean.py").write_text("")
    assert bundle.build_id.__wrapped__() != before
