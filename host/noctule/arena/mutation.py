"""Random changes of weights that suit a retina."""

from functools import cache

import numpy as np

from noctule_sim.arena.world import MOTORS, ArenaWorld
from noctule_sim.kernels.arrays import Singles

_VARIANCE_BY_WIDTH = {1e-3: 0.2, 0.07: 0.4, 0.27: 0.4}
"""How a change divides among single receptors, patches and broad slopes. Widths are shares of the retina."""
_BLIND_SHARE = 0.4
_GENTLE_TURN_RAD = 0.075


def smooth_noise(world: ArenaWorld, agents: int, rng: np.random.Generator) -> Singles:
    """[agent, weight], each of a standard deviation of 1 at most."""
    # Neighbouring receptors change together, since a circle means much the same on either.
    white = rng.standard_normal((agents, world.receptors, world.hidden_units), np.float32)
    inputs = _blur(world.receptors) @ white
    motors = rng.standard_normal((agents, world.hidden_units, MOTORS), np.float32)
    # With nothing in view each unit gives 1/2, so a motor's mean weight alone sets the path of the search.
    motors -= (1 - _BLIND_SHARE) * motors.mean(axis=1, keepdims=True)
    # Agents that turn sharply score early, and then circle in one corner for life.
    motors[..., 2:] *= _GENTLE_TURN_RAD / max(world.max_turn_rad, _GENTLE_TURN_RAD)
    return np.concatenate([inputs.reshape(agents, -1), motors.reshape(agents, -1)], axis=1)


@cache
def _blur(receptors: int) -> Singles:
    places = np.arange(receptors) / receptors
    apart = places[:, None] - places
    parts = [variance * np.exp(-((apart / width) ** 2) / 2) for width, variance in _VARIANCE_BY_WIDTH.items()]
    return np.linalg.cholesky(np.sum(parts, axis=0)).astype(np.float32)
