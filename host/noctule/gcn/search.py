"""The genetic algorithm over architectures: rank, prune the worst, keep the elites, breed the rest."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import NamedTuple

from numpy.random import Generator

from noctule.gcn.genome import Genome, PaperBreeder
from noctule.runs.folder import Arrays, Figures, pack_json, unpack_json

_TRIES_FOR_A_NEW_CHILD = 10


class Ranked(NamedTuple):
    genome: Genome
    verdict: Figures


Ranking = list[Ranked]
"""Best first."""


@dataclass(frozen=True)
class ArchitectureSearch:
    """A `Search` for `run_search`."""

    breeder: PaperBreeder
    judge: Callable[[Genome], Figures]
    """Repeatably gives at least "fitness", lower being better, and "table_bytes", which breaks ties."""
    describe: Callable[[Figures], str]
    """Puts the best verdict into a few words."""
    generations: int
    population: int = 30
    elites: int = 2
    parent_share: float = 0.5
    crossover_share: float = 0.8
    """The children that come from crossover. The rest come from mutation."""
    breeds: bool = True
    """False makes it a random search with the same budget."""

    def start(self, rng: Generator) -> Ranking:
        return []

    def ask(self, state: Ranking, rng: Generator) -> list[Genome]:
        parents = [genome for genome, _ in state[: max(2, round(self.population * self.parent_share))]]
        known = {genome for genome, _ in state}
        children = []
        for _ in range(self.population - len(state[: self.elites])):
            for _ in range(_TRIES_FOR_A_NEW_CHILD):
                child = self.breeder.trimmed(self._child(parents, rng), rng)
                if child not in known:
                    break
            known.add(child)
            children.append(child)
        return children

    def _child(self, parents: Sequence[Genome], rng: Generator) -> Genome:
        if not (parents and self.breeds):
            return self.breeder.random(rng)
        first, second = (parents[index] for index in rng.choice(len(parents), 2, replace=False))
        if rng.random() < self.crossover_share:
            return self.breeder.cross(first, second, rng)
        return self.breeder.mutate(first, rng)

    def evaluate(self, candidate: Genome) -> Figures:
        return self.judge(candidate)

    def tell(self, state: Ranking, candidates: Sequence[Genome], results: Sequence[Figures]) -> Ranking:
        population = state[: self.elites] + list(map(Ranked, candidates, results))
        return sorted(population, key=lambda ranked: (ranked.verdict["fitness"], ranked.verdict["table_bytes"]))

    def figures(self, state: Ranking) -> Figures:
        genome, verdict = state[0]
        return {
            **{f"best_{name}": value for name, value in verdict.items()},
            "best_layers": genome.layers,
            "best_classes": genome.classes,
            "mean_fitness": fmean(ranked.verdict["fitness"] for ranked in state),
        }

    def status(self, state: Ranking) -> str:
        return self.describe(state[0].verdict)

    def pack(self, state: Ranking) -> Arrays:
        return {"population": pack_json([(asdict(genome), verdict) for genome, verdict in state])}

    def unpack(self, arrays: Arrays) -> Ranking:
        return [Ranked(Genome.from_json(genome), verdict) for genome, verdict in unpack_json(arrays["population"])]


def paper_fitness(error: float, layers: int) -> float:
    return error * (1 + 0.05 * layers)
