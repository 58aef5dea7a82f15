"""A board's telemetry, one reading a slot, and the acknowledgements that keep it coming."""

import struct
from contextlib import suppress
from dataclasses import dataclass

from noctule.errors import BadInput, Failure
from noctule.link.board import Board
from noctule.link.port import Disconnected
from noctule_fw.control.readings import STATUS_NAMES
from noctule_fw.control.signals import OF_THE_BEARING
from noctule_fw.control.wheel_law import SPIN_DEG
from noctule_fw.link import protocol

STALE = "stale"
_STATUSES = (*STATUS_NAMES, STALE)
_SILENCE_S = 4.0
_STALL_S = 0.12
_WAIT_S = 0.05


@dataclass(frozen=True)
class Reading:
    time_ms: int
    """The board's time since the first reading."""
    lost: int
    """The slots that were missed just before this one."""
    distances_mm: tuple[int | None, ...]
    statuses: tuple[str, ...]
    pinged: int | None
    """The sonar whose distance is new."""
    mode: int
    moving: bool
    overridden: bool
    bearing_deg: int
    decision: str
    """The model's class, or "" with no model that can drive."""
    steer_deg: int
    """The person's or the model's."""
    turned_deg: int | None
    """The angle whose turn the wheels made, which is the guard's while it turns away. None if nothing steered."""


class Telemetry:
    """`command` goes to the board with every acknowledgement; protocol.py says what it means in each mode."""

    def __init__(self, board: Board) -> None:
        self.config = board.config()
        self.sonars: list[tuple[str, int]] = [(s["name"], s["angle_deg"]) for s in self.config["pilot"]["sonars"]]
        self.command = (0, 0)
        self._layout = struct.Struct(f"{protocol.TELEMETRY_HEAD}{len(self.sonars)}h")
        self._last: tuple[int, int] | None = None
        self._time_ms = 0
        self._heard_at_s = 0.0
        self._boot_id = board.boot_id
        self.start(board)

    def start(self, board: Board) -> None:
        """Also to carry on over a new connection, with the gap counted as lost."""
        self.board = board
        status = board.status()
        self._classes, self._cannot_drive = status["classes"], status["cannot_drive"]
        self.reads_bearing = not set(OF_THE_BEARING).isdisjoint(status["signals"])
        board.link.request(protocol.STREAM, b"\1")
        board.link.telemetry.clear()
        self._alive_at_s = board.link.port.time_s()
        self._is_warm = False
        self._stall_s, self._stalls = 1.0, 0

    def stop(self) -> None:
        """This also ends a drive by this host."""
        self.board.link.request(protocol.STREAM, b"\0", _SILENCE_S)

    def leave(self) -> None:
        """As `stop`, for any way out: a board that cannot be told stops by itself, when its lease ends."""
        with suppress(Failure):
            self.stop()

    def arm(self, mode: int) -> None:
        """The wheels may turn from now on, for as long as `read` is called at least every 400 ms."""
        if mode == protocol.BY_MODEL and self._cannot_drive:
            raise BadInput(f"The board's model {self._cannot_drive}.")
        self.command = (0, 0)
        self.board.link.request(protocol.ARM, bytes([mode]))
        self.board.link.telemetry.clear()

    def read(self) -> list[Reading]:
        """What has come, within a twentieth of a second. Raises Disconnected after a long silence."""
        link = self.board.link
        was_answered = not link.telemetry and link.receive(_WAIT_S) is not None
        if link.telemetry or was_answered:
            link.acknowledge(*self.command)
        silence_s = link.port.time_s() - self._alive_at_s
        if not link.telemetry:
            self._bear(silence_s)
            return []
        # An emulated board's slots are far apart, so what counts as a stall is learned.
        self._stall_s = max(_STALL_S, (self._stall_s + 3 * silence_s) / 2)
        self._alive_at_s, self._stalls = link.port.time_s(), 0
        frames = [link.telemetry.popleft() for _ in range(len(link.telemetry))]
        readings = (self._decode(frame) for frame in frames if len(frame) == self._layout.size)
        return [reading for reading in readings if reading]

    def _bear(self, silence_s: float) -> None:
        """The board may be waiting for an acknowledgement that was lost, or of frames that were."""
        link = self.board.link
        if silence_s > max(_SILENCE_S, 3 * self._stall_s):
            raise Disconnected(f"The board on {link.port.name} fell silent; check its power.")
        if silence_s > self._stall_s * (1 + self._stalls):
            self._stalls += 1
            link.ask_for_count()

    def _decode(self, frame: bytes) -> Reading | None:
        slot, ticks_ms, mode, flags, pinged, label, bearing_deg, steer_deg, *values = self._layout.unpack(frame)
        statuses = tuple(_STATUSES[max(0, -value)] for value in values)
        # Until each sonar has had its turn, there is nothing to tell about it.
        self._is_warm = self._is_warm or STALE not in statuses or mode != protocol.DISARMED
        if not self._is_warm:
            return None
        lost = self._advance(slot, ticks_ms)
        if lost < 0:
            return None
        return Reading(
            self._time_ms,
            lost,
            tuple(value if value > 0 else None for value in values),
            statuses,
            pinged if pinged >= 0 else None,
            mode,
            bool(flags & protocol.MOVING),
            bool(flags & protocol.OVERRIDDEN),
            bearing_deg,
            self._classes[label] if 0 <= label < len(self._classes) else "",
            steer_deg,
            _turned_deg(flags, steer_deg),
        )

    def _advance(self, slot: int, ticks_ms: int) -> int:
        """Move the clock on, and return the slots lost: negative for a frame that came twice."""
        now_s, slots, elapsed_ms = self.board.link.port.time_s(), 1, 0
        if self._last and self._boot_id == self.board.boot_id:
            slots = (slot - self._last[0]) & protocol.COUNTER_MASK
            elapsed_ms = (ticks_ms - self._last[1]) & protocol.COUNTER_MASK
            if not 0 < slots < protocol.COUNTER_MASK // 2:
                return -1
        elif self._last:  # the board restarted, so only the host's clock knows the gap
            elapsed_ms = round(1000 * (now_s - self._heard_at_s))
            slots = max(2, elapsed_ms // self.config["pilot"]["slot_ms"])
        self._last, self._boot_id, self._heard_at_s = (slot, ticks_ms), self.board.boot_id, now_s
        self._time_ms += elapsed_ms
        return slots - 1


def _turned_deg(flags: int, steer_deg: int) -> int | None:
    if flags & (protocol.ESCAPES_LEFT | protocol.ESCAPES_RIGHT):
        return SPIN_DEG if flags & protocol.ESCAPES_LEFT else -SPIN_DEG
    return steer_deg if flags else None
