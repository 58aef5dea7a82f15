"""The tasks' part of `nav`, and the legs of a mission."""

from noctule_fw.control.state import Layout
from noctule_fw.navigation.finding import layout as find
from noctule_fw.navigation.pose import layout as pose

IDLE, FIND, LOOK, GO, EXPLORE, RETURN, PROVE, SEARCH, REST, LEARN, CHECK = range(11)
# Sets of tasks, with a bit for each.
TURNING = 1 << FIND | 1 << LOOK | 1 << LEARN | 1 << CHECK
WANDERING = 1 << PROVE | 1 << SEARCH
DRIVING = 1 << GO | 1 << EXPLORE | 1 << RETURN | WANDERING
FINDING = 1 << FIND | 1 << SEARCH | 1 << REST
# Besides the codes that end a mission, a step may give these.
BUSY, DONE, IN_DOUBT = 0, -1, -2

PATIENCE_MM = 21000  # a task gives up after the time to drive this far, with nothing gained
NEVER = 1 << 20

_nav, _leg = Layout(find.END), Layout()

LEG_TASK = _leg.take()  # GO, EXPLORE or RETURN
LEG_X_MM = _leg.take()  # its goal, or for exploring the point that it must leave time to return to
LEG_Y_MM = _leg.take()
LEG_MS = _leg.take()
LEG_SIZE = _leg.size

# The queue,
LEGS = _nav.take()
LEGS_DONE = _nav.take()
TASK = _nav.take()
OUTCOME = _nav.take()  # the code with which the last leg ended, until the robot sets off again
CLOCK_MS = _nav.take()  # of this leg. It stops while the robot is not let move
SKIPPED = _nav.take()  # places that it found no way to
SEARCHED_MS = _nav.take()  # in this leg
LOOKS = _nav.take()  # turns on the spot at this leg's goal
KNOWS_HOME = _nav.take()  # by its landmarks,
LEARNED_AT_MM = _nav.take(2)  # as they were heard from this spot
# what the task asks of the wheels,
WAITS = _nav.take()
SPINNING = _nav.take()  # 1 or -1 to turn on the spot, to the left or right, in place of the model
BEARING_DEG = _nav.take()
# and how it is getting on. The times are on the leg's clock.
GOAL_X_MM = _nav.take()
GOAL_Y_MM = _nav.take()
UNTIL_MS = _nav.take()
TO_TURN = _nav.take()
AIM_CELL = _nav.take()
WAVE_MS = _nav.take()
BEST_MS = _nav.take()
SOUNDED = _nav.take()
BEST_CELLS = _nav.take()
ANCHOR_MS = _nav.take()
ANCHOR_X_MM = _nav.take()
ANCHOR_Y_MM = _nav.take()
LEAST_MM = _nav.take(2)  # how far an exploration has been, along x and along y
MOST_MM = _nav.take(2)
WAY_HOME = _nav.take()  # its cost, as the planner counts
WAY_HOME_MS = _nav.take()  # when that was last asked
FIXED_SIZE = _nav.size
NAV_SIZE = FIXED_SIZE + pose.MAX_WALLS * pose.WALL_SIZE  # for any plan
