"""From a preset and a seed to an agent."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import create_model

from noctule.arena.agent import Agent, Origin, save_agent
from noctule.arena.islands import IslandSearch, IslandSettings
from noctule.arena.paper import PaperSearch, PaperSettings
from noctule.arena.population import Population
from noctule.errors import BadInput
from noctule.progress import Report, silent
from noctule.runs.folder import Figures, RunFolder
from noctule.runs.loop import Search, run_search
from noctule_sim.arena.world import ArenaWorld, preset_world
from noctule_sim.spec.settings import overridden

MAX_WEIGHTS_AT_ONCE = 50_000_000

MethodSettings = TypeVar("MethodSettings", PaperSettings, IslandSettings)


@dataclass(frozen=True)
class Experiment:
    """All that decides an evolution, apart from its seed."""

    preset: str
    method: str
    search: PaperSearch | IslandSearch

    @classmethod
    def of(cls, preset: str = "default", method: str = "default", changes: Mapping[str, object] | None = None) -> Self:
        """`changes` may name any setting of the world or of the method's search."""
        world = preset_world(preset)
        if method == "paper":
            return cls(preset, method, PaperSearch(*_changed(world, PaperSettings, changes or {})))
        if method == "default":
            return cls(preset, method, IslandSearch(*_changed(world, IslandSettings, changes or {})))
        raise BadInput(f"There is no method {method!r}; the methods are default and paper.")

    def described(self, seed: int) -> dict[str, Any]:
        names = {"preset": self.preset, "method": self.method, "seed": seed}
        return {**names, "search": self.search.settings.model_dump()}

    def claim(self, out: Path, seed: int, *, resume: bool = False, force: bool = False) -> RunFolder:
        settings = {**self.described(seed), "world": self.search.world.model_dump()}
        return RunFolder.claim(out, settings, resume=resume, force=force)


@dataclass(frozen=True)
class EvolvedAgent:
    agent: Agent
    history: list[Figures]
    folder: Path | None = None
    """The run's own, if it was saved."""


def evolve(
    experiment: Experiment,
    *,
    seed: int = 0,
    jobs: int | None = None,
    out: Path | None = None,
    resume: bool = False,
    force: bool = False,
    report: Report = silent,
) -> EvolvedAgent:
    """With `out`, the agent is saved there and the run is checkpointed beside it."""
    folder = experiment.claim(out, seed, resume=resume, force=force) if out else None
    search: Search[Population, Any, Any] = experiment.search
    last, history = run_search(search, seed=seed, jobs=jobs, folder=folder, report=report)
    origin = Origin(**experiment.described(seed), last_fitness=last.figures["best_fitness"])
    agent = Agent(experiment.search.world, last.parents[0, 0], origin)
    if out:
        save_agent(agent, out)
    return EvolvedAgent(agent, history, folder.path if folder else None)


def _changed(
    world: ArenaWorld, kind: type[MethodSettings], changes: Mapping[str, object]
) -> tuple[ArenaWorld, MethodSettings]:
    """The two are checked as one, so that a misspelt key is compared with the keys of both."""
    both = create_model("Choices", __base__=(ArenaWorld, kind)).model_validate(world.model_dump())
    values = overridden(both, changes).model_dump()
    search = kind(**{key: values.pop(key) for key in kind.model_fields})
    world = ArenaWorld(**values)
    weights = world.weight_count * search.population * getattr(search, "islands", 1)
    if weights > MAX_WEIGHTS_AT_ONCE:
        raise BadInput(
            f"`changes`: a generation would hold {weights:,} weights, over the limit of {MAX_WEIGHTS_AT_ONCE:,}; "
            "lower population."
        )
    return world, search
