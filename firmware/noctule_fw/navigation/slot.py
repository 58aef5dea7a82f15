"""One slot of navigation: keep the pose and the map, whatever steers, and step the task. The simulator runs it too."""

from noctule_fw.control import state as at
from noctule_fw.control.native import ptr8, ptr32
from noctule_fw.control.readings import NO_ECHO, NO_RESPONSE, OK
from noctule_fw.control.signals import DETOUR, FRUSTRATION, STALLED
from noctule_fw.navigation.finding import layout as find
from noctule_fw.navigation.finding.finder import sweep
from noctule_fw.navigation.finding.soundings import note
from noctule_fw.navigation.integers import angle_of, zero
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.map.grid import open_wall, take_contact, take_echo, tread
from noctule_fw.navigation.map.survey import survey
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.heading import take_on_trust
from noctule_fw.navigation.pose.health import LOST, UNKNOWN, feel_hands, is_placed, judge, may_draw
from noctule_fw.navigation.pose.odometry import PREDICT_MS, advance, follow_bias, predict
from noctule_fw.navigation.pose.slip import feel_slip, hear_slip, take_knock
from noctule_fw.navigation.pose.walls import aim_echo, match
from noctule_fw.navigation.tasks import layout as task
from noctule_fw.navigation.tasks import queue, route

_REPEATED_MM = 100
_DOORWAY_MM, _BEHIND_MM = 900, 600  # a wall this near has a doorway, if echoes come from so far behind it
_SWEEP_US = 2000


def navigate(nav: ptr32, cells: ptr8, legs: ptr32, state: ptr32, config: ptr32, sonar: int, may_move: bool) -> None:
    """A robot that stands learns nothing from its echoes, and its errors do not grow."""
    is_driven = state[at.STANDING_MS] < at.COAST_MS
    follow_bias(nav, state)
    turned = _take_motion(nav, cells, state, config, is_driven)
    status = state[at.STATUS + sonar] if is_driven and sonar >= 0 else NO_RESPONSE
    if status <= NO_ECHO:
        aim_echo(nav, state, config, sonar)
    is_busy = status == OK and _take_echo(nav, cells, state, config, sonar)
    nav[pose.PASSED_MS] += state[at.ELAPSED_MS]
    is_review = nav[pose.PASSED_MS] >= PREDICT_MS
    if is_review:
        if is_driven:
            predict(nav, config)
            judge(nav)
            if may_draw(nav):
                tread(nav, cells)
        nav[pose.PASSED_MS] = 0
    elif nav[pose.HEALTH] == LOST and nav[task.TASK] != task.FIND and not is_busy:
        sweep(nav, cells, _SWEEP_US)
    if may_move and nav[task.TASK]:
        # The planner finds the way round things, so the model need not remember being held up.
        if is_review and not task.WANDERING >> nav[task.TASK] & 1:
            state[DETOUR] = state[STALLED] = state[FRUSTRATION] = 0
        queue.step(nav, cells, legs, state, config, turned, status, is_review)


def _take_motion(nav: ptr32, cells: ptr8, state: ptr32, config: ptr32, is_driven: bool) -> int:
    """Returns the angle turned."""
    is_unknown = nav[pose.HEALTH] == UNKNOWN
    if not (is_driven or (state[at.YAW_MDEG_S] and not is_unknown)):  # until it looks round, it may be put in its place
        nav[pose.CONTACTS_SEEN] = state[at.CONTACTS]
        return 0
    if is_unknown and not (nav[task.TASK] or state[at.STANDING_MS]):
        take_on_trust(nav)
    turned = advance(nav, state)
    feel_hands(nav, state, config, turned)
    if feel_slip(nav, state, config):  # or it would seem to be driving along a wall
        zero(nav, chart.TRAIL_COUNTS, at.MAX_SONARS)
    if nav[pose.CONTACTS_SEEN] != state[at.CONTACTS]:
        nav[pose.CONTACTS_SEEN] = state[at.CONTACTS]
        take_knock(nav, state[at.CONTACT_SLIP_MM])
        if may_draw(nav):
            take_contact(nav, cells, state[at.CONTACT_X], state[at.CONTACT_Y])
            route.plan_anew(nav)
    return turned


def _take_echo(nav: ptr32, cells: ptr8, state: ptr32, config: ptr32, sonar: int) -> bool:
    """A lost robot goes on listening, but draws nothing. True if this has used up the slot."""
    reach_mm = nav[pose.REACH_MM]
    is_repeated = abs(reach_mm - nav[find.LAST_MM + sonar]) < _REPEATED_MM  # as a false echo seldom is
    hear_slip(nav, config, sonar, nav[find.LAST_MM + sonar] - reach_mm)
    nav[find.LAST_MM + sonar] = reach_mm
    if nav[pose.HEALTH] == UNKNOWN or nav[task.TASK] == task.FIND:
        return False
    wall = match(nav, state[at.FORWARD_SHARE] == 0) if is_placed(nav) else 0
    if is_repeated and (nav[pose.IS_GUESS] or not nav[pose.IS_LEARNED]):
        note(nav)
    has_surveyed = 2 * abs(config[at.SINE + sonar]) > 1 << at.UNIT_BITS and survey(nav, sonar)
    if not may_draw(nav):
        return has_surveyed
    take_echo(nav, cells, _normal(nav, wall) if wall else nav[pose.AXIS])
    is_through = nav[pose.BLOCKER] and nav[pose.BLOCKER_MM] < min(reach_mm - _BEHIND_MM, _DOORWAY_MM)
    if is_through and is_repeated and not nav[pose.IS_GUESS]:
        open_wall(nav, cells, _normal(nav, nav[pose.BLOCKER]), nav[pose.BLOCKER_MM])
    return True


def _normal(nav: ptr32, wall: int) -> int:
    return angle_of(nav[wall + pose.WALL_COS], nav[wall + pose.WALL_SIN])
