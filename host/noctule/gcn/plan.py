"""What evolution decides about a grown network, and the operators that vary it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

from numpy.random import Generator

from noctule.gcn.architecture import Architecture, Threshold
from noctule.gcn.genome import neighbour, over_budget, pick

_CHOICES: dict[str, Sequence[Any]] = {
    "neurons": (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96),
    "taps": (1, 2, 3, 4, 5, 6),
    "bits": (1, 2, 4),
    "ridge": (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0),
    "balance": (0.0, 0.25, 0.5, 0.75, 1.0),
}


@dataclass(frozen=True)
class GrowthPlan:
    classes: int
    neurons: int
    taps: int
    bits: int
    ridge: float
    """How many examples it takes to move a table's row."""
    balance: float = 0.0
    """In training, a row weighs its class's share to the power of minus this."""
    layers: ClassVar[int] = 1

    @property
    def outline(self) -> Architecture:
        """Unwired, but with the bytes and the time of the network that will grow."""
        return Architecture.grown([[Threshold(0, 0)] * self.taps] * self.neurons, self.classes, self.bits)


@dataclass(frozen=True)
class PlanBreeder:
    """A `Breeder`. A mutation moves one gene by one step."""

    fits: Callable[[GrowthPlan], bool]
    class_counts: Sequence[int]
    balances: Sequence[float] = _CHOICES["balance"]

    @property
    def _choices(self) -> dict[str, Sequence[Any]]:
        return {"classes": self.class_counts, **_CHOICES, "balance": self.balances}

    def random(self, rng: Generator) -> GrowthPlan:
        return GrowthPlan(**{gene: pick(choices, rng) for gene, choices in self._choices.items()})

    def cross(self, first: GrowthPlan, second: GrowthPlan, rng: Generator) -> GrowthPlan:
        return GrowthPlan(**{gene: getattr(pick((first, second), rng), gene) for gene in self._choices})

    def mutate(self, genome: GrowthPlan, rng: Generator) -> GrowthPlan:
        mutants = []
        for gene, value in asdict(genome).items():
            choices = sorted({*self._choices[gene], value})  # trimming leaves any number of neurons
            mutants += [replace(genome, **{gene: neighbour(choices, value, step)}) for step in (-1, 1)]
        return pick([mutant for mutant in mutants if mutant != genome], rng)

    def trimmed(self, genome: GrowthPlan, rng: Generator) -> GrowthPlan:
        """With as many of its neurons as fit. Only if not even one does are they made smaller."""
        while not self.fits(replace(genome, neurons=1)):
            cuts = [
                replace(genome, **{gene: neighbour(self._choices[gene], getattr(genome, gene), -1)})
                for gene in ("taps", "bits", "classes")
            ]
            if set(cuts) == {genome}:
                raise over_budget()
            genome = pick(cuts, rng)
        return next(filter(self.fits, (replace(genome, neurons=count) for count in range(genome.neurons, 0, -1))))

    def from_json(self, fields: dict[str, Any]) -> GrowthPlan:
        return GrowthPlan(**fields)
