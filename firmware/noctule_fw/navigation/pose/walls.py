"""Each echo from a known wall corrects the pose. One that comes through a wall is a reason to doubt it.

Only a sonar that faces a wall is used, since it reads the square distance however the robot is turned.
A nearer echo says nothing, because furniture is not on the plan.
"""

from noctule_fw.control import state as at
from noctule_fw.control.native import micropython, ptr32
from noctule_fw.navigation.integers import DEGREE, QUARTER_TURN, SINE_BITS, sine
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.health import DOUBTFUL, FITS, NEARER, PAST_AN_END, THROUGH, is_wall_hidden, weigh
from noctule_fw.navigation.pose.kalman import ONE, VARIANCE_BITS, correct, spread, widen

_FACING = 15400  # the cosine of 20 degrees. Any sonar hears a wall within that, and a narrow beam reads it to 1%
_BEAMS_EDGE_DEG = 3
_PAST_END_MM = 120
_WELL_INSIDE_MM = 150
_THROUGH_MM = 350
_NEARER_GATE_MM = 85
_FARTHER_GATE_MM = 300
_GATE_VARIANCES = 7
_DRAWN_MM, _LEARNED_MM = 200, 100  # far more than a sonar's noise, since a wall's error is the same at each ping
_NEARER_DISTRUST = 6
_FARTHER_DISTRUST = 1
_CAUTION = 2
_MOST_VARIANCE = 2000 * 2000
_SEARCH_MM = 80


def aim_echo(nav: ptr32, state: ptr32, config: ptr32, sonar: int) -> None:
    """Make the sonar's new distance the slot's echo. With none, that is its whole range."""
    reach_mm = min(state[at.DISTANCE_MM + sonar], config[at.RANGE_MM]) + config[at.MOUNT_MM]
    nav[pose.REACH_MM] = reach_mm + reach_mm * (nav[pose.RANGE_PPM] >> 6) // 15625
    nav[pose.AXIS] = nav[pose.HEADING] + config[at.ANGLE_DEG + sonar] * DEGREE
    nav[pose.BEAM] = config[at.BEAM_DEG] * DEGREE


@micropython.viper
def find(nav: ptr32) -> int:
    """The wall that fits the slot's echo best, or 0. It sets MISS_MM, BLOCKER and FILLS_CONE."""
    wall = nav[pose.WALLS_AT]
    cos = int(sine(nav[pose.AXIS] + QUARTER_TURN))
    sin = int(sine(nav[pose.AXIS]))
    end = wall + nav[pose.WALL_COUNT] * pose.WALL_SIZE
    widest = int(sine(nav[pose.BEAM] - _BEAMS_EDGE_DEG * DEGREE + QUARTER_TURN))
    widest = (widest if widest < _FACING else _FACING) << SINE_BITS
    best = 0
    least_mm = 100_000
    nav[pose.BLOCKER] = 0
    nav[pose.MISS_MM] = least_mm
    nav[pose.BLOCKER_MM] = nav[pose.REACH_MM] - _THROUGH_MM
    while wall < end:
        facing = nav[wall] * cos + nav[wall + pose.WALL_SIN] * sin
        if facing > widest:
            x, y = nav[wall], nav[wall + pose.WALL_SIN]
            distance_mm = nav[wall + pose.WALL_OFFSET_MM] - (x * nav[pose.X_MM] + y * nav[pose.Y_MM] >> SINE_BITS)
            along_mm = x * nav[pose.Y_MM] - y * nav[pose.X_MM] >> SINE_BITS
            inside_mm = nav[wall + pose.WALL_TO_MM] - along_mm
            if along_mm - nav[wall + pose.WALL_FROM_MM] < inside_mm:
                inside_mm = along_mm - nav[wall + pose.WALL_FROM_MM]
            if distance_mm > 0 and inside_mm + _PAST_END_MM > 0:
                is_faced = int(facing > _FACING << SINE_BITS)
                miss_mm = distance_mm - nav[pose.REACH_MM]
                size_mm = miss_mm if miss_mm > 0 else 0 - miss_mm
                if size_mm < least_mm:
                    best, least_mm = wall, size_mm
                    nav[pose.MISS_MM] = miss_mm
                    nav[pose.IS_FACED] = is_faced
                is_inside = inside_mm > _WELL_INSIDE_MM + (distance_mm >> 3)
                if is_faced and is_inside and distance_mm < nav[pose.BLOCKER_MM]:
                    nav[pose.BLOCKER] = wall
                    nav[pose.BLOCKER_MM] = distance_mm
                    nav[pose.FILLS_CONE] = int(inside_mm > _WELL_INSIDE_MM + (distance_mm >> 1))
        wall += pose.WALL_SIZE
    return best


def match(nav: ptr32, is_spinning: int) -> int:
    """Correct the pose by the slot's echo, and return the wall that it came from, or 0."""
    wall = find(nav)
    if not wall:
        return 0
    miss_mm, blocker = nav[pose.MISS_MM], nav[pose.BLOCKER]
    nav[pose.SLOPES + pose.OF_X] = nav[wall + pose.WALL_COS] >> 1
    nav[pose.SLOPES + pose.OF_Y] = nav[wall + pose.WALL_SIN] >> 1
    nav[pose.SLOPES + pose.OF_HEADING], nav[pose.SLOPES + pose.OF_RANGE] = 0, nav[pose.REACH_MM] * ONE // 1000
    variance, square = spread(nav), miss_mm * miss_mm
    gate_mm = _NEARER_GATE_MM if miss_mm > 0 else _FARTHER_GATE_MM
    fits = square < _GATE_VARIANCES * (variance >> VARIANCE_BITS) + gate_mm * gate_mm
    if blocker and (blocker != wall or not fits):
        weigh(nav, THROUGH if nav[pose.FILLS_CONE] else PAST_AN_END)
        if nav[pose.FILLS_CONE] and nav[pose.FAST_MISFIT] > DOUBTFUL:  # let the right wall back in through the gate
            is_along_x = abs(nav[blocker + pose.WALL_SIN]) > abs(nav[blocker + pose.WALL_COS])
            widen(nav, pose.OF_Y if is_along_x else pose.OF_X, _SEARCH_MM)
        return 0
    if not fits:
        if is_wall_hidden(nav) and not is_spinning:
            weigh(nav, NEARER)
        return 0
    weigh(nav, FITS)
    # The less sure the pose and the worse the fit, the likelier that this is furniture. So it counts for less.
    noise_mm = (_LEARNED_MM if nav[pose.IS_LEARNED] else _DRAWN_MM) + (nav[pose.REACH_MM] >> 5)
    own = noise_mm * noise_mm + square * (_NEARER_DISTRUST if miss_mm > 0 else _FARTHER_DISTRUST)
    for unknown in range(pose.OF_TRAVEL, pose.UNKNOWNS):  # one wall that is drawn wrongly would pass for a wrong scale
        nav[pose.SPREADS + unknown] >>= 1
    correct(nav, miss_mm, _CAUTION * variance + (min(own, _MOST_VARIANCE) << VARIANCE_BITS))
    return wall
