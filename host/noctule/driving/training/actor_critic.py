"""The kernels of reward training. The tables' totals are a policy's logits, and one more lane is its critic."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from noctule.driving.training.reward import HINT_VALUES, HINTS, potential_m, write_hints
from noctule_sim.kernels.arrays import Floats, Integers, Singles, Unsigned
from noctule_sim.kernels.compiled import compiled
from noctule_sim.sonar.bodies import RUNNING, TIME_OUT, Bodies


class Rollout(NamedTuple):
    """A stretch of each robot's run, as [step, robot]. The last step only tells how the stretch ended."""

    choices: Integers
    """-1 once the run is over."""
    hints: Unsigned
    values: Singles
    potentials: Singles
    gradients: Singles
    """[step, robot, lane]: each class's chance, until `policy_gradient` puts the gradient there."""


def new_rollout(steps: int, robots: int, lanes: int) -> Rollout:
    values = np.zeros((steps, robots), np.float32)
    hints, gradients = np.zeros((steps, robots, HINTS), np.uint32), np.zeros((steps, robots, lanes), np.float32)
    return Rollout(np.zeros((steps, robots), np.int32), hints, values, values.copy(), gradients)


def _draw(logits: Singles, classes: int, uniform: float, chances: Singles) -> int:
    top, total, choice = logits[0], np.float32(0), 0
    for label in range(classes):
        top = max(top, logits[label])
    for label in range(classes):
        chances[label] = math.exp(max(logits[label] - top, np.float32(-20)))
        total += chances[label]
    for label in range(classes):
        chances[label] /= total
        uniform -= chances[label]
        choice += uniform > 0
    return min(choice, classes - 1)


@compiled
def act(
    rollout: Rollout,
    step: int,
    totals: Singles,
    hint_weights: Singles,
    classes: int,
    uniforms: Floats,
    bodies: Bodies,
    visits: NDArray[np.bool_],
    to_goal_m: Singles,
    collision_m: float,
) -> None:
    """Draw each robot's class from its totals, and write the step down."""
    for robot in range(len(bodies)):
        body, hints, value = bodies[robot], rollout.hints[step, robot], totals[robot, classes]
        write_hints(body, to_goal_m, visits[robot], hints)
        for hint in range(HINTS):
            value += hint_weights[hint * HINT_VALUES + hints[hint]]
        # A run that only ran out of time had a future, which the critic stands in for.
        rollout.values[step, robot] = value if body.outcome == RUNNING or body.outcome == TIME_OUT else 0.0
        rollout.potentials[step, robot] = potential_m(body, to_goal_m, collision_m)
        choice = _draw(totals[robot], classes, uniforms[step, robot], rollout.gradients[step, robot])
        rollout.choices[step, robot] = choice if body.outcome == RUNNING else -1


@compiled
def policy_gradient(
    rollout: Rollout, classes: int, discount: float, trace: float, entropy_m: float, hint_gradient: Singles
) -> None:
    """Write the policy gradient of each choice, by its generalised advantage, and the critic's toward the same."""
    last = len(rollout.choices) - 1
    for robot in range(rollout.choices.shape[1]):
        advantage, logs = 0.0, rollout.gradients[last, robot]  # the last step has no gradient, so its row is free
        for step in range(last - 1, -1, -1):
            gradient, choice, entropy = rollout.gradients[step, robot], rollout.choices[step, robot], 0.0
            if choice >= 0:
                reward = rollout.potentials[step + 1, robot] - rollout.potentials[step, robot]
                future = rollout.values[step + 1, robot] + trace * advantage
                advantage = reward + discount * future - rollout.values[step, robot]
            for label in range(classes):
                logs[label] = math.log(gradient[label])
                entropy -= gradient[label] * logs[label]
            for label in range(classes):
                bonus = -entropy_m * gradient[label] * (logs[label] + entropy) if choice >= 0 else 0.0
                gradient[label] = advantage * ((label == choice) - gradient[label]) + bonus
            gradient[classes] = advantage
            for hint in range(HINTS):
                hint_gradient[hint * HINT_VALUES + rollout.hints[step, robot, hint]] += advantage
        for label in range(classes):
            logs[label] = 0
