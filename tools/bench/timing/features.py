"""CPU time of trips, maps, programs and the papers, as a command and from Python: `python -m tools.bench features`.

The virtual robot is another process, so its own time is not counted. Run it twice, as the first run compiles.
"""

import io
import shlex
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

from noctule import PRETRAINED_MODEL
from noctule.arena.reproduce import reproduce as reproduce_arena
from noctule.driving.mission_score import score_missions
from noctule.emulation.program_plot import draw_program
from noctule.emulation.program_trace import trace_program
from noctule.gcn.file import load_model
from noctule.gcn_paper.reproduce import ForkSettings
from noctule.gcn_paper.reproduce import reproduce as reproduce_gcn
from noctule.learning.plot import plot_log
from noctule.link.flash import flash
from noctule.program.file import load_program
from noctule.robot.checking.power_on import report_on_board
from noctule.robot.describing.file import load_robot_file
from noctule.robot.describing.template import robot_toml
from noctule.robot.running import orders, trips
from noctule.robot.running.programs import run_program
from noctule.robot.running.session import Session
from noctule_sim.rooms.refit.stored import world_of
from noctule_sim.rooms.suites import SUITES, draw_room
from noctule_sim.rooms.tracing import plan_of
from noctule_sim.rooms.world_file import WorldFile, read_world
from tools.bench.timing.commands import virtual_robot
from tools.usage import usage_of

Case = tuple[str, Callable[[], object]]
"""A command, and the same in Python."""

_PATROL = "async def main(robot):\n    while True:\n        await robot.go({!r}, 'home')\n"
_TURNS = "async def main(robot):\n" + "    await robot.turn(10)\n"


def rows() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("robot.toml").write_text(robot_toml(measured=True, gyro="mpu6050", encoders="slotted"))
        home = WorldFile.of(draw_room(SUITES["home"], 0, seed=0))
        Path("home.toml").write_text(home.text())
        with virtual_robot("--speed", "20") as port:
            usage_of("flash", "default", "--port", port)
            yield from (_timed(*case, "--port", port) for case in _on_a_robot(port, home))
        yield from (_timed(*case) for case in _on_the_desktop(home))


def _timed(command: str, call: Callable[[], object], *more: str) -> tuple[str, str]:
    started_s = time.process_time()
    call()
    call_s = time.process_time() - started_s
    return f"`{command}`", f"{usage_of(*shlex.split(command), *more).cpu_s:.1f} s, or {call_s:.1f} s from Python"


def _on_a_robot(port: str, home: WorldFile) -> Iterator[Case]:
    def explore(seconds: float | None) -> None:
        with Session(port) as session:
            pings = trips.explore(session, seconds).pings if seconds else None
            trips.keep_exploration(session, trips.read_exploration(session, just_now=bool(seconds), pings=pings))

    def save_plan() -> None:
        with Session(port) as session:
            world_of(orders.stored_map(session)[0], 0.1).text()

    yield "flash --world home.toml", lambda: flash(port, plan=plan_of(read_world("home.toml")))
    yield "map --out saved.toml", save_plan
    for name, count in (("short", 1), ("long", 4)):
        places = [*(place.name for place in home.place[:count]), "home"]
        yield f"go {shlex.join(places)} --log {name}.csv", partial(trips.go, port, places, log=Path(f"{name}-2.csv"))
    for seconds in (60, 300):
        yield f"explore --seconds {seconds} --out map.toml --force", partial(explore, seconds)
    yield "explore --from-board --out map.toml --force", partial(explore, None)
    for lines in (1, 100):
        (path := Path(f"{lines}-lines.py")).write_text(_TURNS + "    robot.led(True)\n" * (lines - 1))
        yield f"run {path}", lambda: run_program(port, load_program(path), io.StringIO().write)
    yield f"flash --program {path}", lambda: flash(port, program=load_program(path))
    yield "check --report board.md", partial(report_on_board, port)


def _on_the_desktop(home: WorldFile) -> Iterator[Case]:
    built, model = load_robot_file("robot.toml"), load_model(PRETRAINED_MODEL)

    def draw_patrol(seconds: float) -> None:
        trace = trace_program(load_program("patrol.py"), home, built, PRETRAINED_MODEL.read_bytes(), seconds=seconds)
        draw_program(trace, Path("patrol-2.png"))

    for name in ("short", "long"):
        plot = partial(plot_log, Path(f"{name}.csv"), Path(f"{name}.png"), room=home.room(), echoes=True)
        yield f"plot {name}.csv --world home.toml --echoes", plot
    Path("patrol.py").write_text(_PATROL.format(home.place[0].name))
    for seconds in (10, 300):
        command = f"sim --program patrol.py --world home.toml --seconds {seconds} --out patrol.png --force"
        yield command, partial(draw_patrol, seconds)
    for runs in (2, 100):
        score = partial(score_missions, model, built.robot, runs=runs, anywhere=True)
        yield f"score default --tour --anywhere --rooms {runs}", score
    for seeds in (1, 3):
        gcn = partial(reproduce_gcn, ForkSettings(seeds=seeds), out=Path(f"gcn-{seeds}"), jobs=1)
        yield f"reproduce gcn --seeds {seeds} --out gcn --jobs 1 --force", gcn
        arena = partial(reproduce_arena, Path(f"arena-{seeds}"), seeds=range(seeds), jobs=1)
        yield f"reproduce arena --seeds {seeds} --out arena --jobs 1 --force", arena
