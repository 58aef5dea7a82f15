"""The decision tree baseline: it copies another driver, and is then corrected on its own drives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noctule.driving.drivers.examples import Examples, watch
from noctule.driving.drivers.layout import sources_of
from noctule.driving.drivers.tree_fit import LEAF, fit_tree
from noctule_sim.kernels.arrays import Integers
from noctule_sim.kernels.compiled import compiled
from noctule_sim.sonar.observations import Controller, Observations
from noctule_sim.sonar.runs import Trial

LEAVES = 2048  # at four bytes a node, this is 16 KiB
_ROUNDS = 3
_STEP_DEG = 15


@dataclass(frozen=True, eq=False)
class TreeDriver:
    nodes: Integers
    """[node]: where its input lies in the state, its level, and its two children; or LEAF and a steering angle."""

    def __call__(self, seen: Observations) -> Integers:
        steer_deg = np.zeros(len(seen.state), np.int32)
        _descend(self.nodes, seen.state, seen.running, steer_deg)
        return steer_deg


def grow_tree(teacher: Controller, trials: list[Trial], rows: int, leaves: int = LEAVES) -> TreeDriver:
    """The tree reads the same sensors and signals as an evolved model."""
    sources, rounds, driver = np.array(sources_of(trials[0].robot)), [], teacher
    for _ in range(_ROUNDS):
        rounds += [watch(trial.fleet(), driver, teacher, rows // (_ROUNDS * len(trials))) for trial in trials]
        examples = Examples.joined(rounds)
        steps, labels = np.unique(np.rint(examples.steer_deg.clip(-180, 180) / _STEP_DEG), return_inverse=True)
        nodes = fit_tree(examples.states[:, sources], labels, leaves)
        is_leaf = nodes[:, 0] == LEAF
        nodes[~is_leaf, 0] = sources[nodes[~is_leaf, 0]]
        nodes[is_leaf, 1] = _STEP_DEG * steps[nodes[is_leaf, 1]]
        driver = tree_driver = TreeDriver(nodes)
    return tree_driver


@compiled
def _descend(nodes: Integers, states: Integers, running: NDArray[np.bool_], steer_deg: Integers) -> None:
    for robot in range(len(states)):
        if running[robot]:
            node = 0
            while nodes[node, 0] != LEAF:
                node = nodes[node, 3 if states[robot, nodes[node, 0]] > nodes[node, 1] else 2]
            steer_deg[robot] = nodes[node, 1]
