"""robot.toml as the questions and the fields of Set up."""

import json
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from noctule.cockpit.state import Values
from noctule.robot.checking.measure import BEFORE_MEASURING
from noctule.robot.describing.boards import BOARD_TYPES, Kit
from noctule.robot.describing.changing import Change, changed_toml
from noctule.robot.describing.file import RobotFile
from noctule.robot.describing.motor_drivers import MODULES
from noctule.robot.describing.part_wiring import SIDES
from noctule.robot.describing.parts import PARTS
from noctule.robot.describing.template import parse_robot_toml, robot_toml
from noctule.robot.describing.wiring_table import wiring_table
from noctule_sim.spec.toml_file import editable, edited

CHOICES = {
    "boards": [
        {"name": name, "title": board.title, "has_radio": board.has_radio}
        | {"kit": board.kit and {"driver": board.kit.driver, **board.kit.parts}}
        for name, board in BOARD_TYPES.items()
    ],
    "drivers": MODULES,
    "parts": [{"name": part.name, "kinds": part.kinds} for part in PARTS],
    "before_measuring": BEFORE_MEASURING,
}
# By its key: the table that holds it, and the part that it needs.
_SIZES = {
    "radius_mm": ("body", ""),
    "sonar_mount_mm": ("body", ""),
    "track_mm": ("wheels", ""),
    "top_speed_mm_s": ("wheels", ""),
    "slot_ms": ("", ""),
    **{key: ("parts", part.name) for part in PARTS for key in part.figures if key != "tick_mm"},  # that is measured
}


def digest(values: object) -> int:
    """Equal for equal values, so that a page can tell whether the board holds what the file says."""
    return zlib.crc32(json.dumps(values, sort_keys=True).encode())


def described(built: RobotFile) -> Values:
    robot, wiring, motors = built.robot, built.wiring, built.wiring.motors
    answers = {"board": wiring.type, "sonars": len(robot.sonar), "driver": motors.driver if motors else "none"}
    answers |= {"one_pin": wiring.has_one_pin_sonars, "bluetooth": wiring.bluetooth}
    return {
        "answers": answers | {part.name: getattr(robot.parts, part.name) for part in PARTS},
        "sizes": {
            key: getattr(getattr(robot, table, robot), key)
            for key, (table, part) in _SIZES.items()
            if not part or getattr(robot.parts, part)
        },
        "angles_deg": robot.angles_deg,
        "board": wiring.board.title,
        "rows": wiring_table(wiring),
        "cautions": list(wiring.cautions()),
        "wheels": {side: getattr(motors, side).model_dump() for side in SIDES} if motors and motors.measured else None,
    }


def with_answers(text: str | None, answers: Mapping[str, Any]) -> Change:
    """They are `robot_toml`'s options, and all of them: what they leave out is taken off the robot."""
    board = BOARD_TYPES.get(answers["board"])
    options = {**answers, **((board and board.kit) or Kit()).parts}
    if text is None:
        return Change(robot_toml(**options), [])
    document: Any = editable(text)
    tables, losses = document.get("board", {}), []
    for part in PARTS:
        if not options.get(part.name) and tables.pop(part.name, None) is not None:
            losses.append(f"Take the {part.name} off the robot.")
            for key in (part.name, *part.figures):
                document.get("parts", {}).pop(key, None)
    if not options["bluetooth"]:
        tables.pop("bluetooth", None)
    for pins in () if options["one_pin"] else tables.get("sonars", {}).values():
        if (pin := pins.pop("pin", None)) is not None:  # its Echo is then moved to a free pin
            pins.update(trigger=pin, echo=pin)
    change = changed_toml(edited(document, text), "robot.toml", options)
    return Change(change.text, losses + change.losses)


def with_sizes(text: str, sizes: Mapping[str, int | str]) -> Change:
    document: Any = editable(text)
    before, losses = parse_robot_toml(text), []
    for key in sizes.keys() & _SIZES.keys():
        table = _SIZES[key][0]
        (document.setdefault(table, {}) if table else document)[key] = sizes[key]
    track_mm = parse_robot_toml(document.as_string()).robot.wheels.track_mm
    if track_mm != before.robot.wheels.track_mm and before.wiring.motors and before.wiring.motors.measured:
        document["board"]["motors"]["measured"] = False
        losses.append("The wheels were measured with the old distance between them, so you must measure them again.")
    return Change(edited(document, text), losses)


@lru_cache(1)
def wiring_picture(text: str) -> bytes:
    from noctule.robot.describing.drawing import draw_wiring

    with TemporaryDirectory() as folder:
        draw_wiring(parse_robot_toml(text).wiring, path := Path(folder, "wiring.png"))
        return path.read_bytes()
