"""The button's program and the one that a host tries out: loading, starting and stopping them, and their last error."""

import json
from typing import Any

from noctule_fw import codes
from noctule_fw.interfaces import Hardware, Reason
from noctule_fw.program.run import Run
from noctule_fw.robot.arming import HOLD_MS
from noctule_fw.robot.cycle import Cycle
from noctule_fw.storage import store

OUTPUT_BYTES = 60  # so that an answer and its repeat fit the window of a robot that is armed
_ERROR_BLINK_MS = 256
_LONGEST_HEADING_BYTES = 200
_USUAL_LIMITS_MS = (120_000, 480_000)  # what a robot file with no limit gives a wander and an exploration
_LONGEST_LIMIT_MS = 3_600_000


class Programs:
    """A program is held as its name, and its file or else its source. The ready-made one has no name or file."""

    def __init__(self, hardware: Hardware) -> None:
        self.run: Run | None = None  # while one runs
        self.explores = False  # so it needs a navigator, even with no plan
        self.problem: Reason = ()  # why the stored one cannot be used
        self._hardware, self._files = hardware, hardware.files
        self._cycle: Cycle | None = None
        self._stored: tuple[str, str, str] | None = None
        self._trial: tuple[str, str, str] | None = None
        self._last: Run | None = None
        self._name = ""  # of the last to start
        self._limit_ms = self._own_limit_ms = 0  # for the ready-made one, and for a user's own
        self._pressed_ms = self._blink_ms = 0
        self._is_stepping = self._is_unsaved = False
        self._error: list[Any] = []  # the program's name, the line, and a reason
        hardware.watchdog.program_mark(False)
        if hardware.watchdog.blames_program:
            hardware.watchdog.blames_program = False
            self._error, self._is_unsaved = ["", 0, codes.PROGRAM_HUNG], True
        elif store.has(self._files, "error"):
            try:
                self._error = store.newest(self._files, "error", lambda name: json.loads(self._read(name)))
            except codes.Refusal:
                pass

    def serve(self, cycle: Cycle | None, config_file: str) -> None:
        """After a new robot file or a new program."""
        self._last = self._last if cycle is self._cycle else None
        self._cycle, self._stored, self.problem = cycle, None, ()
        if not cycle:
            return
        cycle.programs, cycle.supervisor.listener = self, self._hear
        config = json.loads(self._read(config_file))
        mission, self._limit_ms = config.get("mission"), config["run_limit_ms"]
        if store.has(self._files, "program"):
            try:
                self._stored = store.newest(self._files, "program", self._load)
            except codes.Refusal as refusal:
                self.problem = refusal.args
        elif mission:
            errand = f"explore({self._limit_ms // 1000})" if mission == "explore" else f"go(*{mission!r})"
            self._stored = "", "", "async def main(robot):\n await robot." + errand
            self.explores = self.explores or mission == "explore"
        self._own_limit_ms = self._limit_ms
        if self._limit_ms in _USUAL_LIMITS_MS and not config.get("limit_is_chosen"):
            self._own_limit_ms = _LONGEST_LIMIT_MS

    def adopt_upload(self, is_trial: bool) -> None:
        """One with no name takes the stored program away."""
        try:
            self._hardware.interpreter().vet(store.UPLOAD)
            program = self._load(store.UPLOAD)
            if is_trial:
                self._trial = program
            elif program[0]:
                store.adopt(self._files, store.UPLOAD, "program")
            else:
                store.remove(self._files, "program")
            self.clear_error()
        except (ValueError, OSError, MemoryError) as error:
            raise store.refusal_for(error)

    def start_trial(self) -> None:
        trial, self._trial = self._trial, None
        if trial:
            self._start(trial, True)

    def take_hold(self) -> bool:
        """False if the button has no program, so that the robot should wander."""
        if self.run:
            self.run.moves.awaits_hold = False
        elif self._stored:
            self._start(self._stored, False)
        elif self.problem and self._cycle:
            self._cycle.button_refusal = self.problem
        else:
            self.clear_error()
            return False
        return True

    def step(self, elapsed_ms: int) -> None:
        """After each slot."""
        cycle, run = self._cycle, self.run
        assert cycle
        cycle.listens = self._pressed_ms > 0  # so that the distances are fresh when a press has become a hold
        if cycle.listens:
            self._pressed_ms -= elapsed_ms
        if not run:
            if self._blink_ms:
                self._blink_ms = self._blink_ms % (2 * _ERROR_BLINK_MS) + elapsed_ms
                cycle.light = self._blink_ms < _ERROR_BLINK_MS
        elif not run.sleeps_through(elapsed_ms):
            cycle.listens = True
            self._step_run(run, elapsed_ms)

    def take_blame(self, error: Exception) -> bool:
        """For an error in the firmware, if a program has left it no heap. That program then ends."""
        run = self.run
        if not (run and isinstance(error, MemoryError)):
            return False
        run.forget()
        run.fail((codes.PROGRAM_TOO_BIG,))
        self._end(run)
        return True

    def read_output(self) -> bytes:
        """A byte that tells whether more may come, and what was printed. Asking keeps a host's program going."""
        run = self._last
        if not run:
            return b"\0"
        part, run.output, run.silent_ms = run.output[:OUTPUT_BYTES], run.output[OUTPUT_BYTES:], 0
        return bytes([bool(self.run or run.output)]) + part

    def status(self) -> dict[str, Any]:
        return {
            "stored": self._stored[0] if self._stored else "",
            "running": bool(self.run),
            "ending": self._last.ending if self._last else (),
            "error": self._error,
        }

    def save_error(self) -> None:
        """Writing stalls the chip, so the wheels must stand."""
        if self._is_unsaved:
            self._is_unsaved = False
            try:
                store.save(self._files, "error", [json.dumps(self._error).encode()])
            except OSError:  # a full flash: it then lasts until a reset
                pass

    def clear_error(self) -> None:
        if self._error:
            self._error, self._is_unsaved, self._blink_ms = [], False, 0
            store.remove(self._files, "error")
        if self._cycle:
            self._cycle.light = None

    def _read(self, name: str) -> bytes:
        """With no second copy, which a navigating Pico W may have no room for."""
        return store.part(self._files, store.check_seal(self._files, name), 0, 1 << 16)

    def _load(self, file_name: str) -> tuple[str, str, str]:
        """Its first line is a JSON list of its name, and whether it explores."""
        with self._files.open(store.check_seal(self._files, file_name)) as file:
            heading = json.loads(file.readline(_LONGEST_HEADING_BYTES))
        if not (isinstance(heading, list) and len(heading) == 2 and isinstance(heading[0], str)):
            raise codes.Refusal(codes.UNKNOWN_FORMAT)
        self.explores = self.explores or bool(heading[1])
        return heading[0], file_name, ""

    def _start(self, program: tuple[str, str, str], is_hosted: bool) -> None:
        assert self._cycle
        self.clear_error()
        self._cycle.button_refusal, self._name = (), program[0]
        limit_ms = self._own_limit_ms if self._name else self._limit_ms
        self.run = self._last = Run(self._hardware, self._cycle, program[1], program[2], limit_ms, is_hosted)
        self._hardware.watchdog.program_mark(bool(self._name))

    def _step_run(self, run: Run, elapsed_ms: int) -> None:
        self._is_stepping = True
        try:
            run.step(elapsed_ms)
        finally:
            self._is_stepping = False
        if run.ending:
            self._end(run)

    def _hear(self, reason: Reason) -> None:
        """What would end a button's run ends a program too, even one that waits. But the robot's own troubles only
        fail the move that meets them, and a program that awaits a hold is not stopped by its press.
        """
        run, code = self.run, reason[0]
        if code == codes.BUTTON_PRESSED:
            self._pressed_ms = 2 * HOLD_MS
            if run and run.moves.awaits_hold:
                return
        if run and not self._is_stepping and (code >= codes.BUTTON_PRESSED or code == codes.FAULT):
            run.ending = reason
            self._end(run)

    def _end(self, run: Run) -> None:
        cycle, self.run = run.moves.cycle, None
        # A silent host by itself would not end a run of the button's kind.
        code = codes.PROGRAM_ENDED if run.ending[0] == codes.HOST_SILENT else run.ending[0]
        cycle.supervisor.report(codes.PROGRAM_FAILED if run.has_failed else code)
        cycle.settling.start()
        run.close()
        self._hardware.watchdog.program_mark(False)
        if run.has_failed and self._name:
            self._error, self._is_unsaved, self._blink_ms = [self._name, run.line] + list(run.ending), True, 1
        elif run.has_failed and run.moves.follows_hold:
            cycle.button_refusal = run.ending
