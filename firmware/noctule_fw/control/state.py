"""The two arrays of small integers that the pilot's functions share, and what lies where in them.

Flat arrays allocate nothing on a board, and numba compiles the same functions for the simulator.
A name marked "each" is the first of `MAX_SONARS` entries. Left is positive, and x points ahead.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import MutableSequence

    Numbers = MutableSequence[int]

MAX_SONARS = 8
NO_ECHO_MM = 32767  # farther than any echo, and still a signed 16-bit number
FULL = 1000  # the top speed, in the shares that the wheel law uses
UNIT_BITS = 10  # fraction bits of a sine or cosine
MAX_STEP_MS = 120  # after a longer pause, the averages and remembered echoes move on by only this much

# `state`: the readings,
DISTANCE_MM = 0  # each
AGE_MS = 8  # each
STATUS = 16  # each
NEXT_PING = 24
QUIET_MS = 25
ELAPSED_MS = 26
# the remembered echoes,
ECHO_X = 27  # each
ECHO_Y = 35  # each
ECHO_PINGS = 43  # each: how many more pings it may outlive; 0 when there is none
# the motion,
STEER_DEG = 51
FORWARD = 52
TURN = 53
LEFT_MM_S = 54
RIGHT_MM_S = 55
BLOCKED_MS = 56
BLOCKED_TURN = 57
ESCAPE = 58
# and the signals, which signals.py names.
SIGNALS = 59
STATE_SIZE = 71

# `config`, which describes the robot.
ANGLE_DEG = 0  # each
COSINE = 8  # each
SINE = 16  # each
STOP_MM = 24  # each: 0 for a sonar that does not look forward
PING_ORDER = 32  # each
SONARS = 40
PING_GAP_MS = 41
RANGE_MM = 42
MOUNT_MM = 43
TRACK_MM = 44
TOP_SPEED_MM_S = 45
STALE_MS = 46
PATIENCE_MS = 47
MEMORY_MM = 48
MEMORY_PINGS = 49
PATH_HALF_WIDTH_MM = 50
PATH_STOP_MM = 51
BRAKING_MM = 52
REACTION_MS = 53
CONFIG_SIZE = 54
