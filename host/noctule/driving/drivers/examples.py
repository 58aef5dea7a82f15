"""What one driver would do in the states that another drives into."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from noctule_sim.kernels.arrays import Integers
from noctule_sim.sonar.fleet import Fleet
from noctule_sim.sonar.observations import Controller

_SLOTS_A_STEP = 2
_STEPS_A_SAMPLE = 3


@dataclass(frozen=True, eq=False)
class Examples:
    states: Integers
    """[example]: the firmware's state. Each robot's examples are together and in order."""
    steer_deg: Integers

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.states for part in parts]), np.concatenate([part.steer_deg for part in parts]))


def watch(fleet: Fleet, driver: Controller, teacher: Controller, most: int) -> Examples:
    """At most `most` examples, spread evenly over the runs of `fleet`."""
    taught = replace(fleet.seen, memory={})
    states, answers, robots = [], [], []
    step = 0
    while fleet.seen.running.any():
        steer_deg = np.asarray(teacher(taught), np.int32)
        if step % _STEPS_A_SAMPLE == 0:
            robots.append(np.flatnonzero(fleet.seen.running))
            states.append(fleet.seen.state[robots[-1]])
            answers.append(steer_deg[robots[-1]])
        fleet.step(steer_deg if driver is teacher else np.asarray(driver(fleet.seen), np.int32), _SLOTS_A_STEP)
        step += 1
    order = np.argsort(np.concatenate(robots), kind="stable")
    kept = order[np.linspace(0, len(order) - 1, min(most, len(order))).astype(int)]
    return Examples(np.concatenate(states)[kept], np.concatenate(answers)[kept])
