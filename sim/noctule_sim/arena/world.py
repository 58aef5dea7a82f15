"""Everything that decides a life, apart from the weights and the layout."""

from typing import Literal, Self

from pydantic import Field, model_validator

from noctule_sim.errors import BadInput
from noctule_sim.spec.settings import Settings

MOTORS = 4
"""Forward, backward, left and right."""


class ArenaWorld(Settings):
    """Lengths are in the paper's units, in which the arena's side is 60."""

    arena_size: float = Field(default=60.0, ge=1, le=1000)
    grid_cells: int = Field(default=5, ge=2, le=32)
    """Along one side."""
    small_circles: int = Field(default=10, ge=0, le=500)
    big_circles: int = Field(default=10, ge=0, le=500)
    small_diameter: float = Field(default=0.5, ge=0.01)
    big_diameter: float = Field(default=1.0, ge=0.01)
    placement: Literal["grid", "jittered", "scattered"] = "grid"
    """At the centres of cells, anywhere within them, or anywhere in the arena."""
    start: Literal["centre", "turned", "anywhere"] = "centre"
    """In the middle at heading 0, in the middle at any heading, or at any place and heading."""
    agent_diameter: float = Field(default=0.5, ge=0)
    receptors: int = Field(default=30, ge=1, le=256)
    field_of_view_deg: float = Field(default=60.0, ge=1, le=170)
    fog_distance: float = Field(default=15.0, ge=0.1, le=10_000)
    fog: Literal["normal", "swapped", "removed"] = "normal"
    """Swapped shades each circle as one of the other size and the same apparent width. Removed reads 1."""
    hidden_units: int = Field(default=10, ge=1, le=64)
    max_speed: float = Field(default=0.5, ge=0, le=1000)
    max_turn_rad: float = Field(default=0.3, ge=0, le=3.14)
    life_steps: int = Field(default=10_000, ge=1, le=1_000_000)

    @property
    def circles(self) -> int:
        return self.small_circles + self.big_circles

    @property
    def cell_size(self) -> float:
        return self.arena_size / self.grid_cells

    @property
    def weight_count(self) -> int:
        return (self.receptors + MOTORS) * self.hidden_units

    @model_validator(mode="after")
    def _check_fit(self) -> Self:
        cells = self.grid_cells**2
        free_cells = cells - cells % 2
        if not self.circles:
            raise ValueError("small_circles and big_circles are both 0; the arena needs a circle")
        if self.circles > free_cells:
            raise ValueError(
                f"{self.circles} circles do not fit on {cells} cells, of which {free_cells} are free; "
                "lower small_circles or big_circles, or raise grid_cells"
            )
        if self.small_diameter > self.big_diameter:
            raise ValueError("small_diameter is above big_diameter; lower the one or raise the other")
        if self.big_diameter + self.agent_diameter >= self.cell_size:
            raise ValueError(
                f"big_diameter and agent_diameter together fill a cell of side {self.cell_size:g}; "
                "lower them, or raise arena_size"
            )
        return self


PRESETS = {
    "default": ArenaWorld(),
    "slow-turn": ArenaWorld(max_speed=1.0, max_turn_rad=0.05),
    "no-cue": ArenaWorld(agent_diameter=0.0, fog="removed"),
}


def preset_world(name: str) -> ArenaWorld:
    if name not in PRESETS:
        raise BadInput(f"There is no preset {name!r}; the presets are {', '.join(PRESETS)}.")
    return PRESETS[name]
