"""What lies where in `nav`, the navigator's array of 32-bit numbers. Lengths are in the plan's frame and scale."""

from noctule_fw.control.state import MAX_SONARS, Layout

MAX_WALLS = 256
VOTE_BINS = 64
TRAIL_POINTS = 8
BUCKETS = 256
MAX_QUEUED = 1536
MAX_ROUTE = 256

_nav, _wall, _point = Layout(), Layout(), Layout()

# A wall is a face that echoes: all points p with n . p = OFFSET, where n is the way that a sonar looks at it squarely.
WALL_COS = _wall.take()
WALL_SIN = _wall.take()
WALL_OFFSET_MM = _wall.take()
WALL_FROM_MM = _wall.take()  # its ends, measured to the left of n
WALL_TO_MM = _wall.take()
WALL_SIZE = _wall.size

# A trail is where the robot was at a sonar's last few echoes.
POINT_X_MM = _point.take()
POINT_Y_MM = _point.take()
POINT_REACH_MM = _point.take()
POINT_AXIS = _point.take()
POINT_SIZE = _point.size

# The estimate, in thousandths of the units that kalman.py counts in,
X_UM = _nav.take()
Y_UM = _nav.take()
HEADING_URAD = _nav.take()
DRIFT = _nav.take()  # what the gyro misses in 100 s, in microradians
TURN_PPM = _nav.take()  # what the gyro, the wheels and the sonars read too little
TRAVEL_PPM = _nav.take()
RANGE_PPM = _nav.take()
UNKNOWNS = _nav.size
# the same pose in handier units, and the slot's echo, from the robot's centre,
X_MM = _nav.take()
Y_MM = _nav.take()
HEADING = _nav.take()
AXIS = _nav.take()
REACH_MM = _nav.take()
# the motion that the covariance has yet to take in,
MOVED_X_UM = _nav.take()
MOVED_Y_UM = _nav.take()
TURNED_URAD = _nav.take()
PASSED_MS = _nav.take()
# the plan,
CELL_MM = _nav.take()
WALL_COUNT = _nav.take()
IS_LEARNED = _nav.take()  # the robot drew it, and goes on adding to it
SQUARE = _nav.take()  # on a learned plan, the direction of most walls; -1 until that is known
HOME_X_MM = _nav.take()
HOME_Y_MM = _nav.take()
# the wavefront,
WAVE = _nav.take()  # its number, from 1 to 15
WAVE_COST = _nav.take()
WAVE_GOAL = _nav.take()  # a cell, or -1 for the nearest that is worth a look
QUEUED = _nav.take()
FREE_NODE = _nav.take()
USED_NODES = _nav.take()
ROUTE_CELLS = _nav.take()  # how many are left; the route runs from its end back to the robot
ROUTE_END = _nav.take()
# how far the estimate can be trusted,
HAS_HEADING = _nav.take()
IS_FACING_ANYWHERE = _nav.take()  # before that, whether it is not even roughly known
ECHOES = _nav.take()  # of the turn that looks for it
VOTERS = _nav.take()
CORRECTION = _nav.take()
OBJECTORS = _nav.take()  # those that came through a wall, at the heading that won
DOUBT = _nav.take(2)  # from walls across x, and across y
MISFIT = _nav.take()  # from echoes that fit no wall, where one should be heard
SURPRISE = _nav.take()  # all that speaks against the spot where it was put down, less all that speaks for it
HANDLED = _nav.take()  # the angle by which it has turned faster than its wheels can explain
BLOCKER = _nav.take()  # the wall that the slot's echo should not have come through, or 0
BLOCKER_MM = _nav.take()
FILLS_CONE = _nav.take()  # that wall is so wide that no sound can have passed its end
MISS_MM = _nav.take()  # by how much the echo was nearer than the wall that fits it best
CONTACTS_SEEN = _nav.take()
# and the mission.
MISSION = _nav.take()
MISSION_MS = _nav.take()
GOAL_X_MM = _nav.take()
GOAL_Y_MM = _nav.take()
EXPLORE_MS = _nav.take()
TO_LOOK = _nav.take()  # the angle that it has yet to turn on the spot
LOOKS = _nav.take()  # such turns at the goal
SPINNING = _nav.take()  # 1 or -1 while it turns on the spot, to the left or right, in place of the model
BEARING_DEG = _nav.take()
AIM_CELL = _nav.take()
WAVE_MS = _nav.take()  # these are times on the mission's clock
BEST_MS = _nav.take()
BEST_CELLS = _nav.take()
ANCHOR_MS = _nav.take()
ANCHOR_X_MM = _nav.take()
ANCHOR_Y_MM = _nav.take()

COVARIANCE = _nav.take(UNKNOWNS * UNKNOWNS)
SLOPES = _nav.take(UNKNOWNS)
SPREADS = _nav.take(UNKNOWNS)
VOTES = _nav.take(VOTE_BINS)
TRAIL_COUNTS = _nav.take(MAX_SONARS)
TRAILS = _nav.take(MAX_SONARS * TRAIL_POINTS * POINT_SIZE)
STEPS = _nav.take(8)
BUCKET_HEADS = _nav.take(BUCKETS)
NODES = _nav.take(MAX_QUEUED)
ROUTE = _nav.take(MAX_ROUTE)
WALLS = _nav.take(MAX_WALLS * WALL_SIZE)
NAV_SIZE = _nav.size
