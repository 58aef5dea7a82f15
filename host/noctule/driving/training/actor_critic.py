"""The kernels of reward training. The tables' totals are a policy's logits, and one more lane is its critic."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noctule.driving.drivers.tracking import Unsigned
from noctule.driving.training.reward import HINT_VALUES, HINTS, standing_m, write_hints
from noctule_sim.kernels.arrays import Integers
from noctule_sim.kernels.compiled import compiled
from noctule_sim.rooms.scenery import Singles
from noctule_sim.sonar.bodies import RUNNING, TIME_OUT, Bodies


class Diary(NamedTuple):
    """A stretch of each robot's run, as [step, robot]. The last step only tells how the stretch ended."""

    choices: Integers
    """-1 once the run is over."""
    hints: Unsigned
    values: Singles
    standings: Singles
    pulls: Singles
    """[step, robot, lane]: each class's chance, until `judge_choices` puts the gradient there."""


def new_diary(steps: int, robots: int, lanes: int) -> Diary:
    values = np.zeros((steps, robots), np.float32)
    hints, pulls = np.zeros((steps, robots, HINTS), np.uint32), np.zeros((steps, robots, lanes), np.float32)
    return Diary(np.zeros((steps, robots), np.int32), hints, values, values.copy(), pulls)


def _draw(logits: Singles, classes: int, die: float, chances: Singles) -> int:
    top, total, choice = logits[0], np.float32(0), 0
    for label in range(classes):
        top = max(top, logits[label])
    for label in range(classes):
        chances[label] = math.exp(max(logits[label] - top, np.float32(-20)))
        total += chances[label]
    for label in range(classes):
        chances[label] /= total
        die -= chances[label]
        choice += die > 0
    return min(choice, classes - 1)


@compiled
def act(
    diary: Diary,
    step: int,
    totals: Singles,
    hint_weights: Singles,
    classes: int,
    dice: NDArray[np.float64],
    bodies: Bodies,
    visits: NDArray[np.bool_],
    to_goal_m: Singles,
    collision_m: float,
) -> None:
    """Draw each robot's class from its totals, and write the step down."""
    for robot in range(len(bodies)):
        body, hints, value = bodies[robot], diary.hints[step, robot], totals[robot, classes]
        write_hints(body, to_goal_m, visits[robot], hints)
        for hint in range(HINTS):
            value += hint_weights[hint * HINT_VALUES + hints[hint]]
        # A run that only ran out of time had a future, which the critic stands in for.
        diary.values[step, robot] = value if body.outcome == RUNNING or body.outcome == TIME_OUT else 0.0
        diary.standings[step, robot] = standing_m(body, to_goal_m, collision_m)
        choice = _draw(totals[robot], classes, dice[step, robot], diary.pulls[step, robot])
        diary.choices[step, robot] = choice if body.outcome == RUNNING else -1


@compiled
def judge_choices(
    diary: Diary, classes: int, discount: float, trace: float, entropy_m: float, hint_gradient: Singles
) -> None:
    """Pull toward each choice by its generalised advantage, and the critic toward the same estimate."""
    last = len(diary.choices) - 1
    for robot in range(diary.choices.shape[1]):
        advantage, logs = 0.0, diary.pulls[last, robot]  # the last step has no pull, so its row is free
        for step in range(last - 1, -1, -1):
            pulls, choice, entropy = diary.pulls[step, robot], diary.choices[step, robot], 0.0
            if choice >= 0:
                reward = diary.standings[step + 1, robot] - diary.standings[step, robot]
                future = diary.values[step + 1, robot] + trace * advantage
                advantage = reward + discount * future - diary.values[step, robot]
            for label in range(classes):
                logs[label] = math.log(pulls[label])
                entropy -= pulls[label] * logs[label]
            for label in range(classes):
                bonus = -entropy_m * pulls[label] * (logs[label] + entropy) if choice >= 0 else 0.0
                pulls[label] = advantage * ((label == choice) - pulls[label]) + bonus
            pulls[classes] = advantage
            for hint in range(HINTS):
                hint_gradient[hint * HINT_VALUES + diary.hints[step, robot, hint]] += advantage
        for label in range(classes):
            logs[label] = 0
