"""The CPU time that the emulated Pico takes: `python -m tools.bench emulator`."""

import json
import time
from collections.abc import Iterator

from noctule import PRETRAINED_MODEL
from noctule.emulation.image import PICO
from noctule.emulation.pico import EmulatedPico
from noctule.emulation.pico_rig import attach
from noctule.emulation.rig import Rig
from noctule.emulation.stepped import SteppedPort
from noctule.link import bundle
from noctule.robot.describing.template import parse_robot_toml, robot_toml
from noctule.robot.running.session import Mode, Session
from noctule_fw.storage.store import sealed
from noctule_sim.rooms.suites import SUITES, draw_room
from noctule_sim.sonar.rover import Rover
from tools.bench.programs.cost import PICO_MPY
from tools.pico_repl import enter_raw_repl, write_files

_DRIVE_S = 5


def rows() -> Iterator[tuple[str, str]]:
    built, pico = parse_robot_toml(robot_toml(measured=True)), EmulatedPico(PICO.fetch())
    files = {"noctule/robot.0": sealed(json.dumps(built.firmware_config()).encode())}
    files |= {"noctule/model.0": PRETRAINED_MODEL.read_bytes(), "main.py": bundle.main_file()}
    enter_raw_repl(pico)
    write_files(pico, bundle.compiled_files(PICO_MPY) | files)
    attach(pico, Rig(built, Rover(draw_room(SUITES["clutter"], 0), built.robot, wander=True)))
    pico.send(b"\x02\x04")
    with Session(SteppedPort(pico)) as session:
        session.arm(Mode.MODEL)
        session.follow_model(life_s=2 * _DRIVE_S)
        list(session.readings(1))  # the simulator's kernels load
        started_s = time.process_time()
        list(session.readings(_DRIVE_S))
        yield (
            "CPU time for a second of the emulated Pico's drive",
            f"{(time.process_time() - started_s) / _DRIVE_S:.1f} s",
        )
