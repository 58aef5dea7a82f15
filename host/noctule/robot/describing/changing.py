"""Changing the robot that a robot.toml describes, and keeping all of the file that is still true."""

from collections.abc import Iterator, Mapping
from itertools import permutations
from typing import Any, NamedTuple

import tomlkit

from noctule.errors import BadInput
from noctule.robot.describing.boards import BOARD_TYPES
from noctule.robot.describing.file import RobotFile
from noctule.robot.describing.motor_drivers import DRIVERS
from noctule.robot.describing.parts import PARTS, Kind, Part
from noctule.robot.describing.template import parse_robot_toml, robot_toml
from noctule.robot.describing.wiring import Wire, Wiring
from noctule_sim.spec.robot import Robot
from noctule_sim.spec.settings import validated
from noctule_sim.spec.toml_file import editable, edited, parse_settings

_Table = Any
"""tomlkit's, which keeps comments."""

_PWM = ("motors.left.pwm", "motors.right.pwm")


class Change(NamedTuple):
    text: str
    losses: list[str]
    """A sentence for each thing in the old file that is no longer true. Mere additions have none."""


def changed_toml(text: str, source: str, options: Mapping[str, Any]) -> Change:
    """`options` are `robot_toml`'s. One that is None or False stays as `text` has it."""
    robot = parse_settings(Robot, text, source)
    before = validated(Wiring, robot.board, f"{source} [board]") if robot.board else None
    given = {option: value for option, value in options.items() if value is not None and value is not False}
    if before and _is_another_chassis(before, given):
        return Change(robot_toml(**given), ["A kit has its own body, motors and pins, so nothing was kept."])
    own: dict[str, Any] = {"sonars": len(robot.sonar), **{part.name: getattr(robot.parts, part.name) for part in PARTS}}
    own["one_pin"] = bool(before and before.has_one_pin_sonars)
    if before and before.board.kit:
        own |= {} if "kit" in given else {"board": before.type}
    elif before:
        own |= {"board": before.type, "driver": before.motors.driver if before.motors else "none"}
    document: _Table = editable(text)
    fresh_text, old = robot_toml(**own | given), document.unwrap()
    fresh = parse_robot_toml(fresh_text)
    tables: _Table = editable(fresh_text)
    _graft(document, robot, before, tables, fresh)
    if given.get("one_pin"):
        _join_sonar_pins(document["board"]["sonars"])
    for part, _ in fresh.wiring.parts:
        if own[part.name] or part.name in given or not before:  # a kit's own part may have been left out
            _graft_part(document, part, own[part.name], tables)
    _give_pins(document["board"], before, fresh.wiring)
    after = RobotFile.parse(document.as_string(), source).wiring
    after.check_memory()
    rewired = list(_rewired(before, after)) if before else []
    pins = {f"board.{wire.key}" for wire in before.wires()} if before else set()
    losses = rewired + list(_dropped(old, document.unwrap(), pins))
    if after.motors and len(robot.sonar) == 1 < len(fresh.robot.sonar):
        document["board"]["motors"]["measured"] = False  # one sonar could not tell the left motor from the right
    return Change(edited(document, text), losses)


def _is_another_chassis(before: Wiring, given: Mapping[str, Any]) -> bool:
    board = BOARD_TYPES.get((given.get("kit") or given.get("board") or before.type).lower())
    return not board or board.kit != before.board.kit


def _graft(document: _Table, robot: Robot, before: Wiring | None, tables: _Table, fresh: RobotFile) -> None:
    """Take from the `tables` of a `fresh` file only those that the document lacks, or has for another kind."""
    board, names = document.setdefault("board", tables["board"]), [sonar.name for sonar in robot.sonar]
    board["type"] = fresh.wiring.type
    if fresh.wiring.bluetooth:
        board["bluetooth"] = fresh.wiring.bluetooth
    elif not fresh.wiring.board.has_radio:
        board.pop("bluetooth", None)
    if len(names) != len(fresh.robot.sonar):
        document["sonar"], board["sonars"] = tables["sonar"], tables["board"]["sonars"]
    elif not before:
        board["sonars"] = dict(zip(names, tables["board"]["sonars"].values(), strict=True))
    if not fresh.wiring.motors:
        board.pop("motors", None)
    elif before and not (before.motors and before.motors.driver == fresh.wiring.motors.driver):
        board["motors"] = tables["board"]["motors"]


def _join_sonar_pins(sonars: _Table) -> None:
    for name, pins in list(sonars.items()):
        if "trigger" in pins:
            sonars[name] = tomlkit.value(f"{{ pin = {pins['trigger']} }}")


def _graft_part(document: _Table, part: Part, kind: Kind | None, tables: _Table) -> None:
    """`kind` is the one that the document has."""
    is_exchanged = kind and kind != tables["parts"][part.name]
    if is_exchanged or part.name not in document["board"]:
        document["board"][part.name] = tables["board"][part.name]
    parts = document.setdefault("parts", tomlkit.table())
    for key in (part.name, *part.figures):
        if is_exchanged or (not kind and (key == part.name or key not in parts)):
            parts[key] = tables["parts"].item(key)


def _give_pins(board: _Table, before: Wiring | None, fresh: Wiring) -> None:
    """Wires stay where they are if they can. With too few pins, some are saved as in a new file."""
    held = {wire.key: wire.pin for wire in before.wires()} if before and before.board.pins == fresh.board.pins else {}
    held |= {key.removesuffix("trigger") + "pin": pin for key, pin in held.items() if key.endswith(".trigger")}
    wishes = {wire.key: wire.pin for wire in fresh.wires()} | held
    if held:  # each added sonar gets pins that lie side by side
        added = (key for key in wishes if key.startswith("sonars.") and key not in held)
        wishes |= dict(zip(added, (pin for pin in fresh.board.pins if pin not in held.values()), strict=False))
    pwm = _PWM if fresh.motors and DRIVERS[fresh.motors.driver].pwm_is_optional else ()
    for saved in ((), pwm, ("motors.standby",) * bool(fresh.motors), ("button",)):
        for table, key in (_place(board, path) for path in saved):
            table.pop(key, None)
        if wires := _placed(Wiring.model_validate(board.unwrap()), wishes, held):
            break
    else:
        raise BadInput(f"The {fresh.type} has too few pins for that; use fewer sonars or parts, or no led.")
    for wire in wires:
        table, key = _place(board, wire.key)
        if table[key] != wire.pin:
            table[key] = wire.pin
    # A wire that is put in anew may go in the other way round, and PWM on other terminals drives differently.
    now = {wire.key: wire.pin for wire in wires}
    for wire in before.wires() if before else ():
        name = wire.key.partition(".")[0]
        has_moved = wire.key not in held or now.get(wire.key) != wire.pin
        if has_moved and wire.key != "motors.standby" and getattr(getattr(before, name), "measured", False):
            board.get(name, {})["measured"] = False


def _placed(wiring: Wiring, wishes: Mapping[str, int], held: Mapping[str, int]) -> list[Wire]:
    """Empty if the pins run out. The fussiest wires choose first: a bus, the battery, and last an echo."""
    board, wires = wiring.board, list(wiring.wires())
    taken = {held[wire.key] for wire in wires if wire.key in held}
    spare = sorted((*board.input_only, *board.pins), key=lambda pin: (pin in taken, pin in board.dipping))

    def choices(wire: Wire) -> list[Wire]:
        wish = [wishes[wire.key]] if wire.key in held or wishes.get(wire.key) not in (None, *taken) else []
        return [wire._replace(pin=pin) for pin in (*wish, *spare)]

    placed: list[Wire] = []
    if bus := [wire for wire in wires if wire.key.endswith((".sda", ".scl"))]:
        is_kept = bus[0].key in held
        pairs = [(wishes[bus[0].key], wishes[bus[1].key]), *([] if is_kept else permutations(board.pins, 2))]
        ends = ([wire._replace(pin=pin) for wire, pin in zip(bus, pair, strict=True)] for pair in pairs)
        sound = [pair for pair in ends if is_kept or not any(map(wiring.pin_problem, pair, ([], pair[:1])))]
        # To make room, move the fewest wires, and a motor's last.
        costs = {held[wire.key]: 1 + 2 * wire.key.startswith("motors") for wire in wires if wire.key in held}
        placed = min(sound, key=lambda pair: sum(costs.get(wire.pin, 0) for wire in pair))
    for wire in sorted(wires, key=lambda wire: (wire.role != "battery", wire.role == "echo", wire.key not in held)):
        if wire not in bus:
            if not (choice := next((one for one in choices(wire) if not wiring.pin_problem(one, placed)), None)):
                return []
            placed.append(choice)
    return placed


def _place(board: _Table, path: str) -> tuple[_Table, str]:
    *parents, key = path.split(".")
    for parent in parents:
        board = board[parent]
    return board, key


def _rewired(before: Wiring, after: Wiring) -> Iterator[str]:
    if before.board.pins != after.board.pins:
        yield f"The {after.board.title} has other pins, so wire it all anew."
        return
    pins = {wire.key: wire.pin for wire in after.wires()}
    for wire in sorted(before.wires(), key=lambda wire: wire.key in pins):
        was = before.pin_name(wire.pin)
        stem, _, end = wire.key.rpartition(".")
        joined = pins.get(f"{stem}.pin") if end in ("trigger", "echo") else None
        if (pin := pins.get(wire.key, joined)) is None:
            yield f"Take the wire off {was}: {wire.goes_to}."
        elif pin != wire.pin:
            yield f"Move the wire from {was} to {after.pin_name(pin)}: {wire.goes_to}."


def _dropped(old: Mapping[str, Any], new: Mapping[str, Any], pins: set[str], above: str = "") -> Iterator[str]:
    for key, value in old.items():
        now, path = new.get(key), above + key
        if isinstance(value, dict):
            yield from _dropped(value, now or {}, pins, f"{path}.")
        elif path == "sonar":
            if any(sonar not in (now or ()) for sonar in value):
                yield "The sonars have new names and angles."
        elif now != value and path not in pins:
            shown = "left out" if now is None else tomlkit.item(now).as_string()
            yield f"{path} was {tomlkit.item(value).as_string()}, and is now {shown}."
