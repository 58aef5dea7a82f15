"""A world from a ROS map or from a picture of a floor plan."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from contourpy import LineType, contour_generator
from PIL import Image
from scipy import ndimage

from noctule_sim.errors import BadInput
from noctule_sim.rooms.maps.cover import cover
from noctule_sim.rooms.maps.floor_map import FloorMap, open_image
from noctule_sim.rooms.maps.masks import largest_part, opened
from noctule_sim.rooms.maps.picture import picture_floor
from noctule_sim.rooms.maps.polygons import Ring, main_direction, polygon, straight_runs
from noctule_sim.rooms.maps.ros_map import read_ros_map
from noctule_sim.rooms.shapes import Mask, Point
from noctule_sim.rooms.world_file import MAX_SHAPES, MAX_SIDE_M, Box, Pole, Wall, WorldFile
from noctule_sim.spec.robot import Robot
from noctule_sim.spec.settings import validated

_NARROWEST_FLOOR_M = 0.12
_SMALLEST_ROOM_M2 = 1.0
_LEAST_TOLERANCE_M = 0.03
_WIDEST_LEG_M = 0.16
_LEEWAY_M = 0.05
_ROOMY_M = 0.4
_GOALS_TO_TRY = 120
_MAX_EDGE_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class FittedWorld:
    world: WorldFile
    source: FloorMap
    floor: Mask
    """The cells of `source` that the walls were fitted round."""
    reachable: Mask
    """Those that the robot can get to from the start."""

    def figures(self) -> dict[str, object]:
        world, cell_m2 = self.world, self.source.cell_m**2
        counts = {"walls": len(world.wall), "boxes": len(world.box), "poles": len(world.pole)}
        return {
            "size_m": world.size,
            "shapes": sum(counts.values()),
            **counts,
            "floor_m2": round(float(self.floor.sum() * cell_m2), 1),
            "reachable_m2": round(float(self.reachable.sum() * cell_m2), 1),
            "start": world.start,
            "heading_deg": world.heading_deg,
            "goal": world.goal,
            "origin": self.source.origin,
        }


def read_map(path: Path, width_m: float | None = None) -> FloorMap:
    """A ROS map's YAML file, or a picture of a floor plan that is `width_m` wide."""
    if path.suffix.lower() in (".yaml", ".yml"):
        if width_m is not None:
            raise BadInput(f"{path} is a ROS map, which has a scale of its own; leave `width_m` out.")
        return read_ros_map(path)
    image = open_image(path, str(path))
    if width_m is None:
        raise BadInput(
            f"{path} has no scale; give the picture's width in metres as `width_m`, or a ROS map's YAML file."
        )
    return picture_floor(image, width_m, str(path), (path,))


def fit_picture(image: Image.Image, width_m: float, robot: Robot | None = None) -> FittedWorld:
    return fit_world(picture_floor(image, width_m), robot)


def fit_world(source: FloorMap, robot: Robot | None = None) -> FittedWorld:
    """Straight walls round the free floor, with a start and a goal that `robot` can drive between."""
    name, cell_m = source.name, source.cell_m
    radius_m = (robot or Robot()).body.radius_mm / 1000 + _LEEWAY_M
    size = [round(cells * cell_m, 3) for cells in source.free.shape[::-1]]
    if max(size) > MAX_SIDE_M:
        raise BadInput(f"{name} is {size[0]:g} by {size[1]:g} m, and the limit is {MAX_SIDE_M} m a side; crop it.")
    floor = _without_scraps(source.free, cell_m)
    clearance_m = (ndimage.distance_transform_edt(np.pad(floor, 1))[1:-1, 1:-1] - 0.5) * cell_m
    passable = largest_part(clearance_m > radius_m)
    too_tight = BadInput(f"{name} has no free space that a robot fits in; check its scale.")
    if not passable.any():
        raise too_tight
    shapes, direction = _shapes(floor, cell_m, name)
    values = {
        "size": size,
        "start": _centre(np.argmax(clearance_m * passable), floor, cell_m),
        "heading_deg": round(math.degrees(np.angle(direction)), 1),
        **{kind.__name__.lower(): [shape for shape in shapes if type(shape) is kind] for kind in (Wall, Box, Pole)},
    }
    world = validated(WorldFile, values, name)
    roomy = np.flatnonzero(passable & (clearance_m >= min(_ROOMY_M, clearance_m[passable].max() / 2)))
    spots = [_centre(cell, floor, cell_m) for cell in np.random.default_rng(0).choice(roomy, _GOALS_TO_TRY)]
    world = world.model_copy(update={"goal": _farthest_goal(world, spots, radius_m, name)})
    try:
        world.check_fit(name, robot)
    except BadInput:  # walls that are fitted to coarse cells can cut across the floor
        raise too_tight from None
    # The floor within reach is all that is nearer to where the robot can be than to where it only fits.
    nearest = ndimage.distance_transform_edt(clearance_m <= radius_m, return_distances=False, return_indices=True)
    return FittedWorld(world, source, floor, floor & passable[tuple(nearest)])


def _without_scraps(free: Mask, cell_m: float) -> Mask:
    """A laser leaves slivers of floor through windows and behind furniture."""
    parts, _ = ndimage.label(opened(free, math.ceil(_NARROWEST_FLOOR_M / cell_m)))
    areas_m2 = np.bincount(parts.ravel()) * cell_m**2
    areas_m2[0] = 0
    kept: Mask = (areas_m2 >= _SMALLEST_ROOM_M2)[parts]
    return kept


def _centre(cell: np.integer, grid: Mask, cell_m: float) -> Point:
    row, column = divmod(int(cell), grid.shape[1])
    return round((column + 0.5) * cell_m, 2), round((row + 0.5) * cell_m, 2)


def _shapes(floor: Mask, cell_m: float, name: str) -> tuple[list[Wall | Box | Pole], complex]:
    """And the way that most walls run."""
    too_ragged = BadInput(f"{name} is too ragged to fit with {MAX_SHAPES:,} shapes; clean it up or crop it.")
    if np.diff(floor, axis=0).sum() + np.diff(floor, axis=1).sum() > _MAX_EDGE_CELLS:
        raise too_ragged
    tolerance_m = max(_LEAST_TOLERANCE_M, 1.2 * cell_m)
    # Just over a half, so that solid cells which touch only at a corner are joined.
    lines = contour_generator(z=np.pad(floor, 1), line_type=LineType.Separate).lines(0.501)
    poles, runs = [], []
    for line in lines:
        ring = (np.asarray(line)[:-1] @ [1, 1j] - (0.5 + 0.5j)) * cell_m
        if pole := _as_pole(ring, cell_m):
            poles.append(pole)
        else:
            runs.append(straight_runs(ring, tolerance_m))
    every_run = [run for ring_runs in runs for run in ring_runs]
    if len(poles) + len(every_run) > MAX_SHAPES:
        raise too_ragged
    direction = main_direction(every_run)
    return [*cover([polygon(ring_runs, direction, tolerance_m) for ring_runs in runs], tolerance_m), *poles], direction


def _as_pole(ring: Ring, cell_m: float) -> Pole | None:
    """An island that is small or round."""
    is_island = (np.conj(ring) * np.roll(ring, -1)).imag.sum() < 0
    centre = ring.mean()
    radii = abs(ring - centre)
    if is_island and (2 * radii.max() <= _WIDEST_LEG_M or np.ptp(radii) < min(0.25 * radii.mean(), 2 * cell_m + 0.02)):
        return Pole(centre=(round(centre.real, 3), round(centre.imag, 3)), radius=max(round(radii.mean(), 3), 0.01))
    return None


def _farthest_goal(world: WorldFile, spots: list[Point], radius_m: float, name: str) -> Point | None:
    room = world.room(name)
    usable = np.flatnonzero((room.clearances_m(spots) > radius_m) & room.can_reach(spots, radius_m))
    return max((spots[spot] for spot in usable), key=lambda spot: math.dist(spot, world.start), default=None)
