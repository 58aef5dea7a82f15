"""The working folder. A page names only files that lie directly in it."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from noctule import PRETRAINED_MODEL
from noctule.cockpit.state import Values
from noctule.errors import BadInput
from noctule_sim.spec.text import decode

ROBOT_FILE = "robot.toml"
SUFFIXES = {"log": (".csv", ".log"), "model": (".gcn",), "world": (".toml",), "program": (".py",)}
_MOST_FILES = 500
_LONGEST_NAME = 120
_PLAIN_NAME = re.compile(r"[^./\\:\0-\x1f\ud800-\udfff][^/\\:\0-\x1f\ud800-\udfff]*")
SIGNS = {"world": re.compile(r"(?m)^\s*start\s*="), "program": re.compile(r"(?m)^\W*(async\s+)?def\s+main\s*\(\s*\w")}
"""Other files have these suffixes too. One with a mistake keeps its sign, so it is listed and can say what that is."""
_GLANCE_BYTES = 64_000
_LARGEST_MODEL_BYTES = 4 << 20
READY_MODELS = sorted(PRETRAINED_MODEL.parent.glob("*.gcn"))


class WorkFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()

    def file(self, name: str, kind: str | None = None) -> Path:
        """It need not exist. A link that leads out of the folder is refused."""
        if not (_PLAIN_NAME.fullmatch(name) and len(name) <= _LONGEST_NAME):
            raise BadInput(f"{name!r:.60} is no plain file name; leave out slashes, colons and a first dot.")
        path = self.path / name
        if kind and path.suffix.lower() not in SUFFIXES[kind]:
            raise BadInput(f"{name} is no name for a {kind}; end it in {SUFFIXES[kind][0]}.")
        if kind == "world" and name.lower() == ROBOT_FILE:
            raise BadInput(f"{name} is the robot's own file, and is no world; give another name.")
        if not Path(os.path.realpath(path)).is_relative_to(self.path):
            raise BadInput(f"{name} is a link out of the working folder; copy the file in.")
        return path

    def entry(self, name: str) -> Values:
        """Of a log, a model, a world or a program. No other file is a page's business."""
        kind = next((kind for kind, suffixes in SUFFIXES.items() if Path(name).suffix.lower() in suffixes), None)
        if not (path := self.file(name, kind)).is_file():
            raise BadInput(f"There is no {name} in the working folder; it may have been moved.")
        size = (facts := path.stat()).st_size
        if not kind or (seen := _glance(path, kind, size, facts.st_mtime_ns)) is None:
            raise BadInput(f"{name} is there, and is no {kind or 'file of a robot'}; give another name.")
        return {"name": name, "kind": kind, "bytes": size, "modified": facts.st_mtime, **seen}

    def existing(self, name: str, kind: str) -> Path:
        path = self.file(name, kind)
        self.entry(name)
        return path

    def listing(self) -> list[Values]:
        """The newest first."""
        entries = []
        for name in os.listdir(self.path):
            with suppress(BadInput, OSError):
                entries.append(self.entry(name))
        return sorted(entries, key=lambda entry: -entry["modified"])[:_MOST_FILES]

    def free_name(self, stem: str, suffix: str) -> str:
        """Past the highest number that is taken, also by the run of an evolution."""
        taken = (re.match(rf"{stem}-(\d{{1,9}})\.", name, re.IGNORECASE) for name in os.listdir(self.path))
        return f"{stem}-{max((int(found[1]) for found in taken if found), default=0) + 1}{suffix}"

    def find_model(self, checksum: int) -> bytes | None:
        """Here, or among the ready ones."""
        own = [self.path / entry["name"] for entry in self.listing() if entry.get("checksum") == checksum]
        for path in (*own, *READY_MODELS):
            with suppress(OSError):
                if path.stat().st_size <= _LARGEST_MODEL_BYTES and checksum_of(data := path.read_bytes()) == checksum:
                    return data
        return None

    def rename(self, name: str, new_name: str) -> None:
        """A model's run goes with it."""
        kind = self.entry(name)["kind"]
        old, new = self.file(name), self.file(new_name, kind)
        if os.path.lexists(new) and not (name.lower() == new_name.lower() and new.samefile(old)):
            raise BadInput(f"{new_name} is there already; give another name.")
        old.rename(new)
        if run_of(old).is_dir() and not os.path.lexists(run_of(new)):
            run_of(old).rename(run_of(new))


def run_of(model: Path) -> Path:
    return Path(f"{model}.run")


def checksum_of(model_file: bytes) -> int:
    """As a board tells it. Pages know a model by this, whatever its file is called."""
    return int.from_bytes(model_file[-4:], "little")


@lru_cache(2 * _MOST_FILES)
def _glance(path: Path, kind: str, size: int, modified_ns: int) -> Values | None:
    """What a listing tells of the file, or None if it is not of this kind."""
    with path.open("rb") as file:
        if kind in SIGNS:
            return {} if SIGNS[kind].search(decode(file.read(_GLANCE_BYTES)).replace("\r", "\n")) else None
        file.seek(max(0, size - 4))
        return {"checksum": checksum_of(file.read(4))} if kind == "model" else {}
