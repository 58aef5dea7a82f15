"""Each echo from a known wall corrects the pose. One that comes through a wall is a reason to doubt it.

Only a sonar that faces a wall is used, since it reads the square distance however the robot is turned.
A nearer echo says nothing, because furniture is not on the plan.
"""

from noctule_fw.control.native import micropython, ptr32
from noctule_fw.navigation.angles import QUARTER_TURN, SINE_BITS, sine
from noctule_fw.navigation.kalman import ONE, VARIANCE_BITS, correct, spread
from noctule_fw.navigation.layout import (
    AXIS,
    BLOCKER,
    BLOCKER_MM,
    DOUBT,
    FILLS_CONE,
    HEADING_URAD,
    IS_LEARNED,
    MISFIT,
    MISS_MM,
    RANGE_PPM,
    REACH_MM,
    SLOPES,
    SPINNING,
    SURPRISE,
    WALL_COS,
    WALL_COUNT,
    WALL_FROM_MM,
    WALL_OFFSET_MM,
    WALL_SIN,
    WALL_SIZE,
    WALL_TO_MM,
    WALLS,
    X_MM,
    X_UM,
    Y_MM,
    Y_UM,
)
from noctule_fw.navigation.odometry import widen

_FACING = 15400  # the cosine of 20 degrees: a little past the cone, the distance is still right to 1%
_PAST_END_MM = 120
_WELL_INSIDE_MM = 150
_THROUGH_MM = 220
_HEARD_MM = 2500
_NEARER_GATE_MM = 85
_FARTHER_GATE_MM = 200
_GATE_VARIANCES = 7
_ECHO_MM = 40  # far more than a sonar's noise, since a plan's error is the same at each ping
_NEARER_DISTRUST = 6
_FARTHER_DISTRUST = 1
_CAUTION = 2
_MOST_VARIANCE = 2000 * 2000
_FIT_WORTH = 5  # in echoes that do not fit
_THROUGH_DOUBT = 8  # and each echo that fits takes 1 off
_THROUGH_SURPRISE, _PAST_END_SURPRISE = 32, 4
_UNSURE = 20
_SEARCH_MM = 200


@micropython.viper
def find(nav: ptr32) -> int:
    """The wall that fits the slot's echo best, or 0. It sets MISS_MM, BLOCKER and FILLS_CONE."""
    wall = WALLS
    cos = int(sine(nav[AXIS] + QUARTER_TURN))
    sin = int(sine(nav[AXIS]))
    end = WALLS + nav[WALL_COUNT] * WALL_SIZE
    best = 0
    least_mm = 100_000
    nav[BLOCKER] = 0
    nav[BLOCKER_MM] = nav[REACH_MM] - _THROUGH_MM
    while wall < end:
        if nav[wall] * cos + nav[wall + WALL_SIN] * sin > _FACING << SINE_BITS:
            x, y = nav[wall], nav[wall + WALL_SIN]
            distance_mm = nav[wall + WALL_OFFSET_MM] - (x * nav[X_MM] + y * nav[Y_MM] >> SINE_BITS)
            along_mm = x * nav[Y_MM] - y * nav[X_MM] >> SINE_BITS
            inside_mm = nav[wall + WALL_TO_MM] - along_mm
            if along_mm - nav[wall + WALL_FROM_MM] < inside_mm:
                inside_mm = along_mm - nav[wall + WALL_FROM_MM]
            if distance_mm > 0 and inside_mm + _PAST_END_MM > 0:
                miss_mm = distance_mm - nav[REACH_MM]
                size_mm = miss_mm if miss_mm > 0 else 0 - miss_mm
                if size_mm < least_mm:
                    best, least_mm = wall, size_mm
                    nav[MISS_MM] = miss_mm
                if inside_mm > _WELL_INSIDE_MM + (distance_mm >> 3) and distance_mm < nav[BLOCKER_MM]:
                    nav[BLOCKER] = wall
                    nav[BLOCKER_MM] = distance_mm
                    nav[FILLS_CONE] = int(inside_mm > _WELL_INSIDE_MM + (distance_mm >> 1))
        wall += WALL_SIZE
    return best


def match(nav: ptr32) -> int:
    """Correct the pose by the slot's echo, and return the wall that it came from, or 0."""
    wall = find(nav)
    if not wall:
        return 0
    miss_mm, blocker = nav[MISS_MM], nav[BLOCKER]
    nav[SLOPES + X_UM], nav[SLOPES + Y_UM] = nav[wall + WALL_COS] >> 1, nav[wall + WALL_SIN] >> 1
    nav[SLOPES + HEADING_URAD], nav[SLOPES + RANGE_PPM] = 0, nav[REACH_MM] * ONE // 1000
    variance, square = spread(nav), miss_mm * miss_mm
    gate_mm = _NEARER_GATE_MM if miss_mm > 0 else _FARTHER_GATE_MM
    fits = square < _GATE_VARIANCES * (variance >> VARIANCE_BITS) + gate_mm * gate_mm
    if fits:
        nav[MISFIT] = max(nav[MISFIT] - _FIT_WORTH, 0)
        nav[SURPRISE] -= 1
    elif nav[REACH_MM] + miss_mm < _HEARD_MM and not (nav[SPINNING] or nav[IS_LEARNED]):
        nav[MISFIT] += 1
        nav[SURPRISE] += 1
    if blocker and (blocker != wall or not fits):
        nav[SURPRISE] += _THROUGH_SURPRISE if nav[FILLS_CONE] else _PAST_END_SURPRISE
        if not nav[FILLS_CONE]:  # it may be a sofa that swallows sound, with the wall heard past its end
            return 0
        across = _axis_across(nav, blocker)
        nav[DOUBT + across] += _THROUGH_DOUBT
        if nav[DOUBT + across] > _UNSURE:  # let the right wall back in through the gate
            widen(nav, X_UM + across, _SEARCH_MM)
        return 0
    if not fits:
        return 0
    # The less sure the pose and the worse the fit, the likelier that this is furniture. So it counts for less.
    noise_mm = _ECHO_MM + (nav[REACH_MM] >> 5)
    own = noise_mm * noise_mm + square * (_NEARER_DISTRUST if miss_mm > 0 else _FARTHER_DISTRUST)
    correct(nav, miss_mm, _CAUTION * variance + (min(own, _MOST_VARIANCE) << VARIANCE_BITS))
    across = DOUBT + _axis_across(nav, wall)
    nav[across] = max(nav[across] - 1, 0)
    return wall


def _axis_across(nav: ptr32, wall: int) -> int:
    return int(abs(nav[wall + WALL_SIN]) > abs(nav[wall + WALL_COS]))
