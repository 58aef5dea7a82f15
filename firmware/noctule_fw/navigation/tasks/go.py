"""Going to a point on the plan."""

from noctule_fw import codes
from noctule_fw.control.native import ptr8, ptr32
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.map.grid import cell_at
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.health import SURE, lose, support
from noctule_fw.navigation.tasks import layout as task
from noctule_fw.navigation.tasks import look, route

_THERE_MM = 120
_NEAR_ENOUGH_MM = 270  # if it gets no nearer
_HELD_UP_MS, _LONG_HELD_UP_MS = 12_000, 36_000
_DISPROVED = -25  # less support than furniture can explain
_SHARP_MM = 100  # with more uncertainty than this, it looks round before it says that it has arrived


start = route.start


def step(nav: ptr32, cells: ptr8, config: ptr32, is_review: bool) -> int:
    if not is_review:
        return route.step(nav, cells, cell_at(nav, nav[task.GOAL_X_MM], nav[task.GOAL_Y_MM]))
    if 0 < nav[chart.ROUTE_CELLS] <= nav[task.BEST_CELLS] - route.CLOSE_CELLS:
        nav[task.BEST_CELLS], nav[task.BEST_MS] = nav[chart.ROUTE_CELLS], nav[task.CLOCK_MS]
    is_stalled = route.is_stalled(nav, cells, config)
    if route.goal_mm(nav) < (_NEAR_ENOUGH_MM if is_stalled or nav[task.LOOKS] else _THERE_MM):
        is_sharp = nav[task.LOOKS] or nav[pose.UNCERTAINTY_MM] < _SHARP_MM
        return codes.ARRIVED if nav[pose.HEALTH] == SURE and is_sharp else task.IN_DOUBT
    held_ms = nav[task.CLOCK_MS] - nav[task.BEST_MS]
    if _is_misled(nav, held_ms, is_stalled):
        lose(nav, codes.LOST)
    if nav[task.TASK] == task.RETURN:  # it came this way, so there is one
        held_ms >>= 1
    return codes.SHUT_OUT if held_ms > look.patience_ms(config) else task.BUSY


def _is_misled(nav: ptr32, held_ms: int, is_stalled: bool) -> bool:
    """What stands in its way may well be a wall. A pose that it was told is not given up so lightly."""
    if nav[pose.UNTOLD]:
        return held_ms > _HELD_UP_MS or (is_stalled and support(nav) <= 0)
    is_disproved = is_stalled and support(nav) <= _DISPROVED
    return bool(nav[pose.IS_GUESS]) and (held_ms > _LONG_HELD_UP_MS or is_disproved)
