"""A model and just the code that recalls it, for a user's own MicroPython program."""

import re
from pathlib import Path

from noctule.errors import BadInput
from noctule.files import write_whole
from noctule.link.bundle import PACKAGE, lean, sources

EXPORTED_PACKAGE = "noctule_recall"
_INIT = f'''"""Written by `noctule export`: load(path).predict(distances_mm) gives a class name."""

from {EXPORTED_PACKAGE}.network import load
'''
_IMPORT = re.compile(rf"^\s*from ({PACKAGE}[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def exported_files() -> dict[str, bytes]:
    """By path. The package has a name of its own, so it can share a board with any release of the firmware."""
    files: dict[str, str] = {}
    wanted = [f"{PACKAGE}/network.py", f"{PACKAGE}/board/__init__.py"]
    while wanted:
        path = wanted.pop()
        if path in sources() and path not in files:
            files[path] = lean(sources()[path])
            for module, names in _IMPORT.findall(files[path]):
                folder = module.replace(".", "/")
                wanted += [f"{folder}.py", *(f"{folder}/{name}.py" for name in re.findall(r"(?<!as )\b\w+", names))]
    files[f"{PACKAGE}/__init__.py"] = _INIT
    return {
        path.replace(PACKAGE, EXPORTED_PACKAGE): text.replace(PACKAGE, EXPORTED_PACKAGE).encode()
        for path, text in sorted(files.items())
    }


def export_model(model_path: Path, out: Path, *, force: bool = False) -> list[Path]:
    """Returns the files written. One that is there and differs is kept, unless `force` is given."""
    from noctule.gcn.file import load_model

    load_model(model_path)
    files = {out / name: data for name, data in {model_path.name: model_path.read_bytes(), **exported_files()}.items()}
    for path, data in files.items():
        if not force and path.exists() and path.read_bytes() != data:
            raise BadInput(f"{path} exists and differs; give another --out, or --force to replace it.")
    for path, data in files.items():
        write_whole(path, data)
    return list(files)
