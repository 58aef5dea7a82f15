"""The folder beside a result, which holds the run's settings, figures and checkpoint."""

import io
import json
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from noctule import __version__
from noctule.errors import BadInput
from noctule.files import write_csv, write_json, write_whole

Arrays = Mapping[str, NDArray[Any]]
Figures = dict[str, float]

_RECORD_KEY = "__record__"


@dataclass(frozen=True)
class Checkpoint:
    history: list[Figures]
    """One row for each finished generation."""
    state: Arrays


@dataclass(frozen=True)
class RunFolder:
    """`wall.gcn` has the folder `wall.gcn.run`."""

    path: Path
    settings: Mapping[str, Any]
    """All that decides the result, as JSON values. A run resumes only under the same settings."""

    @classmethod
    def claim(cls, out: Path, settings: Mapping[str, Any], *, resume: bool = False, force: bool = False) -> Self:
        """Make sure that writing `out` loses nothing, unless `force` asks to replace an earlier run."""
        if out.is_dir():
            raise BadInput(f"{out} is a folder; give --out a file name.")
        folder = cls(out.with_name(out.name + ".run"), json.loads(json.dumps(settings)))
        started = folder._checkpoint_path.exists()
        if resume and force:
            raise BadInput("--resume continues a run and --force discards it; give only one of them.")
        if out.exists() and not (folder.path / "settings.json").exists():
            raise BadInput(f"{out} exists and has no run folder beside it; give another --out, or move it.")
        if resume and started:
            folder.load()
            return folder
        if out.exists() and not (force or (resume and folder._was_claimed())):
            raise BadInput(f"{out} exists; give another --out, or --force to replace it.")
        if started and not force:
            raise BadInput(f"{folder.path} holds a run; add --resume to finish it, or --force to start anew.")
        if out.exists():
            folder._keep_copy(out)
        folder._checkpoint_path.unlink(missing_ok=True)
        write_json(folder.path / "settings.json", folder._described)
        return folder

    @property
    def _described(self) -> dict[str, Any]:
        return {"version": __version__, **self.settings}

    @property
    def _checkpoint_path(self) -> Path:
        return self.path / "checkpoint.npz"

    def _was_claimed(self) -> bool:
        """By this same run, which then stopped before its first checkpoint."""
        with suppress(ValueError):
            return bool(json.loads((self.path / "settings.json").read_bytes()) == self._described)
        return False

    def _keep_copy(self, result: Path) -> None:
        """The result itself stays until the new one is written."""
        data = result.read_bytes()
        copies = (self.path / f"replaced-{number}{result.suffix}" for number in count(1))
        write_whole(next(copy for copy in copies if not copy.exists() or copy.read_bytes() == data), data)

    def save(self, checkpoint: Checkpoint) -> None:
        record = {"version": __version__, "settings": self.settings, "history": checkpoint.history}
        arrays: dict[str, Any] = {_RECORD_KEY: pack_json(record), **checkpoint.state}
        archive = io.BytesIO()
        np.savez(archive, **arrays)
        write_csv(self.path / "generations.csv", checkpoint.history)
        write_whole(self._checkpoint_path, archive.getvalue())

    def load(self) -> Checkpoint | None:
        """The last finished generation, if there is one."""
        path = self._checkpoint_path
        if not path.exists():
            return None
        try:
            with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as archive:
                state = dict(archive)
            record = unpack_json(state.pop(_RECORD_KEY))
            saved = {"version": record["version"], **record["settings"]}
            checkpoint = Checkpoint(record["history"], state)
        except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError):
            raise BadInput(f"{path} is damaged; start the run anew with --force.") from None
        if change := _first_change(saved, self._described):
            raise BadInput(f"{self.path} was started with {change}; repeat its command, or give another --out.")
        return checkpoint


def pack_json(value: object) -> NDArray[np.uint8]:
    """Plain values as an array that a checkpoint can hold."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpack_json(packed: NDArray[np.uint8]) -> Any:  # noqa: ANN401
    return json.loads(packed.tobytes())


def _first_change(saved: Mapping[str, Any], wanted: Mapping[str, Any]) -> str:
    for key in {**saved, **wanted}:
        before, now = saved.get(key), wanted.get(key)
        if before != now:
            nested = isinstance(before, dict) and isinstance(now, dict)
            return _first_change(saved[key], wanted[key]) if nested else f"{key} = {before}, not {now}"
    return ""
