"""A wavefront that spreads from the robot, a few cells a slot, cheapest first, until it finds the goal.

Echoes can be wrong, so a solid cell is dear but passable. Only a plan's wall is not, but to get out of one.
A cell's top three bits hold the step that reached it, and after the grid comes a bit for each that the wave has met.
"""

from noctule_fw.control.native import micropython, ptr8, ptr32
from noctule_fw.navigation.integers import zero
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.map.grid import (
    CELLS,
    SEEN,
    SIDE,
    SIDE_BITS,
    SOLID,
    TOUCHED,
    TRODDEN,
    WALL,
    WEIGHT,
    cell_at,
    fill,
)
from noctule_fw.navigation.pose import layout as pose

ANYWHERE_NEW = -1
SPREADING = -1
NO_WAY = -2
CELLS_A_SLOT = 100
CELLS_BYTES = CELLS + CELLS // 8
_STEP_BIT = 5
# A step costs 2, or 3 aslant. With these it stays under BUCKETS.
_BESIDE_SOLID = 4
_PINCHED = 40  # between two solid cells, which is more often a hole in the map than a way through
_UNKNOWN = 60
_INTO_SOLID = 160
_INTO_TOUCHED = 200
_LONGEST_ROUTE = 1024
_AIM_MM = 500
_REJOIN_CELLS = 10


def start_wave(nav: ptr32, cells: ptr8, goal: int) -> None:
    fill(cells, CELLS, CELLS_BYTES, 0)
    zero(nav, chart.BUCKET_HEADS, chart.BUCKETS)
    for way in range(8):  # the first four are straight
        step = (SIDE if way & 1 else 1) if way < 4 else (SIDE + 1 if way & 1 else SIDE - 1)
        nav[chart.STEPS + way] = 0 - step if way & 2 else step
    at = cell_at(nav, nav[pose.X_MM], nav[pose.Y_MM])
    cells[CELLS + (at >> 3)] = 1 << (at & 7)
    nav[chart.NODES] = at  # a node is a cell, and above it the next node of its bucket. The first is kept as the start
    nav[chart.NODES + 1] = at
    nav[chart.BUCKET_HEADS] = 1
    nav[chart.USED_NODES] = 2
    nav[chart.FREE_NODE] = 0
    nav[chart.QUEUED] = 1
    nav[chart.WAVE_COST] = 0
    nav[chart.WAVE_GOAL] = goal


@micropython.viper
def spread_wave(cells: ptr8, nav: ptr32) -> int:
    """The cell at which the wave has ended, or SPREADING, or NO_WAY."""
    at = 0  # the first three locals are registers
    goal = nav[chart.WAVE_GOAL]
    budget = 8 * CELLS_A_SLOT
    while budget > 0:
        if not nav[chart.QUEUED]:
            return NO_WAY
        bucket = chart.BUCKET_HEADS + (nav[chart.WAVE_COST] & chart.BUCKETS - 1)
        node = nav[bucket]
        if not node:
            nav[chart.WAVE_COST] += 1
            budget -= 1
            continue
        budget -= 8
        here = nav[chart.NODES + node] & CELLS - 1
        nav[bucket] = nav[chart.NODES + node] >> 16
        nav[chart.NODES + node] = nav[chart.FREE_NODE]
        nav[chart.FREE_NODE] = node
        nav[chart.QUEUED] -= 1
        solids = 0
        unmet = walled = 0
        way = 8
        while way:
            way -= 1
            at = here + nav[chart.STEPS + way] & CELLS - 1
            solids += cells[at] & SOLID
            walled += walled + (cells[at] & SOLID)
            unmet <<= 1
            if not cells[CELLS + (at >> 3)] >> (at & 7) & 1:
                unmet += 1
        if here == goal or (goal < 0 and not solids and not cells[here] & (SEEN | SOLID)):
            nav[chart.QUEUED] = 0
            return here
        base = nav[chart.WAVE_COST]
        if solids:
            walled = walled >> 3 & 15  # a bit for each straight step
            if goal >= 0 and nav[pose.IS_LEARNED] and cells[here] & WEIGHT == TRODDEN:  # it has been through here
                base += 1
            else:
                base += _BESIDE_SOLID + (solids >> 3) + (_PINCHED if walled & walled >> 2 else 0)
            corners = walled & (walled >> 1 | walled << 3)  # no step aslant slips between two solid cells
            unmet &= 255 ^ (corners << 3 & 16 | corners << 5 & 32 | corners << 3 & 64 | corners << 5 & 128)
        while unmet:
            if unmet & 1:
                at = here + nav[chart.STEPS + way] & CELLS - 1
                cell = cells[at] & WEIGHT
                node = nav[chart.FREE_NODE] if nav[chart.FREE_NODE] else nav[chart.USED_NODES]
                if node < chart.MAX_QUEUED and (at == goal or cell != WALL or cells[here] & WEIGHT == WALL):
                    cost = base + 2 + (way >> 2)
                    if cell & SOLID:
                        cost += _INTO_TOUCHED if cell == TOUCHED else _INTO_SOLID
                    elif not cell:
                        cost += _UNKNOWN
                    elif cell > TRODDEN and goal >= 0:  # the way that it came is known to be open
                        cost += 1
                    if nav[chart.FREE_NODE]:
                        nav[chart.FREE_NODE] = nav[chart.NODES + node]
                    else:
                        nav[chart.USED_NODES] += 1
                    bucket = chart.BUCKET_HEADS + (cost & chart.BUCKETS - 1)
                    nav[chart.NODES + node] = nav[bucket] << 16 | at
                    nav[bucket] = node
                    nav[chart.QUEUED] += 1
                    cells[at] = cells[at] & (SEEN | WEIGHT) | way << _STEP_BIT
                    cells[CELLS + (at >> 3)] |= 1 << (at & 7)
            unmet >>= 1
            way += 1
    return SPREADING


@micropython.viper
def trace_route(nav: ptr32, cells: ptr8, end: int) -> int:
    """Back from `end` to where the wave began. Of a longer route, the MAX_ROUTE cells nearest the robot are kept."""
    count = 0
    at = end
    while count < _LONGEST_ROUTE:
        nav[chart.ROUTE + (count & chart.MAX_ROUTE - 1)] = at
        count += 1
        if at == nav[chart.NODES]:
            break
        at = at - nav[chart.STEPS + (cells[at] >> _STEP_BIT & 7)] & CELLS - 1
    nav[chart.ROUTE_CELLS] = count
    nav[chart.ROUTE_END] = end
    return 0


def offset_mm(nav: ptr32, at: int, axis: int) -> int:
    """From the robot to the middle of a cell, the short way round: along x for the axis 0, and along y for 1."""
    own_mm = nav[pose.X_MM + axis]
    own = own_mm // nav[chart.CELL_MM]
    cells = ((at >> SIDE_BITS * axis) - own + SIDE // 2 & SIDE - 1) - SIDE // 2
    return (own + cells) * nav[chart.CELL_MM] + (nav[chart.CELL_MM] >> 1) - own_mm


def follow_route(nav: ptr32) -> int:
    """Drop the cells that the robot has passed, and return the place in the route of the one to aim at."""
    here = cell_at(nav, nav[pose.X_MM], nav[pose.Y_MM])
    index = nav[chart.ROUTE_CELLS] - 1
    last = index - _REJOIN_CELLS if index > _REJOIN_CELLS else 0
    least = CELLS
    while index >= last:
        at = nav[chart.ROUTE + (index & chart.MAX_ROUTE - 1)]
        x = (at - here + SIDE // 2 & SIDE - 1) - SIDE // 2
        y = ((at >> SIDE_BITS) - (here >> SIDE_BITS) + SIDE // 2 & SIDE - 1) - SIDE // 2
        if x * x + y * y <= least:
            least = x * x + y * y
            nav[chart.ROUTE_CELLS] = index + 1
        elif x * x + y * y > least + 2:  # what comes near again may lie behind a wall
            break
        index -= 1
    return nav[chart.ROUTE_CELLS] - 1 - _AIM_MM // nav[chart.CELL_MM]
