"""An agent's fitness on layouts that no evolution sees."""

from dataclasses import dataclass

import numpy as np
from joblib import delayed
from numpy.typing import NDArray

from noctule.arena.agent import Agent
from noctule.arena.population import count_hits
from noctule.errors import BadInput
from noctule.progress import Report, silent
from noctule.runs.jobs import workers
from noctule_sim.arena.engine import live
from noctule_sim.arena.layouts import Layouts, random_layouts
from noctule_sim.arena.world import ArenaWorld

MAX_LIVES = 1_000_000
BATCH = 256


@dataclass(frozen=True)
class AgentScore:
    small_hits: NDArray[np.int64]
    """For each life."""
    big_hits: NDArray[np.int64]
    small_circles: int

    def figures(self) -> dict[str, float]:
        fitness = self.small_hits - self.big_hits
        return {
            "lives": len(fitness),
            "mean_fitness": float(fitness.mean()),
            "standard_error": float(fitness.std() / np.sqrt(max(1, len(fitness) - 1))),
            "small_hits": float(self.small_hits.mean()),
            "big_hits": float(self.big_hits.mean()),
            "perfect_rate": float(np.mean(fitness == self.small_circles)),
        }


def fresh_layouts(world: ArenaWorld, seed: int, batch: int = 0) -> Layouts:
    """The layouts of lives `batch * BATCH` onward. The spawn key sets them apart from evolution's."""
    return random_layouts(world, BATCH, np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[batch])))


def score(
    agent: Agent, *, lives: int = 1000, seed: int = 0, jobs: int | None = None, report: Report = silent
) -> AgentScore:
    """More `lives` add to the same first ones."""
    if not 1 <= lives <= MAX_LIVES:
        raise BadInput(f"`lives` cannot be {lives}; give 1 to {MAX_LIVES:,}.")
    work = (delayed(_hits)(agent, seed, first, min(BATCH, lives - first)) for first in range(0, lives, BATCH))
    batches = []
    for hits in workers(jobs)(work):
        batches.append(hits)
        report(min(lives, len(batches) * BATCH), lives, "lives")
    small_hits, big_hits = np.concatenate(batches, axis=1)
    return AgentScore(small_hits, big_hits, agent.world.small_circles)


def _hits(agent: Agent, seed: int, first: int, lives: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    layouts = fresh_layouts(agent.world, seed, first // BATCH)[:lives]
    return count_hits(agent.world, live(agent.world, agent.weights, layouts))
