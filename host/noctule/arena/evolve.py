"""From a preset and a seed to an agent."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from pydantic import model_validator

from noctule.arena.agent import Agent, Origin, save_agent
from noctule.arena.islands import IslandSearch, IslandSettings
from noctule.arena.paper import PaperSearch, PaperSettings
from noctule.arena.population import Population
from noctule.errors import BadInput
from noctule.progress import Report, silent
from noctule.runs.folder import Figures, RunFolder
from noctule.runs.loop import Search, run_search
from noctule_sim.arena.world import World, preset_world
from noctule_sim.settings import Settings, overridden

MAX_WEIGHTS_AT_ONCE = 50_000_000

SearchSettings = TypeVar("SearchSettings", PaperSettings, IslandSettings)


class _Choices(Settings, Generic[SearchSettings]):
    world: World
    search: SearchSettings

    def changed(self, changes: Mapping[str, object]) -> Self:
        """No key is in both tables, so users need not name the table."""
        tables = {key: f"{table}." for table, values in self.model_dump().items() for key in values}
        return overridden(self, {tables.get(key, "") + key: value for key, value in changes.items()})

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        weights = self.world.weight_count * self.search.population * getattr(self.search, "islands", 1)
        if weights > MAX_WEIGHTS_AT_ONCE:
            raise ValueError(
                f"a generation would hold {weights:,} weights, over the limit of {MAX_WEIGHTS_AT_ONCE:,}; "
                "lower population"
            )
        return self


@dataclass(frozen=True)
class Experiment:
    """All that decides an evolution, apart from its seed."""

    preset: str
    method: str
    search: PaperSearch | IslandSearch

    @classmethod
    def of(
        cls, preset: str = "default", method: str = "default", changes: Mapping[str, object] | None = None
    ) -> Self:
        """`changes` may name any setting of the world or of the method's search."""
        world = preset_world(preset)
        if method == "paper":
            paper = _Choices[PaperSettings](world=world, search=PaperSettings()).changed(changes or {})
            return cls(preset, method, PaperSearch(paper.world, paper.search))
        if method == "default":
            islands = _Choices[IslandSettings](world=world, search=IslandSettings()).changed(changes or {})
            return cls(preset, method, IslandSearch(islands.world, islands.search))
        raise BadInput(f"There is no method {method!r}; the methods are default and paper.")

    def described(self, seed: int) -> dict[str, Any]:
        names = {"preset": self.preset, "method": self.method, "seed": seed}
        return {**names, "search": self.search.settings.model_dump()}

    def claim(self, out: Path, seed: int, *, resume: bool = False, force: bool = False) -> RunFolder:
        settings = {**self.described(seed), "world": self.search.world.model_dump()}
        return RunFolder.claim(out, settings, resume=resume, force=force)


@dataclass(frozen=True)
class Evolved:
    agent: Agent
    history: list[Figures]


def evolve(
    experiment: Experiment,
    *,
    seed: int = 0,
    jobs: int | None = None,
    out: Path | None = None,
    resume: bool = False,
    force: bool = False,
    report: Report = silent,
) -> Evolved:
    """With `out`, the agent is saved there and the run is checkpointed beside it."""
    folder = experiment.claim(out, seed, resume=resume, force=force) if out else None
    search: Search[Population, Any, Any] = experiment.search
    last, history = run_search(search, seed=seed, jobs=jobs, folder=folder, report=report)
    origin = Origin(**experiment.described(seed), last_fitness=last.figures["best_fitness"])
    agent = Agent(experiment.search.world, last.parents[0, 0], origin)
    if out:
        save_agent(agent, out)
    return Evolved(agent, history)
