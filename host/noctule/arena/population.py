"""What the two genetic algorithms share: their state, and the fitness of a life."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noctule.runs.folder import Arrays, Figures, pack_json, unpack_json
from noctule_sim.arena.world import ArenaWorld
from noctule_sim.kernels.arrays import Floats, Integers, Singles


@dataclass(frozen=True)
class Population:
    generation: int
    """How many are finished."""
    parents: Singles
    """[island, rank, weight], the best island and the best parent first."""
    figures: Figures


class PopulationSearch:
    """The parts of a `Search` that depend on the state alone."""

    def figures(self, state: Population) -> Figures:
        return state.figures

    def status(self, state: Population) -> str:
        return f"best {state.figures['best_fitness']:.2f}, mean {state.figures['mean_fitness']:.2f}"

    def pack(self, state: Population) -> Arrays:
        return {"parents": state.parents, "progress": pack_json([state.generation, state.figures])}

    def unpack(self, arrays: Arrays) -> Population:
        generation, figures = unpack_json(arrays["progress"])
        return Population(generation, arrays["parents"], figures)


def count_hits(world: ArenaWorld, hit_steps: Integers) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The small and the big circles hit in each life."""
    small, big = np.split(hit_steps > 0, [world.small_circles], axis=1)
    return small.sum(axis=1), big.sum(axis=1)


def fitness(world: ArenaWorld, hit_steps: Integers) -> NDArray[np.int64]:
    small, big = count_hits(world, hit_steps)
    return small - big


def best_first(scores: Floats | NDArray[np.int64]) -> NDArray[np.intp]:
    """Ties keep their order, which an unstable sort would leave to the processor's vector unit."""
    return np.argsort(-scores, kind="stable")
