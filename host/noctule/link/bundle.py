"""The firmware's sources as a board gets them."""

import hashlib
import re
from functools import cache
from importlib import import_module
from pathlib import Path
from subprocess import PIPE

import noctule_fw
from noctule.errors import Failure
from noctule.link.lean import lean, without
from noctule.link.linker import Linker
from noctule_fw import interfaces
from noctule_fw.program import api

PACKAGE = "noctule_fw"
BUILD_FILE = f"{PACKAGE}/build.py"
NAVIGATION_HEAP_BYTES = 194_000
"""What a navigating robot uses, with the radio's code, and what it wants spare for its garbage."""
_MAIN_FILE = f"{PACKAGE}/board/main.py"
_HOST_ONLY = ("/interfaces.py", "/control/native.py", "/robot/driver.py", "/control/state.py", "/layout.py")
_RECIPE = [Path(__file__).with_name(f"{name}.py") for name in ("bundle", "lean", "linker")]
# The modules on a board, and the starts of the paths that each is linked from. Any other file is one by itself, and is
# loaded only by a robot or a model that needs it. None may have over 60 globals: see board/collector.py.
_LINKED = {
    "base": "codes storage/faults storage/folder storage/store board/watchdog board/hardware",
    "tasks": "navigation/tasks/ navigation/slot navigation/navigator service/orders",
    "fence": "navigation/keep_off navigation/fence",
    "keyed": "link/signing link/keyed_channel",
    "service": "model/network link/protocol link/frames link/channel service/",
    "gyro": "control/zeroing control/spin devices/gyro",
    "encoders": "control/speed_loop devices/encoders",
    "cliffs": "control/edges devices/cliffs",
    "battery": "control/voltage devices/battery",
    "control": "control/",
    "robot": "robot/pilot robot/arming robot/supervisor robot/cycle devices/motors devices/sonars link/telemetry",
    "programs": "program/ board/interpreter",
    "pose": "navigation/integers navigation/pose/",
    "map": "navigation/map/",
    "finding": "navigation/finding/ storage/parked",
    "board.run": "board/run",
}
_SELDOM = ("programs", "fence", "cliffs", "battery", "buzzer", "servo", "output", "groups", "recall", "recall_viper")
# Only a user's own program calls these, through `export`.
_EXPORT_ONLY = {"network": ("predict", "new_memory", "classify", "_take", "load"), "sums_viper": ("take",)}
_PLACE = re.compile(r"@(\w{4}) \S*?(\w+)(?:\.py)? (\d+) ")  # as board/hardware.py puts it before a fault
_MPY_VERSION, _MPY_SUBVERSION = 6, 3  # from MicroPython 1.23 on, and what pyproject.toml's mpy-cross writes
_MACHINES = {4: "armv6m", 5: "armv7m", 6: "armv7em", 7: "armv7emsp", 8: "armv7emdp", 10: "xtensawin", 11: "rv32imc"}


@cache
def sources() -> dict[str, str]:
    """By their path from the board's root."""
    root = Path(noctule_fw.__file__).parent
    paths = sorted(root.rglob("*.py"), key=Path.as_posix)
    return {path.relative_to(root.parent).as_posix(): path.read_text(encoding="utf-8") for path in paths}


@cache
def build_id() -> bytes:
    """Of the sources, and of the code that turns them into a board's files."""
    recipe = [path.read_text(encoding="utf-8") for path in _RECIPE]
    return hashlib.sha256(repr((sources(), recipe)).encode()).hexdigest()[:12].encode()


def main_file() -> bytes:
    return sources()[_MAIN_FILE].encode()


def package_files(*, with_viper: bool = False) -> dict[str, bytes]:
    """The lean sources of the modules that a board needs, before they are linked."""
    files = {
        path: for_the_board(path, with_viper=with_viper).encode()
        for path in sources()
        if path not in (BUILD_FILE, _MAIN_FILE) and not path.endswith(_HOST_ONLY)
    }
    return {**files, BUILD_FILE: _build_file()}


@cache
def linker(with_viper: bool = True) -> Linker:
    files = {path: text for path, text in package_files(with_viper=True).items() if "__init__" not in path}
    for path in (path for path in files if not (with_viper or "viper" in path)):  # so that a fault's line is the same
        files[path] = files[path].replace(b"@micropython.viper", b"@micropython.bytecode")
    devices = f'"{PACKAGE}.devices."', f'"{PACKAGE}."'  # robot/parts.py imports these by their names
    modules = {_module(path): text.decode().replace(*devices) for path, text in files.items()}
    modules = {name: without(text, _EXPORT_ONLY.get(name.split(".")[-1], ())) for name, text in modules.items()}
    kept = [name for own in (interfaces.Clock, interfaces.Pwm, interfaces.I2cBus) for name in vars(own)]
    kept += ["time_pulse_us", "fit", "run", "BUILD"]
    kept += ["ProgramRobot", "Failed", *(name for name in vars(api.ProgramRobot) if "_" in name.lstrip("_"))]
    optional = [f"{PACKAGE}.{home}" for home in _SELDOM]
    return Linker(modules, {_module(path): _home(path) for path in files}, kept, [api.__name__], optional)


def script(source: str) -> str:
    """A program that uses the firmware's modules, as the board's prompt must be given it."""
    # In another build, the same short names mean other things.
    check = f"from {PACKAGE}.build import BUILD\nif BUILD != {build_id()!r}: raise OSError('old firmware; flash it')\n"
    return linker().script(check * (PACKAGE in source) + source)


def located(fault: str) -> str:
    """With the board's word for where a fault arose turned into the source's file and line."""

    def place(found: re.Match[str]) -> str:
        if found[1] != build_id()[:4].decode():
            return "in an earlier firmware: "
        origins = next((own for home, (_, own) in linker().linked().items() if home.endswith("." + found[2])), {})
        module, line = origins.get(int(found[3]), (found[2], found[3]))
        return f"in {module.removeprefix(PACKAGE + '.').replace('.', '/')}.py, line {line}: "

    return _PLACE.sub(place, fault, 1)


@cache
def compiled_files(mpy: int) -> dict[str, bytes]:
    """In the order of writing. The build comes last, so an install that was cut short never looks current.

    They are compiled as far as a board whose `sys.implementation._mpy` is `mpy` can load them. It then starts several
    times sooner, and needs no heap for its compiler.
    """
    import mpy_cross

    takes_bytecode = mpy & 255 == _MPY_VERSION
    machine = _MACHINES.get(mpy >> 10 & 15) if mpy >> 8 & 3 == _MPY_SUBVERSION else None
    files = {}
    for home, (source, _) in linker(bool(takes_bytecode and machine)).linked().items():
        path = home.replace(".", "/") + ".py"
        if path == BUILD_FILE:
            continue
        if not takes_bytecode or ("@micropython.viper" in source and not machine):
            files[path] = source.encode()
            continue
        options = [f"-march={machine}"] if machine else []
        with mpy_cross.run(*options, "-O2", "-s", Path(path).stem, "-o", "-", "-", stdin=PIPE, stdout=PIPE) as compiler:
            files[path.removesuffix("py") + "mpy"] = compiler.communicate(source.encode())[0]
        if compiler.returncode:
            raise Failure(f"mpy-cross could not compile {path}; install Noctule again.")
    return {**files, BUILD_FILE: _build_file()}


def _build_file() -> bytes:
    return f"BUILD = {build_id()!r}\n".encode()


def _module(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")


def _home(path: str) -> str:
    own = path.removeprefix(f"{PACKAGE}/")
    homes = (home for home, starts in _LINKED.items() if own.startswith(tuple(starts.split())))
    return f"{PACKAGE}.{next(homes, Path(path).stem)}"


@cache
def for_the_board(path: str, *, with_viper: bool = False) -> str:
    """Only a portable module can be imported here. Of another, the constants that are plain numbers are folded."""
    is_portable, source = "/board/" not in path and "viper" not in path, sources()[path]
    numbers = {name: int(text, 0) for name, text in re.findall(r"^(\w+) = (\d\w*)(?:  #.*)?$", source, re.M)}
    names = vars(import_module(_module(path))) if is_portable else numbers
    if is_portable and not with_viper:
        source = re.sub(r": ptr(8|32)\b", "", source.replace("@micropython.viper", ""))
    return lean(source, names)
