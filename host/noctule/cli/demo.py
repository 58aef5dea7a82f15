"""`noctule demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from noctule.cli import options as shared
from noctule.cli.driving_output import print_driving_score
from noctule.cli.flags import with_flags
from noctule.cli.output import print_json
from noctule.cli.resume import resumable

if TYPE_CHECKING:
    from noctule.demo import Trip


@resumable("{out}/driver.gcn.run")
def demo(
    context: Context,
    out: Annotated[Path, Option(help="The folder to write.")] = Path("demo"),
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    assignments: shared.Assignments = None,
    resume: shared.Resume = False,
    force: shared.ForceRun = False,
    as_json: shared.Json = False,
) -> None:
    """Evolve, score, flash, drive, log, go to another room and find the way back, with no hardware."""
    from noctule.demo import HARDER_SUITE, SUITE, run_demo
    from noctule.driving.settings import DriverSearch
    from noctule_sim.spec.settings import overridden

    settings = overridden(DriverSearch.quick(), shared.parse_assignments(assignments))
    result = run_demo(out, settings, seed=seed, jobs=jobs, resume=resume, force=force)
    files, table_bytes = result.files, result.model.architecture.table_bytes
    if as_json:
        logged = {"rows": result.drive.rows, "lost": result.drive.lost, "arrived": result.trip.journey.arrived}
        logged |= {"found_its_way_home": result.way_home.journey.arrived}
        others = {"wander": result.wandering.figures(), HARDER_SUITE: result.seeking_in_homes.figures()}
        print_json({"table_bytes": table_bytes, **result.seeking.figures(), **others, **logged})
        return
    print(f"Evolved {files['model']}: {table_bytes:,} bytes of tables.\n")
    for score, suite in ((result.wandering, SUITE), (result.seeking, SUITE), (result.seeking_in_homes, HARDER_SUITE)):
        print_driving_score(score.figures(), files["model"].name, f"test rooms of {suite}")
        print()
    print(f"Drew a wander in {files['picture']}.")
    print(
        f"Flashed the virtual robot, drove it for {result.drive.seconds:.0f} s and logged {result.drive.rows:,} rows:"
    )
    print(f"see {files['log']} and {files['plot']}.")
    print(f"Gave one with a gyro the plan in {files['home']}, and sent it to the place {result.trip.place!r}.")
    print(f"{_ending(result.trip)} See {files['trip']}.")
    print(f"Carried it to {result.way_home.place!r} without telling it where it was, and sent it home.")
    print(f"{_ending(result.way_home)} See {files['found']}.")
    print(
        "\nNext:\n"
        f"  noctule sim {files['model']} --suite flat --out drive.gif   watch it in a harder room\n"
        "  noctule evolve --out driver.gcn   evolve a better one, in a few minutes\n"
        "  noctule cockpit --virtual   drive and send the virtual robot in your browser\n"
        "  noctule init --board pico   wire a real one"
    )


def _ending(trip: "Trip") -> str:
    if not trip.journey.arrived:
        return with_flags(trip.journey.reason)
    found = f"found itself after {trip.found_s:.0f} s, and " if trip.found_s else ""
    return f"It {found}arrived after {trip.journey.seconds:.0f} s. It really stood {trip.miss_m:.2f} m from its goal."
