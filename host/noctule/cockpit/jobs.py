"""Evolving, comparing and fitting a floor plan. Each runs in a process of low priority, so it never delays STOP."""

import base64
import io
import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection as Pipe
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, TypeVar, cast

from noctule.cockpit.folder import checksum_of
from noctule.cockpit.state import Values
from noctule.cockpit.wording import for_a_page
from noctule.errors import BadInput, Failure
from noctule.progress import Report

if TYPE_CHECKING:
    from noctule_sim.spec.robot import Robot

_BASELINES = ("rule", "straight")
_FIGURES = ("collision_rate", "cells_visited", "blocked_share")
_Result = TypeVar("_Result")
_POLL_S = 0.05
_NICENESS = 5
_MOST_PIXELS = 1600


class Cancelled(Exception):
    pass


def run_in_process(work: Callable[[Report], _Result], report: Report, cancel: Event) -> _Result:
    """Waits for `work`, which must pickle, and passes on its progress and its errors."""
    context = multiprocessing.get_context("spawn")
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(work, writer), daemon=True)
    with writer:
        process.start()
    try:
        while not cancel.is_set():
            if reader.poll(_POLL_S):
                kind, value = reader.recv()
                if kind == "result":
                    return cast(_Result, value)
                if kind == "error":
                    raise value
                report(*value)
        raise Cancelled
    except EOFError:
        raise Failure("The work ended unexpectedly; the terminal may say why.") from None
    finally:
        process.kill()
        process.join()
        reader.close()


def _work(work: Callable[[Report], object], writer: Pipe) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    with suppress(AttributeError):  # Windows has none
        os.nice(_NICENESS)
    with suppress(BrokenPipeError):  # the server was killed
        try:
            writer.send(("result", work(lambda *progress: writer.send(("progress", progress)))))
        except (BadInput, Failure, OSError) as error:
            writer.send(("error", error))


def evolve(logs: Sequence[Path], out: Path, robot: "Robot", on_board: bytes | None, report: Report) -> Values:
    """From `logs`, or with none in the simulator. Gives what `compare` does, and the figures of the validation."""
    from noctule.driving.evolve import evolve_driver
    from noctule.driving.settings import DriverSearch
    from noctule.learning.evolve import evolve_from_log
    from noctule.logs.log import read_logs

    def evolving(done: int, total: int, status: str) -> None:
        report(done, total, "Evolving")

    if not logs:
        evolve_driver(robot.hearing(DriverSearch.quick()), robot, jobs=_spare_cores(), out=out, report=evolving)
        return compare(out, robot, on_board, report)
    log = read_logs(logs)
    report(0, 0, f"Learning from {len(log.labels):,} examples")
    evolved = evolve_from_log(log, jobs=_spare_cores(), out=out, report=evolving)
    found = compare(out, robot, on_board, report)
    notes = [*map(for_a_page, evolved.notes), *found["notes"]]
    return found | {"validation": evolved.validation.figures(), "notes": notes}


def compare(path: Path, robot: "Robot", on_board: bytes | None, report: Report) -> Values:
    """This model, the board's and the baselines wander in the same simulated rooms. Models go by their checksums."""
    from noctule.driving.drivers.model_driver import model_driver
    from noctule.driving.score import score_driver
    from noctule.driving.trial_drive import ROOMS, SUITE, shortcomings
    from noctule.gcn.file import load_model, model_from_bytes

    report(0, 0, f"Driving in {ROOMS} simulated flats")
    own, checksum = load_model(path), checksum_of(path.read_bytes())
    found: Values = {"name": path.name, "checksum": checksum, "validation": None, "scores": {}, "notes": []}
    try:
        drivers = {str(checksum): model_driver(own, robot)}
    except BadInput as error:
        return found | {"notes": [for_a_page(f"It was not tried in the simulator. {error}")]}
    with suppress(BadInput):  # robot.toml may have other sonars than the board by now
        drivers |= {str(checksum_of(on_board)): model_driver(model_from_bytes(on_board), robot)} if on_board else {}
    score = score_driver(drivers, SUITE, ROOMS, robot=robot, wander=True, baselines=_BASELINES, jobs=_spare_cores())
    figures = score.figures()
    for name, row in (figures.get("models", {str(checksum): figures}) | figures["baselines"]).items():
        faults = shortcomings(row | {"baselines": figures["baselines"]})
        found["scores"][name] = {key: row[key] for key in _FIGURES} | {"rooms": ROOMS, "shortcomings": faults}
    return found


def fit_plan(picture: bytes, name: str, width_m: float, robot: "Robot", report: Report) -> Values:
    from PIL import Image

    from noctule_sim.rooms.floor_plan import fit_world
    from noctule_sim.rooms.maps.floor_map import open_image
    from noctule_sim.rooms.maps.picture import picture_floor

    fit = fit_world(picture_floor(open_image(io.BytesIO(picture), name), width_m, name), robot)
    shown, data = fit.source.image.convert("RGB"), io.BytesIO()
    if fit.source.left_out is not None:
        shown.paste("red", mask=Image.fromarray(fit.source.left_out[::-1]))
    shown.thumbnail((_MOST_PIXELS, _MOST_PIXELS))
    shown.save(data, "JPEG", quality=85)
    address = "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()
    doubts = [*map(for_a_page, fit.doubts("the picture"))]
    return {"world": fit.world.model_dump(mode="json"), "picture": address, "doubts": doubts}


def _spare_cores() -> int:
    """One core is left for the robot and the page."""
    return max(1, (os.cpu_count() or 1) - 1)
