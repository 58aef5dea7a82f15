"""A board's telemetry, one reading a slot, and the acknowledgements that keep it coming."""

import struct
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from noctule.link.board import Board
from noctule.link.port import Disconnected
from noctule.outcomes import guard_clause
from noctule_fw import codes
from noctule_fw.control.readings import STATUS_NAMES
from noctule_fw.link import protocol
from noctule_fw.link.telemetry import BATTERY_LAYOUT, LAYOUT, NAMES, NONE, PERCENT_BITS, POSE_LAYOUT, STEP_MV

STALE = "stale"
STATUSES = (*STATUS_NAMES, STALE)
_SILENCE_S = 4.0
_STALL_S = 0.12
WAIT_S = 0.05
HEALTHS = ("unknown", "rough", "sure", "lost")
TASKS = ("idle", "find", "look", "go", "explore", "return", "prove", "search", "rest", "learn", "check")
MISSIONS = ("idle", "going", "exploring", "returning", "arrived", "shut out", "lost", "moved")
_MISSION_OF_TASK = {
    "idle": "idle",
    "learn": "exploring",
    "explore": "exploring",
    "return": "returning",
    "check": "returning",
}
_MISSION_OF_CODE = {
    codes.ARRIVED: "arrived",
    codes.SHUT_OUT: "shut out",
    codes.MOVED: "moved",
    codes.SKIPPED: "arrived",
}
_POSE = struct.Struct("<" + POSE_LAYOUT)
_BATTERY = struct.Struct("<" + BATTERY_LAYOUT)
_FIRST_POSE = struct.Struct("<hhhB")  # in a run that release 0.2 saved, with one of MISSIONS last


class Mode(IntEnum):
    """What steers."""

    DISARMED = protocol.DISARMED
    MODEL = protocol.BY_MODEL
    HOST = protocol.BY_PERSON
    """A person or a program, by angles."""
    DUTY = protocol.BY_DUTY
    BUTTON = protocol.BY_BUTTON
    MISSION = protocol.BY_MISSION


@dataclass(frozen=True)
class Reading:
    """One slot. Up to `moving`, these are the fields of `noctule_fw.link.telemetry`, which describes them."""

    slot: int
    time_ms: int
    """The board's time since the first reading."""
    mode: Mode
    pinged: int | None
    bearing_deg: int
    decision: str
    """The model's class, or "" with no model that can drive."""
    steer_deg: int
    turned_deg: int | None
    moving: bool
    overridden: bool
    distances_mm: tuple[int | None, ...]
    """None unless the sonar's status is "ok"."""
    statuses: tuple[str, ...]
    lost: int
    """The slots that were missed just before this one."""
    x_m: float | None = None
    """Where the robot believes that it is on its plan. These are None if it has no plan."""
    y_m: float | None = None
    heading_deg: int | None = None
    mission: str | None = None
    """One of MISSIONS, which sums up the task, the health and how the last leg ended."""
    unix_time_s: float | None = field(default=None, compare=False)
    """This computer's clock when the reading came. None in a run that the board saved."""
    guard: str = ""
    """Why the guard overrode the steering, if it did."""
    task: str | None = None
    """One of TASKS."""
    health: str | None = None
    """One of HEALTHS: how far the pose can be trusted."""
    uncertainty_mm: int | None = None
    """The position's standard deviation, along x or y, whichever is more."""
    legs_done: int | None = None
    """Of the mission that is running, or that ran last."""
    battery_v: float | None = None
    """These are None unless the battery is wired to a pin."""
    battery_percent: int | None = None
    """From flat to fresh, by the voltage."""


def pose_fields(numbers: Sequence[int]) -> dict[str, Any]:
    """A reading's, from the numbers of POSE_LAYOUT."""
    x_mm, y_mm, heading_deg, uncertainty_mm, health, task, legs_done, code = numbers
    doing = "lost" if HEALTHS[health] == "lost" else _MISSION_OF_TASK.get(TASKS[task], "going")
    trust = {"health": HEALTHS[health], "uncertainty_mm": uncertainty_mm}
    work = {"mission": _MISSION_OF_CODE.get(code, doing), "task": TASKS[task], "legs_done": legs_done}
    return {"x_m": x_mm / 1000, "y_m": y_mm / 1000, "heading_deg": heading_deg} | trust | work


class FrameDecoder:
    """Makes readings of one robot's frames, in their order."""

    def __init__(self, sonars: list[str], slot_ms: int, classes: list[str], has_reasons: bool = True) -> None:
        self._has_reasons = has_reasons  # release 0.2 saved only whether the guard overrode
        self.describe(sonars, slot_ms, classes)
        self.zero_clock()

    def describe(self, sonars: list[str], slot_ms: int, classes: list[str]) -> None:
        self._layout, self._slot_ms, self._classes = struct.Struct(f"{LAYOUT}{len(sonars)}h"), slot_ms, classes
        self._sonars, self._is_warm = sonars, False

    def zero_clock(self) -> None:
        self._last: tuple[int, int] | None = None
        self._time_ms = 0

    def decode(self, frame: bytes, unix_time_s: float | None = None, gap_ms: int | None = None) -> Reading | None:
        """`gap_ms` is the time since the last reading, where a restart keeps the board's clock from telling it."""
        pose, battery = frame[self._layout.size :], {}
        if len(pose) % _POSE.size == _BATTERY.size:
            steps, percent = divmod(_BATTERY.unpack_from(pose)[0], 1 << PERCENT_BITS)
            pose, battery = pose[_BATTERY.size :], {"battery_v": steps * STEP_MV / 1000, "battery_percent": percent}
        pose_bytes = _POSE.size if self._has_reasons else _FIRST_POSE.size
        if len(frame) < self._layout.size or len(pose) not in (0, pose_bytes):
            return None
        numbers = self._layout.unpack_from(frame)
        raw, distances = dict(zip(NAMES, numbers, strict=False)), numbers[len(NAMES) :]
        statuses = tuple(STATUSES[max(0, -value)] for value in distances)
        # Until each sonar has had its turn, there is nothing to tell about it.
        self._is_warm = self._is_warm or STALE not in statuses or raw["mode"] != Mode.DISARMED
        lost = self._advance(raw["slot"], raw["time_ms"], gap_ms) if self._is_warm else -1
        if lost < 0:
            return None
        fields: dict[str, Any] = {name: None if number == NONE else number for name, number in raw.items()} | {
            "time_ms": self._time_ms,
            "mode": Mode(raw["mode"]),
            "pinged": raw["pinged"] if raw["pinged"] >= 0 else None,
            "decision": self._classes[raw["decision"]] if 0 <= raw["decision"] < len(self._classes) else "",
            "moving": bool(raw["moving"]),
            "overridden": bool(raw["guard"]),
            "guard": guard_clause(raw["guard"] * self._has_reasons, self._sonars),
        }
        fields |= battery
        if pose and self._has_reasons:
            fields |= pose_fields(_POSE.unpack(pose))
        elif pose:
            x_mm, y_mm, heading_deg, mission = _FIRST_POSE.unpack(pose)
            fields |= {"x_m": x_mm / 1000, "y_m": y_mm / 1000, "heading_deg": heading_deg, "mission": MISSIONS[mission]}
        distances_mm = tuple(value if value > 0 else None for value in distances)
        return Reading(**fields, distances_mm=distances_mm, statuses=statuses, lost=lost, unix_time_s=unix_time_s)

    def _advance(self, slot: int, ticks_ms: int, gap_ms: int | None) -> int:
        """Move the clock on, and return the slots lost: negative for a frame that came twice."""
        slots, elapsed_ms = 1, 0
        if self._last and gap_ms is None:
            elapsed_ms = (ticks_ms - self._last[1]) & protocol.COUNTER_MASK
            if not 0 < elapsed_ms < protocol.COUNTER_MASK // 2:
                return -1
            about = elapsed_ms // self._slot_ms
            slots = about + (slot - self._last[0] - about + 128) % 256 - 128
        elif self._last and gap_ms is not None:
            elapsed_ms, slots = gap_ms, max(2, gap_ms // self._slot_ms)
        self._last = slot, ticks_ms
        self._time_ms += elapsed_ms
        return slots - 1


class Telemetry:
    """The stream alone. `noctule.robot.session` adds commands, listeners and reconnecting."""

    def __init__(self, board: Board) -> None:
        self._checksum: int | None = None
        self._heard_at_s = 0.0
        self._boot_id = board.boot_id
        self._decoder = FrameDecoder([], 0, [])
        self.start(board)

    def start(self, board: Board) -> None:
        """Also to carry on after a pause, an upload or a new connection, with the gap counted as lost."""
        self.board, status = board, board.status()
        if self._checksum is None or self._checksum != status["checksums"].get("robot"):
            self.config, self._checksum = board.config(), status["checksums"]["robot"]
        pilot = self.config["pilot"]
        self._decoder.describe([sonar["name"] for sonar in pilot["sonars"]], pilot["slot_ms"], status["classes"])
        board.link.request(protocol.STREAM, b"\1")
        board.link.telemetry.clear()
        self._alive_at_s = self._read_at_s = board.link.port.time_s()
        self._owes_acknowledgement = False
        self._stall_s, self._stalls, self._command = 1.0, 0, b""

    def zero_clock(self) -> None:
        """The next reading is the first."""
        self._decoder.zero_clock()

    def unread_s(self) -> float:
        """How long the host has been busy with other things."""
        return self.board.link.port.time_s() - self._read_at_s

    def stop(self) -> None:
        """This also ends a drive by this host."""
        self.board.link.request(protocol.STREAM, b"\0", _SILENCE_S)

    def read(self, command: bytes = b"", wait_s: float = WAIT_S) -> list[Reading]:
        """What comes within `wait_s`. Raises Disconnected after a long silence.

        Only now are the last readings acknowledged, so that the `command` that they led to loses no slot.
        """
        link = self.board.link
        self._alive_at_s += self.unread_s()  # that was no silence of the board's
        if self._owes_acknowledgement or command != self._command:
            link.acknowledge(command)
            self._command = command
        was_answered = not link.telemetry and link.receive(wait_s) is not None
        self._owes_acknowledgement = bool(link.telemetry) or was_answered
        self._read_at_s = link.port.time_s()
        silence_s = self._read_at_s - self._alive_at_s
        if not link.telemetry:
            self._check_silence(silence_s)
            return []
        # An emulated board's slots are far apart, so what counts as a stall is learned.
        self._stall_s = max(_STALL_S, (self._stall_s + 3 * silence_s) / 2)
        self._alive_at_s, self._stalls = link.port.time_s(), 0
        frames = [link.telemetry.popleft() for _ in range(len(link.telemetry))]
        return [reading for frame in frames if (reading := self._decode(frame))]

    def _check_silence(self, silence_s: float) -> None:
        """The board may be waiting for an acknowledgement that was lost, or of frames that were."""
        link = self.board.link
        if silence_s > max(_SILENCE_S, 3 * self._stall_s):
            raise Disconnected(f"The board on {link.port.name} fell silent; check its power.")
        if silence_s > self._stall_s * (1 + self._stalls):
            self._stalls += 1
            link.ask_for_count()

    def _decode(self, frame: bytes) -> Reading | None:
        now_s = self.board.link.port.time_s()
        gap_ms = None if self._boot_id == self.board.boot_id else round(1000 * (now_s - self._heard_at_s))
        if reading := self._decoder.decode(frame, time.time(), gap_ms):
            self._boot_id, self._heard_at_s = self.board.boot_id, now_s
        return reading
