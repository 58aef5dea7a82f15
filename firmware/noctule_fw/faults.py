"""A fault latches with its first reason, in a file, until the user clears it."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noctule_fw.interfaces import Files

_REASON = "fault"
_WATCHED = "watched"


class Faults:
    def __init__(self, files: "Files", watchdog_caused_reset: bool) -> None:
        self._files = files
        names = files.names()
        self.reason = ""
        if _REASON in names:
            self.reason = "".join([chr(byte) for byte in files.read(_REASON) if 32 <= byte < 127]) or "unknown"
        # On an RP2 every deliberate reset looks like the watchdog's, so a mark tells whether it was running.
        self.watched = _WATCHED in names
        if self.watched and watchdog_caused_reset:
            self.latch("the watchdog reset the board")
        self.mark_watched(False)

    def latch(self, reason: str) -> None:
        """Only with the motors off: writing flash stops everything else."""
        if not self.reason:
            self.reason = reason[:100]
            with self._files.create(_REASON) as file:
                file.write(self.reason.encode())

    def clear(self) -> None:
        if _REASON in self._files.names():
            self._files.remove(_REASON)
        self.reason = ""

    def mark_watched(self, watched: bool) -> None:
        if watched and not self.watched:
            self._files.create(_WATCHED).close()
        elif self.watched and not watched:
            self._files.remove(_WATCHED)
        self.watched = watched
