"""Whether the wheels may turn. They may not, unless a host keeps renewing its lease or the button was held."""

from noctule_fw.protocol import BY_BUTTON, DISARMED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noctule_fw.interfaces import Clock

LEASE_MS = 500  # at full speed, a little more than the robot's radius
HOLD_MS = 1000  # longer than any knock
RELEASE_MS = 50  # longer than any contact's bounce
UPLOAD_PAUSE_MS = 5000  # an upload that has been silent for this long was abandoned


class Arming:
    def __init__(self, clock: "Clock", run_limit_ms: int) -> None:
        self.mode = DISARMED
        self.stop_reason = ""
        self._clock = clock
        self._run_limit_ms = run_limit_ms
        self._since_ms = 0
        self._upload_at_ms: int | None = None

    def arm(self, mode: int) -> None:
        self.mode = mode
        self.stop_reason = ""
        self._since_ms = self._clock.ticks_ms()

    def disarm(self, reason: str) -> None:
        if self.mode != DISARMED:
            self.mode = DISARMED
            self.stop_reason = reason

    def renew(self, at_ms: int) -> None:
        """Takes the earliest time at which the acknowledgement can have come. A lapsed lease stays lapsed."""
        if not self.expiry() and self._clock.ticks_diff(at_ms, self._since_ms) > 0:
            self._since_ms = at_ms

    def expiry(self) -> str:
        """Why the wheels must stop now, if they must."""
        if self.mode == DISARMED:
            return ""
        elapsed_ms = self._clock.ticks_diff(self._clock.ticks_ms(), self._since_ms)
        if self.mode == BY_BUTTON:
            return "" if 0 <= elapsed_ms < self._run_limit_ms else "the time limit was reached"
        return "" if 0 <= elapsed_ms < LEASE_MS else "the host fell silent"

    def note_upload(self, is_running: bool) -> None:
        self._upload_at_ms = self._clock.ticks_ms() if is_running else None

    def is_uploading(self) -> bool:
        clock, at_ms = self._clock, self._upload_at_ms
        return at_ms is not None and 0 <= clock.ticks_diff(clock.ticks_ms(), at_ms) < UPLOAD_PAUSE_MS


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
        """A press that stopped the robot must not start it again, however long it lasts."""
        self._may_hold = False
