"""The pose's part of `nav`, the navigator's array of 32-bit numbers. Lengths are in the plan's frame and scale."""

from noctule_fw.control.state import MAX_SONARS, Layout

MAX_WALLS = 256
LEARNED_WALLS = 96  # there is always room for these
VOTE_BINS = 64
MAX_ECHOES = 384
LANDMARKS = 16
SCRATCH_SIZE = 768

# What the filter estimates.
UNKNOWNS = 7
OF_X, OF_Y, OF_HEADING, OF_DRIFT, OF_TURN, OF_TRAVEL, OF_RANGE = range(UNKNOWNS)

_nav, _wall = Layout(), Layout()

# A wall is a face that echoes: all points p with n . p = OFFSET, where n is the way that a sonar looks at it squarely.
WALL_COS = _wall.take()
WALL_SIN = _wall.take()
WALL_OFFSET_MM = _wall.take()
WALL_FROM_MM = _wall.take()  # its ends, measured to the left of n
WALL_TO_MM = _wall.take()
WALL_SIZE = _wall.size

# The estimate, in thousandths of the units that kalman.py counts in,
ESTIMATE = _nav.take(UNKNOWNS)
X_UM = ESTIMATE + OF_X
Y_UM = ESTIMATE + OF_Y
HEADING_URAD = ESTIMATE + OF_HEADING
DRIFT = ESTIMATE + OF_DRIFT  # what the gyro misses in 100 s, in microradians
TURN_PPM = ESTIMATE + OF_TURN  # what the gyro, the wheels and the sonars read too little
TRAVEL_PPM = ESTIMATE + OF_TRAVEL
RANGE_PPM = ESTIMATE + OF_RANGE
# the same pose in handier units,
X_MM = _nav.take()
Y_MM = _nav.take()
HEADING = _nav.take()
# the motion that the covariance has yet to take in,
MOVED_X_UM = _nav.take()
MOVED_Y_UM = _nav.take()
TURNED_URAD = _nav.take()
PASSED_MS = _nav.take()
CONTACTS_SEEN = _nav.take()
# whether the wheels grip,
ODOMETER_UM = _nav.take()
ECHO_ODOMETERS_UM = _nav.take(MAX_SONARS)  # what that read at each sonar's last echo
DOUBTED_UM = _nav.take()  # since the robot was last seen to move
MISSED_MDEG = _nav.take()  # the signs since then that it is held
HELD_UM = _nav.take()  # and what has been taken back
VEER = _nav.take()  # how much more it usually turns than it is told to, in 16ths of a millidegree a second
# the gyro's last zeroing,
ZEROINGS_SEEN = _nav.take()
BIAS_SEEN = _nav.take()
STOOD_MS = _nav.take()  # since the robot was last driven
ZERO_IN_MS = _nav.take()  # of driving, until the next is due
# its health,
HEALTH = _nav.take()
LOST_BY = _nav.take()  # a code
FACES_ANYWHERE = _nav.take()  # the heading is not even roughly known
UNCERTAINTY_MM = _nav.take()
FAST_MISFIT = _nav.take()
SLOW_MISFIT = _nav.take()
HANDLED = _nav.take()  # the angle by which it has turned faster than its wheels can explain
IS_LIFTED = _nav.take()  # since a task last looked
# how far the soundings bear it out,
IS_GUESS = _nav.take()
UNTOLD = _nav.take()  # why it has this guess, if nobody has told it
REFUTED = _nav.take()  # the spots that it has picked for itself and then given up, since it was last right
SUPPORTS = _nav.take(2)  # from the walls that lie one way, and from those across them
OWED = _nav.take()  # what each of those needs, over and above the usual
FITTED_WAYS = _nav.take()  # a bit for each direction in which a wall has fitted
IS_SETTLED = _nav.take()  # it has so much support that a hidden wall is taken for furniture
SOUNDED = _nav.take()  # counts the soundings,
SWEPT_TO = _nav.take()  # and those that the finder has begun to weigh
IS_SWEEPING = _nav.take()
MAY_BE_HOME = _nav.take()  # if not where it takes itself to be
HOME_X_MM = _nav.take()
HOME_Y_MM = _nav.take()
# the slot's echo, from the robot's centre,
AXIS = _nav.take()
BEAM = _nav.take()  # it came from within this angle of the axis
REACH_MM = _nav.take()
IS_FACED = _nav.take()  # the wall that fits it best is one that even a narrow beam would hear
MISS_MM = _nav.take()  # by how much it was nearer than the wall that fits it best
BLOCKER = _nav.take()  # the wall that it should not have come through, or 0
BLOCKER_MM = _nav.take()
FILLS_CONE = _nav.take()  # that wall is so wide that no sound can have passed its end
# the search for the heading,
ECHO_COUNT = _nav.take()
ARC_AXIS = _nav.take()  # the middle of those that agree with one
ARC_ECHOES = _nav.take()
VOTERS = _nav.take()  # or else the verdict
CORRECTION = _nav.take()
OBJECTORS = _nav.take()  # those that came through a wall, at the heading that won
# the spot from which it set out to explore,
HOME_LANDMARKS = _nav.take(LANDMARKS)
HOME_VOTES = _nav.take()  # that a perfect fit would get
FROM_HOME_MM = _nav.take(2)
# and the plan's walls.
WALLS_AT = _nav.take()  # they end the array, which is only as long as they need
WALL_ROOM = _nav.take()
WALL_COUNT = _nav.take()
IS_LEARNED = _nav.take()  # the robot drew them, and goes on adding to them

COVARIANCE = _nav.take(UNKNOWNS * UNKNOWNS)
SLOPES = _nav.take(UNKNOWNS)
SPREADS = _nav.take(UNKNOWNS)
SCRATCH = _nav.take(SCRATCH_SIZE)  # for the task that is running: the search for the heading, or else the planner
VOTES = SCRATCH
ECHOES = VOTES + VOTE_BINS
NEAR_LANDMARKS = SCRATCH + SCRATCH_SIZE - LANDMARKS
END = _nav.size
