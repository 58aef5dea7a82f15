"""One turn on the spot, so that everything in earshot is heard."""

from noctule_fw import codes
from noctule_fw.control import state as at
from noctule_fw.control.native import ptr32
from noctule_fw.control.readings import NO_ECHO
from noctule_fw.navigation.integers import TURN
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.heading import start_count
from noctule_fw.navigation.pose.turn import note_echo
from noctule_fw.navigation.tasks import layout as task


def start(nav: ptr32, side: int) -> None:
    nav[task.TO_TURN], nav[task.BEST_MS] = TURN, nav[task.CLOCK_MS]
    nav[task.WAITS], nav[task.SPINNING] = False, side
    nav[pose.ECHO_COUNT] = nav[chart.QUEUED] = 0  # the echoes take the planner's place


def step(nav: ptr32, config: ptr32, turned: int, status: int) -> int:
    """`status` is that of the slot's ping. After the turn the robot WAITS, for whoever wants its echoes."""
    if status <= NO_ECHO:
        note_echo(nav, status == NO_ECHO)
    nav[task.TO_TURN] -= abs(turned)
    if nav[task.TO_TURN] <= 0:
        nav[task.WAITS] = True
        start_count(nav)
    return codes.TRAPPED if nav[task.CLOCK_MS] - nav[task.BEST_MS] > patience_ms(config) else task.BUSY


def patience_ms(config: ptr32) -> int:
    return 1000 * task.PATIENCE_MM // config[at.TOP_SPEED_MM_S]
