"""The one thread that uses the robot's port. It watches, and in between it carries out activities."""

import codecs
import math
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import Any, NamedTuple, Self

from noctule.cockpit.describing import digest
from noctule.cockpit.folder import WorkFolder, checksum_of
from noctule.cockpit.mapping import LiveMap
from noctule.cockpit.recorder import Recorder
from noctule.cockpit.scheduler import Activity, Ended, Scheduler
from noctule.cockpit.state import Pace, PageState, Values
from noctule.cockpit.virtual import VirtualHome
from noctule.cockpit.wording import for_a_page
from noctule.errors import BadInput, Failure, file_trouble
from noctule.link import bundle
from noctule.link.board import Board, connect
from noctule.link.flash import config_for
from noctule.link.port import Port
from noctule.robot.describing.file import RobotFile
from noctule.robot.running.session import Halted, Mode, Reading, Session
from noctule.robot.running.shadow import ShadowPilot
from noctule_fw.link import protocol
from noctule_sim.rooms.shapes import Point

POLL_S = 0.005  # the longest that a key waits for this thread
_RETRY_S = 1.0
_FAULTS_EVERY_S = 3.0
_ATTENDING_S, _WATCHING_S = 0.05, 0.5  # between two questions about a program. One that a page runs needs them to go on
_KEPT_LETTERS = 8000
_ELSEWHERE_M = 0.3
NO_ROBOT = "No robot is connected; plug one in, or start the virtual robot."
EXPECTED = (BadInput, Failure, OSError)


class Paused(NamedTuple):
    """A trip or an exploration that can be taken up again, for as long as the robot has the map with this `home`."""

    sentence: str
    home: Point | None
    go_on: Callable[[Activity], object]
    go_back: Callable[[], object] | None = None
    """Gives the robot the plan that it had before."""


class Connection:
    """`virtual`, while there is one, takes the place of the port. Only activities may use the robot."""

    def __init__(self, state: PageState, port_name: str | None, folder: WorkFolder) -> None:
        self.state, self.scheduler = state, Scheduler(self.time_s)
        self.recorder, self.map = Recorder(state, folder), LiveMap(state)
        self.virtual: VirtualHome | None = None
        self.uses_port = True
        self.model_file: bytes | None = None
        """The one on the board."""
        self.runs_program = False
        self.paused: dict[str, Paused] = {}
        """By the activity's name."""
        self._port_name, self._folder = port_name, folder
        self._start_trouble = "The virtual robot was stopped before it had started."
        self._board: Board
        self._session: Session | None = None
        self._shadow: ShadowPilot | None = None
        self._status: Values = {}
        self._results: dict[str, tuple[object, Values]] = {}
        self._ended_at: Reading | None = None
        self._pace = Pace()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._is_stale, self._last_mode = True, Mode.DISARMED
        self._retry_at_s = self._output_due_s = self._asked_at_s = 0.0
        self._closing = Event()
        self._thread = Thread(target=self._work, daemon=True)

    def __enter__(self) -> Self:
        self._publish_link("connecting")
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.set()
        self.scheduler.stop()
        self._thread.join()

    def time_s(self) -> float:
        session = self._session
        return session.time_s() if session else 0.0

    @property
    def is_connected(self) -> bool:
        return bool(self.state.sections["link"]["state"] == "connected")

    @property
    def session(self) -> Session:
        if not (self._session and self._session.is_connected):
            raise BadInput(NO_ROBOT)
        return self._session

    def port(self) -> str | Port | None:
        if not (self.virtual or self.uses_port):
            raise BadInput(self._start_trouble)
        return self.virtual.port() if self.virtual else self._port_name

    def config_of(self, built: RobotFile) -> Values:
        """As this board would hold it."""
        virtual = self.virtual
        return virtual.config_of(built) if virtual else config_for(built.firmware_config(), lambda: self._status)

    def holds(self, built: RobotFile) -> bool:
        return (self.state.sections.get("robot") or {}).get("config") == digest(self.config_of(built))

    def disconnect(self) -> None:
        """Close the session, for an activity that needs the port itself. Watching opens a new one."""
        session, self._session, self._shadow = self._session, None, None
        self._is_stale, self._retry_at_s, self._output_due_s = True, 0, 0
        self.map.rest()
        if session:
            session.close()
            self.recorder.finish()
            self.state.forget_frames()
            self._publish_link("connecting")

    def change_robot(self, virtual: VirtualHome | None) -> None:
        self.disconnect()
        self.virtual, self.paused = virtual, {}
        self._forget()
        self.state.update(report=None, output="")

    def report(self, done: int, total: int, status: str, left_s: float | None = None) -> None:
        """The `Report` of the running activity."""
        if activity := self.scheduler.running:
            shown = {"name": activity.name, "page": activity.page, "moves": activity.moves, "is_idle": activity.is_idle}
            self.state.update(activity=shown | self._pace.shown(done, total, status, left_s))

    def expect(self, usual_s: float) -> None:
        """How long the running activity takes, for the time left until its own steps tell that."""
        self._pace = Pace(usual_s)
        self.report(0, 0, "")

    def keep(self, **results: Values | None) -> None:
        """They are shown until the board is restarted or unplugged, gets another robot file, or latches a fault."""
        kept = {name: kept for name, kept in self._results.items() if name not in results}
        self._results = kept | {name: (None, result) for name, result in results.items() if result}
        self._publish_results()

    def pause(self, name: str, paused: Paused | None) -> None:
        self.paused = {other: own for other, own in {**self.paused, name: paused}.items() if own}
        self._publish_results()

    def observe(self) -> None:
        """One poll, and a little of the map and of what a program prints."""
        if self._is_stale:
            self._describe()
        if self.session.poll(POLL_S):
            self.map.step()
            has_program = self.runs_program or self._status.get("program", {}).get("stored")
            if has_program and self.time_s() >= self._output_due_s:
                self._read_output()

    def _read_output(self) -> None:
        answer = self.session.read(protocol.OUTPUT)
        is_running, text = bool(answer[0]), self.state.sections.get("output", "")
        if is_running != self.runs_program:
            self._is_stale, text = not is_running, "" if is_running else text
        self.runs_program = is_running
        self._output_due_s = self.time_s() + (_ATTENDING_S if self.scheduler.running else _WATCHING_S)
        self.state.update(output=(text + self._decoder.decode(answer[1:]))[-_KEPT_LETTERS:], runs_program=is_running)

    def _open(self) -> Session:
        self._session = Session(self._connect, tell=self.state.notify)
        self._session.listen(self._show)
        return self._session

    def _connect(self) -> Board:
        self._board = connect(self.port())
        return self._board

    def _describe(self) -> None:
        """Tell the pages what the board holds now, and drop what is no longer true of it."""
        session, self._is_stale = self.session, False
        self._status = status = session.status()
        settings, checksums = session.config["pilot"], status["checksums"]
        model = None if "model" in status["problems"] else checksums["model"]
        self._learn_model(model)
        self._shadow = shadow = ShadowPilot(settings, None if status["cannot_drive"] else self.model_file)
        robot: dict[str, Any] = {key: settings[key] for key in ("sonars", "radius_mm", "mount_mm", "range_mm")}
        robot |= {key: for_a_page(status[key]) for key in ("cannot_drive", "fault")}
        robot |= {key: status.get(key) for key in ("measured", "program")}
        robot |= {"has_gyro": session.has_gyro, "can_point": session.can_point(), "model": model}
        robot |= {"classes": shadow.network.classes if shadow.network else []}
        robot |= {"config": digest(session.config), "is_current": self._board.build == bundle.build_id()}
        if status["mode"] == Mode.BUTTON:
            self.map.follow(session)
        else:
            self.map.refresh(session, checksums.get("plan"))
            self.paused = {name: paused for name, paused in self.paused.items() if paused.home == self.map.home}
        stamp = self._board.boot_id, robot["config"], status["fault"]
        self._results = {name: (stamp, kept) for name, (own, kept) in self._results.items() if own in (None, stamp)}
        self.runs_program = bool(status.get("program", {}).get("running")) or self.runs_program
        self._publish_results(robot=robot, runs_program=self.runs_program)
        self._publish_link("connected")

    def _learn_model(self, checksum: int | None) -> None:
        """Reading it from the board is slow, and refused during a run, so a file that is at hand serves."""
        if checksum is None or not (self.model_file and checksum_of(self.model_file) == checksum):
            self.model_file = None if checksum is None else self._folder.find_model(checksum)
        if checksum is not None and not (self.model_file or self._status["mode"]):
            with self.session.board() as board:
                self.model_file = board.stored_model()

    def _forget(self) -> None:
        """What comes back may be another robot, or wired anew."""
        self._results, self.runs_program, self.model_file = {}, False, None
        self.map.forget()
        self._publish_results(robot=None, outcome=None, runs_program=False)

    def _work(self) -> None:
        while not self._closing.is_set():
            try:
                if activity := self.scheduler.take():
                    self._perform(activity)
                else:
                    self._watch()
            except Exception as error:  # whatever it was, closing the session stops the wheels
                self.disconnect()
                self._retry_at_s = time.monotonic() + _RETRY_S
                self._lose(sentence_of(error))
        self.disconnect()

    def _perform(self, activity: Activity) -> None:
        """How a drive ended stays in view. Other work gets a notice."""
        self._pace, moves, look = Pace(), activity.moves, "good"
        self.state.update(outcome=None)
        self._output_due_s = 0
        self.report(0, 0, "")
        try:
            try:
                if self._last_mode == Mode.BUTTON and self.map.is_drawing and self._session:
                    self.session.stop()  # the board puts that map away, so learn which one it has now
                    self._describe()
                activity.life_s(self.time_s())
                sentence = activity.work(activity)
            except Ended:
                sentence, look = activity.ended and f"Stopped, because {activity.ended}.", "stopped"
            except Exception as error:
                sentence, look = sentence_of(error), "trouble"
                self._start_trouble = sentence if activity.name == "starting" else self._start_trouble
            if look == "good" and not self._session:  # it needed the port for itself
                with suppress(*EXPECTED):  # watching then tells why not
                    self._open()
            if not activity.moves and self._session and self._session.is_connected:
                self._describe()  # while it is still busy, so that the next request is judged by what the board holds
        finally:
            self.scheduler.finish()
            self._is_stale = True
            self.map.rest()
            self.state.update(activity=None)
        if self._session and self._session.mode:  # before whatever comes next can keep the wheels waiting
            self._session.stand()
            with suppress(Halted):
                self._session.poll(0)
        if sentence and isinstance(sentence, str) and moves:
            self._ended_at = None
            self.state.update(outcome={"text": for_a_page(sentence), "look": look})
        elif sentence and isinstance(sentence, str):
            self.state.notify(sentence, is_trouble=look == "trouble")

    def _watch(self) -> None:
        if not self._session:
            self.scheduler.drop_drives()
            if time.monotonic() < self._retry_at_s:
                self._closing.wait(10 * POLL_S)
                return
        session = self._session or self._open()
        if not session.is_connected:
            self._lose("The board has gone; check its cable and power.")
            session.poll(POLL_S)
        elif self.scheduler.wants_stop.is_set() or session.mode:
            self.scheduler.wants_stop.clear()
            session.stop()
        else:
            if time.monotonic() > self._asked_at_s + _FAULTS_EVERY_S and not self._last_mode:
                self._is_stale |= session.status()["fault"] != self._status.get("fault")  # no reading tells of one
                self._asked_at_s = time.monotonic()
            self.observe()

    def _lose(self, trouble: str) -> None:
        self._is_stale = True
        self.scheduler.drop_drives()
        self._publish_link("away", trouble)
        self._forget()

    def _show(self, reading: Reading) -> None:
        self.recorder.add(reading)
        votes = self._shadow.follow(reading) if self._shadow else []
        truth = self.virtual.pose() if self.virtual else None
        self.state.add({**vars(reading), "votes": votes, "truth": truth})
        self._ended_at = self._ended_at or reading
        if self._last_mode != Mode.BUTTON == reading.mode:
            self.map.follow(self.session)
        if self._last_mode != Mode.BUTTON == reading.mode or _is_elsewhere(reading, self._ended_at):
            self.state.update(outcome=None)
        self._is_stale |= self._last_mode == Mode.BUTTON != reading.mode
        self._last_mode = reading.mode
        if activity := self.scheduler.running:  # so that STOP also reaches into the library's own loops
            activity.life_s(self.time_s())

    def _publish_results(self, **more: object) -> None:
        paused = {name: {"text": own.sentence, "can_go_back": bool(own.go_back)} for name, own in self.paused.items()}
        self.state.update(results={name: kept for name, (_, kept) in self._results.items()}, paused=paused, **more)

    def _publish_link(self, phase: str, trouble: str = "") -> None:
        is_virtual = bool(self.virtual) or not self.uses_port
        room = self.virtual.shown if self.virtual else None
        link = {"state": phase, "trouble": trouble, "is_virtual": is_virtual}
        link["rehearses_measuring"] = bool(self.virtual and self.virtual.rehearses_measuring)
        self.state.update(link=link | {"port": self._port_name}, room=room)


def _is_elsewhere(now: Reading, then: Reading) -> bool:
    moved_m = math.dist((now.x_m or 0, now.y_m or 0), (then.x_m or 0, then.y_m or 0))
    return moved_m > _ELSEWHERE_M or (now.health == "lost") != (then.health == "lost")


def sentence_of(error: Exception) -> str:
    if isinstance(error, OSError):
        return file_trouble(error)
    if isinstance(error, EXPECTED):
        return for_a_page(str(error))
    traceback.print_exception(error)
    return f"Noctule has a bug: {error!r}. The terminal has the details."
