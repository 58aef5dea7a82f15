"""`noctule arena ...`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from noctule.cli.arena_output import print_probe, print_score
from noctule.cli.options import (
    Assignments,
    Force,
    ForceRun,
    Jobs,
    Json,
    Method,
    MethodOption,
    Resume,
    Seed,
    claim_result,
    parse_assignments,
)
from noctule.cli.output import note, print_json
from noctule.cli.resume import resumable
from noctule.files import PICTURES, STILLS, claim

if TYPE_CHECKING:
    from noctule.arena.agent import Agent

app = typer.Typer(help="Evolve and test agents that tell small circles from big ones.", rich_markup_mode=None)

PRESET_NAMES = "default, slow-turn or no-cue"

AgentFile = Annotated[Path, Argument(metavar="AGENT", help="A file made by `arena evolve`.")]
OtherPreset = Annotated[
    str | None, Option("--preset", help=f"Move the agent to {PRESET_NAMES}. Default: its own world.")
]
Lives = Annotated[int, Option("--lives", min=1, max=1_000_000, help="Fresh layouts to score on.")]


@app.command()
@resumable("{out}.run")
def evolve(
    context: typer.Context,
    out: Annotated[Path, Option("--out", help="The agent file to write, such as agent.json.")],
    preset: Annotated[str, Option("--preset", help=f"The world: {PRESET_NAMES}.")] = "default",
    method: MethodOption = Method.default,
    assignments: Assignments = None,
    lives: Lives = 1000,
    seed: Seed = 0,
    jobs: Jobs = None,
    resume: Resume = False,
    force: ForceRun = False,
    as_json: Json = False,
) -> None:
    """Evolve an agent, then score it on fresh layouts."""
    from noctule.arena.evolve import Experiment, evolve
    from noctule.arena.plot_probe import plot_fitness
    from noctule.arena.score import score
    from noctule.progress import progress_bar

    claim_result(out, ".json")
    experiment = Experiment.of(preset, method.value, parse_assignments(assignments))
    with progress_bar("Evolving") as report:
        evolved = evolve(experiment, seed=seed, jobs=jobs, out=out, resume=resume, force=force, report=report)
    agent = evolved.agent
    if evolved.folder:
        plot_fitness(evolved, evolved.folder / "fitness.png")
    with progress_bar("Scoring") as report:
        figures = score(agent, lives=lives, jobs=jobs, report=report).figures()
    note(f"Wrote {out}.")
    print_score(agent, figures, as_json)


@app.command()
def score(
    path: AgentFile,
    lives: Lives = 1000,
    preset: OtherPreset = None,
    assignments: Assignments = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Score an agent on layouts that evolution never saw."""
    from noctule.arena.score import score
    from noctule.progress import progress_bar

    agent = _open(path, preset, assignments)
    with progress_bar("Scoring") as report:
        figures = score(agent, lives=lives, seed=seed, jobs=jobs, report=report).figures()
    print_score(agent, figures, as_json)


@app.command()
def replay(
    path: AgentFile,
    out: Annotated[
        Path | None, Option("--out", help="A .gif, or a still .png, .svg or .pdf. Default: AGENT.gif.")
    ] = None,
    life: Annotated[int, Option("--life", help="Which of the lives of `arena score` to draw, from 1.")] = 1,
    steps: Annotated[int | None, Option("--steps", min=1, help="Steps to draw. Default: up to the last hit.")] = None,
    preset: OtherPreset = None,
    assignments: Assignments = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Draw one life, with the retina beside the arena."""
    from noctule.arena.replay import replay
    from noctule.progress import progress_bar

    agent, out = _open(path, preset, assignments), out or path.with_name(f"{path.name}.gif")
    claim(out, force=force, suffixes=PICTURES, inputs=[path])
    with progress_bar("Drawing") as report:
        small, big = replay(agent, out, life=life, seed=seed, steps=steps, report=report)
    note(f"Wrote {out}.")
    if as_json:
        print_json({"mean_fitness": small - big, "small_hits": small, "big_hits": big})
    else:
        print(f"The whole of life {life} scores {small - big}, from {small} small and {big} big hits.")


@app.command()
def probe(
    path: AgentFile,
    out: Annotated[Path | None, Option("--out", help="Also draw the results, as .png, .svg or .pdf.")] = None,
    lives: Lives = 1000,
    preset: OtherPreset = None,
    assignments: Assignments = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Test an agent's robustness, its cue and its oscillation."""
    from noctule.arena.plot_probe import plot_probe
    from noctule.arena.probe import probe
    from noctule.progress import progress_bar

    if out:
        claim(out, force=force, suffixes=STILLS, inputs=[path])
    agent = _open(path, preset, assignments)
    with progress_bar("Probing") as report:
        found = probe(agent, lives=lives, seed=seed, jobs=jobs, report=report)
    if out:
        plot_probe(found, out)
        note(f"Wrote {out}.")
    if as_json:
        print_json(found.figures())
    else:
        print_probe(found)


def _open(path: Path, preset: str | None, assignments: list[str] | None) -> "Agent":
    from noctule.arena.agent import load_agent

    return load_agent(path).moved(preset, parse_assignments(assignments))
