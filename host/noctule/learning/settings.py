"""What can be set when evolving from logs."""

from typing import Any, Self

from pydantic import Field, model_validator

from noctule.gcn.settings import Elites, Generations, PopulationSize, SearchSettings
from noctule.learning.labelling import LabelKind
from noctule_fw.model.model_file import MAX_CARRY_SHIFT

_OF_GROWTH = {"carry_shift", "delay_rows", "mirror", "balanced"}


class LogSearch(SearchSettings):
    max_decision_us: int | None = Field(default=None, ge=1)
    """On a Pico. Left out, `max_bytes` also bounds a grown network's taps, and nothing bounds the paper's time."""
    generations: Generations = 5
    population: PopulationSize = 10
    elites: Elites = 3
    labels: LabelKind = "auto"
    carry_shift: int | None = Field(default=None, ge=0, le=MAX_CARRY_SHIFT)
    """0 is no carry. Left out, validation chooses, as it does for the next three."""
    delay_rows: int | None = Field(default=None, ge=0, le=1000)
    """By how many rows the labels follow the readings that caused them."""
    mirror: bool | None = None
    """Whether to learn each row with left and right exchanged too."""
    balanced: bool | None = None
    """Whether to aim for mean recall, in which a rare class counts as much as a common one, and not for accuracy."""

    @classmethod
    def paper(cls) -> Self:
        return cls(method="paper", generations=80, population=30, elites=4, crossover_share=0.3)

    def described(self) -> dict[str, Any]:
        """Those that its method has."""
        return self.model_dump(exclude=_OF_GROWTH if self.method == "paper" else None)

    @model_validator(mode="after")
    def _suits_the_method(self) -> Self:
        if self.method == "paper" and (given := [key for key in sorted(_OF_GROWTH) if getattr(self, key)]):
            raise ValueError(f"the paper's method has no {given[0]}; leave it out")
        return self
