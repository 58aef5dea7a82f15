"""Making for the nearest floor that has not been seen, until only the time for the way home is left."""

from noctule_fw.control import state as at
from noctule_fw.control.native import ptr8, ptr32
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.map.grid import SIDE, cell_at, look_over
from noctule_fw.navigation.map.planner import ANYWHERE_NEW, start_wave
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.tasks import layout as task
from noctule_fw.navigation.tasks import route

_MOST_CELLS = SIDE - 3
_STANDING_MS = 2000  # the way home begins by zeroing the gyro
_SPARE_MS = 30_000  # it keeps this for the way home,
_DETOUR_TENTHS = 19  # and the time for so many times its length
_ASKING_MS = 8000  # so often, the planner works that length out
_CELL_COST = 3


def start(nav: ptr32, home_x_mm: int, home_y_mm: int, limit_ms: int) -> None:
    nav[task.UNTIL_MS] = limit_ms - _STANDING_MS - min(limit_ms // 4, _SPARE_MS)
    nav[task.LEAST_MM] = nav[task.MOST_MM] = home_x_mm
    nav[task.LEAST_MM + 1] = nav[task.MOST_MM + 1] = home_y_mm
    nav[task.WAY_HOME], nav[task.WAY_HOME_MS] = 0, nav[task.CLOCK_MS]
    route.start(nav, home_x_mm, home_y_mm)


def step(nav: ptr32, cells: ptr8, config: ptr32, is_review: bool) -> int:
    if not (is_review or nav[chart.QUEUED] or nav[task.CLOCK_MS] - nav[task.WAY_HOME_MS] < _ASKING_MS):
        nav[task.WAY_HOME_MS] = nav[task.CLOCK_MS]
        start_wave(nav, cells, cell_at(nav, nav[task.GOAL_X_MM], nav[task.GOAL_Y_MM]))
        return task.BUSY
    if not is_review:  # with no way to anything new, it has seen all
        return task.BUSY if route.step(nav, cells, ANYWHERE_NEW) == task.BUSY else task.DONE
    if route.is_stalled(nav, cells, config) or 0 < nav[chart.ROUTE_CELLS] < route.CLOSE_CELLS:
        look_over(cells, nav[chart.ROUTE_END])
    for axis in range(2):  # any farther, and the grid would wrap round onto what it has drawn
        least_mm = nav[task.LEAST_MM + axis] = min(nav[task.LEAST_MM + axis], nav[pose.X_MM + axis])
        most_mm = nav[task.MOST_MM + axis] = max(nav[task.MOST_MM + axis], nav[pose.X_MM + axis])
        if most_mm - least_mm > _MOST_CELLS * nav[chart.CELL_MM]:
            return task.DONE
    way_mm = max(route.goal_mm(nav), nav[task.WAY_HOME] * nav[chart.CELL_MM] // _CELL_COST)
    way_ms = way_mm * 100 * _DETOUR_TENTHS // config[at.TOP_SPEED_MM_S]
    return task.DONE if nav[task.CLOCK_MS] + way_ms >= nav[task.UNTIL_MS] else task.BUSY
