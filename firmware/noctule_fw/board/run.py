"""Runs the loop on a real port, and leaves the board safe however that ends."""

import gc

import machine

from noctule_fw.board.hardware import Hardware
from noctule_fw.build import BUILD


def run() -> None:
    hardware = Hardware()
    # Compiling takes a second. Doing it in steps keeps the heap whole, and the empty lines show a host some life.
    steps = ["model_file", "network", "channel", "station"]
    if any(name.startswith("robot.") for name in hardware.files.names()):
        steps += ["guard", "pilot", "motors", "sonars", "robot"]
    for step in steps:
        print()
        gc.collect()
        __import__("noctule_fw." + step)
    from noctule_fw.loop import Loop

    loop = Loop(hardware, BUILD)
    try:
        loop.start()
        while True:
            loop.step()
    finally:
        while True:
            try:
                loop.finish()
                break
            except KeyboardInterrupt:  # a second Ctrl-C must not leave a motor running
                pass
        if hardware.watchdog.is_running:
            machine.reset()  # it comes back unarmed, with no watchdog to cut an upload short
