"""The guard, which trusts neither the model nor the person who steers.

No forward motion while a forward sonar is near, stale or faulty, or a remembered echo is just ahead.
Turning in place stays allowed, and a robot that stays blocked turns away.
"""

from noctule_fw.echoes import FINE_BITS
from noctule_fw.pilot_state import (
    AGE_MS,
    BLOCKED_MS,
    BLOCKED_TURN,
    DISTANCE_MM,
    ECHO_PINGS,
    ECHO_X,
    ECHO_Y,
    ELAPSED_MS,
    ESCAPE,
    PATH_HALF_WIDTH_MM,
    PATH_STOP_MM,
    PATIENCE_MS,
    SINE,
    SONARS,
    STALE_MS,
    STATUS,
    STOP_MM,
)
from noctule_fw.readings import NO_ECHO
from noctule_fw.wheel_law import SPIN, forward_share, set_wheels, turn_share

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noctule_fw.pilot_state import Numbers

CLEAR = 0
NEAR_LEFT = 1
NEAR_RIGHT = 2
BLIND = 3


def look_ahead(state: "Numbers", config: "Numbers") -> int:
    """CLEAR, or why the robot may not go forward. With no forward sonar at all, it is BLIND."""
    watched = near = False
    leftness = 0
    # On a board each global costs a search, so the loop has only locals.
    stops, statuses, ages = STOP_MM, STATUS, AGE_MS
    distances, kept, xs = DISTANCE_MM, ECHO_PINGS, ECHO_X
    worst_status, stale_ms = NO_ECHO, config[STALE_MS]
    path_stop, half_width = config[PATH_STOP_MM] << FINE_BITS, config[PATH_HALF_WIDTH_MM] << FINE_BITS
    for sonar in range(config[SONARS]):
        stop_mm = config[stops + sonar]
        if stop_mm:
            if state[statuses + sonar] > worst_status or state[ages + sonar] > stale_ms:
                return BLIND
            watched = True
            if state[distances + sonar] < stop_mm:
                near = True
                leftness += config[SINE + sonar]
        if state[kept + sonar] and 0 < state[xs + sonar] < path_stop:
            y = state[ECHO_Y + sonar]
            if -half_width < y < half_width:
                near = True
                leftness += y
    if not watched:
        return BLIND
    if not near:
        return CLEAR
    return NEAR_LEFT if leftness > 0 else NEAR_RIGHT


def drive(state: "Numbers", config: "Numbers", steer_deg: int) -> bool:
    """Set the wheel speeds for a steering angle. True if they are not what the angle asked for."""
    forward, turn = forward_share(steer_deg), turn_share(steer_deg)
    view = look_ahead(state, config)
    if view == CLEAR or view == BLIND:  # noqa: SIM109 (turning cures no fault, so a blind robot just waits)
        state[BLOCKED_MS] = state[BLOCKED_TURN] = state[ESCAPE] = 0
    elif not state[ESCAPE]:
        _lose_patience(state, config, view, turn)
    allowed_forward = forward if view == CLEAR else 0
    allowed_turn = state[ESCAPE] * SPIN if state[ESCAPE] else turn
    set_wheels(state, config, allowed_forward, allowed_turn)
    return allowed_forward != forward or allowed_turn != turn


def _lose_patience(state: "Numbers", config: "Numbers", view: int, turn: int) -> None:
    """In the end, choose one way to turn until the path is clear: the driver's way, if it has had one."""
    state[BLOCKED_MS] += state[ELAPSED_MS]
    state[BLOCKED_TURN] += turn
    if state[BLOCKED_MS] > config[PATIENCE_MS]:
        goes_left = state[BLOCKED_TURN] > 0 or (state[BLOCKED_TURN] == 0 and view == NEAR_RIGHT)
        state[ESCAPE] = 1 if goes_left else -1
