"""The genetic algorithm over architectures: rank, prune the worst, keep the elites, breed the rest."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from numpy.random import Generator

from noctule.errors import BadInput
from noctule.runs.folder import Arrays, Figures, pack_json, unpack_json

_TRIES_FOR_A_NEW_CHILD = 10


class _Genes(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def layers(self) -> int: ...

    @property
    def classes(self) -> int: ...


Genes = TypeVar("Genes", bound=_Genes)


class Breeder(Protocol[Genes]):
    def random(self, rng: Generator) -> Genes: ...

    def cross(self, first: Genes, second: Genes, rng: Generator) -> Genes: ...

    def mutate(self, genome: Genes, rng: Generator) -> Genes: ...

    def trimmed(self, genome: Genes, rng: Generator) -> Genes:
        """Cut down until it fits the budget."""

    def from_json(self, fields: dict[str, Any]) -> Genes: ...


class Judged(NamedTuple, Generic[Genes]):
    genome: Genes
    verdict: Figures


Ranking = list[Judged[Genes]]
"""Best first."""


@dataclass(frozen=True)
class ArchitectureSearch(Generic[Genes]):
    """A `Search` for `run_search`."""

    breeder: Breeder[Genes]
    judge: Callable[[Genes], Figures]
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
    founders: Sequence[Genes] = ()
    """They lead the first generation, and the rest of it is random."""

    def start(self, rng: Generator) -> Ranking[Genes]:
        return []

    def ask(self, state: Ranking[Genes], rng: Generator) -> list[Genes]:
        parents = [genome for genome, _ in state[: max(2, round(self.population * self.parent_share))]]
        known = {genome for genome, _ in state}
        children, founders = [], iter(() if state else self.founders)
        for _ in range(self.population - len(state[: self.elites])):
            for _ in range(_TRIES_FOR_A_NEW_CHILD):
                child = self.breeder.trimmed(next(founders, None) or self._child(parents, rng), rng)
                if child not in known:
                    break
            known.add(child)
            children.append(child)
        return children

    def _child(self, parents: Sequence[Genes], rng: Generator) -> Genes:
        if not (parents and self.breeds):
            return self.breeder.random(rng)
        first, second = (parents[index] for index in rng.choice(len(parents), 2, replace=False))
        if rng.random() < self.crossover_share:
            return self.breeder.cross(first, second, rng)
        return self.breeder.mutate(first, rng)

    def evaluate(self, candidate: Genes) -> Figures:
        return self.judge(candidate)

    def tell(self, state: Ranking[Genes], candidates: Sequence[Genes], results: Sequence[Figures]) -> Ranking[Genes]:
        population = state[: self.elites] + list(map(Judged, candidates, results))
        return sorted(population, key=lambda ranked: (ranked.verdict["fitness"], ranked.verdict["table_bytes"]))

    def figures(self, state: Ranking[Genes]) -> Figures:
        genome, verdict = state[0]
        return {
            **{f"best_{name}": value for name, value in verdict.items()},
            "best_layers": genome.layers,
            "best_classes": genome.classes,
            "mean_fitness": fmean(ranked.verdict["fitness"] for ranked in state),
        }

    def status(self, state: Ranking[Genes]) -> str:
        return self.describe(state[0].verdict)

    def pack(self, state: Ranking[Genes]) -> Arrays:
        return {"population": pack_json([(asdict(genome), verdict) for genome, verdict in state])}

    def unpack(self, arrays: Arrays) -> Ranking[Genes]:
        population = unpack_json(arrays["population"])
        try:
            return [Judged(self.breeder.from_json(genome), verdict) for genome, verdict in population]
        except TypeError:
            raise BadInput("An earlier release started this run; start it anew with `force=True`.") from None


def paper_fitness(error: float, layers: int) -> float:
    return error * (1 + 0.05 * layers)
