"""Bringing a board up to date: its firmware, its robot's settings, its key and its model."""

import json
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

from noctule.errors import BadInput, Failure
from noctule.link import bundle, keys
from noctule.link.board import Board, OtherRelease, open_port
from noctule.link.holding import StopListener
from noctule.link.link import Refused
from noctule.link.micropython import refuse_bootloader
from noctule.link.port import Disconnected, Port
from noctule.outcomes import Cure
from noctule.program.mistakes import actions_of
from noctule.program.source import NO_PROGRAM, Program
from noctule.progress import Report, silent
from noctule_fw import codes
from noctule_fw.link import protocol
from noctule_fw.storage.store import sealed, unsealed

if TYPE_CHECKING:
    from noctule_sim.rooms.robot_map import RobotMap

_GLANCE_S = 2.0
_STARTING_S = 60.0
WHEELS_UNMEASURED = f"The wheels are not measured, so the robot will not drive; {Cure.MEASURE}."


def flash(
    port: str | Port | None,
    model_file: bytes | None = None,
    config: Mapping[str, Any] | None = None,
    report: Report = silent,
    plan: "RobotMap | None" = None,
    *,
    drop_marks: bool = False,
    program: Program | None = None,
    drop_program: bool = False,
) -> list[str]:
    """`config` is from `RobotFile.firmware_config`, and `plan` from `rooms.tracing.plan_of`. The button then
    starts `program`, and a board keeps the one that it has unless you drop it.

    Returns sentences that tell what was done. A board that needs MicroPython raises NoMicroPython.
    """
    program_file = program.board_file() if program else NO_PROGRAM if drop_program else None
    if port is None or isinstance(port, str):
        refuse_bootloader(port)
    board, done = _with_current_firmware(open_port(port), report)
    with board:
        if plan or (config and config.get("mission")) or (program and "explore" in actions_of(program)):
            _check_memory(board)
        settings = config or (board.config() if program else board.stored_config())
        final = program or (None if drop_program or not (plan or config) else stored_program(board))
        if plan or final or isinstance(settings.get("mission"), list):
            from noctule.link.plan import check_plan

            done += check_plan(board, plan, settings, final, drop_marks)
        if config is not None and not config["pilot"]["has_gyro"]:
            from noctule.link.plan import protect_zones

            protect_zones(board)
        if config is not None:
            done += send_config(board, config)
        if model_file is not None:
            done.append(_send_model(board, model_file, report))
        if plan is not None:
            from noctule.link.plan import replace_plan

            done += replace_plan(board, plan, report, drop_marks=drop_marks)
        if program_file:
            upload_program(board, protocol.PROGRAM, program_file)
            done.append(_program_sentence(program, board.config()))
        status = board.status()
        if status["measured"] is False:
            done.append(WHEELS_UNMEASURED)
    if model_file is not None and status["cannot_drive"]:
        done.append(f"It can predict but not drive: the model {status['cannot_drive']}.")
    if "radio" in status["problems"]:
        done.append(f"Bluetooth {status['problems']['radio']}.")
    return done


def config_for(config: Mapping[str, Any], status: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
    """As the board that answers `status` gets it: wheels that were measured on a virtual robot drive no real one."""
    motors = config["motors"]
    if motors and motors.get("virtual") and not status().get("virtual"):
        motors = {**motors, "measured": False}
    return {**config, "motors": motors}


def send_config(board: Board, config: Mapping[str, Any]) -> list[str]:
    config = config_for(config, board.status)
    data, port, done = sealed(json.dumps(config, separators=(",", ":")).encode()), board.link.port, []
    if port.needs_key and f"ble:{config['bluetooth']}" != port.name:
        raise BadInput(f"This robot.toml would cut the connection to {port.name}; flash it over USB.")
    if config["bluetooth"] and not port.needs_key:
        name = f"ble:{config['bluetooth']}"
        board.upload(protocol.KEY, sealed(keys.key_for_flash(name)))
        done.append(f"The robot is {name}; its key is {keys.key_path(name)}.")
    if not board.holds("robot", data):
        board.upload(protocol.CONFIG, data)
        if not board.holds("robot", data):
            raise BadInput(f"The robot file {board.status()['problems'].get('robot')}; check its board and pins.")
    return ["The board has the robot file.", *done]


def stored_program(board: Board) -> Program | None:
    """This stops the robot."""
    board.stop()
    if not board.status().get("program", {}).get("stored"):
        return None
    return Program.from_board_file(board.read_file(protocol.PROGRAM))


def upload_program(board: Board, item: int, data: bytes, report: Report = silent) -> None:
    status = board.status()
    too_big = BadInput("The program is too big for the memory that this board has left; shorten it.")
    if len(data) > status["free_bytes"]:  # its code takes about half of that, and the rest is for garbage
        raise too_big
    if board.link.port.name.startswith("socket://") and status["chip"] == "virtual":
        data = sealed(keys.vouched_for(unsealed(data)))
    try:
        board.upload(item, data, report)
    except Refused as refusal:
        raise too_big if refusal.code == codes.TOO_BIG else refusal from None


def _program_sentence(program: Program | None, config: Mapping[str, Any]) -> str:
    if not program:
        return "The board has no program."
    if config["button"] is None:
        return f"The board has {program.name}, but no button to start it; give it one in robot.toml."
    instead = ", in place of the mission in robot.toml" * bool(config.get("mission"))
    return f"The board has {program.name}. Hold the button for a second to start it{instead}."


def _with_current_firmware(port: Port, report: Report) -> tuple[Board, list[str]]:
    from noctule.link.install import install_firmware

    board = Board(port)
    try:
        if port.needs_key:
            board.greet()
            is_current = board.build == bundle.build_id()
            return board, [] if is_current else ["The firmware is outdated; only a flash over USB updates it."]
        with suppress(Disconnected, OtherRelease):
            board.greet(_GLANCE_S)
            if board.build == bundle.build_id():
                return board, []
        port.close()
        # No wheel turns meanwhile, and half a firmware helps no one.
        with closing(StopListener(port.name, lambda: None)):
            done = install_firmware(port.name, report)
        board = Board(open_port(port.name))
        board.greet(_STARTING_S)
        return board, done
    except BaseException:
        board.link.port.close()
        raise


def _check_memory(board: Board) -> None:
    """By the board's own figure, as a module may have more memory than others of its type."""
    if (heap_bytes := board.status()["heap_bytes"]) < bundle.NAVIGATION_HEAP_BYTES:
        raise BadInput(
            f"A plan or a mission needs {bundle.NAVIGATION_HEAP_BYTES // 1000} kB of memory, and this board has "
            f'{heap_bytes // 1000} kB; flash it with no plan and with mission = "wander", or use another board.'
        )


def _send_model(board: Board, data: bytes, report: Report) -> str:
    if board.holds("model", data):
        return "The board already has this model."
    too_big = BadInput(
        f"The model, {len(data):,} bytes, is too big for this board; evolve one with a lower `max_bytes`."
    )
    if len(data) > board.status()["heap_bytes"]:
        raise too_big
    try:
        board.upload(protocol.MODEL, data, report)
    except Refused as refusal:
        raise too_big if refusal.code == codes.TOO_BIG else refusal from None
    if not board.holds("model", data):
        raise Failure("The board reports another model than the one that was sent; flash again.")
    return f"The board has the model, {len(data):,} bytes, and passed its test vectors."
