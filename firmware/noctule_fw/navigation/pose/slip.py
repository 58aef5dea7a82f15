"""Wheels that turn while the robot stays put, as on a sill or against a sofa.

Travel is in doubt until the robot is seen to move: its gyro feels a turn, or an echo from ahead comes nearer.
If instead the gyro misses a turn, or that echo stays put, the doubted travel is taken back.
"""

from noctule_fw.control import state as at
from noctule_fw.control.native import ptr32
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.kalman import blur, widen
from noctule_fw.navigation.pose.odometry import move

_MOST_DOUBTED_UM = 400_000
_FELT_MDEG_S, _TOLD_MDEG_S = 3000, 6000  # smaller turns say nothing
_HELD_MDEG = 1400  # of turn that the gyro has missed
_AHEAD_DEG = 30  # whatever such a sonar hears, the robot must be nearing it
_LEAST_MM, _MOST_MM = 25, 200  # of travel between two echoes that are compared
_ODOMETER = (1 << 24) - 1
_VEER_BITS = 4  # with the 16ths that it counts in, it is learned over 256 slots
_EXCUSED_UM = 100_000  # a robot that is held for longer starts to get free, but a sill should not stop it
_SLIDE = 6  # a held robot slides some way: its variance is so many 64ths of the square of what was taken back
_KNOCK_MM = 30


def feel_slip(nav: ptr32, state: ptr32, config: ptr32) -> bool:
    """After each slot's motion. True while the robot is held."""
    travel_um, felt = state[at.TRAVEL_UM] + state[at.TRAVEL_UM + 1] >> 1, state[at.YAW_MDEG_S]
    nav[pose.ODOMETER_UM] = nav[pose.ODOMETER_UM] + travel_um & _ODOMETER
    nav[pose.DOUBTED_UM] = min(nav[pose.DOUBTED_UM] + travel_um, _MOST_DOUBTED_UM)
    left, right = state[at.LAGGED_UM_S], state[at.LAGGED_UM_S + 1]
    told = (right - left) * 57 // config[at.TRACK_MM] + (nav[pose.VEER] >> _VEER_BITS)
    if travel_um < 0 or state[at.FORWARD_SHARE] <= 0:
        _trust(nav)
    elif not nav[pose.HELD_UM]:
        nav[pose.VEER] += felt - told >> _VEER_BITS  # uneven motors make a robot turn, or not, by itself
    if abs(felt) > max(_FELT_MDEG_S, abs(told) >> 1):
        _trust(nav)
    elif abs(told) > max(_TOLD_MDEG_S, 4 * abs(felt)):
        nav[pose.MISSED_MDEG] += abs(told) * state[at.ELAPSED_MS] // 1000
    if nav[pose.MISSED_MDEG] < _HELD_MDEG:
        return False
    before_mm = nav[pose.HELD_UM] // 1000
    nav[pose.HELD_UM] = min(nav[pose.HELD_UM] + nav[pose.DOUBTED_UM], 4 * _MOST_DOUBTED_UM)
    held_mm = nav[pose.HELD_UM] // 1000
    for axis in range(2):
        blur(nav, pose.OF_X + axis, (held_mm * held_mm - before_mm * before_mm) * _SLIDE)
    move(nav, -nav[pose.DOUBTED_UM], 0)
    nav[pose.DOUBTED_UM], nav[pose.MISSED_MDEG] = 0, _HELD_MDEG
    state[at.STILL_UM] = max(state[at.STILL_UM], nav[pose.HELD_UM] - _EXCUSED_UM)
    return True


def hear_slip(nav: ptr32, config: ptr32, sonar: int, nearer_mm: int) -> None:
    """The sonar's echo is so much nearer than its last."""
    gone_mm = (nav[pose.ODOMETER_UM] - nav[pose.ECHO_ODOMETERS_UM + sonar] & _ODOMETER) // 1000
    nav[pose.ECHO_ODOMETERS_UM + sonar] = nav[pose.ODOMETER_UM]
    if abs(config[at.ANGLE_DEG + sonar]) <= _AHEAD_DEG and _LEAST_MM < gone_mm < _MOST_MM:
        if 4 * abs(nearer_mm) < gone_mm:
            nav[pose.MISSED_MDEG] += _HELD_MDEG
        elif 6 * gone_mm < 10 * nearer_mm < 15 * gone_mm:
            _trust(nav)


def take_knock(nav: ptr32, slip_mm: int) -> None:
    """The guard has found that the robot was held, for as much as its last `slip_mm`."""
    move(nav, -min(1000 * slip_mm, nav[pose.DOUBTED_UM]), 0)
    for axis in range(2):
        widen(nav, pose.OF_X + axis, _KNOCK_MM + abs(slip_mm) // 3)
    _trust(nav)


def _trust(nav: ptr32) -> None:
    nav[pose.DOUBTED_UM] = nav[pose.MISSED_MDEG] = nav[pose.HELD_UM] = 0
