from pathlib import Path

import numpy as np
import pytest

from noctule.arena.agent import Agent, load_agent


@pytest.fixture(scope="session")
def sample():
    """A version 1 file, which every release must open: the paper's method, slow-turn, seed 1."""
    return Path(__file__).parents[2] / "stored/format-1-agent.json"


@pytest.fixture(scope="session")
def agent(sample):
    return load_agent(sample)


@pytest.fixture
def charger(agent):
    """Goes straight ahead at full speed, whatever it sees."""
    weights = np.concatenate([np.zeros(300), np.tile([100, -100, 0, 0], 10)]).astype(np.float32)
    return Agent(agent.world, weights, agent.origin)
