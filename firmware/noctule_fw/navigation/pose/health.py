"""How far the pose can be trusted.

Each echo that should have come from a wall is a fit or a misfit. As in AMCL, a fast average of the misfits is held
against a slow one, which learns how much of this home its furniture hides.
A pose that nobody has seen the robot drive to is only a guess, until walls in several directions have borne it out.
"""

from noctule_fw import codes
from noctule_fw.control import state as at
from noctule_fw.control.native import ptr32
from noctule_fw.navigation.integers import DEGREE, TURN
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.kalman import VARIANCE_BITS, blur
from noctule_fw.navigation.pose.odometry import place

UNKNOWN, ROUGH, SURE, LOST = range(4)  # it is unknown until the heading has been looked for

NEW_PLAN, OWN_GUESS = 1, 2  # whoever sends a plan is asked to put the robot at its home

# An echo's misfit. A nearer one may be furniture, and one past a wall's end may have passed a sofa that swallows sound.
FITS, NEARER, PAST_AN_END, THROUGH = 0, 100, 400, 1600
_BITS = 10  # of an average's fraction
_FAST_BITS, _SLOW_BITS = 5, 9  # each average spans two to this power of echoes
DOUBTFUL = 70 << _BITS  # a pose starts with this, so the echoes must speak for it before it is sure
_HOPELESS = 2 * DOUBTFUL
_UNSURE_MM = 220
# What a sounding does to a guess's support, by how much likelier it is at the right place than at a wrong one.
_FOR, _AGAINST, _HIDDEN = 10, 40, 3
_ENOUGH, _MOST_SUPPORT = 40, 140
_HIDING_FLOOR = -10  # furniture alone cannot disprove a pose that the robot was told
FOUND_OWES = 100  # a spot that was picked because it fits may well go on fitting, until the robot leaves that room
_REMEMBERED_OWES = 60  # people carry a robot that is switched off
_DEPENDABLE = 25
_FITTING_MM, _WELL_BEHIND_MM = 180, 350
_HEARD_MM = 2500
_HANDLED_DEG, _PIVOT_DEG_S = 30, 40  # a robot that slides along something turns slowly too
_STANDING_WEIGHT = 3  # 10 degrees are more than a finger on the button turns it


def put_down(nav: ptr32, x_mm: int, y_mm: int, heading_deg: int | None, is_exact: bool) -> None:
    """Start afresh from this pose. Unless it is exact, the heading must be looked for."""
    place(nav, x_mm, y_mm, (heading_deg or 0) * TURN // 360)
    believe(nav, 0)
    nav[pose.HEALTH], nav[pose.FACES_ANYWHERE] = ROUGH if is_exact else UNKNOWN, heading_deg is None
    nav[pose.HANDLED] = nav[pose.IS_LIFTED] = nav[pose.MAY_BE_HOME] = 0
    if is_exact and not nav[pose.WALL_COUNT]:  # the origin of a new map is right by definition
        nav[pose.FAST_MISFIT] = nav[pose.SLOW_MISFIT] = nav[pose.IS_GUESS] = 0
    judge(nav)


def wake(nav: ptr32, x_mm: int, y_mm: int, heading_deg: int | None, untold: int = OWN_GUESS) -> None:
    """At a pose that nobody has given it."""
    put_down(nav, x_mm, y_mm, heading_deg, False)
    nav[pose.UNTOLD] = untold
    nav[pose.MAY_BE_HOME] = abs(x_mm - nav[pose.HOME_X_MM]) + abs(y_mm - nav[pose.HOME_Y_MM]) > _UNSURE_MM


def believe(nav: ptr32, owed: int) -> None:
    doubt(nav)
    nav[pose.HEALTH], nav[pose.FACES_ANYWHERE], nav[pose.OWED] = ROUGH, False, owed
    nav[pose.UNTOLD] = OWN_GUESS if owed else 0
    nav[pose.FAST_MISFIT] = nav[pose.SLOW_MISFIT] = DOUBTFUL


def doubt(nav: ptr32) -> None:
    """The pose is a guess, until fresh soundings bear it out."""
    nav[pose.IS_GUESS], nav[pose.HEALTH] = True, ROUGH if nav[pose.HEALTH] == SURE else nav[pose.HEALTH]
    nav[pose.IS_SETTLED] = nav[pose.SUPPORTS] = nav[pose.SUPPORTS + 1] = 0
    nav[pose.FITTED_WAYS] = nav[pose.SOUNDED] = nav[pose.SWEPT_TO] = nav[pose.IS_SWEEPING] = 0


def check(nav: ptr32, way: int) -> None:
    """By a new sounding, after `walls.find`. A wall says nothing of where the robot is along it, so it takes two."""
    reach_mm, ways, owed = nav[pose.REACH_MM], nav[pose.FITTED_WAYS], nav[pose.OWED]
    own, sternness = pose.SUPPORTS + (way & 1), 2 if owed else 1
    if nav[pose.BLOCKER] and nav[pose.BLOCKER_MM] < reach_mm - _WELL_BEHIND_MM:
        nav[own] -= sternness * _AGAINST
    elif abs(nav[pose.MISS_MM]) < _FITTING_MM + (reach_mm >> 5):
        nav[own], ways = min(nav[own] + _FOR, _MOST_SUPPORT + owed), ways | 1 << way
    elif not nav[pose.IS_SETTLED] and is_wall_hidden(nav) and (nav[pose.UNTOLD] or nav[own] > _HIDING_FLOOR):
        nav[own] -= sternness * _HIDDEN
    least, total = min(nav[pose.SUPPORTS], nav[pose.SUPPORTS + 1]), support(nav)
    count = (ways & 1) + (ways >> 1 & 1) + (ways >> 2 & 1) + (ways >> 3 & 1)
    if owed:
        is_guess = least < owed or count < 3
    elif nav[pose.IS_LEARNED] and not nav[pose.UNTOLD]:  # such a map may have only a few walls
        is_guess = total < 2 * _FOR
    else:
        needed = _ENOUGH if count > 2 else 2 * _ENOUGH
        needed += _REMEMBERED_OWES * (nav[pose.UNTOLD] == OWN_GUESS and not nav[pose.IS_LEARNED])
        is_guess = not (ways & 0b0101 and ways & 0b1010) or total < needed
    nav[pose.IS_SETTLED] = not is_guess and (nav[pose.IS_SETTLED] != 0 or total >= 2 * _ENOUGH)
    nav[pose.FITTED_WAYS], nav[pose.IS_GUESS] = ways, is_guess
    nav[pose.MAY_BE_HOME] *= is_guess
    nav[pose.REFUTED] *= is_guess
    nav[pose.OWED], nav[pose.UNTOLD] = owed * is_guess, nav[pose.UNTOLD] * is_guess
    if total < -sternness * _ENOUGH or least < -2 * _ENOUGH:
        lose(nav, codes.LOST)


def support(nav: ptr32) -> int:
    return nav[pose.SUPPORTS] + nav[pose.SUPPORTS + 1]


def is_dependable(nav: ptr32) -> bool:
    """Enough to drive near a drop by. A spot that the robot merely remembers needs some support."""
    return is_placed(nav) and not (nav[pose.UNTOLD] and support(nav) - 2 * nav[pose.OWED] < _DEPENDABLE)


def lose(nav: ptr32, code: int) -> None:
    """The first cause is kept. Only the finder, or being told, can undo it."""
    if nav[pose.HEALTH] != LOST:
        nav[pose.HEALTH], nav[pose.LOST_BY] = LOST, code
        nav[pose.REFUTED] += nav[pose.OWED] > 0 and code == codes.LOST
    nav[pose.MAY_BE_HOME] |= code != codes.LOST
    doubt(nav)


def is_placed(nav: ptr32) -> bool:
    return nav[pose.HEALTH] == ROUGH or nav[pose.HEALTH] == SURE


def may_draw(nav: ptr32) -> bool:
    """A drawn plan can be wiped clean, but a wrong guess would spoil a map that the robot made."""
    return is_placed(nav) and not (nav[pose.IS_LEARNED] and nav[pose.IS_GUESS])


def is_wall_hidden(nav: ptr32) -> bool:
    """The slot's echo fits no wall, though one should have been heard. A learned map lacks too many to tell."""
    is_in_earshot = nav[pose.REACH_MM] + nav[pose.MISS_MM] < _HEARD_MM
    return bool(is_in_earshot and nav[pose.IS_FACED] and not nav[pose.IS_LEARNED])


def weigh(nav: ptr32, misfit: int) -> None:
    nav[pose.FAST_MISFIT] += (misfit << _BITS) - nav[pose.FAST_MISFIT] >> _FAST_BITS
    nav[pose.SLOW_MISFIT] += (misfit << _BITS) - nav[pose.SLOW_MISFIT] >> _SLOW_BITS


def judge(nav: ptr32) -> None:
    variance = max(blur(nav, pose.OF_X, 0), blur(nav, pose.OF_Y, 0)) >> VARIANCE_BITS
    root = _UNSURE_MM
    for _ in range(5):  # Newton's method
        root = root + variance // root + 1 >> 1
    nav[pose.UNCERTAINTY_MM] = root
    if not is_placed(nav):
        return
    slow = nav[pose.SLOW_MISFIT]
    if max(nav[pose.FAST_MISFIT] - slow, slow) < DOUBTFUL and root < _UNSURE_MM and not nav[pose.IS_GUESS]:
        nav[pose.HEALTH] = SURE
    else:
        nav[pose.HEALTH] = ROUGH
        if slow > _HOPELESS:
            lose(nav, codes.LOST)


def feel_hands(nav: ptr32, state: ptr32, config: ptr32, turned: int) -> None:
    """A held robot turns less than it is told to, and only a hand turns it more."""
    told = (state[at.EXPECTED_UM + 1] - state[at.EXPECTED_UM]) * 16 // config[at.TRACK_MM]  # and half as much again
    excess = max(turned - max(told, 0), min(told, 0) - turned)
    if state[at.STANDING_MS] == at.COAST_MS:
        excess *= _STANDING_WEIGHT
    else:
        excess -= _PIVOT_DEG_S * DEGREE * state[at.ELAPSED_MS] // 1000
    nav[pose.HANDLED] = max(nav[pose.HANDLED] + excess, 0)
    if nav[pose.HANDLED] > _HANDLED_DEG * DEGREE:
        nav[pose.HANDLED], nav[pose.IS_LIFTED] = 0, True
        lose(nav, codes.MOVED)
