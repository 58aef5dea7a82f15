"""What the board does for each request."""

import json
import struct
from typing import TYPE_CHECKING, Any

from noctule_fw import codes
from noctule_fw.codes import Refusal
from noctule_fw.control import state as at
from noctule_fw.interfaces import Hardware
from noctule_fw.link import protocol
from noctule_fw.link.channel import Channel
from noctule_fw.link.protocol import BY_BUTTON, BY_DUTY, BY_MISSION, BY_MODEL, CONFIG, DISARMED, KEY, MODEL, PLAN
from noctule_fw.service.items import NAMES, StoredItems
from noctule_fw.service.upload import Upload
from noctule_fw.storage import store
from noctule_fw.storage.faults import Faults

if TYPE_CHECKING:  # these are loaded only when they are needed
    from noctule_fw.link.keyed_channel import KeyedChannel
    from noctule_fw.program.programs import Programs
    from noctule_fw.robot.cycle import Cycle
    from noctule_fw.robot.recorder import RunRecorder

KEPT_FREE_BYTES = 36_000  # for the garbage between two collections: 1 kB a slot, or 2 kB while a host watches
_KEPT_FOR_SIGNING_BYTES = 10_000
_FILES = {MODEL: "model", PLAN: "plan", protocol.RUN: "run", protocol.EXPLORED: "explored", protocol.PROGRAM: "program"}
_PROGRAMS = (protocol.PROGRAM, protocol.TRIAL)


class Server:
    def __init__(self, hardware: Hardware, build: bytes) -> None:
        self.hardware = hardware
        self.faults = Faults(hardware.files, hardware.watchdog.caused_reset)
        self.items = StoredItems(hardware)
        self.console = Channel(hardware.console, self)
        self.radio: KeyedChannel | None = None
        self.robot: Cycle | None = None
        self.recorder: RunRecorder | None = None  # only with a button, a model and heap to spare
        self.programs: Programs | None = None
        self.watcher: Channel | None = None  # who gets the telemetry, and may drive
        self.heard_at_ms = self.quiet_at_ms = hardware.clock.ticks_ms()
        self.late_slots = 0
        self._greeting = bytes([protocol.VERSION]) + hardware.random_bytes(4) + build
        self._radio_name = ""
        self._upload: Upload | None = None
        self._page, self._file_name, self._memory = b"", "", (0, 0)
        self._orders_module: Any = None

    def start(self) -> None:
        for item in (CONFIG, KEY, MODEL):  # the model last, so that it is what a short heap goes without
            self.items.load(item)
            self._apply(item)

    def is_armed(self) -> bool:
        return self.robot is not None and self.robot.supervisor.mode != DISARMED

    def report(self, code: int) -> None:
        """To the supervisor."""
        if self.robot:
            self.robot.supervisor.report(code)

    def save_results(self) -> None:
        """Of a run that explored, or that the button started. Writing stalls the chip, so the wheels must stand."""
        robot, navigator, recorder = self.robot, self.items.navigator, self.recorder
        if robot is None or self.is_armed():
            return
        if self.programs:
            self.programs.save_error()
        if navigator and navigator.is_drawing:
            try:
                navigator.keep_drawing()
            except OSError as error:
                self.faults.latch(codes.MAP_UNSAVED, str(error))
        if navigator and robot.navigator and robot.pilot.state[at.STANDING_MS] == at.COAST_MS:
            navigator.park()
        if recorder and recorder.pages:
            about = {
                "sonars": list(zip(robot.pilot.names, robot.pilot.config[at.ANGLE_DEG :])),
                "slot_ms": robot.pilot.slot_ms,
                "has_gyro": self.items.has_gyro,
                "classes": self._classes(),
                "ending": recorder.ending or robot.supervisor.ending,
                "fault": self.faults.reason,
            }
            recorder.save(about)

    def lost(self, channel: Channel) -> None:
        """Its host has gone."""
        if channel is self.watcher:
            self.watcher = None
            self.report(codes.HOST_LEFT)

    def acknowledged(self, channel: Channel, payload: bytes, is_news: bool) -> None:
        """Only one that tells of newly read bytes shows that its host is keeping up."""
        if channel is self.watcher and self.robot:
            self.heard_at_ms = self.quiet_at_ms if is_news else self.heard_at_ms
            self.robot.steer(payload, self.quiet_at_ms if is_news else None)

    def answer(self, channel: Channel, kind: int, payload: bytes) -> bytes:
        if kind in (protocol.HELLO, protocol.STOP) and self.items.navigator:  # a new host, or an end, calls them off
            self.items.navigator.orders = []
        if kind == protocol.HELLO:
            self.lost(channel)
            return self._greeting
        if kind == protocol.READ:
            return self._read(*_fields("<BH", payload))
        if kind == protocol.PREDICT:
            return self._predict(payload)
        if kind == protocol.PROBE:
            return self._wired_robot().probe(*_fields("<BB", payload))
        if kind == protocol.PARTS:
            if parts := self._wired_robot().parts:
                return parts.totals()
            raise Refusal(codes.NO_PARTS)
        if kind == protocol.STOP:
            self.report(codes.TOLD_TO_STOP)
        elif kind == protocol.STREAM:
            self._stream(channel, *_fields("<B", payload))
        elif kind == protocol.ARM:
            self._arm(channel, *_fields("<B", payload))
        elif kind == protocol.NAVIGATE:
            self._order(_fields(protocol.ORDER_LAYOUT, payload))
        elif kind == protocol.CLEAR_FAULT:
            self.report(codes.FAULT_CLEARED)
            self.faults.clear()
            if self.programs:
                self.programs.clear_error()
        elif protocol.BEGIN <= kind <= protocol.COMMIT:
            self._upload_step(channel, kind, payload)
        else:
            raise Refusal(codes.BAD_REQUEST)
        return b""

    def _wired_robot(self) -> "Cycle":
        if self.robot is None:
            raise Refusal(codes.NO_ROBOT_FILE)
        return self.robot

    def _stream(self, channel: Channel, is_wanted: int) -> None:
        self._wired_robot()
        if self.watcher and (is_wanted or channel is self.watcher):
            self.lost(self.watcher)
        if is_wanted:
            self.watcher = channel
            if self.items.network and not self.is_armed():
                self.items.network.forget()
            self.heard_at_ms = self.hardware.clock.ticks_ms()

    def _arm(self, channel: Channel, mode: int) -> None:
        if channel is not self.watcher or not (BY_MODEL <= mode <= BY_DUTY or mode == BY_MISSION):
            raise Refusal(codes.NOT_WATCHING)
        robot = self._wired_robot()
        self.save_results()
        takes_over = robot.supervisor.mode == BY_BUTTON
        robot.arm(mode)
        if takes_over and self.recorder:
            self.recorder.ending = (codes.TAKEN_OVER,)

    def _order(self, order: tuple[int, ...]) -> None:
        self._wired_robot()
        self.report(codes.NEW_ORDERS)
        self.save_results()
        if order[0] == protocol.EXPLORE and not self.items.navigator:
            self.items.needed_navigator()
            self._apply(PLAN)
        self._orders().take_order(self.items.navigator, *order)

    def _predict(self, payload: bytes) -> bytes:
        network = self.items.network
        if network is None:
            raise Refusal(codes.NO_MODEL)
        row = f"<{len(network.inputs)}h"
        size = struct.calcsize(row)
        if len(payload) % size or self.is_armed():
            raise Refusal(codes.DRIVING if self.is_armed() else codes.BAD_REQUEST)
        if not payload:  # the rows that follow are a new drive
            network.forget()
        return bytes(
            [network.decide_for(struct.unpack_from(row, payload, first)) for first in range(0, len(payload), size)]
        )

    def _read(self, item: int, offset: int) -> bytes:
        if item in _FILES:
            return self._part_of_file(_FILES[item], offset)
        if item in (protocol.PLACES, protocol.CELLS, protocol.HAZARDS):
            return self._of_the_map(item, offset)
        if item == protocol.OUTPUT:
            return self.programs.read_output() if self.programs else b"\0"
        if item == CONFIG:
            name = self.items.config_file
            return store.part(self.hardware.files, name, offset, protocol.MAX_PAYLOAD_BYTES) if name else b""
        if offset == 0:  # a page is made when its start is read, so that its parts belong together
            self._page = b""
            if item in (protocol.ROUTE, protocol.GUESSES, protocol.WHEREABOUTS):
                self._page = self._of_the_map(item, 0)
            elif item == protocol.STATUS:
                self._page = json.dumps(self._status()).encode()
            else:
                raise Refusal(codes.BAD_REQUEST)
        return self._page[offset : offset + protocol.MAX_PAYLOAD_BYTES]

    def _of_the_map(self, item: int, offset: int) -> bytes:
        self.save_results()
        page: bytes = self._orders().read(self.items.navigator, self.hardware.files, item, offset)
        return page

    def _part_of_file(self, name: str, number: int) -> bytes:
        """Part 0 chooses the file, and is its size. The heap may have no room for all of it."""
        files = self.hardware.files
        if self.is_armed():  # it takes too long
            raise Refusal(codes.DRIVING)
        if number == 0:
            self.save_results()
            self._file_name = store.newest(files, name, lambda found: store.check_seal(files, found))
        if self._file_name not in files.names():
            raise Refusal(codes.MISSING)
        with files.open(self._file_name) as file:
            if number == 0:
                return struct.pack("<I", file.seek(0, 2))
            file.seek((number - 1) * protocol.MAX_PAYLOAD_BYTES)
            return file.read(protocol.MAX_PAYLOAD_BYTES)

    def _classes(self) -> list[str]:
        network = self.items.network
        return [name for name, _ in network.classes] if network else []

    def _status(self) -> dict[str, Any]:
        robot, network = self.robot, self.items.network
        if not self.watcher and not self.is_armed():  # counting takes 0.4 s in a heap of 8 MB
            self.hardware.collect()
            self._memory = self.hardware.memory()
        used_bytes, free_bytes = self._memory
        checksums, navigator = dict(self.items.checksums), self.items.navigator
        if navigator and navigator.file_name:  # the board changes this file itself
            with self.hardware.files.open(navigator.file_name) as file:
                file.seek(-4, 2)
                checksums["plan"] = struct.unpack("<I", file.read())[0]
        channels = [self.console, self.radio] if self.radio else [self.console]
        return {
            "chip": self.hardware.kind,
            "virtual": self.hardware.virtual,
            "heap_bytes": used_bytes + free_bytes,
            "free_bytes": free_bytes,
            "checksums": checksums,
            "problems": self.items.problems,
            "classes": self._classes(),
            "decision_us": self.items.decision_us if network else None,
            "signals": network.signals if network else [],
            "cannot_drive": robot.model_problem if robot else (),
            "measured": robot.motors.are_measured if robot and robot.motors else None,
            "fault": self.faults.reason,
            "mode": robot.supervisor.mode if robot else DISARMED,
            "ending": robot.supervisor.ending if robot else (),
            "last_mode": robot.last_mode if robot else DISARMED,
            "button_refusal": robot.button_refusal if robot else (),
            "program": self.programs.status() if self.programs else None,
            "unsaved": self.recorder.problem if self.recorder else "",
            "late_slots": self.late_slots,
            "skipped": sum([channel.reader.skipped for channel in channels]),
            "dropped": sum([channel.dropped for channel in channels]),
        }

    def _upload_step(self, channel: Channel, kind: int, payload: bytes) -> None:
        self.report(codes.UPLOADING)
        self.save_results()  # before the files that describe them change, and to free the heap
        if self.robot:
            self.robot.upload.cancel() if kind == protocol.COMMIT else self.robot.upload.start()
        upload = self._upload
        try:
            if kind == protocol.BEGIN:
                self._begin(channel, *_fields("<BI", payload))
            elif upload is None:
                raise Refusal(codes.BROKEN_UPLOAD)
            elif kind == protocol.CHUNK:
                upload.add(_fields("<I", payload[:4])[0], payload[4:])
            else:
                self._commit(upload)
        except (OSError, MemoryError) as error:
            raise store.refusal_for(error)

    def _begin(self, channel: Channel, item: int, size: int) -> None:
        if (item not in NAMES and item != protocol.PLACES and item not in _PROGRAMS) or (
            item == KEY and not channel.trusted
        ):
            raise Refusal(codes.NOT_OVER_THIS_LINK)
        abandoned, self._upload = self._upload, None
        if abandoned:
            abandoned.close()
        self._upload = Upload(self.hardware.files, item, size)

    def _commit(self, upload: Upload) -> None:
        self._upload = None
        if not upload.close():
            raise Refusal(codes.BROKEN_UPLOAD)
        if upload.item == protocol.PLACES:
            self._orders().adopt_places(self.items.navigator, self.hardware.files)
            return
        if upload.item in _PROGRAMS:
            self._wired_robot()
            programs = self._needed_programs()
            try:
                programs.adopt_upload(upload.item == protocol.TRIAL)
            finally:
                self._apply(upload.item)
            programs.start_trial()
            return
        if self.robot and upload.item == MODEL:
            self.robot.use(None)
        try:
            self.items.adopt_upload(upload.item)
        finally:
            self._apply(upload.item)

    def _apply(self, item: int) -> None:
        if item == CONFIG:
            self._wire_robot()
            if not (self.items.navigator and self.items.navigator.home and self.items.has_gyro):
                self.items.load(PLAN)
        if item == CONFIG or item in _PROGRAMS:
            self._serve_programs()
        if self.robot:
            self.robot.use(self.items.network)
            self.robot.navigator = self.items.navigator
        if self.items.navigator and not self._orders_module:  # now, as an import makes the next collection slow
            from noctule_fw.service import orders

            self._orders_module = orders
        name = self.items.radio_name if self.items.key else ""
        if name != self._radio_name or item == KEY:
            self._tune_radio(name)
        self.hardware.collect()  # the first after an import is slow
        self._fit_recorder()
        self._memory = self.hardware.memory()

    def _needed_programs(self) -> "Programs":
        if not self.programs:
            try:
                from noctule_fw.program.programs import Programs
            except MemoryError:
                raise Refusal(codes.TOO_BIG)
            self.programs = Programs(self.hardware)
        return self.programs

    def _serve_programs(self) -> None:
        """Their code is loaded only for a program, a mission, or the error that a program has left."""
        files, items = self.hardware.files, self.items
        has_files = store.has(files, "program") or store.has(files, "error")
        items.problems.pop("program", ())
        if self.programs or items.has_mission or has_files or self.hardware.watchdog.blames_program:
            try:
                programs = self._needed_programs()
                programs.serve(self.robot, items.config_file)
                if programs.explores and items.has_gyro:
                    items.needed_navigator()
            except Refusal as refusal:
                items.problems["program"] = refusal.args

    def _orders(self) -> Any:  # noqa: ANN401
        if not (self._orders_module and self.items.has_gyro):
            raise Refusal(codes.NO_PLAN if self.items.has_gyro else codes.NO_GYRO)
        return self._orders_module

    def _fit_recorder(self) -> None:
        """To the heap that is free now. Its code is loaded here, as the watchdog would not wait for that."""
        if not (self.robot and self.items.network):
            return
        self.hardware.collect()
        spare_bytes = self.hardware.spare_bytes(KEPT_FREE_BYTES + (_KEPT_FOR_SIGNING_BYTES if self.radio else 0))
        if spare_bytes > 0 and not self.recorder and self.robot.button_pin:
            from noctule_fw.robot.recorder import RunRecorder

            self.recorder = RunRecorder(self.hardware.files)
            self._fit_recorder()
        elif self.recorder:
            self.recorder.fit(spare_bytes)

    def _wire_robot(self) -> None:
        old, self.robot, self.recorder, self.watcher = self.robot, None, None, None
        config, self.items.config = self.items.config, None
        if config:
            try:
                from noctule_fw.robot.cycle import Cycle

                self.robot = Cycle(self.hardware, config, self.faults)
                if old:
                    self.robot.take_over_from(old)
            except Exception as error:  # whatever it is, the board must stay reachable for a better file
                self.items.problems["robot"] = codes.UNSUITED, repr(error)

    def _tune_radio(self, name: str) -> None:
        if self.radio:
            self.lost(self.radio)
            self.radio.radio.close()
        self.radio, self._radio_name = None, name
        self.items.problems.pop("radio", ())
        if name and self.items.key:
            try:
                from noctule_fw.link.keyed_channel import KeyedChannel

                self.radio = KeyedChannel(self.hardware.radio(name), self, self.hardware, self.items.key)
            except Exception as error:
                self.items.problems["radio"] = codes.RADIO_FAILED, repr(error)


def _fields(layout: str, payload: bytes) -> tuple[int, ...]:
    if len(payload) != struct.calcsize(layout):
        raise Refusal(codes.BAD_REQUEST)
    return struct.unpack(layout, payload)
