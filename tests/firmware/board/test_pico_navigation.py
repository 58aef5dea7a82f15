"""The navigator on an emulated Pico."""

import json
import math

import pytest

from noctule import PRETRAINED_MODEL
from noctule.emulation.pico_rig import attach
from noctule.emulation.rig import Rig
from noctule.emulation.stepped import SteppedPort
from noctule.link import bundle
from noctule.link.plan import send_places
from noctule.robot.running import orders
from noctule.robot.running.programs import started
from noctule.robot.running.session import Mode, Session
from noctule_fw.control import state as at
from noctule_fw.link import protocol
from noctule_fw.storage.store import sealed
from noctule_sim.rooms.robot_map import Spot
from noctule_sim.rooms.suites import SUITES, Split, draw_room
from noctule_sim.rooms.tracing import plan_of
from noctule_sim.sonar.rover import Rover
from tests.support.homes import FLAT, NAVIGATING, changed
from tests.support.picos import installed_pico
from tests.support.robots import rest
from tools.bench.navigator import replay
from tools.bench.programs.cost import HUNDRED_LINES
from tools.pico_repl import enter_raw_repl, execute, write_files

PLACES = [{"name": f"{chr(0x1F600 + at)} {at}", "at": (1.5, 1)} for at in range(100)]
DRIVE = """
import binascii
from noctule_fw.control.travel import take_ticks
from noctule_fw.robot.pilot import Pilot
def drive():
    pilot, noise, checksum, overrides = Pilot({settings}), 1, 0, 0
    for slot in range(250):
        noise = noise * 1103 % 65521
        sonar = pilot.begin_slot(30)
        take_ticks(pilot.state, pilot.config, 0, noise % 3)
        take_ticks(pilot.state, pilot.config, 1, noise % 2 + 1)
        pilot.state[{at.YAW_MDEG_S}], pilot.state[{at.BUMPERS}] = noise - 32000, int(slot == 200)
        pilot.record(sonar, int(noise % 5 == 0), noise % 300 + (150 if slot > 125 else 900))
        overrides += pilot.drive(noise % 121 - 60)
        checksum = binascii.crc32(pilot.state, checksum)
    assert 30 < overrides < 220, overrides
    return checksum
"""


@pytest.fixture(scope="module")
def pico(pico_w_image):
    pico = installed_pico(pico_w_image)
    enter_raw_repl(pico)
    return pico


@pytest.mark.parametrize(
    ("first_slot", "slots", "mission"),
    [
        (150, 120, {}),
        (150, 60, {"explore_s": 480}),
        (160, 110, {"anywhere": True}),
        (4000, 80, {"explore_s": 480}),
        (900, 50, {"anywhere": True}),
    ],
)
def test_viper_equals_the_simulator_allocates_nothing_and_keeps_to_4_ms(pico, first_slot, slots, mission):
    times_us, is_same = replay(pico, draw_room(SUITES["home"], 1, split=Split.TRAINING), first_slot, slots, **mission)
    print("the longest slot, in us:", max(times_us))
    assert is_same and 1000 < max(times_us) < 4000


def test_the_guard_and_getting_free_as_viper_equal_plain_python(pico):
    program = DRIVE.format(settings=NAVIGATING.robot.pilot_settings(), at=at)
    exec(program, plain := {})
    assert execute(pico, program + "print(drive())").strip() == str(plain["drive"]())


def test_a_pico_w_with_its_radio_tours_and_explores_in_159_kb_and_skips_no_slot(pico):
    config = json.dumps(NAVIGATING.firmware_config() | {"bluetooth": "bat"}).encode()
    items = {"robot": config, "key": bytes(32), "plan": plan_of(changed(place=PLACES)).to_bytes()}
    files = {f"noctule/{name}.0": sealed(data) for name, data in items.items()}
    files |= {
        "noctule/model.0": PRETRAINED_MODEL.read_bytes(),
        "main.py": bundle.main_file(),
    }
    write_files(pico, files)
    rover = Rover(FLAT.room(), NAVIGATING.robot, wander=True)
    rig = Rig(NAVIGATING, rover)
    attach(pico, rig)
    pico.send(b"\x02\x04")
    session, goal, readings = Session(SteppedPort(pico)), (1.35, 0.95), []
    orders._order(session, protocol.RESUME, Spot(*FLAT.start, 0))  # the look round would double this test's time
    orders._order(session, protocol.GO, Spot(*goal), 0)
    session.arm(Mode.MISSION)
    session.listen(readings.append)
    while session.mode:
        session.carry_on()
        session.poll()
    assert math.dist(rover.pose[:2], goal) < 0.2
    assert math.dist(rover.pose[:2], (readings[-1].x_m, readings[-1].y_m)) < 0.05
    assert len(readings) > 75 and [reading for reading in readings[1:] if reading.lost] == []
    assert used_bytes(session) <= 159_000
    with session.board() as board:
        send_places(board, {"home": Spot(*FLAT.start, 0), "here": Spot(*goal)}, {})
    orders.start_exploring(session, 60)
    session.carry_on(life_s=9)
    readings = list(session.readings(1.6))
    assert readings[-1].moving and [reading for reading in readings[1:] if reading.lost] == []
    assert used_bytes(session) <= 159_000 and list(orders.whereabouts(session).places) == ["home", "here"]
    with session.board() as board:
        next(started(board, HUNDRED_LINES))
        pico.run(500_000)
        status = board.status()
    print("free bytes beside a program:", status["free_bytes"])
    assert status["program"]["running"] and status["free_bytes"] > 22_000


def used_bytes(session):
    status = rest(session)
    print("bytes in use:", status["heap_bytes"] - status["free_bytes"])
    assert not status["problems"] and not status["fault"]
    return status["heap_bytes"] - status["free_bytes"]
