"""Whether the wheels may turn. They may not, unless a host keeps renewing its lease or the button was held."""

from noctule_fw.link.protocol import BY_BUTTON, DISARMED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noctule_fw.interfaces import Clock

LEASE_MS = 500  # at full speed, a little more than the robot's radius
HOLD_MS = 1000  # longer than any knock
RELEASE_MS = 50  # longer than any contact's bounce
SETTLE_MS = 2000  # a press this soon after a stop was meant to stop the robot too
UPLOAD_PAUSE_MS = 5000  # an upload that has been silent for this long was abandoned


class Arming:
    def __init__(self, clock: "Clock", run_limit_ms: int) -> None:
        self.mode = DISARMED
        self.stop_reason = ""
        self._clock = clock
        self._run_limit_ms = run_limit_ms
        self._since_ms = 0
        self._stopped_at_ms: int | None = None
        self._upload_at_ms: int | None = None

    def arm(self, mode: int) -> None:
        self.mode = mode
        self.stop_reason = ""
        self._since_ms = self._clock.ticks_ms()

    def disarm(self, reason: str) -> None:
        if self.mode != DISARMED:
            self.mode = DISARMED
            self.stop_reason = reason
            self._stopped_at_ms = self._clock.ticks_ms()

    def has_just_stopped(self) -> bool:
        return self._is_within(self._stopped_at_ms, SETTLE_MS)

    def renew(self, at_ms: int) -> None:
        """Takes the earliest time at which the acknowledgement can have come. A lapsed lease stays lapsed."""
        if not self.expiry():
            self._since_ms = self._clock.ticks_add(
                self._since_ms, max(0, self._clock.ticks_diff(at_ms, self._since_ms))
            )

    def expiry(self) -> str:
        """Why the wheels must stop now, if they must."""
        if self.mode == DISARMED:
            return ""
        if self.mode == BY_BUTTON:
            return "" if self._is_within(self._since_ms, self._run_limit_ms) else "the time limit was reached"
        return "" if self._is_within(self._since_ms, LEASE_MS) else "the host fell silent"

    def note_upload(self, is_running: bool) -> None:
        self._upload_at_ms = self._clock.ticks_ms() if is_running else None

    def is_uploading(self) -> bool:
        return self._is_within(self._upload_at_ms, UPLOAD_PAUSE_MS)

    def _is_within(self, since_ms: int | None, limit_ms: int) -> bool:
        return since_ms is not None and 0 <= self._clock.ticks_diff(self._clock.ticks_ms(), since_ms) < limit_ms


NOTHING = 0
PRESSED = 1
HELD = 2


class Button:
    """Only a press that follows a release counts, so a button that is stuck or held at boot does nothing."""

    def __init__(self, clock: "Clock") -> None:
        self._clock = clock
        self._is_down = True
        self._may_hold = False
        self._pressed_at_ms = clock.ticks_ms()
        self._last_down_ms = self._pressed_at_ms

    def update(self, is_down: bool) -> int:
        """PRESSED as a press starts, HELD once it has lasted, and otherwise NOTHING."""
        now_ms = self._clock.ticks_ms()
        if not is_down:
            if self._clock.ticks_diff(now_ms, self._last_down_ms) >= RELEASE_MS:
                self._is_down = False
            return NOTHING
        self._last_down_ms = now_ms
        if not self._is_down:
            self._is_down = self._may_hold = True
            self._pressed_at_ms = now_ms
            return PRESSED
        if self._may_hold and self._clock.ticks_diff(now_ms, self._pressed_at_ms) >= HOLD_MS:
            self._may_hold = False
            return HELD
        return NOTHING

    def ignore_press(self) -> None:
        """However long this press lasts, it starts nothing."""
        self._may_hold = False
