"""The heap and the time that a program takes on an emulated Pico W, beside the navigator and the radio's code."""

import ast
import json
from collections.abc import Iterator

from noctule import PRETRAINED_MODEL
from noctule.emulation.image import PICO_W
from noctule.emulation.pico import EmulatedPico
from noctule.emulation.pico_rig import attach
from noctule.emulation.rig import Rig
from noctule.emulation.stepped import SteppedPort
from noctule.link import bundle
from noctule.link.board import connect
from noctule.program.source import Program
from noctule.robot.describing.template import parse_robot_toml, robot_toml
from noctule_fw.link import protocol
from noctule_fw.storage.store import sealed
from noctule_sim.rooms.tracing import plan_of
from noctule_sim.rooms.world_file import WorldFile
from noctule_sim.sonar.rover import Rover
from tools.pico_repl import enter_raw_repl, execute, soft_reset, write_files

PICO_MPY = 0x1306
_ERRAND = """
async def errand_{0}(robot, tries={0}):
    for attempt in range(tries):
        try:
            await robot.go("home")
            print("Errand {0} is done, at", robot.pose)
            return robot.front_mm > {0}00
        except Failed as failure:
            await robot.beep(0.{0}, pitch_hz=440 + len(failure.reason))"""
_MAIN = "async def main(robot):\n    await robot.wait(3600)\n"
_CALLS = "".join(f"    await errand_{number}(robot)\n" for number in range(1, 12))
HUNDRED_LINES = Program("long.py", _MAIN + _CALLS + "".join(_ERRAND.format(number) for number in range(1, 12)) + "\n")
_TIMED = """
import gc, time
from noctule_fw.board.hardware import Chip
from noctule_fw.service.loop import Loop
loop = Loop(Chip(), b'')
loop.start()
programs, times = loop.server.programs, []
loop.server.hardware.collect()
before = gc.mem_free()
programs.take_hold()
programs.step(30)
loop.server.hardware.collect()
taken = before - gc.mem_free()
for _ in range(50):
    started = time.ticks_us()
    programs.step(30)
    times.append(time.ticks_diff(time.ticks_us(), started))
assert programs.run.moves.waiting_ms
print((taken, max(times)))
"""


def rows() -> Iterator[tuple[str, str]]:
    built = parse_robot_toml(robot_toml("pico-w", gyro="mpu6050", encoders="slotted", bumpers=True, measured=True))
    world, pico = WorldFile(size=(5, 4), start=(1, 1), heading_deg=0), EmulatedPico(PICO_W.fetch())
    config = json.dumps(built.firmware_config() | {"bluetooth": "bat"}).encode()
    items = {"robot": config, "key": bytes(32), "plan": plan_of(world).to_bytes()}
    files = {f"noctule/{name}.0": sealed(data) for name, data in items.items()}
    files |= {"noctule/model.0": PRETRAINED_MODEL.read_bytes(), "main.py": bundle.main_file()}
    enter_raw_repl(pico)
    write_files(pico, bundle.compiled_files(PICO_MPY) | files)
    attach(pico, Rig(built, Rover(world.room(), built.robot, wander=True)))
    pico.send(b"\x02\x04")
    board = connect(SteppedPort(pico))
    before = board.status()["free_bytes"]
    board.upload(protocol.PROGRAM, HUNDRED_LINES.board_file())
    free = f"{before:,} and {board.status()['free_bytes']:,}"
    yield "Free bytes with no program, and with one that is stored", free
    enter_raw_repl(pico)
    soft_reset(pico)
    taken_bytes, most_us = ast.literal_eval(execute(pico, _TIMED))
    yield "What 100 lines take besides, while they run", f"{taken_bytes:,} bytes"
    yield "A waiting program's part of a slot, at most", f"{most_us} µs"
