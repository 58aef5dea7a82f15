"""A mission is a queue of legs, whether a host, the button or the simulator gives it.

Each leg begins with the robot standing to zero its gyro, and it stands again on the way if the gyro drifts. If its
pose is unknown, or it gets lost on the way, it finds that and then goes on. A place that is shut off is skipped.
"""

from noctule_fw import codes
from noctule_fw.control import state as at
from noctule_fw.control.native import ptr8, ptr32
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.map.plan_file import EXPLORING_HOME_MM
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.health import LOST, doubt, is_placed, lose
from noctule_fw.navigation.tasks import explore, find, go, look, recognise
from noctule_fw.navigation.tasks import layout as task

_RESTART_MS = 15_000  # what getting lost takes from the time for searching, so that it cannot go on for ever
_STRAYING_MS = 60_000  # a shorter exploration cannot go far wrong, so it is spared the landmarks
_AT_HOME_MM = 500
_MOST_LOOKS = 2  # once each way, before it owns to being lost


def leg_to(x_mm: int, y_mm: int) -> list[int]:
    return [task.GO, x_mm, y_mm, 0]


def exploring_legs(limit_ms: int, x_mm: int = EXPLORING_HOME_MM, y_mm: int = EXPLORING_HOME_MM) -> list[int]:
    return [task.EXPLORE, x_mm, y_mm, limit_ms, task.RETURN, x_mm, y_mm, 0]


def start(nav: ptr32, legs: ptr32, state: ptr32, count: int) -> None:
    nav[task.LEGS] = count
    nav[task.LEGS_DONE] = nav[task.OUTCOME] = nav[task.SKIPPED] = nav[task.KNOWS_HOME] = nav[pose.REFUTED] = 0
    if is_placed(nav) and nav[pose.WALL_COUNT] and legs[task.LEG_TASK] != task.EXPLORE:
        doubt(nav)  # it may have been moved since its last mission, as a gyro does not feel a careful hand
    nav[pose.MAY_BE_HOME] |= nav[pose.HEALTH] == LOST
    _start_leg(nav, legs, state)


def end(nav: ptr32) -> None:
    nav[task.TASK], nav[chart.ROUTE_CELLS], nav[task.WAITS] = task.IDLE, 0, True


def step(
    nav: ptr32, cells: ptr8, legs: ptr32, state: ptr32, config: ptr32, turned: int, status: int, is_review: bool
) -> None:
    """Planning and reviewing take turns, since each needs much of a slot."""
    running = nav[task.TASK]
    if state[at.ZEROING_MS]:
        nav[task.UNTIL_MS] -= state[at.ELAPSED_MS]
        if is_review or running == task.FIND or running == task.REST:  # it may plan meanwhile
            return
    else:
        nav[task.CLOCK_MS] += state[at.ELAPSED_MS]
        nav[task.OUTCOME] = 0
        is_held_up = state[at.RECOVERY] or state[at.TOUCHES]  # a halt would forget what it has just touched
        if nav[pose.ZERO_IN_MS] < 0 and task.DRIVING >> running & 1 and not is_held_up:
            state[at.ZEROING_MS] = at.ZEROING_PATIENCE_MS
    if task.TURNING >> running & 1 and not nav[task.WAITS]:
        code = look.step(nav, config, turned, status)
    elif running == task.FIND:
        code = task.BUSY if is_review else find.step(nav, cells)
    elif running == task.REST:
        code = find.rest(nav, state)
    elif task.WANDERING >> running & 1:
        code = find.search(nav, state)
    elif running == task.LOOK:  # the walls have mended the pose meanwhile
        code = task.DONE
    elif task.TURNING >> running & 1:
        code = task.BUSY if is_review else recognise.step(nav)
    elif running == task.EXPLORE:
        code = explore.step(nav, cells, config, is_review)
    else:
        code = go.step(nav, cells, config, is_review)
    # Only the landmarks can say that it is home, if there are any.
    is_back = running == task.RETURN and nav[task.KNOWS_HOME] and (code == codes.ARRIVED or code == task.IN_DOUBT)
    code = task.IN_DOUBT if is_back else code
    is_unproven = code == task.IN_DOUBT and nav[task.LOOKS] and nav[pose.IS_GUESS] and not is_back
    if code == task.IN_DOUBT and nav[task.LOOKS] == _MOST_LOOKS and not (is_unproven or is_back):
        lose(nav, codes.LOST)
    is_finding = task.FINDING >> running & 1
    # Half a map is too little to search.
    if (running == task.EXPLORE or running == task.LEARN) and nav[pose.HEALTH] == LOST:
        code = nav[pose.LOST_BY]
    if code <= task.BUSY and (nav[pose.IS_LIFTED] or (nav[pose.HEALTH] == LOST and not is_finding)):
        nav[task.SEARCHED_MS] += _RESTART_MS
        find.start(nav)
    elif is_unproven:
        find.wander(nav, task.PROVE)
    elif code == task.IN_DOUBT:
        _start_looking(nav, task.CHECK if is_back else task.LOOK)
    elif code == task.DONE and running != task.EXPLORE:
        _start_task(nav, legs)
    elif code != task.BUSY:
        nav[task.OUTCOME] = max(code, 0)
        end(nav)
        is_last = nav[task.LEGS_DONE] + 1 == nav[task.LEGS]
        if code == task.DONE or code == codes.ARRIVED or (code == codes.SHUT_OUT and not is_last):
            nav[task.LEGS_DONE] += 1
            nav[task.SKIPPED] += code == codes.SHUT_OUT
            if not is_last:
                _start_leg(nav, legs, state)
            elif nav[task.SKIPPED]:
                nav[task.OUTCOME] = codes.SKIPPED


def _start_leg(nav: ptr32, legs: ptr32, state: ptr32) -> None:
    nav[task.CLOCK_MS] = nav[task.LOOKS] = nav[task.SEARCHED_MS] = 0
    state[at.ZEROING_MS] = at.ZEROING_PATIENCE_MS
    _start_task(nav, legs)


def _start_looking(nav: ptr32, purpose: int) -> None:
    nav[task.TASK], nav[task.LOOKS] = purpose, nav[task.LOOKS] + 1
    look.start(nav, -1 if nav[task.LOOKS] & 1 else 1)


def _is_long_from_home(nav: ptr32, legs: ptr32) -> bool:
    away_mm = abs(legs[task.LEG_X_MM] - nav[pose.X_MM]) + abs(legs[task.LEG_Y_MM] - nav[pose.Y_MM])
    return away_mm < _AT_HOME_MM and legs[task.LEG_MS] >= _STRAYING_MS


def _start_task(nav: ptr32, legs: ptr32) -> None:
    leg = nav[task.LEGS_DONE] * task.LEG_SIZE
    x_mm, y_mm = legs[leg + task.LEG_X_MM], legs[leg + task.LEG_Y_MM]
    nav[task.TASK] = legs[leg + task.LEG_TASK]
    if not is_placed(nav):
        find.start(nav)
    elif nav[task.TASK] == task.EXPLORE and not nav[task.LOOKS] and _is_long_from_home(nav, legs):
        _start_looking(nav, task.LEARN)
    elif nav[task.TASK] == task.EXPLORE:
        explore.start(nav, x_mm, y_mm, legs[leg + task.LEG_MS])
    else:
        go.start(nav, x_mm, y_mm)
