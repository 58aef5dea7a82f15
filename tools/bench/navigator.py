"""The navigator's slots on the emulated Pico, replayed from a simulated mission: their time, and their results."""

import ast
from binascii import crc32
from typing import NamedTuple

import numpy as np

from noctule import PRETRAINED_MODEL
from noctule.driving.drivers.model_driver import model_driver
from noctule.emulation.pico import EmulatedPico
from noctule.gcn.file import load_model
from noctule_fw.control import state as at
from noctule_fw.navigation.map.planner import CELLS_BYTES
from noctule_fw.navigation.tasks.layout import NAV_SIZE
from noctule_fw.robot.arrays import new_config
from noctule_sim.rooms.room import Room
from noctule_sim.sonar.bodies import draw_noise
from noctule_sim.sonar.mission_fleet import MissionFleet
from noctule_sim.spec.physics import Physics
from noctule_sim.spec.robot import Parts, Robot
from tools.pico_repl import execute, write_files

ROBOT = Robot(parts=Parts(gyro="mpu6050", encoders="slotted"))
_READ = [at.ELAPSED_MS, at.YAW_MDEG_S, at.TRAVEL_UM, at.TRAVEL_UM + 1, at.EXPECTED_UM, at.EXPECTED_UM + 1]
_READ += [at.CONTACTS, at.CONTACT_X, at.CONTACT_Y, at.CONTACT_SLIP_MM, at.STANDING_MS, at.ZEROING_MS]
_READ += [at.LAGGED_UM_S, at.LAGGED_UM_S + 1, at.FORWARD_SHARE, at.ZEROINGS, at.BIAS_MDEG_S, at.RECOVERY, at.TOUCHES]
_LEG_WORDS = 64
_REPLAY = f"""
import array, binascii, gc, micropython, time
from noctule_fw.navigation.slot import navigate
def replay():
    gc.collect()
    nav, cells = array.array('i', bytes({4 * NAV_SIZE})), bytearray({CELLS_BYTES})
    legs = array.array('i', bytes(4 * {_LEG_WORDS}))
    state, row, times = array.array('i', bytes({4 * at.STATE_SIZE})), array.array('i', bytes({4 * len(_READ) + 12})), []
    config, places = array.array('i', {new_config(ROBOT.pilot_settings()).tolist()}), {_READ}
    with open('replay', 'rb') as file:
        file.readinto(nav), file.readinto(cells), file.readinto(legs)
        while file.readinto(row):
            for place, value in zip(places, row):
                state[place] = value
            sonar = row[-3]
            state[{at.STATUS} + sonar], state[{at.DISTANCE_MM} + sonar] = row[-2], row[-1]
            micropython.heap_lock()
            started = time.ticks_us()
            navigate(nav, cells, legs, state, config, sonar, True)
            taken = time.ticks_diff(time.ticks_us(), started)
            micropython.heap_unlock()
            times.append(taken)
    print((times, binascii.crc32(cells, binascii.crc32(nav))))
replay()
"""


class Replay(NamedTuple):
    times_us: list[int]
    is_same: bool
    """Whether the board's arrays ended as the simulator's did."""


def replay(
    pico: EmulatedPico, room: Room, first_slot: int, slots: int, explore_s: float = 0, anywhere: bool = False
) -> Replay:
    """`pico` has the firmware, and is at its raw REPL. A slot that allocates raises."""
    fleet = MissionFleet(
        [room], ROBOT, Physics(), draw_noise(np.random.default_rng(0), 1), explore_s, anywhere=anywhere
    )
    driver, state = model_driver(load_model(PRETRAINED_MODEL), ROBOT), fleet.fleet.seen.state[0]
    for _ in range(first_slot):
        fleet.step(driver)
    data, trip = fleet.own.navs.tobytes() + fleet.own.cells.tobytes(), fleet.own.current[0]
    data += fleet.own.legs.tobytes().ljust(4 * _LEG_WORDS, b"\0")
    for _ in range(slots):
        assert fleet.step(driver) and fleet.own.current[0] == trip, "the replay must lie within one trip"
        sonar = int(state[at.AGE_MS : at.AGE_MS + len(ROBOT.sonar)].argmin())
        found = state.copy()
        found[at.ZEROING_MS] *= state[at.ZEROING_MS] != at.ZEROING_PATIENCE_MS  # the navigator has only just set that
        data += np.array([*found[_READ], sonar, *found[[at.STATUS + sonar, at.DISTANCE_MM + sonar]]], "<i4").tobytes()
    write_files(pico, {"replay": data})
    times_us, checksum = ast.literal_eval(execute(pico, _REPLAY))
    return Replay(times_us, checksum == crc32(fleet.own.navs.tobytes() + fleet.own.cells.tobytes()))
