"""A lost robot sweeps its plan: it tries every spot on the floor, facing each of four ways, against the soundings.

Each cell of floor stands for one guess, and each square of four cells for the four ways. The cell's SEEN bit marks
a guess that is ruled out, so the finder needs no memory but for the best few.
"""

from noctule_fw import codes
from noctule_fw.control.native import micropython, ptr8, ptr32
from noctule_fw.navigation.finding import layout as find
from noctule_fw.navigation.finding.soundings import cost_of, fine
from noctule_fw.navigation.integers import QUARTER_TURN, SINE_BITS, sine, to_urad
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.map.grid import CELLS, SEEN, SIDE, SIDE_BITS, SOLID, WEIGHT
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.pose.health import FOUND_OWES, LOST, believe
from noctule_fw.navigation.pose.odometry import jump

LEAD = 65  # in cost, by which a guess must beat all others
_LAST = find.GUESSES + (find.MAX_GUESSES - 1) * find.SIZE
_SAME_MM = 600
_REFUTED_OWES = 70  # each try is one more chance to be fooled, as in a home that is not the plan's
_LEAST_FITS, _LEAST_FITS_ACROSS, _LEAST_FITS_PERCENT = 14, 2, 30
_GUESS_US, _KEEP_US = 20, 400
_HINTED_BITS = 11  # the side of a square round the hint, in which any guess is worth a closer look
_HINTED = 1 << _HINTED_BITS - 1


def sweep(nav: ptr32, cells: ptr8, work_us: int) -> None:
    """A little further, if there are new soundings."""
    nav[find.WORK_US] = work_us
    if not nav[pose.IS_SWEEPING]:
        if nav[pose.SOUNDED] > nav[pose.SWEPT_TO]:
            _begin(nav)
    elif nav[find.NEXT_CELL] < CELLS:
        while nav[find.WORK_US] > 0 and nav[find.NEXT_CELL] < CELLS:
            cost = _try_cells(nav, cells)
            if cost < find.RULED_OUT:
                _keep(nav, cost)
    else:
        nav[pose.IS_SWEEPING] = False
        _conclude(nav, cells)


def guess_mm(nav: ptr32, rank: int, axis: int) -> int:
    """Where the robot is now, if that guess is right: along x for the axis 0, and along y for 1."""
    at = find.GUESSES + rank * find.SIZE
    x, y = fine(nav, nav[pose.X_MM]) - nav[find.ANCHOR], fine(nav, nav[pose.Y_MM]) - nav[find.ANCHOR + find.Y]
    for _ in range(nav[at + find.WAY] - axis & 3):
        x, y = -y, x
    return (nav[at + axis] + x) * nav[chart.CELL_MM] >> find.FINE_BITS


def guesses_left(nav: ptr32) -> int:
    """The best so many are still in the running."""
    count, beaten = 0, min(nav[find.GUESSES + find.COST] + LEAD, find.RULED_OUT)
    for at in range(find.GUESSES, _LAST + 1 if nav[pose.SWEPT_TO] and nav[pose.HEALTH] == LOST else 0, find.SIZE):
        count += nav[at + find.COST] < beaten
    return count


def _begin(nav: ptr32) -> None:
    """Dead reckoning drifts, so now and then all guesses are tried afresh from where the robot has got to."""
    is_first = not nav[pose.SWEPT_TO]
    nav[find.IS_AFRESH] = is_first or not nav[find.RIVALS] or nav[pose.SOUNDED] - nav[find.ANCHORED_AT] > find.SWEPT
    if nav[find.IS_AFRESH]:
        nav[find.ANCHOR], nav[find.ANCHOR + find.Y] = fine(nav, nav[pose.X_MM]), fine(nav, nav[pose.Y_MM])
        nav[find.ANCHORED_AT] = nav[pose.SOUNDED]
        nav[find.HINT_LEAD] *= is_first
    nav[pose.IS_SWEEPING], nav[pose.SWEPT_TO], nav[find.NEXT_CELL] = True, nav[pose.SOUNDED], 0
    for way in range(4):
        nav[find.STEPS + way] = sine(nav[chart.SQUARE] + (way + 1) * QUARTER_TURN) + 32 >> SINE_BITS - find.FINE_BITS
    for at in range(find.GUESSES, _LAST + 1, find.SIZE):
        nav[at + find.COST] = find.RULED_OUT


def _is_near(nav: ptr32, at: int, x: int, y: int) -> bool:
    x, y, same = x - nav[at], y - nav[at + find.Y], fine(nav, _SAME_MM)
    return x * x + y * y < same * same


def _keep(nav: ptr32, cost: int) -> None:
    """The guess that was just tried, in place of a worse one at the same pose, or of the worst. The best is first."""
    x, y, turn = nav[find.TRIED], nav[find.TRIED + find.Y], nav[find.TRIED + find.WAY]
    cost -= nav[find.HINT_LEAD] * _is_near(nav, find.HINT, x, y)
    at = find.GUESSES if cost < nav[_LAST + find.COST] else _LAST
    nav[find.WORK_US] -= _KEEP_US if at < _LAST else _KEEP_US // 6
    while at < _LAST and nav[at + find.COST] < find.RULED_OUT:
        if nav[at + find.WAY] == turn and _is_near(nav, at, x, y):
            break
        at += find.SIZE
    if cost < nav[at + find.COST]:
        while at > find.GUESSES and nav[at - find.SIZE + find.COST] > cost:
            for word in range(at, at + find.SIZE):
                nav[word] = nav[word - find.SIZE]
            at -= find.SIZE
        nav[at], nav[at + find.Y] = x, y
        nav[at + find.WAY], nav[at + find.COST] = turn, cost


@micropython.viper
def _try_cells(nav: ptr32, cells: ptr8) -> int:
    """Until this slot's share of the work is done, or a guess may be worth keeping. Returns the cost of that one."""
    at = nav[find.NEXT_CELL]
    passed = SOLID if nav[find.IS_AFRESH] else SOLID | SEEN
    while nav[find.WORK_US] > 0 and at < CELLS:
        nav[find.WORK_US] -= 1
        at += 1
        nav[find.NEXT_CELL] = at
        cell = cells[at - 1]
        if cell & WEIGHT and not cell & passed:
            x = nav[find.TRIED] = ((at - 1 & SIDE - 1) << find.FINE_BITS) + find.CELL // 2
            y = nav[find.TRIED + find.Y] = (at - 1 >> SIDE_BITS << find.FINE_BITS) + find.CELL // 2
            turn = nav[find.TRIED + find.WAY] = (x >> find.FINE_BITS & 1) + (y >> find.FINE_BITS - 1 & 2)
            nav[find.WORK_US] -= _GUESS_US
            cost = int(cost_of(nav, cells, x, y, turn))
            cells[at - 1] = cell | SEEN if cost == find.RULED_OUT else cell & 255 - SEEN
            is_hinted = (x - nav[find.HINT] + _HINTED | y - nav[find.HINT + find.Y] + _HINTED) >> _HINTED_BITS == 0
            if cost < find.RULED_OUT and (is_hinted or cost < nav[_LAST + find.COST]):
                return cost
    return find.RULED_OUT


def _conclude(nav: ptr32, cells: ptr8) -> None:
    x, y, turn = nav[find.GUESSES], nav[find.GUESSES + find.Y], nav[find.GUESSES + find.WAY]
    nav[find.RIVALS] = min(guesses_left(nav), 1)
    for at in range(find.GUESSES + find.SIZE, find.GUESSES + guesses_left(nav) * find.SIZE, find.SIZE):
        nav[find.RIVALS] += nav[at + find.WAY] != turn or not _is_near(nav, at, x, y)
    if nav[find.RIVALS] != 1:
        return
    cost_of(nav, cells, x, y, turn)
    along, across = nav[find.FITS], nav[find.FITS + 1]
    least = max(_LEAST_FITS, min(nav[pose.SWEPT_TO], find.SWEPT) * _LEAST_FITS_PERCENT // 100)
    if along + across >= least and min(along, across) >= _LEAST_FITS_ACROSS:
        x_mm, y_mm = guess_mm(nav, 0, 0), guess_mm(nav, 0, 1)
        # If it is where it was told, and has driven to, then that is a second witness.
        is_as_told = not (turn or nav[pose.UNTOLD]) and nav[pose.LOST_BY] == codes.LOST
        is_agreed = is_as_told and abs(x_mm - nav[pose.X_MM]) + abs(y_mm - nav[pose.Y_MM]) < _SAME_MM
        jump(nav, x_mm, y_mm, turn * to_urad(QUARTER_TURN))
        believe(nav, 0 if is_agreed else FOUND_OWES + _REFUTED_OWES * nav[pose.REFUTED])
