"""A user's own controller, named as `file.py:function`."""

import runpy
import sys
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from noctule_sim.errors import BadInput
from noctule_sim.kernels.arrays import Integers
from noctule_sim.sonar.observations import Controller, Observations


@dataclass(frozen=True, eq=False)
class UserDriver:
    """Checks every answer, and hands the function copies, so that a slip in it cannot bend the score."""

    function: Controller
    path: Path
    name: str

    def __call__(self, seen: Observations) -> Integers:
        try:
            with redirect_stdout(sys.stderr):  # standard output is for the figures
                answer = self.function(replace(seen, state=seen.state.copy(), running=seen.running.copy()))
        except (Exception, SystemExit) as error:
            raise _blame(self.path, error) from error
        try:
            steer_deg = np.where(seen.running, np.broadcast_to(np.asarray(answer, float), len(seen.state)), 0)
        except (TypeError, ValueError):
            steer_deg = np.array(np.nan)
        if not np.isfinite(steer_deg).all():
            raise BadInput(
                f"{self.path}: {self.name} should return a finite steering angle for each of the "
                f"{len(seen.state)} robots that it is given."
            )
        return np.asarray(np.rint(steer_deg.clip(-180, 180)), np.int32)


def load_driver(spec: str) -> UserDriver:
    file, _, name = spec.rpartition(":")
    if not (file and name.isidentifier()):
        raise BadInput(f"`driver` takes file.py:function, not {spec!r}.")
    path = Path(file)
    if not path.is_file():
        raise BadInput(f"There is no file {path}; `driver` takes file.py:function.")
    sys.path.insert(0, str(path.resolve().parent))  # as `python file.py` would, for the modules beside it
    try:
        with redirect_stdout(sys.stderr):
            function = runpy.run_path(file).get(name)
    except (Exception, SystemExit) as error:
        raise _blame(path, error) from error
    if not callable(function):
        raise BadInput(f"{path} has no function {name}; define it, or give another name after the colon.")
    return UserDriver(function, path, name)


def _blame(path: Path, error: BaseException) -> BadInput:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) == path]
    place = f"{path}, line {lines[-1]}," if lines else str(path)
    return BadInput(f"{place} raised {type(error).__name__}: {' '.join(str(error).split()).rstrip('.')}.")
