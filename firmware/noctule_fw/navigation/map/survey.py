"""Walls are found by driving along them. Most are square to each other, which keeps the heading true."""

from noctule_fw.control.native import micropython, ptr32
from noctule_fw.navigation.integers import (
    DEGREE,
    HALF_TURN,
    QUARTER_TURN,
    SINE_BITS,
    TURN,
    angle_of,
    length_of,
    sine,
    to_urad,
)
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.health import LOST, doubt
from noctule_fw.navigation.pose.kalman import ONE, VARIANCE_BITS, correct, spread, widen

_NO_LINE = -1
_FARTHEST_MM = 1000  # from farther, a chair leg stays in the cone long enough to pass for a wall
_APART_MM = 30
_JUMP_MM = 120
_SHORTEST_MM = 250
_STRAIGHT_MM = 7
_PAST_BEAM_DEG = 4
_LINE_MRAD = 50
_SQUARE_MRAD = 30
_ASKEW_MRAD, _MOST_ODD_LINES = 170, 3
_AGREEING_BINS = 3
_AGREEING_LINES = 4
_SAME_WAY = 16135  # the cosine of 10 degrees
_SAME_WALL_MM = 200
_GAP_MM = 220  # a narrow doorway must stay a gap


def survey(nav: ptr32, sonar: int) -> bool:
    """Take in the echo of a sonar that looks to the side. True if it has tried to fit a line, which takes long."""
    first = chart.TRAILS + sonar * chart.TRAIL_POINTS * chart.POINT_SIZE
    if _extend(nav, sonar, first) < chart.TRAIL_POINTS:
        return False
    last = first + (chart.TRAIL_POINTS - 1) * chart.POINT_SIZE
    normal = _line(nav, first, last)
    if normal == _NO_LINE:
        return True
    nav[chart.TRAIL_COUNTS + sonar] = 0
    if nav[chart.SQUARE] < 0:
        _seek_square(nav, normal)
    if nav[chart.SQUARE] >= 0:
        _square_up(nav, first, last, normal)
    return True


def _extend(nav: ptr32, sonar: int, first: int) -> int:
    """Add the echo to the sonar's trail, and return the trail's length, or 0 if the robot has hardly moved."""
    count = nav[chart.TRAIL_COUNTS + sonar]
    at = first + count * chart.POINT_SIZE
    if count:
        last = at - chart.POINT_SIZE
        x, y = nav[pose.X_MM] - nav[last], nav[pose.Y_MM] - nav[last + chart.POINT_Y_MM]
        if x * x + y * y < _APART_MM * _APART_MM:
            return 0
        x = nav[pose.REACH_MM] - nav[last + chart.POINT_REACH_MM]
        if x * x > _JUMP_MM * _JUMP_MM or nav[pose.REACH_MM] > _FARTHEST_MM:
            count = 0
            at = first
        elif count == chart.TRAIL_POINTS:
            count, at = count - 1, last
            for word in range(first, last):
                nav[word] = nav[word + chart.POINT_SIZE]
    nav[at] = nav[pose.X_MM]
    nav[at + chart.POINT_Y_MM] = nav[pose.Y_MM]
    nav[at + chart.POINT_REACH_MM] = nav[pose.REACH_MM]
    nav[at + chart.POINT_AXIS] = nav[pose.AXIS]
    nav[chart.TRAIL_COUNTS + sonar] = count + 1
    return count + 1


def _line(nav: ptr32, first: int, last: int) -> int:
    """The normal of the straight wall that explains a whole trail, or _NO_LINE."""
    x, y = nav[last] - nav[first], nav[last + chart.POINT_Y_MM] - nav[first + chart.POINT_Y_MM]
    length_mm = length_of(x, y)
    nearer_mm = nav[first + chart.POINT_REACH_MM] - nav[last + chart.POINT_REACH_MM]
    if length_mm < _SHORTEST_MM or length_mm > 2000 or 2 * nearer_mm * nearer_mm > length_mm * length_mm:
        return _NO_LINE
    way = angle_of(x, y)
    slant = angle_of(nearer_mm, length_mm - nearer_mm * nearer_mm // (2 * length_mm))
    normal = (way - slant if (nav[pose.AXIS] - way) & HALF_TURN else way + slant) & TURN - 1
    x, y = sine(normal + QUARTER_TURN), sine(normal)
    offset_mm = (x * nav[first] + y * nav[first + chart.POINT_Y_MM] >> SINE_BITS) + nav[first + chart.POINT_REACH_MM]
    leeway_mm = _STRAIGHT_MM + (nav[pose.REACH_MM] >> 6)
    widest = nav[pose.BEAM] + _PAST_BEAM_DEG * DEGREE
    while first <= last:
        miss_mm = (
            (x * nav[first] + y * nav[first + chart.POINT_Y_MM] >> SINE_BITS)
            + nav[first + chart.POINT_REACH_MM]
            - offset_mm
        )
        is_aside = (nav[first + chart.POINT_AXIS] - normal + widest & TURN - 1) > 2 * widest
        if is_aside or miss_mm * miss_mm > leeway_mm * leeway_mm:
            return _NO_LINE
        first += chart.POINT_SIZE
    return normal


def _seek_square(nav: ptr32, normal: int) -> None:
    """The walls' direction is the first on which enough lines agree, give or take right angles."""
    width = QUARTER_TURN // chart.SQUARE_BINS
    middle = normal // width
    nav[chart.SQUARE_VOTES + (middle & chart.SQUARE_BINS - 1)] += 1
    lines = moment = 0
    for step in range(-_AGREEING_BINS, _AGREEING_BINS + 1):
        votes = nav[chart.SQUARE_VOTES + (middle + step & chart.SQUARE_BINS - 1)]
        lines, moment = lines + votes, moment + votes * step
    if lines >= _AGREEING_LINES:
        nav[chart.SQUARE] = middle * width + width // 2 + moment * width // lines & QUARTER_TURN - 1
        widen(nav, pose.OF_HEADING, _LINE_MRAD // 2)


def _square_up(nav: ptr32, first: int, last: int, normal: int) -> None:
    """A line that is nearly square is taken to be so: it corrects the heading, and joins a new map."""
    miss = (nav[chart.SQUARE] - normal + QUARTER_TURN // 2 & QUARTER_TURN - 1) - QUARTER_TURN // 2
    miss_mrad = to_urad(miss) // 1000
    nav[pose.SLOPES + pose.OF_X] = nav[pose.SLOPES + pose.OF_Y] = nav[pose.SLOPES + pose.OF_RANGE] = 0
    nav[pose.SLOPES + pose.OF_HEADING] = ONE
    variance = spread(nav) + (_LINE_MRAD * _LINE_MRAD << VARIANCE_BITS)
    if miss_mrad * miss_mrad > 4 * (variance >> VARIANCE_BITS) + _SQUARE_MRAD * _SQUARE_MRAD:
        nav[chart.ODD_LINES] += 1
        if nav[chart.ODD_LINES] >= _MOST_ODD_LINES and nav[pose.IS_GUESS]:  # it took furniture for a wall
            widen(nav, pose.OF_HEADING, 2 * _ASKEW_MRAD)
        return
    nav[chart.ODD_LINES] = 0
    if nav[pose.HEALTH] == LOST and abs(miss_mrad) > _ASKEW_MRAD:  # so were the soundings until now
        doubt(nav)
    correct(nav, miss_mrad, variance)
    if nav[pose.IS_LEARNED] and not nav[pose.IS_GUESS]:
        _store(nav, first, last, normal + miss)


@micropython.viper
def _store(nav: ptr32, first: int, last: int, normal: int) -> int:
    """Lengthen the wall that the trail belongs to, or add one. A full table gives up its shortest."""
    cos, sin = int(sine(normal + QUARTER_TURN)), int(sine(normal))
    reach_mm = nav[first + chart.POINT_REACH_MM] + nav[last + chart.POINT_REACH_MM] >> 1
    x = (nav[first] + nav[last] >> 1) + (cos * reach_mm >> SINE_BITS)
    y = (nav[first + chart.POINT_Y_MM] + nav[last + chart.POINT_Y_MM] >> 1) + (sin * reach_mm >> SINE_BITS)
    half_mm = (
        cos * (nav[last + chart.POINT_Y_MM] - nav[first + chart.POINT_Y_MM]) - sin * (nav[last] - nav[first])
        >> SINE_BITS + 1
    )
    half_mm = half_mm if half_mm > 0 else 0 - half_mm
    wall = nav[pose.WALLS_AT]
    end = wall + nav[pose.WALL_COUNT] * pose.WALL_SIZE
    spare = wall
    while wall < end:
        from_mm, to_mm = nav[wall + pose.WALL_FROM_MM], nav[wall + pose.WALL_TO_MM]
        if to_mm - from_mm < nav[spare + pose.WALL_TO_MM] - nav[spare + pose.WALL_FROM_MM]:
            spare = wall
        if nav[wall] * cos + nav[wall + pose.WALL_SIN] * sin > _SAME_WAY << SINE_BITS:
            miss_mm = nav[wall + pose.WALL_OFFSET_MM] - (nav[wall] * x + nav[wall + pose.WALL_SIN] * y >> SINE_BITS)
            along_mm = nav[wall] * y - nav[wall + pose.WALL_SIN] * x >> SINE_BITS
            is_beside = along_mm + half_mm + _GAP_MM > from_mm and along_mm - half_mm - _GAP_MM < to_mm
            if is_beside and miss_mm < _SAME_WALL_MM and miss_mm + _SAME_WALL_MM > 0:
                if along_mm - half_mm < from_mm:
                    nav[wall + pose.WALL_FROM_MM] = along_mm - half_mm
                if along_mm + half_mm > to_mm:
                    nav[wall + pose.WALL_TO_MM] = along_mm + half_mm
                return 0
        wall += pose.WALL_SIZE
    if nav[pose.WALL_COUNT] < nav[pose.WALL_ROOM]:
        nav[pose.WALL_COUNT] += 1
        spare = end
    along_mm = cos * y - sin * x >> SINE_BITS
    nav[spare] = cos
    nav[spare + pose.WALL_SIN] = sin
    nav[spare + pose.WALL_OFFSET_MM] = cos * x + sin * y >> SINE_BITS
    nav[spare + pose.WALL_FROM_MM] = along_mm - half_mm
    nav[spare + pose.WALL_TO_MM] = along_mm + half_mm
    return 0
