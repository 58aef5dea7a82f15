"""The echoes of one turn on the spot. A thing reads the same across the beam, and lies in the middle of that arc."""

from noctule_fw.control.native import micropython, ptr32
from noctule_fw.navigation.integers import DEGREE, HALF_TURN, TURN
from noctule_fw.navigation.pose import layout as pose

SILENT = 1  # an echo is its reach, and below that its axis. The lowest bit marks a ping that had none
USUAL_PINGS = 118  # a slower turn has more
CLEAREST = 16
_ARC_DEG = 60
_HIDDEN_DEG = 15
_NOISE_MM = 8


def note_echo(nav: ptr32, is_silent: bool) -> None:
    if nav[pose.ECHO_COUNT] < pose.MAX_ECHOES:
        nav[pose.ECHOES + nav[pose.ECHO_COUNT]] = nav[pose.REACH_MM] << 16 | nav[pose.AXIS] & TURN - 2 | is_silent
        nav[pose.ECHO_COUNT] += 1


@micropython.viper
def clearness(nav: ptr32, echo: int) -> int:
    """How many echoes agree with this one, less twice those from behind it. It sets ARC_AXIS and ARC_ECHOES."""
    at = pose.ECHOES
    end = at + nav[pose.ECHO_COUNT]
    count = moment = hidden = 0
    if echo & SILENT:
        end = at
    leeway_mm = _NOISE_MM + (echo >> 21)
    while at < end:
        aside = (nav[at] - echo + HALF_TURN & TURN - 1) - HALF_TURN
        if aside < _ARC_DEG * DEGREE and aside + _ARC_DEG * DEGREE > 0:
            farther_mm = (nav[at] >> 16) - (echo >> 16)
            if farther_mm > leeway_mm or nav[at] & SILENT:
                if aside < _HIDDEN_DEG * DEGREE and aside + _HIDDEN_DEG * DEGREE > 0:
                    hidden += 2
            elif farther_mm + leeway_mm > 0:
                count += 1
                moment += aside
        at += 1
    nav[pose.ARC_AXIS] = echo + moment // (count if count else 1) & TURN - 1
    nav[pose.ARC_ECHOES] = count * USUAL_PINGS // nav[pose.ECHO_COUNT]
    return (count - hidden) * USUAL_PINGS // nav[pose.ECHO_COUNT]
