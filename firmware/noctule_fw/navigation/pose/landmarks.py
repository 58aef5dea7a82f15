"""What the robot heard round it as it set out to explore, so that it knows its home again whatever its map says.

A landmark is the clearest thing in one of sixteen directions: its reach, its axis, and lowest its clearness.
Each that is heard again votes for the spots from which it would seem to be where it now is.
"""

from noctule_fw.control.native import micropython, ptr32
from noctule_fw.navigation.integers import DEGREE, HALF_TURN, QUARTER_TURN, SINE_BITS, TURN, sine, zero
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.turn import CLEAREST, clearness

_CLEARNESS = 31
_LEAST_CLEARNESS = 5
_SAME_WAY_DEG, _WALL_DEG = 25, 20
_STEP_MM, _STEPS = 100, 10  # the spots lie so far apart, and there are so many to each side
_SIDE = 2 * _STEPS + 1
_FULL_VOTE = 100
_STEP_COST = 55


def take_landmark(nav: ptr32, first: int, number: int) -> None:
    """From each of a turn's echoes in order, into the table at `first`."""
    if not number:
        zero(nav, first, pose.LANDMARKS)
    echo = nav[pose.ECHOES + number]
    own = min(clearness(nav, echo), CLEAREST)
    at = first + nav[pose.ARC_AXIS] * pose.LANDMARKS // TURN
    if own >= _LEAST_CLEARNESS and own > nav[at] & _CLEARNESS:
        nav[at] = echo >> 16 << 16 | nav[pose.ARC_AXIS] & ~_CLEARNESS | own


def has_landmarks(nav: ptr32) -> bool:
    """In two directions that cross. In a corridor or the middle of a hall, they cannot tell one spot from the next."""
    for one in range(pose.LANDMARKS):
        for other in range(one + 3, one + 6):
            if nav[pose.HOME_LANDMARKS + one] and nav[pose.HOME_LANDMARKS + other % pose.LANDMARKS]:
                return True
    return False


def vote(nav: ptr32, number: int, square: int) -> None:
    """For each of home's landmarks in order. The votes take the place of the turn's echoes."""
    if not number:
        zero(nav, pose.SCRATCH, _SIDE * _SIDE)
        nav[pose.HOME_VOTES] = 0
    then = nav[pose.HOME_LANDMARKS + number]
    nav[pose.HOME_VOTES] += _FULL_VOTE * (then & _CLEARNESS)
    best, least = 0, _SAME_WAY_DEG * DEGREE
    for other in range(number - 1, number + 2):
        now = nav[pose.NEAR_LANDMARKS + other % pose.LANDMARKS]
        aside = abs((now - then + HALF_TURN & TURN - 1) - HALF_TURN)
        if then and now and aside < least:
            best, least = now, aside
    if best:
        axis = then + ((best - then + HALF_TURN & TURN - 1) - HALF_TURN >> 1)
        askew = (axis - square + QUARTER_TURN // 2 & QUARTER_TURN - 1) - QUARTER_TURN // 2
        if square >= 0 and abs(askew) < _WALL_DEG * DEGREE:  # most likely a wall, whose direction is known better
            axis -= askew
        _vote_along(nav, axis, (then >> 16) - (best >> 16), then & _CLEARNESS)


@micropython.viper
def _vote_along(nav: ptr32, axis: int, nearer_mm: int, weight: int) -> int:
    x_mm, y_mm = _STEP_MM * int(sine(axis + QUARTER_TURN)), _STEP_MM * int(sine(axis))
    for at in range(_SIDE * _SIDE):
        miss_mm = nearer_mm - ((at % _SIDE - _STEPS) * x_mm + (at // _SIDE - _STEPS) * y_mm >> SINE_BITS)
        share = 3 * _FULL_VOTE // 2 - (miss_mm if miss_mm > 0 else 0 - miss_mm)
        if share > 0:
            nav[pose.SCRATCH + at] += weight * (share if share < _FULL_VOTE else _FULL_VOTE)
    return 0


@micropython.viper
def recognise(nav: ptr32) -> int:
    """After the votes: the percentage of home's landmarks that fit the best spot, which is FROM_HOME_MM."""
    most = best = 0
    for at in range(_SIDE * _SIDE):
        x, y = at % _SIDE - _STEPS, at // _SIDE - _STEPS
        score = nav[pose.SCRATCH + at] - _STEP_COST * ((x if x > 0 else 0 - x) + (y if y > 0 else 0 - y))
        if score > most:
            most, best = score, nav[pose.SCRATCH + at]
            nav[pose.FROM_HOME_MM] = x * _STEP_MM
            nav[pose.FROM_HOME_MM + 1] = y * _STEP_MM
    return 100 * best // (nav[pose.HOME_VOTES] + 1)
