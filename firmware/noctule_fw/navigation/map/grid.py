"""The floor as 128 × 128 cells of a byte each, which wrap round, so that a map may grow in any direction.

A cell's low four bits weigh the echoes from it: 0 is unknown, and from SOLID up something is there. The next bit is
SEEN, and the top three are the planner's.
"""

from noctule_fw.control.native import micropython, ptr8, ptr32
from noctule_fw.navigation.integers import DEGREE, QUARTER_TURN, SINE_BITS, angle_of, length_of, sine
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.pose import layout as pose

SIDE_BITS = 7
SIDE = 1 << SIDE_BITS
CELLS = SIDE * SIDE
WEIGHT = 15
SOLID = 8
_HEAVIEST = 13
TOUCHED = 14  # the robot could not get past, and no echo can clear that
WALL = 15  # on the plan
SEEN = 16  # from nearby, so it needs no exploring
BARRED = WALL | SEEN  # floor that a hazard shuts to the planner. It is no wall to a sonar, and is stored as floor
TRODDEN = 1  # the weight of a cell that the robot has stood on; rays leave 2
FLOOR = 3  # the weight of a plan's floor
_UNDECIDED = 5
_SEEN_MM = 880
_PLACED_MM = 700  # from farther, an echo may lie so far aside that it would shut a doorway
_ECHO_WEIGHT = 5
_BEAMS_EDGE_DEG, _SQUARE_ON_DEG = 3, 18
_THIN_MM = 250
_CLEAR_MM = 2400
_RAY_DEG = 10
_TOUCH_DEG = 30
_WIPED_CELLS = 512


@micropython.viper
def fill(cells: ptr8, at: int, end: int, cell: int) -> int:
    while at < end:
        cells[at] = cell
        at += 1
    return 0


@micropython.viper
def cell_at(nav: ptr32, x_mm: int, y_mm: int) -> int:
    return (y_mm // nav[chart.CELL_MM] & SIDE - 1) << SIDE_BITS | x_mm // nav[chart.CELL_MM] & SIDE - 1


@micropython.viper
def wipe(cells: ptr8, part: int) -> int:
    """All that the robot has added to a drawn plan, in one part of the grid. Parts past the last are empty."""
    first = part * _WIPED_CELLS
    for at in range(first, first + _WIPED_CELLS if first < CELLS else 0):
        if cells[at] & WEIGHT != WALL:
            cells[at] = FLOOR
    return 0


def way_of(nav: ptr32) -> int:
    """The slot's sonar looks this many quarter turns from the plan's SQUARE, or -1 if it might miss a wall that way."""
    within = min(nav[pose.BEAM] - _BEAMS_EDGE_DEG * DEGREE, _SQUARE_ON_DEG * DEGREE)
    angle = nav[pose.AXIS] - nav[chart.SQUARE] + within
    return angle // QUARTER_TURN & 3 if angle & QUARTER_TURN - 1 < 2 * within else -1


def cell_toward(nav: ptr32, angle: int, reach_mm: int) -> int:
    x_mm = nav[pose.X_MM] + (sine(angle + QUARTER_TURN) * reach_mm >> SINE_BITS)
    return cell_at(nav, x_mm, nav[pose.Y_MM] + (sine(angle) * reach_mm >> SINE_BITS))


@micropython.viper
def _clear(nav: ptr32, cells: ptr8, angle: int, reach_mm: int, hardest: int) -> int:
    """Along one ray, as far as the first solid cell, which loses weight too if it has less than `hardest`."""
    cell_mm = nav[chart.CELL_MM]
    x = (nav[pose.X_MM] << SINE_BITS) // cell_mm
    y = (nav[pose.Y_MM] << SINE_BITS) // cell_mm
    step_x = int(sine(angle + QUARTER_TURN))
    step_y = int(sine(angle))
    gone_mm = cell_mm
    while gone_mm < reach_mm:
        x += step_x
        y += step_y
        at = (y >> SINE_BITS & SIDE - 1) << SIDE_BITS | x >> SINE_BITS & SIDE - 1
        cell = cells[at]
        if cell & WEIGHT >= hardest:
            break
        weight = (cell & WEIGHT if cell & WEIGHT else _UNDECIDED) - 1
        weight = weight if weight > TRODDEN else weight + 1
        cells[at] = cell - (cell & WEIGHT) | weight | (SEEN if gone_mm < _SEEN_MM else 0)
        if cell & SOLID:
            break
        gone_mm += cell_mm
    return 0


def take_echo(nav: ptr32, cells: ptr8, toward: int) -> None:
    """The slot's echo, which came from the direction `toward`. The cone before it is free.

    A wall gives no echo to a sonar that meets it aslant, so only one that looks square on may wear a wall away.
    """
    reach_mm, hardest = nav[pose.REACH_MM], SOLID if way_of(nav) < 0 else TOUCHED
    free_mm = min(reach_mm - nav[chart.CELL_MM] * 3 // 4, _CLEAR_MM)
    for ray in range(-1, 2):
        _clear(nav, cells, nav[pose.AXIS] + ray * _RAY_DEG * DEGREE, free_mm, hardest)
    if reach_mm < _PLACED_MM:
        at = cell_toward(nav, toward, reach_mm + 30)
        weight = (cells[at] & WEIGHT or _UNDECIDED) + _ECHO_WEIGHT
        if cells[at] & WEIGHT < TOUCHED:
            cells[at] = cells[at] & ~WEIGHT | min(weight, _HEAVIEST)


def open_wall(nav: ptr32, cells: ptr8, toward: int, face_mm: int) -> None:
    """Echoes come through a drawn wall, so it has a doorway there. A thick shape may be stairs, and stays shut."""
    cell_mm = nav[chart.CELL_MM]
    behind_mm = face_mm + _THIN_MM + cell_mm
    if cells[cell_toward(nav, toward, behind_mm)] & WEIGHT != WALL:
        for reach_mm in range(face_mm - cell_mm, behind_mm, cell_mm):
            at = cell_toward(nav, toward, reach_mm)
            if cells[at] & BARRED == WALL:
                cells[at] -= WALL - _UNDECIDED


def tread(nav: ptr32, cells: ptr8) -> None:
    """Where the robot stands is floor."""
    at = cell_at(nav, nav[pose.X_MM], nav[pose.Y_MM])
    if cells[at] & WEIGHT != WALL:
        cells[at] = cells[at] & ~WEIGHT | SEEN | TRODDEN


def look_over(cells: ptr8, at: int) -> None:
    """A cell and its neighbours need no more exploring."""
    for row in range(-1, 2):
        for column in range(-1, 2):
            near = at + row * SIDE + column & CELLS - 1
            cells[near] |= SEEN * (cells[near] & WEIGHT != WALL)


def touch(cells: ptr8, at: int) -> None:
    cells[at] = cells[at] & ~WEIGHT | max(cells[at] & WEIGHT, TOUCHED)


def take_contact(nav: ptr32, cells: ptr8, x_mm: int, y_mm: int) -> None:
    """Something held the robot at that point of its own frame."""
    toward, reach_mm = nav[pose.HEADING] + angle_of(x_mm, y_mm), length_of(x_mm, y_mm) + nav[chart.CELL_MM] // 2
    for side in range(-1, 2):
        touch(cells, cell_toward(nav, toward + side * _TOUCH_DEG * DEGREE, reach_mm))
