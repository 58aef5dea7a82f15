"""The pose, carried on by the gyro and the wheels, and how its errors grow."""

from noctule_fw.control import state as at
from noctule_fw.control.native import micropython, ptr32
from noctule_fw.navigation.integers import QUARTER_TURN, TURN, TURN_URAD, from_urad, length_of, sine, to_urad, zero
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.kalman import ONE, VARIANCE_BITS, blur, correct, couple, restart, spread

PREDICT_MS = 200  # the covariance follows in steps this long, which rounding does not swallow
# Standard deviations when the robot is put down, in kalman.py's units.
_PLACING_MM = 80
_PLACING_MRAD = 20
_DRIFT = 100
_TURN_SCALE = 8
_TRAVEL_SCALE = 35
_PLAN_SCALE = 30
_FOUND_MM = 150
_ZEROING = 25  # of the drift that zeroing measures
_MOST_DRIFT = 1500
_JUST_AFTER_MS = 3000
_SOONEST_ZERO_MS, _LATEST_ZERO_MS = 20_000, 120_000
# Variances that a metre adds. The first is mostly for the plan, whose errors differ from room to room.
_SLIP = 900
_TURN_SLIP = 20
_SCALE_WANDER, _COMMAND_WANDER = 2, 30  # with encoders, and with only the commands to go by
_DRIFT_WANDER = 5  # and in each step, as the gyro warms


def place(nav: ptr32, x_mm: int, y_mm: int, heading: int) -> None:
    nav[pose.MOVED_X_UM] = nav[pose.MOVED_Y_UM] = nav[pose.TURNED_URAD] = 0
    restart(nav, pose.OF_X, 1000 * x_mm, _PLACING_MM)
    restart(nav, pose.OF_Y, 1000 * y_mm, _PLACING_MM)
    restart(nav, pose.OF_HEADING, to_urad(heading), _PLACING_MRAD)
    nav[pose.STOOD_MS] = _JUST_AFTER_MS
    restart(nav, pose.OF_TURN, 0, _TURN_SCALE)
    restart(nav, pose.OF_TRAVEL, 0, _TRAVEL_SCALE)
    restart(nav, pose.OF_RANGE, 0, 0 if nav[pose.IS_LEARNED] else _PLAN_SCALE)
    couple(nav, pose.OF_TRAVEL, pose.OF_RANGE, ONE)  # a plan out of scale makes the wheels and sonars equally wrong
    restart(nav, pose.OF_DRIFT, 0, _DRIFT)
    move(nav, 0, 0)


def jump(nav: ptr32, x_mm: int, y_mm: int, turned_urad: int) -> None:
    """To a pose that has been found. What is known of the gyro and the wheels still holds."""
    restart(nav, pose.OF_X, 1000 * x_mm, _FOUND_MM)
    restart(nav, pose.OF_Y, 1000 * y_mm, _FOUND_MM)
    move(nav, 0, turned_urad)
    nav[pose.MOVED_X_UM] = nav[pose.MOVED_Y_UM] = nav[pose.TURNED_URAD] = 0


def follow_bias(nav: ptr32, state: ptr32) -> None:
    """Zeroing the gyro just after a drive measures its drift during that drive, and so mends the pose too.

    The more it had drifted, the sooner the next zeroing is due.
    """
    is_driven = state[at.STANDING_MS] < at.COAST_MS
    nav[pose.STOOD_MS] = 0 if is_driven else min(nav[pose.STOOD_MS] + state[at.ELAPSED_MS], _JUST_AFTER_MS)
    nav[pose.ZERO_IN_MS] -= state[at.ELAPSED_MS] * is_driven
    if state[at.ZEROINGS] == nav[pose.ZEROINGS_SEEN]:
        return
    drift = max(min((nav[pose.BIAS_SEEN] - state[at.BIAS_MDEG_S]) * 7 // 4, _MOST_DRIFT), -_MOST_DRIFT)
    nav[pose.ZERO_IN_MS] = _SOONEST_ZERO_MS
    if nav[pose.STOOD_MS] < _JUST_AFTER_MS:
        zero(nav, pose.SLOPES, pose.UNKNOWNS)
        nav[pose.SLOPES + pose.OF_DRIFT] = ONE
        correct(nav, drift - nav[pose.DRIFT] // 1000, spread(nav) + (_ZEROING * _ZEROING << VARIANCE_BITS))
        nav[pose.SLOPES + pose.OF_DRIFT] = 0
        move(nav, 0, 0)
        nav[pose.ZERO_IN_MS] = max(_LATEST_ZERO_MS * _ZEROING // max(abs(drift), _ZEROING), _SOONEST_ZERO_MS)
    restart(nav, pose.OF_DRIFT, 0, _DRIFT)
    nav[pose.ZEROINGS_SEEN], nav[pose.BIAS_SEEN] = state[at.ZEROINGS], state[at.BIAS_MDEG_S]


@micropython.viper
def move(nav: ptr32, travel_um: int, turned_urad: int) -> int:
    """Along an arc. With no motion, this brings the handier units up to date."""
    middle = int(from_urad(nav[pose.HEADING_URAD] + (turned_urad >> 1)))
    x_um = (travel_um >> 4) * int(sine(middle + QUARTER_TURN)) >> 10
    y_um = (travel_um >> 4) * int(sine(middle)) >> 10
    nav[pose.X_UM] += x_um
    nav[pose.Y_UM] += y_um
    nav[pose.MOVED_X_UM] += x_um
    nav[pose.MOVED_Y_UM] += y_um
    nav[pose.TURNED_URAD] += turned_urad
    nav[pose.HEADING_URAD] = (nav[pose.HEADING_URAD] + turned_urad) % TURN_URAD
    nav[pose.X_MM] = nav[pose.X_UM] // 1000
    nav[pose.Y_MM] = nav[pose.Y_UM] // 1000
    nav[pose.HEADING] = int(from_urad(nav[pose.HEADING_URAD])) & TURN - 1
    return 0


@micropython.viper
def advance(nav: ptr32, state: ptr32) -> int:
    """By the last slot's motion. Returns the angle turned."""
    elapsed_ms = state[at.ELAPSED_MS]
    turned_urad = state[at.YAW_MDEG_S] * elapsed_ms * 10 // 573
    turned_urad += (turned_urad >> 8) * (nav[pose.TURN_PPM] >> 4) // 244 + nav[pose.DRIFT] * elapsed_ms // 100_000
    travel_um = state[at.TRAVEL_UM] + state[at.TRAVEL_UM + 1] >> 1
    move(nav, travel_um + travel_um * (nav[pose.TRAVEL_PPM] >> 6) // 15625, turned_urad)
    return int(from_urad(turned_urad))


def predict(nav: ptr32, config: ptr32) -> None:
    """Let the covariance catch up with the motion."""
    x, y = nav[pose.MOVED_X_UM] // 122, nav[pose.MOVED_Y_UM] // 122  # in metres, as slopes
    couple(nav, pose.OF_X, pose.OF_HEADING, -y)
    couple(nav, pose.OF_Y, pose.OF_HEADING, x)
    couple(nav, pose.OF_X, pose.OF_TRAVEL, x)
    couple(nav, pose.OF_Y, pose.OF_TRAVEL, y)
    couple(nav, pose.OF_HEADING, pose.OF_DRIFT, nav[pose.PASSED_MS] * ONE // 100_000)
    couple(nav, pose.OF_HEADING, pose.OF_TURN, nav[pose.TURNED_URAD] // 122)
    metres = length_of(x, y) >> 7  # with VARIANCE_BITS
    slip = metres * _SLIP
    blur(nav, pose.OF_X, slip + 16)
    blur(nav, pose.OF_Y, slip + 16)
    blur(nav, pose.OF_HEADING, _TURN_SLIP * metres + 32)
    blur(nav, pose.OF_DRIFT, _DRIFT_WANDER << VARIANCE_BITS)
    blur(nav, pose.OF_TRAVEL, metres * (_SCALE_WANDER if config[at.TICK_UM] else _COMMAND_WANDER))
    nav[pose.MOVED_X_UM] = nav[pose.MOVED_Y_UM] = nav[pose.TURNED_URAD] = 0
