import ast
from collections import defaultdict
from pathlib import Path

import noctule
import noctule_fw
import noctule_sim


def defined_names(statements):
    for node in statements:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = getattr(node, "targets", None) or [node.target]
            yield from (target.id for target in targets if isinstance(target, ast.Name))
        elif isinstance(node, ast.If):
            yield from defined_names(node.body)


def test_each_public_type_name_has_one_meaning():
    places = defaultdict(list)
    for package in (noctule, noctule_sim, noctule_fw):
        root = Path(package.__file__).parent
        for path in (*root.rglob("*.py"), *root.rglob("*.pyi")):
            for name in defined_names(ast.parse(path.read_bytes()).body):
                if name[0].isupper() and not name.isupper():
                    places[name].append(str(path.relative_to(root.parent)))
    twice = [f"{name}: {' and '.join(paths)}" for name, paths in places.items() if len(paths) > 1]
    assert not twice, "\n".join(twice)
