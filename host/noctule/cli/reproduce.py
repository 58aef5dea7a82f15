"""`noctule reproduce ...`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option, Typer

from noctule.cli import options as shared
from noctule.cli.arena import PRESET_NAMES, Lives
from noctule.cli.output import note, print_json, print_table
from noctule.cli.resume import resumable

app = Typer(help="Repeat a paper's experiment.", rich_markup_mode=None)

Seeds = Annotated[int, Option("--seeds", min=1, max=1000, help="How many seeds, from --seed on.")]


@app.command()
@resumable("{out}")
def gcn(
    context: Context,
    out: Annotated[Path, Option(help="The folder for the figures and the table.")],
    seeds: Seeds = 10,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    assignments: shared.Assignments = None,
    resume: shared.Resume = False,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Repeat the experiments of McElroy and Howells on their forked route."""
    from noctule.gcn_paper.reproduce import ForkSettings, reproduce
    from noctule.progress import progress_bar
    from noctule_sim.spec.settings import overridden

    settings = overridden(ForkSettings(), {"seeds": seeds, **shared.parse_assignments(assignments)})
    with progress_bar("Reproducing") as report:
        table = reproduce(settings, out=out, seed=seed, jobs=jobs, resume=resume, force=force, report=report)
    if as_json:
        print_json({"experiments": table})
        return
    means = f"Means over {settings.seeds} seeds, with their standard errors."
    print(means if settings.seeds > 1 else f"Seed {seed} alone, so there are no standard errors.", end="\n\n")
    print_table(
        ["Experiment", "route error", "classes", "layers", "error on new scans", "steering error"],
        (
            [
                name,
                _estimate(row, "error", "{:.1%}"),
                f"{row['classes']:.1f}",
                f"{row['layers']:.1f}",
                _estimate(row, "new_error", "{:.1%}"),
                _estimate(row, "steering_error_deg", "{:.1f}°"),
            ]
            for name, row in table.items()
        ),
    )
    print(f"\nWrote the route, the results figure and the tables to {out}.")


def _estimate(row: dict[str, float | None], key: str, form: str) -> str:
    return " ± ".join(form.format(value) for value in (row[key], row[f"{key}_se"]) if value is not None)


@app.command()
@resumable("{out}")
def arena(
    context: Context,
    out: Annotated[Path, Option("--out", help="The folder for the agents, figures and tables.")],
    presets: Annotated[list[str] | None, Option("--preset", help=f"{PRESET_NAMES}. Repeatable. Default: all.")] = None,
    method: shared.MethodOption = shared.Method.paper,
    seeds: Seeds = 10,
    assignments: shared.Assignments = None,
    lives: Lives = 1000,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    resume: shared.Resume = False,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Repeat the size-constancy experiment, and hold each of its claims against the result."""
    from noctule.arena.reproduce import claims_page, reproduce
    from noctule.progress import progress_bar
    from noctule_sim.arena.world import PRESETS

    with progress_bar("Reproducing") as report:
        results = reproduce(
            out,
            presets=presets or PRESETS,
            method=method.value,
            seeds=range(seed, seed + seeds),
            changes=shared.parse_assignments(assignments),
            lives=lives,
            jobs=jobs,
            resume=resume,
            force=force,
            report=report,
        )
    note(f"Wrote the agents, figures and tables to {out}.")
    if as_json:
        print_json({"presets": {preset: result.figures() for preset, result in results.items()}})
    else:
        print(claims_page(results), end="")
