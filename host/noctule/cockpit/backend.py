"""What all pages share: the robot's connection, the working folder, and the one background job."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Lock, Thread

from pydantic import TypeAdapter

from noctule import __version__
from noctule.cockpit import describing, jobs
from noctule.cockpit.connection import EXPECTED, Connection, sentence_of
from noctule.cockpit.folder import READY_MODELS, ROBOT_FILE, SUFFIXES, WorkFolder, checksum_of, run_of
from noctule.cockpit.scheduler import Activity
from noctule.cockpit.state import Pace, PageState, Values
from noctule.cockpit.virtual import VirtualHome, example_home, example_robot
from noctule.errors import BadInput
from noctule.files import free_name, write_json
from noctule.gcn.file import ready_model
from noctule.progress import Report
from noctule.robot.describing.file import RobotFile, load_robot_file
from noctule.robot.describing.template import parse_robot_toml
from noctule_sim.rooms.world_file import WorldFile, read_world
from noctule_sim.spec.robot import Robot, load_robot
from noctule_sim.spec.settings import overridden
from noctule_sim.spec.toml_file import read_toml

_SCAN_EVERY_S = 1.0
_STEMS = {"log": "drive", "model": "model", "world": "home", "program": "program"}
_SCORES_FILE = ".noctule-scores.json"
_SCORES = TypeAdapter(dict[str, dict[str, dict[str, float | list[str]]]])
_COMPARING_S, _LEARNING_S, _PRACTISING_S = 10, 25, 90  # as they usually take


class Backend:
    """With `virtual`, it starts a virtual robot in `world`, at `speed` times real time, and opens no port."""

    def __init__(
        self,
        folder: Path,
        port: str | None = None,
        *,
        virtual: bool = False,
        world: Path | None = None,
        robot: Path | None = None,
        speed: float = 1,
    ) -> None:
        self.folder, self.state = WorkFolder(folder), PageState()
        self.connection = Connection(self.state, port, self.folder)
        self.closing, self.cancel = Event(), Event()
        self._robot_path, self._speed = robot, speed
        self._job: Thread | None = None
        self._scanning = Lock()
        ready = [checksum_of(path.read_bytes()) for path in READY_MODELS]
        self.state.update(choices=describing.CHOICES | {"ready": ready}, folder=str(self.folder.path), left_out=[])
        if robot or (virtual and self.robot_path.exists()):
            load_robot_file(self.robot_path)
        if virtual:
            self.connection.uses_port = False
            name, home = (world.name, read_world(world, self.robot())) if world else ("", None)
            self.connection.scheduler.start(Activity("starting", "", lambda activity: self.start_virtual(name, home)))

    @contextmanager
    def running(self) -> Iterator[None]:
        self.scan_folder()
        watcher = Thread(target=self._keep_scanning)
        with self.connection:
            watcher.start()
            try:
                yield
            finally:
                self.closing.set()
                self.cancel.set()
                for thread in filter(None, (watcher, self._job)):
                    thread.join()

    @property
    def robot_path(self) -> Path:
        return self._robot_path or self.folder.file(ROBOT_FILE)

    def robot_file(self) -> RobotFile | None:
        return load_robot_file(self.robot_path) if self.robot_path.exists() else None

    def robot(self) -> Robot:
        """For the simulator. With no file, it is the default one, with the sonars of the robot that is connected."""
        if self.robot_path.exists():
            return load_robot(self.robot_path)
        connected = self.state.sections.get("robot")
        sonars = (
            [{key: sonar[key] for key in ("name", "angle_deg")} for sonar in connected["sonars"]] if connected else []
        )
        return overridden(Robot(), {"sonar": sonars} if sonars else {})

    def start_virtual(self, name: str = "", world: WorldFile | None = None) -> None:
        """An activity. The robot that it replaces stays if this one cannot start, and else hands on its model."""
        connection, built = self.connection, self.robot_file() or parse_robot_toml(example_robot())
        connection.change_robot(VirtualHome(name, world or example_home(), built, connection.model_file, self._speed))
        self.scan_folder()

    def evolve(self, logs: list[Path], out: Path) -> None:
        """In a hidden folder, so that one which is cancelled or fails leaves nothing behind."""
        robot, on_board = self.robot(), self.connection.model_file

        def work(report: Report) -> Values:
            with TemporaryDirectory(dir=self.folder.path, prefix=".", ignore_cleanup_errors=True) as scratch:
                draft = Path(scratch, out.name)
                found = jobs.run_in_process(partial(jobs.evolve, logs, draft, robot, on_board), report, self.cancel)
                kept = free_name(out, "new") if out.exists() else out
                draft.rename(kept)
                shutil.rmtree(run_of(kept), ignore_errors=True)
                with suppress(OSError):  # the model is what matters
                    run_of(draft).rename(run_of(kept))
            return found | {"name": kept.name}

        self._start_job(out.name, robot, Pace(_LEARNING_S if logs else _PRACTISING_S), work)

    def compare(self, name: str, path: Path) -> None:
        work = partial(jobs.compare, path, robot := self.robot(), self.connection.model_file)
        self._start_job(
            name,
            robot,
            Pace(_COMPARING_S),
            lambda report: jobs.run_in_process(work, report, self.cancel) | {"name": name},
        )

    def scan_folder(self) -> None:
        """Other commands write files too. Scores are shown only for the robot that earned them."""
        with self._scanning:
            names = {kind: self.folder.free_name(stem, SUFFIXES[kind][0]) for kind, stem in _STEMS.items()}
            wiring: Values = {"name": (self._robot_path or Path(ROBOT_FILE)).name, "text": None}
            scores, ready = {}, None
            try:
                wiring["text"] = read_toml(self.robot_path) if self.robot_path.exists() else None
                robot = self.robot()
                scores, ready = self._scores().get(_key_of(robot), {}), _ready_checksum(tuple(robot.angles_deg))
                if built := self.robot_file():
                    wiring |= describing.described(built)
                    wiring["config"] = describing.digest(self.connection.config_of(built))
            except EXPECTED as error:
                wiring["trouble"] = sentence_of(error)
            self.state.update(files=self.folder.listing(), next_names=names, wiring=wiring, scores=scores, ready=ready)

    def _keep_scanning(self) -> None:
        while not self.closing.wait(_SCAN_EVERY_S):
            with suppress(OSError):  # the folder itself may be away for a while
                self.scan_folder()

    def _scores(self) -> dict[str, Values]:
        """By the robot, and then by the model. They can be worked out again, so a damaged file counts as none."""
        with suppress(*EXPECTED, ValueError):
            path = self.folder.path / _SCORES_FILE
            return _SCORES.validate_json(read_toml(path))
        return {}

    def _start_job(self, name: str, robot: Robot, pace: Pace, work: Callable[[Report], Values]) -> None:
        """The section `result` stays as it is until this job has one."""

        def report(done: int, total: int, status: str) -> None:
            self.state.update(job={"name": name, **pace.shown(done, total, status)})

        if self.state.sections.get("job"):
            raise BadInput("An evolution or a comparison is running; wait for it, or cancel it.")
        self.cancel.clear()
        report(0, 0, "Starting")
        self._job = Thread(target=self._run_job, args=(_key_of(robot), partial(work, report)))
        self._job.start()

    def _run_job(self, robot_key: str, work: Callable[[], Values]) -> None:
        try:
            found, scores = work(), self._scores()
            own = found["scores"].get(str(found["checksum"]))
            scores[robot_key] = scores.get(robot_key, {}) | found.pop("scores")
            if not (path := self.folder.path / _SCORES_FILE).is_symlink():
                write_json(path, scores)
            self.scan_folder()
            self.state.update(result=found)
            is_good = own and not own["shortcomings"]
            verdict = (
                "is ready" if is_good else "does no better than going straight on" if own else "cannot drive this robot"
            )
            self.state.notify(f"{found['name']} {verdict}. Teach has the details.", is_trouble=not is_good)
        except jobs.Cancelled:
            self.state.notify("Cancelled. Nothing was kept.")
        except EXPECTED as error:
            self.state.notify(sentence_of(error), is_trouble=True)
        finally:
            self.state.update(job=None)


def _key_of(robot: Robot) -> str:
    return str(describing.digest([__version__, robot.model_dump(mode="json", exclude={"board"})]))


@lru_cache(1)
def _ready_checksum(angles_deg: tuple[int, ...]) -> int:
    return checksum_of(ready_model(angles_deg).read_bytes())
