"""One slot of navigation: keep the pose and the map, and say which way to point, or that the mission is over."""

from noctule_fw.control.native import ptr8, ptr32
from noctule_fw.control.readings import OK
from noctule_fw.control.signals import DETOUR, FRUSTRATION, STALLED
from noctule_fw.control.state import (
    ANGLE_DEG,
    CONTACT_SLIP_MM,
    CONTACT_X,
    CONTACT_Y,
    CONTACTS,
    DISTANCE_MM,
    ELAPSED_MS,
    EXPECTED_UM,
    LEFT_MM_S,
    MOUNT_MM,
    RIGHT_MM_S,
    SINE,
    STATUS,
    TOP_SPEED_MM_S,
    TRACK_MM,
    UNIT_BITS,
)
from noctule_fw.navigation.angles import DEGREE, HALF_TURN, TURN, angle_of, length_of
from noctule_fw.navigation.compass import clear_votes, count_votes, note_echo, start_looking, take_on_trust
from noctule_fw.navigation.grid import cell_at, cell_toward, look_over, take_echo, touch, tread
from noctule_fw.navigation.kalman import VARIANCE_BITS, blur
from noctule_fw.navigation.layout import (
    AIM_CELL,
    ANCHOR_MS,
    ANCHOR_X_MM,
    ANCHOR_Y_MM,
    AXIS,
    BEARING_DEG,
    BEST_CELLS,
    BEST_MS,
    CELL_MM,
    CONTACTS_SEEN,
    DOUBT,
    EXPLORE_MS,
    GOAL_X_MM,
    GOAL_Y_MM,
    HANDLED,
    HAS_HEADING,
    HEADING,
    HOME_X_MM,
    HOME_Y_MM,
    IS_FACING_ANYWHERE,
    IS_LEARNED,
    LOOKS,
    MAX_ROUTE,
    MISFIT,
    MISSION,
    MISSION_MS,
    PASSED_MS,
    QUEUED,
    RANGE_PPM,
    REACH_MM,
    ROUTE,
    ROUTE_CELLS,
    ROUTE_END,
    SPINNING,
    SURPRISE,
    TO_LOOK,
    WALL_SIN,
    WAVE_MS,
    X_MM,
    X_UM,
    Y_MM,
    Y_UM,
)
from noctule_fw.navigation.odometry import PREDICT_MS, advance, move, place, predict, widen
from noctule_fw.navigation.planner import ANYWHERE_NEW, follow_route, offset_mm, spread_wave, start_wave, trace_route
from noctule_fw.navigation.survey import survey
from noctule_fw.navigation.walls import match

IDLE, GOING, EXPLORING, RETURNING, ARRIVED, SHUT_OUT, LOST, MOVED = range(8)
MISSION_NAMES = ("idle", "going", "exploring", "returning", "arrived", "shut out", "lost", "moved")

# When it gives up,
_LOST_DOUBT = 200
_LOST_MISFIT = 300
_HANDLED_DEG, _PIVOT_DEG_S = 30, 40  # a robot that slides along something turns slowly too
_PATIENCE_MM = 21000  # the time to drive this far, with the goal no nearer
# when it has arrived, and how sure it must be of that at once, and after looking round,
_THERE_MM = 120
_NEAR_ENOUGH_MM = 330  # if it gets no nearer
_SLIGHT_DOUBT = 16
_SURE_MM, _UNSURE_MM = 100, 220
_SLIGHT_MISFIT, _GRAVE_MISFIT = 30, 110
_MOST_SURPRISE = 150  # in its first trip. Another room can fit at the goal, but seldom all the way there
# and how it gets there.
_REPLAN_MS = 1500  # any sooner, and it dithers between two ways
_SPIN_FROM_DEG, _SPIN_TO_DEG = 120, 30
_BEHIND_DEG = 150
_STALL_MM, _STALL_WAY_MM = 450, 1500  # it is held up if it gets no farther than the one in the time for the other
_KNOCK_MM = 30
_TOUCH_DEG = 30
_CLOSE_CELLS = 4
_SPARE_S = 40  # an exploration keeps this for the way home,
_DETOUR_TENTHS = 25  # and the time for so many times the straight way
_NEVER = 1 << 20


def put_down(nav: ptr32, x_mm: int, y_mm: int, heading_deg: int | None, is_exact: bool) -> None:
    """Start afresh from this pose. Unless it is exact, the next mission begins by finding the heading."""
    nav[MISSION] = IDLE
    clear_votes(nav)
    place(nav, x_mm, y_mm, (heading_deg or 0) * TURN // 360)
    nav[HAS_HEADING], nav[IS_FACING_ANYWHERE] = is_exact, heading_deg is None
    nav[SURPRISE] = -_NEVER if is_exact or nav[IS_LEARNED] else 0


def begin(nav: ptr32, mission: int, x_mm: int, y_mm: int, explore_ms: int) -> None:
    nav[MISSION], nav[GOAL_X_MM], nav[GOAL_Y_MM] = mission, x_mm, y_mm
    nav[EXPLORE_MS] = explore_ms - min(explore_ms // 4, 1000 * _SPARE_S)
    nav[MISSION_MS] = nav[BEST_MS] = nav[ANCHOR_MS] = nav[ROUTE_CELLS] = nav[QUEUED] = nav[LOOKS] = 0
    nav[BEST_CELLS], nav[WAVE_MS], nav[AIM_CELL] = _NEVER, -_NEVER, -1
    nav[TO_LOOK] = nav[SPINNING] = nav[BEARING_DEG] = 0
    if not nav[HAS_HEADING]:
        start_looking(nav)


def navigate(nav: ptr32, cells: ptr8, state: ptr32, config: ptr32, sonar: int) -> None:
    turned = advance(nav, state)
    is_under_way = GOING <= nav[MISSION] <= RETURNING
    if not (is_under_way or nav[HAS_HEADING]):
        if not (state[LEFT_MM_S] or state[RIGHT_MM_S]):  # it only coasts, after a look round that was cut short
            return
        if not take_on_trust(nav):
            nav[MISSION] = LOST
    # A held robot turns less than it is told to, and only a hand turns it more. 16 allows for half as much again.
    told = (state[EXPECTED_UM + 1] - state[EXPECTED_UM]) * 16 // config[TRACK_MM]
    excess = max(turned - max(told, 0), min(told, 0) - turned)
    nav[HANDLED] = max(nav[HANDLED] + excess - _PIVOT_DEG_S * DEGREE * state[ELAPSED_MS] // 1000, 0)
    if nav[CONTACTS_SEEN] != state[CONTACTS]:
        _take_contact(nav, cells, state)
    if sonar >= 0 and state[STATUS + sonar] == OK:
        _take_echo(nav, cells, state, config, sonar)
    nav[MISSION_MS] += state[ELAPSED_MS] if is_under_way else 0
    if nav[PASSED_MS] >= PREDICT_MS:
        predict(nav, config)
        tread(nav, cells)
        if nav[HANDLED] > _HANDLED_DEG * DEGREE:
            nav[MISSION] = MOVED
        elif max(nav[DOUBT], nav[DOUBT + 1]) > _LOST_DOUBT or nav[MISFIT] > _LOST_MISFIT:
            nav[MISSION] = LOST
        elif is_under_way and nav[HAS_HEADING] and nav[TO_LOOK] <= 0:
            # The planner finds the way round things, so the model need not remember being held up.
            state[DETOUR] = state[STALLED] = state[FRUSTRATION] = 0
            _review(nav, cells, config)
    elif is_under_way and nav[TO_LOOK] <= 0:
        if nav[HAS_HEADING]:
            _plan(nav, cells)
            _point(nav)
        elif count_votes(nav) and not nav[HAS_HEADING]:
            nav[MISSION] = LOST
    if nav[TO_LOOK] > 0:
        nav[TO_LOOK] -= abs(turned)
        nav[ANCHOR_MS] = nav[MISSION_MS]
        if nav[MISSION_MS] - nav[BEST_MS] > 1000 * _PATIENCE_MM // config[TOP_SPEED_MM_S]:  # it is not turning
            nav[MISSION] = LOST


def _take_contact(nav: ptr32, cells: ptr8, state: ptr32) -> None:
    nav[CONTACTS_SEEN] = state[CONTACTS]
    slip_mm = state[CONTACT_SLIP_MM]
    move(nav, -1000 * slip_mm, 0)
    widen(nav, X_UM, _KNOCK_MM + abs(slip_mm) // 3)
    widen(nav, Y_UM, _KNOCK_MM + abs(slip_mm) // 3)
    toward = nav[HEADING] + angle_of(state[CONTACT_X], state[CONTACT_Y])
    reach_mm = length_of(state[CONTACT_X], state[CONTACT_Y]) + nav[CELL_MM] // 2
    for side in range(-1, 2):
        touch(cells, cell_toward(nav, toward + side * _TOUCH_DEG * DEGREE, reach_mm))
    nav[QUEUED], nav[WAVE_MS] = 0, -_NEVER


def _take_echo(nav: ptr32, cells: ptr8, state: ptr32, config: ptr32, sonar: int) -> None:
    reach_mm = state[DISTANCE_MM + sonar] + config[MOUNT_MM]
    nav[REACH_MM] = reach_mm + reach_mm * (nav[RANGE_PPM] >> 6) // 15625
    nav[AXIS] = nav[HEADING] + config[ANGLE_DEG + sonar] * DEGREE
    if not nav[HAS_HEADING]:
        note_echo(nav)
        return
    wall = match(nav)
    if nav[IS_LEARNED] and abs(config[SINE + sonar]) > 2 << UNIT_BITS - 2:
        survey(nav, sonar)
    take_echo(nav, cells, angle_of(nav[wall], nav[wall + WALL_SIN]) if wall else nav[AXIS])


def _plan(nav: ptr32, cells: ptr8) -> None:
    if nav[QUEUED]:
        end = spread_wave(cells, nav)
        if end >= 0:
            trace_route(nav, cells, end)
        elif not nav[QUEUED]:
            nav[ROUTE_CELLS] = 0
    elif nav[MISSION_MS] - nav[WAVE_MS] >= _REPLAN_MS:
        nav[WAVE_MS] = nav[MISSION_MS]
        goal = ANYWHERE_NEW if nav[MISSION] == EXPLORING else cell_at(nav, nav[GOAL_X_MM], nav[GOAL_Y_MM])
        start_wave(nav, cells, goal)


def _point(nav: ptr32) -> None:
    x_mm, y_mm = nav[GOAL_X_MM] - nav[X_MM], nav[GOAL_Y_MM] - nav[Y_MM]
    nav[AIM_CELL] = -1
    if nav[ROUTE_CELLS]:
        index = follow_route(nav)
        if index > 0 or nav[MISSION] == EXPLORING:
            at = nav[AIM_CELL] = nav[ROUTE + (max(index, 0) & MAX_ROUTE - 1)]
            x_mm, y_mm = offset_mm(nav, at, 0), offset_mm(nav, at, 1)
    elif nav[MISSION] == EXPLORING:
        nav[BEARING_DEG] = nav[SPINNING] = 0
        return
    bearing_deg = ((angle_of(x_mm, y_mm) - nav[HEADING] + HALF_TURN & TURN - 1) - HALF_TURN + 91) // DEGREE
    nav[BEARING_DEG] = bearing_deg
    if abs(bearing_deg) < _SPIN_TO_DEG:
        nav[SPINNING] = 0
    elif abs(bearing_deg) < _BEHIND_DEG if nav[SPINNING] else abs(bearing_deg) > _SPIN_FROM_DEG:
        nav[SPINNING] = 1 if bearing_deg > 0 else -1


def _review(nav: ptr32, cells: ptr8, config: ptr32) -> None:
    now_ms = nav[MISSION_MS]
    is_stalled = False
    if length_of(nav[X_MM] - nav[ANCHOR_X_MM], nav[Y_MM] - nav[ANCHOR_Y_MM]) > _STALL_MM:
        nav[ANCHOR_X_MM], nav[ANCHOR_Y_MM], nav[ANCHOR_MS] = nav[X_MM], nav[Y_MM], now_ms
    elif now_ms - nav[ANCHOR_MS] > 1000 * _STALL_WAY_MM // config[TOP_SPEED_MM_S]:
        is_stalled, nav[ANCHOR_MS] = True, now_ms
        if nav[AIM_CELL] >= 0:
            touch(cells, nav[AIM_CELL])
            touch(cells, nav[ROUTE + (max(nav[ROUTE_CELLS] - 3, 0) & MAX_ROUTE - 1)])
    if nav[MISSION] == EXPLORING:
        away_mm = length_of(nav[HOME_X_MM] - nav[X_MM], nav[HOME_Y_MM] - nav[Y_MM])
        if now_ms + away_mm * 100 * _DETOUR_TENTHS // config[TOP_SPEED_MM_S] >= nav[EXPLORE_MS]:
            begin(nav, RETURNING, nav[HOME_X_MM], nav[HOME_Y_MM], 0)
        elif nav[ROUTE_CELLS] and (is_stalled or nav[ROUTE_CELLS] < _CLOSE_CELLS):
            look_over(cells, nav[ROUTE_END])
        return
    left_mm = length_of(nav[GOAL_X_MM] - nav[X_MM], nav[GOAL_Y_MM] - nav[Y_MM])
    if 0 < nav[ROUTE_CELLS] <= nav[BEST_CELLS] - _CLOSE_CELLS:
        nav[BEST_CELLS], nav[BEST_MS] = nav[ROUTE_CELLS], now_ms
    if left_mm < _THERE_MM or (left_mm < _NEAR_ENOUGH_MM and (is_stalled or nav[LOOKS])):
        _arrive(nav)
    elif now_ms - nav[BEST_MS] > 1000 * _PATIENCE_MM // config[TOP_SPEED_MM_S]:
        nav[MISSION] = SHUT_OUT


def _arrive(nav: ptr32) -> None:
    """In doubt it looks round, once each way, before it owns to being lost."""
    variance = max(blur(nav, X_UM, 0), blur(nav, Y_UM, 0)) >> VARIANCE_BITS
    leeway_mm, misfit = (_UNSURE_MM, _GRAVE_MISFIT) if nav[LOOKS] else (_SURE_MM, _SLIGHT_MISFIT)
    if nav[SURPRISE] > _MOST_SURPRISE:
        nav[MISSION] = LOST
    elif variance < leeway_mm * leeway_mm and nav[MISFIT] < misfit and max(nav[DOUBT], nav[DOUBT + 1]) <= _SLIGHT_DOUBT:
        nav[MISSION], nav[SURPRISE] = ARRIVED, -_NEVER
    elif nav[LOOKS] < 2:
        nav[LOOKS] += 1
        nav[TO_LOOK], nav[SPINNING] = TURN, 2 * nav[LOOKS] - 3
    else:
        nav[MISSION] = LOST
