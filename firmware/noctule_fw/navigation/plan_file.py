"""A plan as a board stores it: a head, the walls, the cells in runs, the places as JSON, and a checksum."""

import json
import struct

from noctule_fw.control.native import micropython, ptr8, ptr32
from noctule_fw.navigation.grid import CELLS, FLOOR, SOLID, WALL, WEIGHT
from noctule_fw.navigation.layout import (
    CELL_MM,
    HOME_X_MM,
    HOME_Y_MM,
    IS_LEARNED,
    MAX_WALLS,
    SQUARE,
    WALL_COUNT,
    WALL_SIZE,
    WALLS,
)

MAGIC = b"NPL\x01"
HEAD = "<4sHHHhB"  # MAGIC, a cell's side in mm, the counts of walls and of runs, SQUARE, and IS_LEARNED
HEAD_BYTES = 13
WALL_BYTES = 20
# A run is one byte: the kind in two bits, and below them the number of cells less one.
UNKNOWN_KIND, FLOOR_KIND, SOLID_KIND, WALL_KIND = range(4)
RUN_BITS = 6
LONGEST_RUN = 1 << RUN_BITS
HOME = "home"
EXPLORING_CELL_MM = 150  # the grid then holds a home of 19 m
_RUNS_A_PAGE = 40  # an answer that leaves room for telemetry
_CELLS_A_PAGE = 512  # and takes no longer than a slot can spare
_CELL_BYTES = (0, FLOOR, SOLID + 4, WALL + WEIGHT)


def parts(data: bytes) -> tuple[tuple[int, ...], bytes, bytes, "dict[str, list[int]]"]:
    """The head's numbers, the walls, the runs and the places of an unsealed plan, or a ValueError."""
    if len(data) < HEAD_BYTES or data[:4] != MAGIC:
        raise ValueError("has an unknown format; flash it again")
    head = struct.unpack_from(HEAD, data)[1:]
    runs_at = HEAD_BYTES + head[1] * WALL_BYTES
    runs = data[runs_at : runs_at + head[2]]
    places = json.loads(data[runs_at + head[2] :])
    if not head[0] or head[1] > MAX_WALLS or cells_in(runs) != CELLS or HOME not in places:
        raise ValueError("is damaged")
    return head, data[HEAD_BYTES:runs_at], runs, places


def cells_in(runs: bytes) -> int:
    count = len(runs)
    for run in runs:
        count += run & LONGEST_RUN - 1
    return count


def load(data: bytes, nav: ptr32, cells: bytearray) -> "dict[str, list[int]]":
    """Returns the places."""
    head, walls, runs, places = parts(data)
    nav[CELL_MM], nav[WALL_COUNT], _, nav[SQUARE], nav[IS_LEARNED] = head
    nav[HOME_X_MM], nav[HOME_Y_MM] = places[HOME][:2]
    for word in range(nav[WALL_COUNT] * WALL_SIZE):
        nav[WALLS + word] = struct.unpack_from("<i", walls, 4 * word)[0]
    at = 0
    for run in runs:
        count = (run & LONGEST_RUN - 1) + 1
        cells[at : at + count] = bytes([_CELL_BYTES[run >> RUN_BITS]]) * count
        at += count
    return places


def dump(nav: ptr32, cells: bytearray, places: "dict[str, list[int]]") -> bytes:
    runs, at = b"", 0
    while at < CELLS:
        page = runs_from(cells, at)
        runs += page
        at += cells_in(page)
    walls = bytes(nav[WALLS : WALLS + nav[WALL_COUNT] * WALL_SIZE])
    return packed(nav[CELL_MM], nav[SQUARE], nav[IS_LEARNED], walls, runs, json.dumps(places))


def runs_from(cells: bytearray, at: int) -> bytes:
    """The next few cells."""
    runs = bytearray(_RUNS_A_PAGE)
    return bytes(runs[: _pack_runs(cells, at, min(at + _CELLS_A_PAGE, CELLS), runs, len(runs))])


def blank() -> bytes:
    """What an exploration starts from: nothing known, and home in the middle."""
    middle_mm, runs = EXPLORING_CELL_MM * 64, bytes([LONGEST_RUN - 1]) * (CELLS // LONGEST_RUN)
    return packed(EXPLORING_CELL_MM, -1, True, b"", runs, json.dumps({HOME: [middle_mm, middle_mm, 0]}))


def packed(cell_mm: int, square: int, is_learned: int, walls: bytes, runs: bytes, places: str) -> bytes:
    head = struct.pack(HEAD, MAGIC, cell_mm, len(walls) // WALL_BYTES, len(runs), square, is_learned)
    return head + walls + runs + places.encode()


@micropython.viper
def _pack_runs(cells: ptr8, at: int, end: int, runs: ptr8, room: int) -> int:
    """The cells from `at` to `end`, or as far as `room` runs reach. Returns how many runs there are."""
    count = 0
    while at < end:
        cell = cells[at]
        kind = WALL_KIND if cell & WALL else SOLID_KIND if cell & SOLID else FLOOR_KIND if cell & WEIGHT else 0
        last = runs[count - 1] if count else LONGEST_RUN - 1
        if last >> RUN_BITS == kind and last & LONGEST_RUN - 1 != LONGEST_RUN - 1:
            runs[count - 1] = last + 1
        elif count == room:
            break
        else:
            runs[count] = kind << RUN_BITS
            count += 1
        at += 1
    return count
