"""All that a page can ask for. Each public method of `Actions` is a request, checked against its annotations.

A plain method runs at once and in order, so nothing overtakes a STOP. One that reads files is `@in_thread`.
One that would lose something raises a `Question`. If the person agrees, the page sends it again with `force`.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, ParamSpec, TypeVar

from pydantic import Field

from noctule.cockpit import describing
from noctule.cockpit.activities import navigation, programs, setup, steering
from noctule.cockpit.backend import Backend
from noctule.cockpit.connection import NO_ROBOT, Paused
from noctule.cockpit.folder import SIGNS, checksum_of, run_of
from noctule.cockpit.recorder import facts_of
from noctule.cockpit.scheduler import BY_HAND, Activity
from noctule.cockpit.state import Values
from noctule.cockpit.virtual import BEFORE_A_WALL, VirtualHome, suits
from noctule.errors import BadInput
from noctule.files import claim, write_whole
from noctule.gcn.file import ready_model
from noctule.link.plan import kept_marks
from noctule.outcomes import Cure
from noctule.program.file import MOST_BYTES, load_program, program_text
from noctule.robot.describing.changing import Change
from noctule.robot.describing.file import RobotFile
from noctule.robot.describing.parts import PARTS, Kind
from noctule.robot.running import orders, places
from noctule.robot.running.session import Session
from noctule_fw.navigation.map.plan_file import HOME
from noctule_sim.rooms.robot_map import Spot
from noctule_sim.rooms.shapes import Point
from noctule_sim.rooms.world_file import WorldFile, same_name
from noctule_sim.spec.settings import validated
from noctule_sim.spec.text import encoding_of
from noctule_sim.spec.toml_file import read_settings, read_toml

_READY = "default"
_Text = Annotated[str, Field(max_length=MOST_BYTES)]
_Steering = Annotated[float, Field(ge=-90, le=90)] | None
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Question(BadInput):
    """The sentence says what would be lost. `verb` labels the button that agrees."""

    def __init__(self, title: str, sentence: str, verb: str) -> None:
        super().__init__(sentence)
        self.title, self.verb = title, verb


def _ask_first(force: bool, title: str, verb: str, *losses: str) -> None:
    """Each loss is a sentence, or empty."""
    if any(losses) and not force:
        raise Question(title, " ".join(filter(None, losses)), verb)


def in_thread(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, Awaitable[_Result]]:
    @wraps(function)
    async def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        return await asyncio.to_thread(function, *arguments, **options)

    return call


class Actions:
    """One page's. It `is_local` if it is on this computer."""

    def __init__(self, backend: Backend, *, is_local: bool) -> None:
        self.page, self._is_local = secrets.token_hex(4), is_local
        self._backend, self._folder, self._state = backend, backend.folder, backend.state
        self._connection, self._scheduler = backend.connection, backend.connection.scheduler
        self._stamp_s = -1.0

    # Driving

    def heartbeat(self, stamp_s: float, steer_deg: _Steering) -> None:
        self._stamp_s = stamp_s
        self._scheduler.heartbeat(self.page, stamp_s, steer_deg)

    def stop(self) -> None:
        self._scheduler.stop()
        if self._state.sections["link"]["state"] == "away":
            raise BadInput("No robot is connected. If it moves, press its button or switch its motor battery off.")

    def leave(self) -> None:
        self._scheduler.leave(self.page, "its page was hidden or closed")

    def drive_by_hand(self, steer_deg: _Steering) -> None:
        self._move(BY_HAND, partial(steering.by_hand, self._connection), steer_deg)

    def drive_by_model(self) -> None:
        self._move("model", partial(steering.by_model, self._connection))

    # Teaching

    @in_thread
    def record(self, name: str) -> None:
        self._connection.recorder.start(self._folder.file(name, "log"), self._connection.session)
        self.leave_out(name, False)  # a deleted file may have had the name
        self._backend.scan_folder()

    @in_thread
    def finish_recording(self) -> None:
        self._connection.recorder.finish()
        self._backend.scan_folder()

    @in_thread
    def log_facts(self, name: str) -> Values:
        return facts_of(self._folder.existing(name, "log"))

    def leave_out(self, name: str, is_left_out: bool) -> None:
        others = [other for other in self._state.sections["left_out"] if other != name]
        self._state.update(left_out=others + [self._folder.file(name).name] * is_left_out)

    def evolve(self, logs: list[str], name: str, force: bool = False) -> None:
        out, paths = self._folder.file(name, "model"), [self._folder.existing(log, "log") for log in logs]
        if out.exists():
            raise BadInput(f"{name} is there already; give another name.")
        if run_of(out).exists():
            _ask_first(
                force, f"Use the name {name}?", "Use it", f"This replaces {name}.run, from an earlier evolution."
            )
        if self._recorded() in logs:
            self._connection.recorder.finish()
        self._backend.evolve(paths, out)

    def compare(self, name: str) -> None:
        self._backend.compare(name, self._model(name))

    def cancel(self) -> None:
        if not self._state.sections.get("job"):
            raise BadInput("It has finished already, so there was nothing to cancel.")
        self._backend.cancel.set()

    def flash(self, name: str | None, force: bool = False) -> None:
        """robot.toml goes too. With no name, a board whose model would not suit that gets the ready one."""
        connection, built = self._connection, self._backend.robot_file()
        model, old, virtual = name and self._model(name), connection.model_file, connection.virtual
        ready = self._model(_READY)
        is_unsuited = not name and old and built and not suits(old, built) and suits(ready.read_bytes(), built)
        model = ready if is_unsuited else model
        is_only_copy = model and old and not self._folder.find_model(checksum_of(old))
        lost_model = "The model on the board is replaced, and this folder has no copy of it." if is_only_copy else ""
        is_rebuilt = virtual and built and not connection.holds(built)  # as a person would rewire a real one
        losses = self._recording_loss(), lost_model, self._virtual_loss() if is_rebuilt else ""
        _ask_first(force, "Flash now?", "Flash", *losses)

        def work() -> str:
            if virtual and is_rebuilt:
                self._backend.start_virtual(virtual.name, virtual.world)
            done = setup.send(connection, model or None, built, ready)
            self._state.update(**{"flashed": name or _READY} if model else {})
            return done + " Its old model needs other sonars, so it now has the ready one." * bool(is_unsuited)

        self._work("flashing", work)

    # Going places

    def go(self, to: str | Point, home: Point | None = None) -> None:
        """A spot is on the map with this `home`, or else on the one that is shown now."""
        self._move("going", partial(navigation.go, self._connection, to, home or self._connection.map.home))

    def explore(self, seconds: float, name: str, force: bool = False) -> None:
        out = self._folder.file(name, "world")
        if out.exists():
            raise BadInput(f"{name} is there already; give another name.")
        lost_plan = (
            "The new map replaces the robot's plan, even if you stop it on the way. Your files stay as they are."
        )
        if self._connection.map.where:
            _ask_first(force, "Start a new map?", "Forget, and explore", lost_plan, self._map_loss())
        self._move("exploring", partial(navigation.explore, self._connection, seconds, out, force))

    def go_on(self, name: str) -> None:
        self._move(name, self._paused(name).go_on)

    def give_up(self, name: str, force: bool = False) -> None:
        if self._paused(name).go_back:
            _ask_first(
                force, "Keep this map?", "Keep it", "The robot stays on the map so far, and forgets its old one."
            )
        self._connection.pause(name, None)

    def go_back(self, force: bool = False) -> None:
        if not (go_back := self._paused("exploring").go_back):
            raise BadInput("The robot had no plan before this one.")
        _ask_first(force, "Go back to the old map?", "Go back", "This ends the exploration. Its file stays.")
        self._work("mapping", go_back)

    def mark(self, name: str, at: Point | None, home: Point | None = None, force: bool = False) -> None:
        connection, robot = self._connection, self._backend.robot()
        home, where = home or connection.map.home, connection.map.where
        for other, spot in where.places.items() if where else ():
            if other != HOME and same_name(other, name.strip()):
                _ask_first(
                    force, f"Move {other}?", "Move it", f"{other} is a place already, at {spot.x_m:g}, {spot.y_m:g}."
                )

        def mark(session: Session, path: Path | None) -> None:
            spot = at and connection.map.spot_now(at, home)
            places.mark_in_world(session, name, path, robot, at=spot, force=force)

        self._change_places(mark)

    def rename_place(self, name: str, new_name: str) -> None:
        self._change_places(lambda session, path: places.rename_place(session, name, new_name, path))

    def remove_place(self, name: str, force: bool = False) -> None:
        _ask_first(force, f"Delete {name}?", "Delete", "The robot forgets it, and so does its world file.")
        self._change_places(lambda session, path: places.remove_place(session, name, path))

    def locate(self, place: str) -> None:
        self._work("mapping", lambda: orders.put_down(self._connection.session, place))

    @in_thread
    def send_world(self, name: str, force: bool = False) -> None:
        path = self._folder.existing(name, "world")
        _ask_first(force, f"Send {name}?", "Send", self._map_loss(read_settings(WorldFile, path)))
        self._work("mapping", partial(navigation.send_world, self._connection, path, self._backend.robot(), force))

    # Files

    @in_thread
    def open_world(self, name: str) -> Values:
        return read_settings(WorldFile, self._folder.existing(name, "world")).model_dump(mode="json")

    @in_thread
    def check_world(self, world: Values) -> None:
        navigation.checked_plan(validated(WorldFile, world, "This home"), "This home", self._backend.robot())

    @in_thread
    def save_world(self, name: str, world: Values, force: bool = False) -> None:
        self._save(name, "world", validated(WorldFile, world, name).text(), force, "Its comments will be lost too.")

    @in_thread
    def rename_file(self, name: str, new_name: str) -> None:
        self._refuse_while_recorded(name)
        self._folder.rename(name, new_name)
        self._state.update(left_out=[new_name if own == name else own for own in self._state.sections["left_out"]])
        self._backend.scan_folder()

    @in_thread
    def delete_file(self, name: str, force: bool = False) -> None:
        self._refuse_while_recorded(name)
        claim(path := self._folder.existing(name, self._folder.entry(name)["kind"]), force=True)
        _ask_first(force, f"Delete {name}?", "Delete", "It is deleted from this computer, and cannot be brought back.")
        path.unlink()
        self.leave_out(name, False)
        self._backend.scan_folder()

    # Programs

    @in_thread
    def open_program(self, name: str) -> str:
        return program_text(self._folder.existing(name, "program"))

    @in_thread
    def save_program(self, name: str, text: _Text, was: str | None = None, force: bool = False) -> None:
        """`was` is the file's text when the page last opened or saved it."""
        if not self._is_local:  # a virtual robot would run it with all the rights of this computer's user
            raise BadInput("A program can be changed only on the computer that runs the cockpit.")
        if not SIGNS["program"].search(text):
            raise BadInput("A program needs the line `async def main(robot):`, so this one was not saved.")
        is_own = (
            self._folder.file(name, "program").exists() and program_text(self._folder.existing(name, "program")) == was
        )
        self._save(name, "program", text, force or is_own, "It is not as this page last saw it.")

    def run_program(self, name: str) -> None:
        path = self._folder.existing(name, "program")
        self._move("program", lambda activity: programs.run(self._connection, load_program(path), activity))

    @in_thread
    def flash_program(self, name: str | None, force: bool = False) -> None:
        """With no name, the board's is taken off."""
        program = load_program(self._folder.existing(name, "program")) if name else None
        stored = ((self._state.sections.get("robot") or {}).get("program") or {}).get("stored")
        is_only_copy = stored and all(entry["name"] != stored for entry in self._folder.listing())
        lost = f"The board forgets {stored}, and this folder has no file of that name." if is_only_copy else ""
        _ask_first(force, "Change the board's program?", "Change it", self._recording_loss(), lost)
        self._work("flashing", partial(setup.send_program, self._connection, program))

    # The virtual robot

    def start_virtual(self, name: str = "", world: Values | None = None, force: bool = False) -> None:
        """With no world, in the example home."""

        def start() -> None:
            self._backend.start_virtual(name, validated(WorldFile, world, name or "This home") if world else None)

        self._ask_to_start_anew(force)
        self._work("starting", start)

    def leave_virtual(self, force: bool = False) -> None:
        def leave() -> None:
            self._connection.uses_port = True
            self._connection.change_robot(None)

        _ask_first(force, "End the virtual robot?", "End it", self._recording_loss(), self._virtual_loss())
        self._work("starting", leave)

    def hold_button(self) -> None:
        """A program that is running may be waiting for it."""
        virtual = self._virtual()
        if self._connection.runs_program and self._scheduler.running:
            virtual.hand.button()
        else:
            self._move("button", partial(programs.by_button, self._connection, virtual))

    @in_thread
    def carry(self, to: Point) -> None:
        """It is no activity, so that a trip goes on."""
        virtual = self._virtual()
        virtual.hand.carry(*to, virtual.pose()[2])

    def restart(self, force: bool = False) -> None:
        def restart() -> None:
            self._connection.disconnect()
            virtual.hand.restart()

        virtual = self._virtual()
        _ask_first(force, "Restart the robot?", "Restart", self._recording_loss())
        self._work("starting", restart)

    def face_a_wall(self, force: bool = False) -> None:
        self._ask_to_start_anew(force)
        self._work("starting", partial(self._backend.start_virtual, "A bare room", BEFORE_A_WALL))

    # Setting up

    @in_thread
    def write_robot(
        self,
        board: str,
        sonars: int,
        driver: str | None = None,
        one_pin: bool = False,
        bluetooth: str | None = None,
        parts: dict[str, Kind] | None = None,
        force: bool = False,
    ) -> None:
        answers = {
            "board": board,
            "sonars": sonars,
            "driver": driver,
            "one_pin": one_pin,
            "bluetooth": bluetooth or None,
        }
        answers |= {part.name: (parts or {}).get(part.name) or None for part in PARTS}
        self._change_robot(describing.with_answers(self._robot_text(), answers), force)

    @in_thread
    def write_sizes(self, sizes: dict[str, int | str], force: bool = False) -> None:
        self._change_robot(describing.with_sizes(read_toml(self._backend.robot_path), sizes), force)

    @in_thread
    def write_robot_text(self, text: _Text, was: str, force: bool = False) -> None:
        """`was` is the text that the page began to edit."""
        has_changed = self._robot_text() not in (None, was)
        self._change_robot(Change(text, ["The file has changed since you began to edit it."] * has_changed), force)

    def check(self, hands: bool = False, clear: bool = False) -> None:
        """Clearing a fault needs no flash, which the fault might be in the way of."""
        built = self._backend.robot_file() if self._connection.is_connected and not clear else None
        if built and not self._connection.holds(built):
            raise BadInput(f"The board does not hold robot.toml as it is now; {Cure.FLASH} first.")
        self._work("checking", partial(setup.check, self._connection, hands=hands, clear=clear))

    def measure(self, force: bool = False) -> None:
        _ask_first(force, "Measure now?", "Measure", self._recording_loss())
        self._move("measuring", lambda _: setup.measure(self._connection, self._backend.robot_path))

    def report_on_board(self, force: bool = False) -> None:
        _ask_first(force, "Test the board now?", "Test it", self._recording_loss())
        self._work("reporting", partial(setup.power_on, self._connection))

    def _robot_text(self) -> str | None:
        return read_toml(path) if (path := self._backend.robot_path).exists() else None

    def _change_robot(self, change: Change, force: bool) -> None:
        """A virtual robot is built anew to match."""
        path, virtual = self._backend.robot_path, self._connection.virtual
        RobotFile.parse(change.text, path.name).wiring.check_memory()
        claim(path, force=True)
        losses = [*change.losses, *([self._recording_loss(), self._virtual_loss()] if virtual else [])]
        _ask_first(force, f"Change {path.name}?", "Change it", *losses)
        write_whole(path, change.text.encode(encoding_of(path.read_bytes()) if path.exists() else "utf-8", "replace"))
        self._backend.scan_folder()
        if virtual:
            self._work("starting", partial(self._backend.start_virtual, virtual.name, virtual.world))

    def _save(self, name: str, kind: str, text: str, force: bool, loss: str) -> None:
        """Only a file of the same kind is ever replaced."""
        if (path := self._folder.file(name, kind)).exists():
            self._folder.entry(name)
            _ask_first(force, f"Replace {name}?", "Replace", "The file is there already.", loss)
        claim(path, force=force)
        write_whole(path, text.encode(errors="replace"))
        self._backend.scan_folder()

    def _model(self, name: str) -> Path:
        """The name `default` is the ready model that suits the robot."""
        return ready_model(self._backend.robot().angles_deg) if name == _READY else self._folder.existing(name, "model")

    def _paused(self, name: str) -> Paused:
        if not (paused := self._connection.paused.get(name)):
            raise BadInput("That is no longer paused.")
        return paused

    def _virtual(self) -> VirtualHome:
        if not (virtual := self._connection.virtual):
            raise BadInput("This is for the virtual robot, and there is none.")
        return virtual

    def _change_places(self, change: Callable[[Session, Path | None], object]) -> None:
        def work() -> str:
            session = self._connection.session
            change(session, path := places.plan_file_in(self._folder.path, session))
            return f"{path.name} has this change too." if path else ""

        self._work("mapping", work)

    def _ask_to_start_anew(self, force: bool) -> None:
        _ask_first(force, "Start a new virtual robot?", "Start anew", self._recording_loss(), self._virtual_loss())

    def _recorded(self) -> str | None:
        return (self._state.sections.get("recording") or {}).get("name")

    def _refuse_while_recorded(self, name: str) -> None:
        if name == self._recorded():
            raise BadInput(f"{name} is being recorded; finish that first.")

    def _recording_loss(self) -> str:
        return f"This ends the recording of {name}." if (name := self._recorded()) else ""

    def _virtual_loss(self) -> str:
        return self._map_loss() if self._connection.virtual else ""

    def _map_loss(self, sent: WorldFile | None = None) -> str:
        """What only the board holds, less the marks that a plan which is `sent` would keep."""
        if not (where := self._connection.map.where):
            return ""
        kept = kept_marks(where, Spot(*sent.start), sent.places) if sent else {}
        filed = sent.places if sent else {}
        marks = [mark for mark, spot in where.marks.items() if mark not in kept and filed.get(mark) != spot[:2]]
        lost = ["the map that it explored"] if where.is_learned else []
        lost += [f"where you put {', '.join(marks)}"] if marks else []
        return f"The robot forgets {', and '.join(lost)}." if lost else ""

    def _work(self, name: str, work: Callable[[], object]) -> None:
        self._scheduler.start(Activity(name, self.page, lambda _: work()))

    def _move(self, name: str, work: Callable[[Activity], object], steer_deg: float | None = None) -> None:
        if not self._connection.is_connected:
            raise BadInput(NO_ROBOT)
        self._scheduler.start(Activity(name, self.page, work, steer_deg=steer_deg), self._stamp_s)
