"""Finding the pose. The robot looks round, and stands while the echoes vote.

If they speak against the spot where it takes itself to be, or it is lost already, it searches: it wanders
until the finder has placed it. It wanders too if it reaches its goal on a mere guess.
"""

from noctule_fw import codes
from noctule_fw.control import state as at
from noctule_fw.control.native import ptr8, ptr32
from noctule_fw.navigation.finding import layout as find
from noctule_fw.navigation.finding.finder import LEAD
from noctule_fw.navigation.finding.soundings import fine, note
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.map.grid import wipe
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.heading import ACCEPTED, REFUSED, count_vote, start_count
from noctule_fw.navigation.pose.health import LOST, is_placed, lose
from noctule_fw.navigation.tasks import layout as task
from noctule_fw.navigation.tasks import look

SEARCH_MS = 240_000  # in one leg
_RESTED_MS = 2000
_LONGEST_CARRY_MS = 60_000
_CIRCLING_MS, _TURNING_MS = 7000, 1200  # with nothing new heard for so long, it turns off its track
_VOTES_A_SLOT = 6


def start(nav: ptr32) -> None:
    nav[task.TASK] = task.REST if nav[pose.IS_LIFTED] else task.FIND
    nav[chart.ROUTE_CELLS] = nav[task.BEARING_DEG] = nav[task.LOOKS] = 0
    # The next room may well have a spot like home, so that gets too small a lead to win by.
    spot, nav[find.HINT_LEAD] = (pose.HOME_X_MM, LEAD // 2) if nav[pose.MAY_BE_HOME] else (pose.X_MM, LEAD)
    nav[find.HINT], nav[find.HINT + find.Y] = fine(nav, nav[spot]), fine(nav, nav[spot + 1])
    look.start(nav, 1)
    nav[task.WAITS], nav[task.ANCHOR_MS], nav[pose.IS_LIFTED] = nav[pose.IS_LIFTED], nav[task.CLOCK_MS], False


def rest(nav: ptr32, state: ptr32) -> int:
    """The wheels stand until the hand has gone."""
    nav[pose.IS_LIFTED] = False
    if state[at.YAW_MDEG_S] or state[at.STANDING_MS] < at.COAST_MS:
        nav[task.ANCHOR_MS] = nav[task.CLOCK_MS]
    if nav[task.CLOCK_MS] - nav[task.ANCHOR_MS] >= _RESTED_MS:
        return task.DONE
    return codes.MOVED if nav[task.CLOCK_MS] - nav[task.BEST_MS] > _LONGEST_CARRY_MS else task.BUSY


def step(nav: ptr32, cells: ptr8) -> int:
    """After the turn, while the robot stands."""
    for _ in range(_VOTES_A_SLOT):
        if nav[pose.HEALTH] == LOST and not nav[pose.IS_LEARNED]:  # what it has added may be in the wrong places
            wipe(cells, nav[pose.VOTERS])
        if not _count(nav):
            continue
        if is_placed(nav):
            return task.DONE
        wander(nav, task.SEARCH)
        nav[pose.MAY_BE_HOME] = False
        break
    return task.BUSY


def _count(nav: ptr32) -> bool:
    """True once a count has settled the heading."""
    health = nav[pose.HEALTH]
    if count_vote(nav, nav[chart.SQUARE]):
        note(nav)
    if nav[pose.VOTERS] == ACCEPTED:
        return True
    if nav[pose.VOTERS] == REFUSED or nav[pose.HEALTH] != health:
        lose(nav, codes.LOST)
        nav[pose.FACES_ANYWHERE] = True
        start_count(nav)
    return False


def wander(nav: ptr32, purpose: int) -> None:
    """With no bearing, the model keeps along the walls, which leads it through the doorways."""
    nav[task.TASK], nav[task.WAITS] = purpose, False
    nav[task.SPINNING] = nav[task.BEARING_DEG] = nav[task.LOOKS] = nav[chart.ROUTE_CELLS] = 0


def search(nav: ptr32, state: ptr32) -> int:
    """For a pose, or for the proof of one."""
    nav[task.SEARCHED_MS] += state[at.ELAPSED_MS]
    if is_placed(nav) and not (nav[task.TASK] == task.PROVE and nav[pose.IS_GUESS]):
        return task.DONE
    if nav[task.SEARCHED_MS] > SEARCH_MS:
        code = codes.ALIKE if nav[pose.SWEPT_TO] and nav[find.RIVALS] > 1 else codes.LOST
        nav[pose.HEALTH], nav[pose.LOST_BY] = LOST, code
        return code
    if nav[pose.SOUNDED] != nav[task.SOUNDED] or nav[task.CLOCK_MS] - nav[task.BEST_MS] > _CIRCLING_MS + _TURNING_MS:
        nav[task.SOUNDED], nav[task.BEST_MS] = nav[pose.SOUNDED], nav[task.CLOCK_MS]
    nav[task.SPINNING] = nav[task.CLOCK_MS] - nav[task.BEST_MS] > _CIRCLING_MS
    # If nothing on the plan fits, the dead reckoning may be at fault. It then looks round again.
    is_hopeless = nav[pose.SWEPT_TO] and nav[find.IS_AFRESH] and not (nav[pose.IS_SWEEPING] or nav[find.RIVALS])
    nav[pose.FACES_ANYWHERE] |= bool(is_hopeless)
    return task.DONE if is_hopeless else task.BUSY
