"""The default search: separate islands of agents, which dwindle to one as the tests grow stricter.

A lineage settles early on a way to explore, and some ways cannot be made good. Islands try several.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from noctule.arena.mutation import smooth_noise
from noctule.arena.population import Population, PopulationSearch, best_first, fitness
from noctule_sim.arena.engine import live
from noctule_sim.arena.layouts import random_layouts
from noctule_sim.arena.world import ArenaWorld
from noctule_sim.kernels.arrays import Floats, Singles
from noctule_sim.spec.settings import Settings

_FIRST_SPREAD = 2.0
_BATCHES = 8
"""Pieces of work in a generation: few, so that each is large, and the same whatever the number of cores."""


class Stage(NamedTuple):
    until: float
    """The share of the generations at which it ends."""
    island_share: float
    children_share: float
    lives: int
    life_share: float


STAGES = (
    Stage(until=0.42, island_share=1, children_share=1, lives=1, life_share=0.25),
    Stage(until=0.62, island_share=1 / 2, children_share=1 / 2, lives=3, life_share=0.5),
    Stage(until=0.80, island_share=1 / 4, children_share=1 / 4, lives=8, life_share=0.7),
    Stage(until=1.00, island_share=1 / 8, children_share=1 / 4, lives=16, life_share=0.8),
)


class IslandSettings(Settings):
    generations: int = Field(default=120, ge=2, le=100_000)
    """The last one breeds nothing, and picks the champion among the parents."""
    islands: int = Field(default=8, ge=1, le=64)
    population: int = Field(default=512, ge=2, le=10_000)
    """Of each island at the start."""
    parent_share: float = Field(default=0.1, gt=0, le=1)
    first_mutation: float = Field(default=0.55, gt=0, le=10)
    last_mutation: float = Field(default=0.08, gt=0, le=10)
    trial_lives: int = Field(default=384, ge=1, le=2000)
    """Of each parent in the last generation."""


@dataclass(frozen=True)
class Offspring:
    """Some of an island's children, still to be bred: the breeding too is then spread over the cores."""

    island: int
    parents: Singles
    children: NDArray[np.intp]
    """Their numbers within the island. The parents take turns."""
    mutation: float
    lives: int
    life_steps: int
    seed: int


Tested = tuple[Singles, Floats]
"""Children's weights, and the mean fitness of each."""


@dataclass(frozen=True)
class IslandSearch(PopulationSearch):
    world: ArenaWorld
    settings: IslandSettings

    @property
    def generations(self) -> int:
        return self.settings.generations

    def start(self, rng: np.random.Generator) -> Population:
        return Population(0, np.zeros((self.settings.islands, 1, self.world.weight_count), np.float32), {})

    def ask(self, state: Population, rng: np.random.Generator) -> list[Offspring]:
        settings, progress = self.settings, state.generation / (self.generations - 1)
        if progress == 1:
            finalists = state.parents[:1]
            return _batches(finalists, finalists.shape[1], 0, settings.trial_lives, self.world.life_steps, rng)
        stage = next(stage for stage in STAGES if progress < stage.until)
        mutation = float(np.interp(progress, [0, 1], [settings.first_mutation, settings.last_mutation]))
        return _batches(
            state.parents[: _share(settings.islands, stage.island_share)],
            _share(settings.population, stage.children_share),
            mutation if state.generation else _FIRST_SPREAD,
            stage.lives,
            _share(self.world.life_steps, stage.life_share),
            rng,
        )

    def evaluate(self, candidate: Offspring) -> Tested:
        offspring, rng = candidate, np.random.default_rng(candidate.seed)
        world = self.world.model_copy(update={"life_steps": offspring.life_steps})
        weights = offspring.parents[offspring.children % len(offspring.parents)]
        weights = weights + offspring.mutation * smooth_noise(world, len(weights), rng)
        agents = np.repeat(np.arange(len(weights)), offspring.lives)
        hit_steps = live(world, weights, random_layouts(world, len(agents), rng), agents)
        return weights, fitness(world, hit_steps).reshape(-1, offspring.lives).mean(axis=1)

    def tell(self, state: Population, candidates: Sequence[Offspring], results: Sequence[Tested]) -> Population:
        last = candidates[-1]
        scores = np.concatenate([result[1] for result in results]).reshape(last.island + 1, -1)
        weights = np.concatenate([result[0] for result in results]).reshape(*scores.shape, -1)
        kept = _share(scores.shape[1], self.settings.parent_share)
        parents = [weights[island, best_first(scores[island])[:kept]] for island in best_first(scores.mean(axis=1))]
        figures = {"best_fitness": float(scores.max()), "mean_fitness": float(scores.mean())}
        figures |= {"islands": len(scores), "agents": scores.size, "lives": last.lives, "life_steps": last.life_steps}
        return Population(state.generation + 1, np.stack(parents), figures)


def _batches(
    islands: Singles, children: int, mutation: float, lives: int, life_steps: int, rng: np.random.Generator
) -> list[Offspring]:
    parts = np.array_split(np.arange(children), min(children, -(-_BATCHES // len(islands))))
    return [
        Offspring(island, parents, part, mutation, lives, life_steps, int(rng.integers(2**63)))
        for island, parents in enumerate(islands)
        for part in parts
    ]


def _share(count: int, share: float) -> int:
    return max(1, round(count * share))
