"""Looking round at home. An exploration notes the landmarks there as it sets out, and must hear them again to end."""

from noctule_fw import codes
from noctule_fw.control.native import ptr32
from noctule_fw.navigation.integers import length_of
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.health import lose
from noctule_fw.navigation.pose.landmarks import recognise, take_landmark, vote
from noctule_fw.navigation.pose.odometry import jump
from noctule_fw.navigation.tasks import layout as task

_MOST_LOOKS = 3
_ECHOES_A_SLOT = 6
_LIKELY_PERCENT, _SURE_PERCENT = 35, 50
_HERE_MM = 300


def step(nav: ptr32, leg_task: int) -> int:
    """After a look, while the robot stands. DONE sends it on its way, from a mended pose if it is back."""
    echoes, is_back = nav[pose.ECHO_COUNT], leg_task == task.RETURN
    if leg_task == task.GO or (is_back and not nav[task.KNOWS_HOME]):  # the walls have mended the pose meanwhile
        return task.DONE
    for _ in range(_ECHOES_A_SLOT):
        if nav[pose.VOTERS] < echoes:
            take_landmark(nav, pose.NEAR_LANDMARKS if is_back else pose.HOME_LANDMARKS, nav[pose.VOTERS])
            nav[pose.VOTERS] += 1
            continue
        if not is_back:
            nav[task.KNOWS_HOME] = True
            return task.DONE
        nav[pose.VOTERS] += 1
        if nav[pose.VOTERS] > echoes + pose.LANDMARKS:
            return _judge(nav)
        vote(nav, nav[pose.VOTERS] - echoes - 1)
        break
    return task.BUSY


def _judge(nav: ptr32) -> int:
    percent, x_mm, y_mm = recognise(nav), nav[pose.FROM_HOME_MM], nav[pose.FROM_HOME_MM + 1]
    if percent >= _LIKELY_PERCENT:
        jump(nav, nav[task.GOAL_X_MM] + x_mm, nav[task.GOAL_Y_MM] + y_mm, 0)
    if percent >= _SURE_PERCENT and length_of(x_mm, y_mm) <= _HERE_MM:
        return codes.ARRIVED
    if nav[task.LOOKS] < _MOST_LOOKS:
        return task.DONE
    lose(nav, codes.LOST)
    return codes.LOST
