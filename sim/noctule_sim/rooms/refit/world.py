"""A world from an exploration."""

import cmath
import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely
from shapely import Polygon, affinity

from noctule_fw.navigation.integers import TURN
from noctule_fw.navigation.map.plan_file import HOME
from noctule_fw.navigation.map.runs import FLOOR_KIND, SOLID_KIND
from noctule_sim.errors import BadInput
from noctule_sim.rooms import hazards
from noctule_sim.rooms.maps.cover import by_kind, cover
from noctule_sim.rooms.maps.masks import square_degrees
from noctule_sim.rooms.maps.polygons import rings_round
from noctule_sim.rooms.maps.rough import rough_polygon
from noctule_sim.rooms.partition import square_radians, with_room_places
from noctule_sim.rooms.refit.drift import without_drift
from noctule_sim.rooms.refit.evidence import CELL_M, Evidence, faces_of
from noctule_sim.rooms.refit.furniture import polygon_of, rings_of, tidied, without_furniture
from noctule_sim.rooms.refit.pings import Pings, Points
from noctule_sim.rooms.refit.strokes import square_strokes, square_turn
from noctule_sim.rooms.robot_map import RobotMap, Spot
from noctule_sim.rooms.tracing import MAX_PLAN_M, plan_of
from noctule_sim.rooms.world_file import Place, WorldFile
from noctule_sim.spec.settings import validated

_MARGIN_M = 0.3
_LEEWAY_M = 0.05
_TOLERANCE_M = 0.06
_DEEPEST_BOX_M = 0.7  # what lies behind a longer side is unknown, so it is left blank
_SAME_WALL_M = 0.25
_PASSING_M = 0.5  # how much longer a floor is than the longest drive on it
_FEE_M3 = 0.003
_FEWEST_SOLIDS = 150  # with fewer cells, the robot knows the walls' direction better than they show it
_FEWEST_PINGS = 100
_LEAST_FLOOR_M2 = 0.5


@dataclass(frozen=True)
class Placing:
    """A point on the robot's own map is turned, and then shifted, to lie in the world."""

    turn: complex
    shift_m: complex

    def move(self, spot: Spot) -> Spot:
        at = complex(spot.x_m, spot.y_m) * self.turn + self.shift_m
        turned_deg = math.degrees(cmath.phase(self.turn))
        heading_deg = None if spot.heading_deg is None else round(spot.heading_deg + turned_deg) % 360
        return Spot(round(at.real, 3), round(at.imag, 3), heading_deg)


@dataclass(frozen=True, eq=False)
class Refit:
    world: WorldFile
    placing: Placing
    track: Points
    echoes: Points
    """In the world. With no pings there is no track, and these are the cells in which the robot heard something."""
    span_m: float
    """The floor's length, or how much of the robot's own grid it takes up."""


def refit(learned: RobotMap, radius_m: float, pings: Pings | None = None, earlier: WorldFile | None = None) -> Refit:
    """From the pings, if a computer was there to hear them, and else from the map that the robot drew.

    `earlier` is the world that this exploration adds to. The robot's map is then in its frame.
    """
    pings = pings if pings and len(pings.at) >= _FEWEST_PINGS else None
    turn = _turn(learned, pings, earlier)
    spots = {name: spot for name, spot in learned.places.items() if name != HOME}
    spots |= {name: Spot(*at) for name, at in earlier.places.items()} if earlier else {}
    stands = np.array([complex(*spot[:2]) for spot in (learned.places[HOME], *spots.values())]) * turn
    known = np.append(stands, _middles(learned, FLOOR_KIND) * turn if earlier or not pings else [])
    if pings:
        pings = without_drift(pings.moved(turn, 0))
        pings = pings.moved(1, _shift_onto(earlier, turn, pings)) if earlier else pings
        strokes = square_strokes(pings)
        track, echoes = pings.at, np.concatenate([stands[:0], *(stroke.points * stroke.normal for stroke in strokes)])
    else:
        track, echoes = stands[:0], _middles(learned, SOLID_KIND) * turn
    evidence = Evidence(np.concatenate([known, track, echoes]))
    evidence.add_pings(pings) if pings else evidence.add_map(learned, turn)
    if earlier:
        evidence.add_world(earlier, turn)
    trodden = track if pings else evidence.ways_to_faces(learned, turn)
    evidence.tread(np.append(trodden, stands), radius_m)
    floor = _outline(evidence, stands, radius_m)
    left, bottom, right, top = floor.bounds
    shift_m = complex(round(_MARGIN_M - left, 3), round(_MARGIN_M - bottom, 3))
    placing, outline = Placing(turn, shift_m), rings_of(floor)[0] / (1 if pings else turn)
    clear = _squares(stands + shift_m, radius_m + _LEEWAY_M / 2)
    bare, furniture = without_furniture(affinity.translate(floor, shift_m.real, shift_m.imag), clear)
    start = placing.move(learned.places[HOME])
    values = {
        "size": (round(right - left + 2 * _MARGIN_M, 2), round(top - bottom + 2 * _MARGIN_M, 2)),
        "start": start[:2],
        "heading_deg": start.heading_deg,
        "place": [Place(name=name, at=placing.move(spot)[:2]) for name, spot in spots.items()],
        **by_kind([*cover(rings_of(bare), _TOLERANCE_M, _DEEPEST_BOX_M), *furniture]),
    }
    world = hazards.with_hazards(validated(WorldFile, values, "The map"), hazards.moved(learned.hazards, turn, shift_m))
    driven = np.append(track, stands[0]) / turn
    spans_m = np.ptp([outline.real, outline.imag], axis=1), np.ptp([driven.real, driven.imag], axis=1) + _PASSING_M
    span_m = float(np.max(spans_m))
    world = with_room_places(world, radius_m + _LEEWAY_M, track + shift_m if pings and not earlier else None)
    return Refit(world, placing, track + shift_m, echoes + shift_m, span_m)


def _turn(learned: RobotMap, pings: Pings | None, earlier: WorldFile | None) -> complex:
    if pings and not earlier:
        return square_turn(pings)
    if earlier:
        return cmath.rect(1, -square_radians(earlier))
    solid = learned.window()[1] == SOLID_KIND
    if learned.square >= 0 and solid.sum() < _FEWEST_SOLIDS:
        return cmath.rect(1, -math.remainder(math.tau * learned.square / TURN, math.pi / 2))
    return cmath.rect(1, -math.radians(square_degrees(solid)))


def _shift_onto(earlier: WorldFile, turn: complex, pings: Pings) -> complex:
    """The robot set out from a pose that was a little wrong, and that shows in the walls which both runs heard."""
    misses: list[complex] = []
    for stroke, (normal, offset_m, from_m, to_m) in product(square_strokes(pings), faces_of(plan_of(earlier))):
        middle = stroke.points.mean()
        is_beside = abs(normal * turn - stroke.normal) < 0.1 and from_m < middle.imag < to_m
        if is_beside and abs(offset_m - middle.real) < _SAME_WALL_M:
            misses.append((offset_m - middle.real) * stroke.normal)
    return complex(*(np.median(part[part != 0]) if part.any() else 0 for part in (np.real(misses), np.imag(misses))))


def _middles(plan: RobotMap, kind: int) -> Points:
    corner, kinds = plan.window()
    rows, columns = np.nonzero(kinds == kind)
    return np.asarray(complex(*corner) + (columns + 0.5 + 1j * (rows + 0.5)) * plan.cell_mm / 1000)


def _squares(middles: Points, half_m: float) -> Polygon:
    return shapely.multipoints(np.column_stack([middles.real, middles.imag])).buffer(half_m, cap_style="square")


def _outline(evidence: Evidence, stands: Points, radius_m: float) -> Polygon:
    """The robot fits at each of `stands`, of which home is the first. What no board could hold is cut off."""
    rings = [rough_polygon(ring, 1, _FEE_M3) + evidence.corner for ring in rings_round(evidence.floor(), CELL_M)]
    areas = [shapely.make_valid(polygon_of(ring), method="structure", keep_collapsed=False) for ring in rings]
    outer = max(areas, key=lambda area: area.area)
    floor = outer - shapely.union_all([area for area in areas if area is not outer])
    if floor.area < _LEAST_FLOOR_M2:
        raise BadInput("The robot saw too little floor to make a world of; let it explore for longer.")
    floor |= _squares(stands, radius_m + _LEEWAY_M)
    most_m = MAX_PLAN_M - 2 * _MARGIN_M
    low = np.maximum(floor.bounds[:2], np.array([stands[0].real, stands[0].imag]) + 1 - most_m)
    return tidied(floor & shapely.box(*low, *(low + most_m)))
