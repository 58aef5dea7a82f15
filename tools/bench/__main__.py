"""Prints the table of docs/benchmarks.md: `python -m tools.bench [PART...]`. It wants two idle cores."""

import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial

from noctule.arena.evolve import Experiment, evolve
from noctule.driving.evolve import evolve_driver
from noctule.driving.settings import DriverSearch
from noctule.learning.evolve import evolve_from_log
from tools.bench import (
    arena,
    cockpit,
    home,
    measure,
    missions,
    mujoco,
    person,
    pico,
    sonar,
    virtual,
    wall,
)
from tools.bench.maps import plans, refit
from tools.bench.programs import cost, moves
from tools.bench.safety import battery, hazards
from tools.bench.timing import commands, emulator, features
from tools.wall_data import split

Rows = Iterator[tuple[str, str]]
_SHORT_DRIVER = DriverSearch(
    training_rooms=1500, teacher_rounds=8, generations=2, final_rounds=30, validation_rooms=250
)


def simulators() -> Rows:
    pings = sonar.ping_rates()
    irsim = pings["irsim_pings_per_s"]
    yield "Sonar pings per CPU second: ir-sim, with no controller", f"{irsim:,.0f}"
    for key, name in (("simulator", "no controller"), ("rule", "the rule"), ("model", "the pretrained model")):
        rate = pings[f"{key}_pings_per_s"]
        yield f"The same: Noctule, with {name}", f"{rate / 1e6:.2f} M: {rate / irsim:.0f} times"
    steps = arena.step_rates()
    ours, numpy = steps["engine_steps_per_s"], steps["numpy_steps_per_s"]
    yield (
        "Arena steps per CPU second",
        f"{ours / 1e6:.0f} M against numpy's {numpy / 1e6:.2f} M: {ours / numpy:.0f} times",
    )


def two_cores() -> Rows:
    """The quicker wall time of two runs each, so that compiling does not count."""
    evolutions: dict[str, Callable[..., object]] = {
        "from the `fan` log": partial(evolve_from_log, split("fan")[0]),
        "a driver": partial(evolve_driver, _SHORT_DRIVER),
        "an arena agent": partial(evolve, Experiment.of(changes={"generations": 30})),
    }
    for name, evolution in evolutions.items():
        one_s, two_s = (min(timeit.repeat(partial(evolution, jobs=jobs), number=1, repeat=2)) for jobs in (1, 2))
        yield f"Evolving {name} on one core and on two", f"{one_s:.1f} s and {two_s:.1f} s: {one_s / two_s:.2f} times"


def start_up() -> Rows:
    def least_s(*arguments: str) -> float:
        run = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
        return min(timeit.repeat(run, number=1, repeat=10))

    help_s, typer_s = least_s("-m", "noctule", "--help"), least_s("-c", "import typer")
    yield (
        "`noctule --help` and `import typer`",
        f"{1000 * help_s:.0f} and {1000 * typer_s:.0f} ms: {help_s / typer_s:.1f} times",
    )


PARTS: dict[str, Callable[[], Rows]] = {
    "peers": wall.peers,
    "sets": wall.seven_sets,
    "people": person.real_steering,
    "person": person.noisy_steering,
    "variations": wall.variations,
    "commands": commands.rows,
    "first": commands.first_runs,
    "features": features.rows,
    "emulator": emulator.rows,
    "pico": pico.decisions,
    "simulators": simulators,
    "home": home.rows,
    "missions": missions.rows,
    "plans": plans.rows,
    "refit": refit.rows,
    "hazards": hazards.rows,
    "battery": battery.rows,
    "programs": cost.rows,
    "moves": moves.rows,
    "measure": measure.recovery,
    "cores": two_cores,
    "virtual": virtual.agreement,
    "start": start_up,
    "mujoco": mujoco.rows,
    "cockpit": cockpit.figures,  # last, since it leaves a thread running
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()}; the parts are {', '.join(PARTS)}.")
    print("| | Measured |\n|---|---|")
    for name in names or PARTS:
        for subject, figures in PARTS[name]():
            print(f"| {subject} | {figures} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
