"""Evolving and probing many seeds, each a piece of work for joblib."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from joblib import delayed

from noctule.arena.evolve import EvolvedAgent, Experiment, evolve
from noctule.arena.probe import Probe, probe
from noctule.progress import Report, silent
from noctule.runs.jobs import workers


@dataclass(frozen=True)
class Subject:
    """One seed's agent, and what the tests found."""

    evolved: EvolvedAgent
    probe: Probe

    @property
    def seed(self) -> int:
        return self.evolved.agent.origin.seed

    @property
    def last_fitness(self) -> float:
        return self.evolved.agent.origin.last_fitness

    @property
    def fresh_fitness(self) -> float:
        return self.probe.conditions["unchanged"]["mean_fitness"]


def agent_path(out: Path, preset: str, seed: int) -> Path:
    return out / preset / f"seed-{seed}.json"


def study(
    experiments: Sequence[Experiment],
    seeds: Sequence[int],
    out: Path,
    *,
    lives: int = 1000,
    jobs: int | None = None,
    resume: bool = False,
    force: bool = False,
    report: Report = silent,
) -> dict[str, list[Subject]]:
    """The subjects of each preset. `joblib.parallel_config` may send them to any workers that share `out`."""
    runs = [
        (experiment, seed, agent_path(out, experiment.preset, seed)) for experiment in experiments for seed in seeds
    ]
    # Every refusal comes before any work.
    for experiment, seed, path in runs:
        experiment.claim(path, seed, resume=resume, force=force)
    work = (delayed(_subject)(experiment, seed, path.absolute(), lives) for experiment, seed, path in runs)
    subjects: dict[str, list[Subject]] = {experiment.preset: [] for experiment in experiments}
    report(0, len(runs), "seeds")
    for done, subject in enumerate(workers(jobs)(work), 1):
        preset = subject.evolved.agent.origin.preset
        subjects[preset].append(subject)
        report(done, len(runs), f"{preset}, seed {subject.seed}: {subject.fresh_fitness:.2f}")
    return subjects


def _subject(experiment: Experiment, seed: int, path: Path, lives: int) -> Subject:
    evolved = evolve(experiment, seed=seed, jobs=1, out=path, resume=True)
    return Subject(evolved, probe(evolved.agent, lives=lives, jobs=1))
