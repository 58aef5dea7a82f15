"""What can be set about the genetic algorithm, whether it learns from logs or in the simulator."""

from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from noctule.gcn.search import ArchitectureSearch, Breeder, Genes
from noctule.runs.folder import Figures
from noctule_fw.model.model_file import MAX_TABLE_BYTES
from noctule_sim.spec.settings import Settings

Generations = Annotated[int, Field(ge=1, le=10_000)]
PopulationSize = Annotated[int, Field(ge=4, le=1000)]
Elites = Annotated[int, Field(ge=0)]


class SearchSettings(Settings):
    method: Literal["default", "paper"] = "default"
    max_bytes: int = Field(default=16_384, ge=8, le=MAX_TABLE_BYTES)
    generations: Generations
    population: PopulationSize
    elites: Elites
    crossover_share: float = Field(default=0.25, ge=0, le=1)

    def search(
        self,
        breeder: Breeder[Genes],
        judge: Callable[[Genes], Figures],
        describe: Callable[[Figures], str],
        parent_share: float,
    ) -> ArchitectureSearch[Genes]:
        sizes = self.generations, self.population, self.elites
        return ArchitectureSearch(breeder, judge, describe, *sizes, parent_share, self.crossover_share)

    @model_validator(mode="after")
    def _leaves_room_for_children(self) -> Self:
        if self.elites >= self.population:
            raise ValueError(f"elites ({self.elites}) must be fewer than the population ({self.population})")
        return self
