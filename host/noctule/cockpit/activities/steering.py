"""The activities that turn the wheels. No command outlives its page's lease."""

from noctule.cockpit.connection import POLL_S, Connection
from noctule.cockpit.scheduler import Activity
from noctule.robot.running.session import Mode

_IDLE_S = 30  # it stays armed between two presses, since arming waits for a gyro to be zeroed


def by_hand(connection: Connection, activity: Activity) -> None:
    session = connection.session
    session.arm(Mode.HOST)
    steered_at_s = session.time_s()
    while (now_s := session.time_s()) < steered_at_s + _IDLE_S:
        life_s, steer_deg = activity.life_s(now_s), activity.steer_deg
        if steer_deg is None:
            session.stand()
        else:
            session.steer(steer_deg, life_s=life_s)
            steered_at_s = now_s
        connection.report(0, 0, "")  # whether it is idle
        session.poll(POLL_S)


def by_model(connection: Connection, activity: Activity) -> None:
    session = connection.session
    session.arm(Mode.MODEL)
    while True:
        session.follow_model(life_s=activity.life_s(session.time_s()))
        session.poll(POLL_S)
