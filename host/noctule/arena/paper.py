"""The paper's genetic algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from noctule.arena.population import Population, PopulationSearch, best_first, fitness
from noctule_sim.arena.block import BLOCK
from noctule_sim.arena.engine import live
from noctule_sim.arena.layouts import Layouts, random_layouts
from noctule_sim.arena.world import MOTORS, ArenaWorld
from noctule_sim.kernels.arrays import Singles
from noctule_sim.spec.settings import Settings


class PaperSettings(Settings):
    generations: int = Field(default=100, ge=1, le=100_000)
    population: int = Field(default=100, ge=2, le=10_000)
    parent_share: float = Field(default=0.2, gt=0, le=1)
    mutated_share: float = Field(default=0.1, ge=0, le=1)
    """Of each child's weights."""
    mutation: float = Field(default=0.5, ge=0, le=10)
    """The most that is added to a weight or taken from it."""
    elites: int = Field(default=1, ge=0)

    @property
    def parents(self) -> int:
        return max(1, round(self.population * self.parent_share))

    @model_validator(mode="after")
    def _check_elites(self) -> Self:
        if self.elites > self.parents:
            raise ValueError(f"{self.elites} elites are more than the {self.parents} parents; lower elites")
        return self


@dataclass(frozen=True)
class Cohort:
    """Agents that live once, each in its own layout."""

    weights: Singles
    layouts: Layouts


@dataclass(frozen=True)
class PaperSearch(PopulationSearch):
    world: ArenaWorld
    settings: PaperSettings

    @property
    def generations(self) -> int:
        return self.settings.generations

    def start(self, rng: np.random.Generator) -> Population:
        world = self.world
        fan_ins = np.repeat(
            [world.receptors, world.hidden_units], np.multiply([world.receptors, MOTORS], world.hidden_units)
        )
        weights = rng.uniform(-1, 1, (1, self.settings.population, world.weight_count)) / np.sqrt(fan_ins)
        return Population(0, weights.astype(np.float32), {})

    def ask(self, state: Population, rng: np.random.Generator) -> list[Cohort]:
        weights = self._children(state.parents[0], rng) if state.generation else state.parents[0]
        layouts = random_layouts(self.world, len(weights), rng)
        parts = [slice(first, first + BLOCK) for first in range(0, len(weights), BLOCK)]
        return [Cohort(weights[part], layouts[part]) for part in parts]

    def evaluate(self, candidate: Cohort) -> NDArray[np.int64]:
        agents = np.arange(len(candidate.weights))
        return fitness(self.world, live(self.world, candidate.weights, candidate.layouts, agents))

    def tell(self, state: Population, candidates: Sequence[Cohort], results: Sequence[NDArray[np.int64]]) -> Population:
        weights, scores = np.concatenate([cohort.weights for cohort in candidates]), np.concatenate(results)
        parents = weights[best_first(scores)[: self.settings.parents]]
        figures = {"best_fitness": float(scores.max()), "mean_fitness": float(scores.mean())}
        return Population(state.generation + 1, parents[None], figures)

    def _children(self, parents: Singles, rng: np.random.Generator) -> Singles:
        """The parents take turns, best first, so the first children are the elites."""
        settings = self.settings
        children: Singles = parents[np.arange(settings.population) % len(parents)]
        mutants = children[settings.elites :]
        places = rng.permuted(np.indices(mutants.shape)[1], axis=1)
        is_mutated = places < round(settings.mutated_share * self.world.weight_count)
        mutants[is_mutated] += rng.uniform(-settings.mutation, settings.mutation, is_mutated.sum())
        return children
