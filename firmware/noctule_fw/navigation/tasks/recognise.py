"""Looking round at home. An exploration notes the landmarks there as it sets out, and must hear them again to end."""

from noctule_fw import codes
from noctule_fw.control.native import ptr32
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.health import lose
from noctule_fw.navigation.pose.landmarks import has_landmarks, recognise, take_landmark, vote
from noctule_fw.navigation.pose.odometry import jump
from noctule_fw.navigation.tasks import layout as task
from noctule_fw.navigation.tasks import route

_MOST_LOOKS = 3
_ECHOES_A_SLOT = 6
_LIKELY_PERCENT, _SURE_PERCENT = 35, 40
_PERCENT_A_LOOK = 10  # more, since each is one more chance to be fooled
_HERE_MM = 300


def step(nav: ptr32) -> int:
    """After the turn, while the robot stands. DONE sends it on its way, from a mended pose if it is back."""
    echoes, is_back = nav[pose.ECHO_COUNT], nav[task.TASK] == task.CHECK
    for _ in range(_ECHOES_A_SLOT):
        if nav[pose.VOTERS] < echoes:
            take_landmark(nav, pose.NEAR_LANDMARKS if is_back else pose.HOME_LANDMARKS, nav[pose.VOTERS])
            nav[pose.VOTERS] += 1
            continue
        if not is_back:
            nav[task.KNOWS_HOME] = has_landmarks(nav)
            nav[task.LEARNED_AT_MM], nav[task.LEARNED_AT_MM + 1] = nav[pose.X_MM], nav[pose.Y_MM]
            return task.DONE
        nav[pose.VOTERS] += 1
        if nav[pose.VOTERS] > echoes + pose.LANDMARKS:
            return _judge(nav)
        vote(nav, nav[pose.VOTERS] - echoes - 1, nav[chart.SQUARE])
        break
    return task.BUSY


def _judge(nav: ptr32) -> int:
    percent = recognise(nav)
    x_mm = nav[task.LEARNED_AT_MM] + nav[pose.FROM_HOME_MM]
    y_mm = nav[task.LEARNED_AT_MM + 1] + nav[pose.FROM_HOME_MM + 1]
    if percent >= _LIKELY_PERCENT:
        jump(nav, x_mm, y_mm, 0)
    if percent >= _SURE_PERCENT + _PERCENT_A_LOOK * nav[task.LOOKS] and route.goal_mm(nav) <= _HERE_MM:
        return codes.ARRIVED
    if nav[task.LOOKS] < _MOST_LOOKS:
        return task.DONE
    lose(nav, codes.LOST)
    return codes.LOST
