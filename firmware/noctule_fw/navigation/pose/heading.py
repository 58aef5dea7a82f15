"""Which way the robot faces on its plan, from one turn on the spot.

An echo that fits a wall votes for each heading at which the beam would cover that wall, and most for the middle ones.
A ping that would have come through a wall votes against. A lost robot can only turn to fit the walls' direction.
"""

from noctule_fw import codes
from noctule_fw.control.native import micropython, ptr32
from noctule_fw.navigation.integers import QUARTER_TURN, SINE_BITS, TURN, angle_of, to_urad, zero
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.health import LOST, ROUGH, doubt, lose
from noctule_fw.navigation.pose.kalman import VARIANCE_BITS, blur, restart, widen
from noctule_fw.navigation.pose.odometry import move
from noctule_fw.navigation.pose.turn import CLEAREST, SILENT, USUAL_PINGS, clearness
from noctule_fw.navigation.pose.walls import find

ACCEPTED, REFUSED = -1, -2
BIN = TURN // pose.VOTE_BINS
_TOLERANCE_MM = 220
_PAST_END_MM = 150
_THROUGH_VOTE = 12
_FULL_BINS = 3  # a vote fades over so many bins, at the beam's edge
_FLAT = 8  # the clearness of an echo that is likely to be from a wall
_SOUNDING = 6  # and of one that is worth checking the pose by
_ENOUGH, _LEAD = 2, 4  # votes for each ping of the turn: to go by, and to beat all other headings by
_CROOKEDNESS_PART = 9  # of the pings. A heading loses so many votes, times the square of the bins that it is out
_CROOKED_BINS = 8
_FOUND_MRAD = 60
_STEADY_MRAD = 90
_GUESSED_MRAD = 200
_MOST_OBJECTORS = 8  # a whole wall has 13
_OBJECTING_MM = 370


def take_on_trust(nav: ptr32) -> None:
    """For a robot that is driven off before it has looked round."""
    widen(nav, pose.OF_HEADING, _GUESSED_MRAD)
    nav[pose.HEALTH] = ROUGH
    if nav[pose.FACES_ANYWHERE]:
        lose(nav, codes.FACING_UNKNOWN)


def start_count(nav: ptr32) -> None:
    nav[pose.VOTERS] = nav[pose.OBJECTORS] = 0
    zero(nav, pose.VOTES, pose.VOTE_BINS)


@micropython.viper
def _cast(nav: ptr32, angle: int, votes: int, bins: int) -> int:
    """For the heading that is out by `angle`, and for those that are fewer than `bins` from it."""
    middle = angle + BIN // 2 >> 10
    for step in range(1 - bins, bins):
        share = bins - (step if step > 0 else 0 - step)
        nav[pose.VOTES + (middle + step & pose.VOTE_BINS - 1)] += votes * (share if share < _FULL_BINS else _FULL_BINS)
    return 0


@micropython.viper
def _vote(nav: ptr32, echo: int, weight: int) -> int:
    wall = nav[pose.WALLS_AT]
    reach_mm = echo >> 16
    tolerance_mm = _TOLERANCE_MM + (reach_mm >> 4)
    bins = nav[pose.BEAM] + BIN // 2 >> 10
    end = wall + nav[pose.WALL_COUNT] * pose.WALL_SIZE
    while wall < end:
        x, y = nav[wall], nav[wall + pose.WALL_SIN]
        distance_mm = nav[wall + pose.WALL_OFFSET_MM] - (x * nav[pose.X_MM] + y * nav[pose.Y_MM] >> SINE_BITS)
        if distance_mm > 0 and distance_mm < reach_mm + tolerance_mm:
            along_mm = x * nav[pose.Y_MM] - y * nav[pose.X_MM] >> SINE_BITS
            inside_mm = nav[wall + pose.WALL_TO_MM] - along_mm
            if along_mm - nav[wall + pose.WALL_FROM_MM] < inside_mm:
                inside_mm = along_mm - nav[wall + pose.WALL_FROM_MM]
            miss_mm = reach_mm - distance_mm if reach_mm > distance_mm else distance_mm - reach_mm
            if miss_mm < tolerance_mm:
                if inside_mm + _PAST_END_MM > 0:
                    _cast(nav, int(angle_of(x, y)) - echo, weight - weight * miss_mm // tolerance_mm, bins + 2)
            elif inside_mm > 0:
                _cast(nav, int(angle_of(x, y)) - echo, 0 - _THROUGH_VOTE, bins)
        wall += pose.WALL_SIZE
    return 0


def _votes(nav: ptr32, middle: int, penalty: int) -> int:
    return nav[pose.VOTES + (middle & pose.VOTE_BINS - 1)] - penalty * middle * middle


@micropython.viper
def _best_bin(nav: ptr32, first: int, last: int, penalty: int) -> int:
    best = first
    most = -1_000_000
    for middle in range(first, last + 1):
        support = nav[pose.VOTES + (middle & pose.VOTE_BINS - 1)] - penalty * middle * middle
        if support > most:
            best, most = middle, support
    return best


def count_vote(nav: ptr32, square: int) -> bool:
    """One step towards a verdict. True if it has made an echo from something flat the slot's echo.

    A lost robot has no walls to ask. It only turns its heading to fit the plan's `square`, give or take right angles.
    """
    echoes, voter, is_lost = nav[pose.ECHO_COUNT], nav[pose.VOTERS], nav[pose.HEALTH] == LOST
    nav[pose.VOTERS] += 1
    if voter < echoes:
        echo = nav[pose.ECHOES + voter]
        flatness = clearness(nav, echo) - _FLAT
        if not is_lost:
            _vote(nav, echo, min(nav[pose.ARC_ECHOES], CLEAREST))
        for quarter in range(4 if is_lost and flatness > 0 else 0):
            _cast(nav, square + quarter * QUARTER_TURN - nav[pose.ARC_AXIS], 4 * flatness, 2)
    elif voter == echoes:
        if not _take_winner(nav, is_lost):
            nav[pose.VOTERS] = REFUSED
    elif voter <= 2 * echoes:  # now each is asked again
        echo = nav[pose.ECHOES + voter - echoes - 1]
        nav[pose.AXIS], nav[pose.REACH_MM] = (echo & TURN - 1) + nav[pose.CORRECTION], echo >> 16
        if echo & SILENT:
            return False
        find(nav)
        nav[pose.OBJECTORS] += nav[pose.BLOCKER_MM] < nav[pose.REACH_MM] - _OBJECTING_MM
        return clearness(nav, echo) > _SOUNDING
    elif not is_lost and nav[pose.OBJECTORS] * USUAL_PINGS > _MOST_OBJECTORS * echoes:
        nav[pose.VOTERS] = REFUSED
    else:
        move(nav, 0, to_urad(nav[pose.CORRECTION]))
        nav[pose.VOTERS], nav[pose.HEALTH], nav[pose.FACES_ANYWHERE] = ACCEPTED, LOST if is_lost else ROUGH, False
    return False


def _take_winner(nav: ptr32, is_lost: bool) -> bool:
    """False if the room is alike in two directions."""
    is_blind, pings = nav[pose.FACES_ANYWHERE] and not is_lost, nav[pose.ECHO_COUNT]
    bins = pose.VOTE_BINS // 2 if is_blind else _CROOKED_BINS
    penalty = 0 if is_blind or is_lost else pings // _CROOKEDNESS_PART
    best = _best_bin(nav, -bins, bins, penalty)
    votes, before, after = _votes(nav, best, penalty), _votes(nav, best - 1, penalty), _votes(nav, best + 1, penalty)
    if is_blind and votes - _votes(nav, _best_bin(nav, best + 7, best + pose.VOTE_BINS - 7, 0), 0) < _LEAD * pings:
        return False
    correction = best * BIN + (after - before) * BIN // 2 // max(2 * votes - before - after, abs(after - before), 1)
    # A gyro that has felt every turn, on a heading that walls have held true, is the better witness.
    is_steady = is_lost and nav[pose.LOST_BY] == codes.LOST and not nav[pose.FACES_ANYWHERE]
    is_steady = is_steady and blur(nav, pose.OF_HEADING, 0) < _STEADY_MRAD * _STEADY_MRAD << VARIANCE_BITS
    nav[pose.CORRECTION] = 0 if is_steady or (is_lost and votes <= 0) else correction
    is_found = not is_lost and votes >= _ENOUGH * pings
    restart(nav, pose.OF_HEADING, nav[pose.HEADING_URAD], _FOUND_MRAD if is_found else _GUESSED_MRAD)
    doubt(nav)
    return True
