"""What the board does for each request."""

import json
import struct

from noctule_fw.link import protocol
from noctule_fw.link.channel import Channel
from noctule_fw.link.protocol import (
    BY_BUTTON,
    BY_DUTY,
    BY_MISSION,
    BY_MODEL,
    CONFIG,
    DISARMED,
    KEY,
    MODEL,
    PLAN,
    Refusal,
)
from noctule_fw.service.holdings import NAMES, Holdings
from noctule_fw.service.upload import Upload
from noctule_fw.storage import store
from noctule_fw.storage.faults import Faults

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from noctule_fw.interfaces import Hardware
    from noctule_fw.link.keyed_channel import KeyedChannel
    from noctule_fw.robot.cycle import Cycle
    from noctule_fw.robot.recorder import RunRecorder

_KEPT_FREE_BYTES = 36_000  # for the garbage between two collections: 1 kB a slot, or 2 kB while a host watches
_KEPT_FOR_SIGNING_BYTES = 10_000


class Station:
    def __init__(self, hardware: "Hardware", build: bytes) -> None:
        self.hardware = hardware
        self.faults = Faults(hardware.files, hardware.watchdog.caused_reset)
        self.holdings = Holdings(hardware)
        self.console = Channel(hardware.console, self)
        self.radio: KeyedChannel | None = None
        self.robot: Cycle | None = None
        self.recorder: RunRecorder | None = None  # only with a button, a model and heap to spare
        self.watcher: Channel | None = None  # who gets the telemetry, and may drive
        self.heard_at_ms = self.quiet_at_ms = hardware.clock.ticks_ms()
        self.late_slots = 0
        self._greeting = bytes([protocol.VERSION]) + hardware.random_bytes(4) + build
        self._radio_name: str | None = None
        self._upload: Upload | None = None
        self._page = b""
        self._file_name = ""
        self._missions_module: Any = None

    def start(self) -> None:
        for item in (CONFIG, KEY, MODEL):  # the model last, so that it is what a short heap goes without
            self.holdings.load(item)
            self._apply(item)

    def is_armed(self) -> bool:
        return self.robot is not None and self.robot.arming.mode != DISARMED

    def stop(self, reason: str) -> None:
        if self.robot and self.is_armed():
            self.robot.stop(reason)

    def save_results(self) -> None:
        """Of a run that the button started. Writing to the flash stalls the chip, so the wheels must stand."""
        robot, navigator, recorder = self.robot, self.holdings.navigator, self.recorder
        if robot is None or self.is_armed():
            return
        if navigator and navigator.is_unsaved:
            navigator.is_unsaved = False
            if navigator.has_explored():
                try:
                    store.save(self.hardware.files, "plan", [navigator.plan()])
                except OSError as error:
                    self.faults.latch("it could not save its map: " + repr(error))
            else:  # it was stopped at once, so the plan that it had stays
                self.holdings.load(PLAN)
        if recorder and recorder.pages and (config := self.holdings.config):
            about = {
                "sonars": [(sonar["name"], sonar["angle_deg"]) for sonar in config["pilot"]["sonars"]],
                "slot_ms": robot.pilot.slot_ms,
                "has_gyro": self.holdings.has_gyro(),
                "classes": self._classes(),
                "ending": recorder.ending or self.faults.reason or robot.arming.stop_reason,
            }
            recorder.save(about)

    def lost(self, channel: Channel) -> None:
        """Its host has gone. A run that the button started goes on."""
        if channel is self.watcher:
            self.watcher = None
            if self.robot and self.robot.arming.mode != BY_BUTTON:
                self.stop("the host left")

    def acknowledged(self, channel: Channel, payload: bytes, is_news: bool) -> None:
        """Only one that tells of newly read bytes shows that its host is keeping up."""
        if channel is self.watcher and self.robot:
            self.heard_at_ms = self.quiet_at_ms if is_news else self.heard_at_ms
            self.robot.steer(payload, self.quiet_at_ms if is_news else None)

    def answer(self, channel: Channel, kind: int, payload: bytes) -> bytes:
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
            raise Refusal("its robot.toml has no bumpers, encoders or gyro")
        if kind == protocol.STOP:
            self.stop("it was told to stop")
        elif kind == protocol.STREAM:
            self._stream(channel, *_fields("<B", payload))
        elif kind == protocol.ARM:
            self._arm(channel, *_fields("<B", payload))
        elif kind == protocol.NAVIGATE:
            self._order(_fields(protocol.ORDER_LAYOUT, payload))
        elif kind == protocol.CLEAR_FAULT:
            self.stop("its fault was cleared")
            self.faults.clear()
        elif protocol.BEGIN <= kind <= protocol.COMMIT:
            self._upload_step(channel, kind, payload)
        else:
            raise Refusal("it does not know that request")
        return b""

    def _wired_robot(self) -> "Cycle":
        if self.robot is None:
            raise Refusal(f"its robot file {self.holdings.problems['robot']}; flash a robot.toml from `noctule init`")
        return self.robot

    def _stream(self, channel: Channel, is_wanted: int) -> None:
        self._wired_robot()
        if self.watcher and (is_wanted or channel is self.watcher):
            self.lost(self.watcher)
        if is_wanted:
            self.watcher = channel
            if self.holdings.network and not self.is_armed():
                self.holdings.network.forget()
            self.heard_at_ms = self.hardware.clock.ticks_ms()

    def _arm(self, channel: Channel, mode: int) -> None:
        if channel is not self.watcher or not (BY_MODEL <= mode <= BY_DUTY or mode == BY_MISSION):
            raise Refusal("only the host that reads its telemetry may drive")
        robot = self._wired_robot()
        self.save_results()
        takes_over = robot.arming.mode == BY_BUTTON
        robot.arm(mode)
        if takes_over and self.recorder:
            self.recorder.ending = "a host took over"

    def _order(self, order: tuple[int, ...]) -> None:
        robot = self._wired_robot()
        if not self.holdings.has_gyro():
            raise Refusal(protocol.NO_GYRO)
        self.stop("it was given new orders")
        self.save_results()
        try:
            self._missions().take_order(self.holdings, *order)
        except MemoryError:
            raise Refusal("it has too little memory to find its way; flash a smaller model, or turn Bluetooth off")
        finally:
            robot.follow(self.holdings.navigator)
        if order[0] == protocol.EXPLORE:  # which may have loaded the navigator
            self._fit_recorder()

    def _predict(self, payload: bytes) -> bytes:
        network = self.holdings.network
        if network is None:
            raise Refusal(f"its model {self.holdings.problems['model']}; flash one")
        row = f"<{len(network.inputs)}h"
        size = struct.calcsize(row)
        if len(payload) % size or self.is_armed():
            raise Refusal("it is driving" if self.is_armed() else "the rows do not fit its model")
        if not payload:  # the rows that follow are a new drive
            network.forget()
        return bytes([network.decide_for(struct.unpack_from(row, payload, at)) for at in range(0, len(payload), size)])

    def _read(self, item: int, offset: int) -> bytes:
        """A page is made when its start is read, so that its parts belong together. The map's cells are always live."""
        if offset == 0 or item in (MODEL, protocol.CELLS, protocol.RUN):
            self._page = b""
            self._page = self._new_page(item, offset)
            offset = 0
        return bytes(self._page[offset : offset + protocol.MAX_PAYLOAD_BYTES])

    def _new_page(self, item: int, offset: int) -> bytes:
        if item in (MODEL, PLAN, protocol.RUN) and self.is_armed():  # they take too long
            raise Refusal("it is driving")
        if item == protocol.RUN or (item == MODEL and self.holdings.network):
            return self._part_of_file(NAMES.get(item, "run"), offset)
        if PLAN <= item <= protocol.ROUTE:
            if not self.holdings.navigator:
                raise Refusal(protocol.NO_PLAN if self.holdings.has_gyro() else protocol.NO_GYRO)
            self.save_results()
            page: bytes = self._missions().read(self.holdings, item, offset)
            return page
        if item > CONFIG or item == MODEL:
            raise Refusal("it has no such thing to read")
        return json.dumps(self.holdings.config if item == CONFIG else self._status()).encode()

    def _part_of_file(self, name: str, number: int) -> bytes:
        """Part 0 chooses the file, and is its size. The heap may have no room for all of it."""
        files = self.hardware.files
        if number == 0:
            self.save_results()
            self._file_name = store.newest_sealed(files, name)
        if self._file_name not in files.names():
            raise Refusal("it has no run saved; one needs a model, spare memory, and its button held for a second")
        with files.open(self._file_name) as file:
            if number == 0:
                return struct.pack("<I", file.seek(0, 2))
            file.seek((number - 1) * protocol.MAX_PAYLOAD_BYTES)
            return file.read(protocol.MAX_PAYLOAD_BYTES)

    def _classes(self) -> list[str]:
        network = self.holdings.network
        return [name for name, _ in network.classes] if network else []

    def _status(self) -> "dict[str, Any]":
        robot, network = self.robot, self.holdings.network
        if not self.watcher and not self.is_armed():
            self.hardware.collect()
        used_bytes, free_bytes = self.hardware.memory()
        channels = [self.console, self.radio] if self.radio else [self.console]
        return {
            "chip": self.hardware.kind,
            "virtual": self.hardware.virtual,
            "heap_bytes": used_bytes + free_bytes,
            "free_bytes": free_bytes,
            "checksums": self.holdings.checksums,
            "problems": self.holdings.problems,
            "classes": self._classes(),
            "decision_us": self.holdings.decision_us if network else None,
            "signals": network.signals if network else [],
            "cannot_drive": robot.model_problem if robot else "",
            "measured": robot.motors.are_measured if robot and robot.motors else None,
            "fault": self.faults.reason,
            "mode": robot.arming.mode if robot else DISARMED,
            "stop_reason": robot.arming.stop_reason if robot else "",
            "unsaved": self.recorder.problem if self.recorder else "",
            "late_slots": self.late_slots,
            "skipped": sum([channel.reader.skipped for channel in channels]),
            "dropped": sum([channel.dropped for channel in channels]),
        }

    def _upload_step(self, channel: Channel, kind: int, payload: bytes) -> None:
        self.stop("an upload began")
        self.save_results()  # before the files that describe them change, and to free the heap
        if self.robot:
            self.robot.arming.note_upload(kind != protocol.COMMIT)
        upload = self._upload
        try:
            if kind == protocol.BEGIN:
                self._begin(channel, *_fields("<BI", payload))
            elif upload is None:
                raise Refusal("no upload was begun")
            elif kind == protocol.CHUNK:
                upload.add(_fields("<I", payload[:4])[0], payload[4:])
            else:
                self._commit(upload)
        except OSError as error:
            raise Refusal(f"its file system failed with {error}; delete some of its files")

    def _begin(self, channel: Channel, item: int, size: int) -> None:
        if item not in NAMES or (item == KEY and not channel.trusted):
            raise Refusal("it does not take that over this link")
        abandoned, self._upload = self._upload, None
        if abandoned:
            abandoned.close()
        self._upload = Upload(self.hardware.files, item, size)

    def _commit(self, upload: Upload) -> None:
        self._upload = None
        if not upload.close():
            raise Refusal("the upload is not whole")
        if self.robot and upload.item == MODEL:
            self.robot.use(None)
        try:
            self.holdings.adopt_upload(upload.item)
        finally:
            self._apply(upload.item)

    def _apply(self, item: int) -> None:
        if item == CONFIG:
            self._wire_robot()
            navigator = self.holdings.navigator
            if not (navigator and navigator.places and self.holdings.has_gyro()):
                self.holdings.load(PLAN)
            elif navigator.knows_heading():  # the new parts feel nothing until they are zeroed
                navigator.lose_track(True)
        if self.robot:
            self.robot.use(self.holdings.network)
            self.robot.follow(self.holdings.navigator)
        if self.holdings.navigator:
            self._missions()
        name = self.holdings.config.get("bluetooth") if self.holdings.config and self.holdings.key else None
        if name != self._radio_name or item == KEY:
            self._tune_radio(name)
        self.hardware.collect()  # the first after an import is slow
        self._fit_recorder()

    def _missions(self) -> "Any":  # noqa: ANN401
        """Imported once, and not while driving: an import makes the next collection slow."""
        if not self._missions_module:
            from noctule_fw.service import missions

            self._missions_module = missions
            self.hardware.collect()
        return self._missions_module

    def _fit_recorder(self) -> None:
        """To the heap that is free now. Its code is loaded here, as the watchdog would not wait for that."""
        if not (self.robot and self.holdings.network and self.holdings.config):
            return
        self.hardware.collect()
        spare_bytes = self.hardware.memory()[1] - _KEPT_FREE_BYTES - (_KEPT_FOR_SIGNING_BYTES if self.radio else 0)
        if spare_bytes > 0 and not self.recorder and self.holdings.config["button"] is not None:
            from noctule_fw.robot.recorder import RunRecorder

            self.recorder = RunRecorder(self.hardware.files)
            self._fit_recorder()
        elif self.recorder:
            self.recorder.fit(spare_bytes)

    def _wire_robot(self) -> None:
        self.robot = self.recorder = self.watcher = None
        if self.holdings.config:
            try:
                from noctule_fw.robot.cycle import Cycle  # a board that only predicts saves the time and the memory

                self.robot = Cycle(self.hardware, self.holdings.config, self.faults)
                if self.holdings.config.get("mission") == "explore":
                    self._order((protocol.EXPLORE, 0, 0, 0))  # for no time: this only loads the navigator
            except Exception as error:  # whatever it is, the board must stay reachable for a better file
                self.holdings.problems["robot"] = f"does not suit this board ({error!r})"

    def _tune_radio(self, name: str | None) -> None:
        if self.radio:
            self.lost(self.radio)
            self.radio.radio.close()
        self.radio, self._radio_name = None, name
        self.holdings.problems.pop("radio", "")
        if name and self.holdings.key:
            try:
                from noctule_fw.link.keyed_channel import KeyedChannel

                self.radio = KeyedChannel(self.hardware.radio(name), self, self.hardware, self.holdings.key)
            except Exception as error:
                self.holdings.problems["radio"] = f"did not start ({error!r})"


def _fields(layout: str, payload: bytes) -> tuple[int, ...]:
    if len(payload) != struct.calcsize(layout):
        raise Refusal("the request has the wrong length")
    return struct.unpack(layout, payload)
