"""Following the planner's route, for going and exploring alike. With no route, the robot stands."""

from noctule_fw import codes
from noctule_fw.control import state as at
from noctule_fw.control.native import ptr8, ptr32
from noctule_fw.navigation.integers import DEGREE, HALF_TURN, TURN, angle_of, length_of
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.map.grid import touch
from noctule_fw.navigation.map.planner import (
    ANYWHERE_NEW,
    follow_route,
    offset_mm,
    spread_wave,
    start_wave,
    trace_route,
)
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.health import may_draw
from noctule_fw.navigation.tasks import layout as task

CLOSE_CELLS = 4
_REPLAN_MS = 1500  # any sooner, and it dithers between two ways
_SPIN_FROM_DEG, _SPIN_TO_DEG = 120, 30
_BEHIND_DEG = 150
_STALL_MM, _STALL_WAY_MM = 450, 1500  # it is held up if it gets no farther than the one in the time for the other


def start(nav: ptr32, x_mm: int, y_mm: int) -> None:
    nav[task.GOAL_X_MM], nav[task.GOAL_Y_MM] = x_mm, y_mm
    nav[task.ANCHOR_MS] = nav[task.BEST_MS] = nav[task.CLOCK_MS]
    nav[task.BEST_CELLS], nav[task.AIM_CELL], nav[task.WAITS] = task.NEVER, -1, True
    nav[chart.ROUTE_CELLS] = nav[task.SPINNING] = nav[task.BEARING_DEG] = 0
    plan_anew(nav)


def plan_anew(nav: ptr32) -> None:
    nav[chart.QUEUED], nav[task.WAVE_MS] = 0, -task.NEVER


def step(nav: ptr32, cells: ptr8, goal: int) -> int:
    """Plan a little of the way to that cell, and point along the last route that was found."""
    if nav[chart.QUEUED]:
        end = spread_wave(cells, nav)
        if nav[chart.WAVE_GOAL] != goal:  # an explorer has asked how far it is from home
            nav[task.WAY_HOME] = nav[chart.WAVE_COST] if end >= 0 else nav[task.WAY_HOME]
        elif end >= 0:
            trace_route(nav, cells, end)
            nav[task.WAITS] = False
        elif not nav[chart.QUEUED]:
            return codes.SHUT_OUT
    elif nav[task.CLOCK_MS] - nav[task.WAVE_MS] >= _REPLAN_MS:
        nav[task.WAVE_MS] = nav[task.CLOCK_MS]
        start_wave(nav, cells, goal)
    if nav[chart.ROUTE_CELLS]:
        _point(nav, goal)
    return task.BUSY


def goal_mm(nav: ptr32) -> int:
    return length_of(nav[task.GOAL_X_MM] - nav[pose.X_MM], nav[task.GOAL_Y_MM] - nav[pose.Y_MM])


def is_stalled(nav: ptr32, cells: ptr8, config: ptr32) -> bool:
    """If so, the next route avoids the cells just ahead."""
    x_mm, y_mm, now_ms = nav[pose.X_MM], nav[pose.Y_MM], nav[task.CLOCK_MS]
    if nav[task.WAITS] or length_of(x_mm - nav[task.ANCHOR_X_MM], y_mm - nav[task.ANCHOR_Y_MM]) > _STALL_MM:
        nav[task.ANCHOR_X_MM], nav[task.ANCHOR_Y_MM], nav[task.ANCHOR_MS] = x_mm, y_mm, now_ms
    if now_ms - nav[task.ANCHOR_MS] <= 1000 * _STALL_WAY_MM // config[at.TOP_SPEED_MM_S]:
        return False
    nav[task.ANCHOR_MS] = now_ms
    if nav[task.AIM_CELL] >= 0 and may_draw(nav):
        touch(cells, nav[task.AIM_CELL])
        touch(cells, nav[chart.ROUTE + (max(nav[chart.ROUTE_CELLS] - 3, 0) & chart.MAX_ROUTE - 1)])
    return True


def _point(nav: ptr32, goal: int) -> None:
    x_mm, y_mm = nav[task.GOAL_X_MM] - nav[pose.X_MM], nav[task.GOAL_Y_MM] - nav[pose.Y_MM]
    nav[task.AIM_CELL] = -1
    index = follow_route(nav)
    if index > 0 or goal == ANYWHERE_NEW:
        cell = nav[task.AIM_CELL] = nav[chart.ROUTE + (max(index, 0) & chart.MAX_ROUTE - 1)]
        x_mm, y_mm = offset_mm(nav, cell, 0), offset_mm(nav, cell, 1)
    bearing = (angle_of(x_mm, y_mm) - nav[pose.HEADING] + HALF_TURN & TURN - 1) - HALF_TURN
    bearing_deg = nav[task.BEARING_DEG] = (bearing + DEGREE // 2) // DEGREE
    if abs(bearing_deg) < _SPIN_TO_DEG:
        nav[task.SPINNING] = 0
    elif abs(bearing_deg) < _BEHIND_DEG if nav[task.SPINNING] else abs(bearing_deg) > _SPIN_FROM_DEG:
        nav[task.SPINNING] = 1 if bearing_deg > 0 else -1
