"""Giving up the rest of a mission, to get home while the battery still allows."""

from noctule_fw.control.native import ptr32
from noctule_fw.navigation.tasks import layout as task
from noctule_fw.navigation.tasks import queue


def is_last_leg_home(legs: ptr32, count: int, done: int, x_mm: int, y_mm: int) -> bool:
    leg = done * task.LEG_SIZE
    return done + 1 == count and legs[leg + task.LEG_X_MM] == x_mm and legs[leg + task.LEG_Y_MM] == y_mm


def head_home(nav: ptr32, legs: ptr32, state: ptr32, x_mm: int, y_mm: int) -> None:
    if nav[task.TASK] and legs[task.LEG_TASK] == task.EXPLORE:
        nav[task.UNTIL_MS] = legs[task.LEG_MS] = 0  # its next leg is the way home
    else:
        legs[task.LEG_TASK], legs[task.LEG_X_MM], legs[task.LEG_Y_MM] = task.GO, x_mm, y_mm
        queue.start(nav, legs, state, 1)
