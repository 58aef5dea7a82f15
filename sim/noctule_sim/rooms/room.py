"""A walled room with its obstacles, start and goal. Metres, with the origin at the lower left."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from noctule_sim.errors import BadInput
from noctule_sim.kernels.arrays import Floats
from noctule_sim.rooms.outline import BY, clearances, outline
from noctule_sim.rooms.passage import Point, can_pass

MAX_CROSSINGS = 50_000
_OUTER_WALL_M = 1.0


@dataclass(frozen=True, eq=False)
class Room:
    name: str
    size: Point
    boxes: Floats
    """[box]: the centre's x and y, width, height, and the angle in radians. Inner walls are boxes too."""
    poles: Floats
    """[pole]: x, y and radius."""
    start: Point
    goal: Point | None
    heading_deg: float | None = None
    """None draws one for each run."""

    @cached_property
    def solid_boxes(self) -> Floats:
        """The boxes and the four outer walls."""
        (width, height), wall = self.size, _OUTER_WALL_M
        outer = [(x, height / 2, wall, height + 2 * wall, 0) for x in (-wall / 2, width + wall / 2)]
        outer += [(width / 2, y, width + 2 * wall, wall, 0) for y in (-wall / 2, height + wall / 2)]
        return np.concatenate([self.boxes, outer])

    @cached_property
    def pieces(self) -> Floats:
        """The faces, poles and inside corners that reach into the room."""
        boxes, poles = len(self.solid_boxes), len(self.poles)
        pieces = outline(self.solid_boxes, self.poles, min(MAX_CROSSINGS, 8 * boxes * (boxes + poles)))
        if pieces is None:
            raise BadInput(f"{self.name}: the shapes cross in over {MAX_CROSSINGS:,} places; let fewer overlap.")
        ends, reach = pieces[:, : BY + 1].reshape(-1, 2, 2), pieces[:, BY + 1, None] + 1e-6
        inside = (ends.max(axis=1) + reach > 0) & (ends.min(axis=1) - reach < self.size)
        kept: Floats = pieces[inside.all(axis=1)]
        return kept

    def clearances_m(self, points: ArrayLike) -> Floats:
        """How far each point in the room is from the nearest solid; 0 or less inside one."""
        return clearances(self.solid_boxes, self.poles, np.array(points, float).reshape(-1, 2))

    def lets_pass(self, radius_m: float) -> bool:
        """Whether a disc that fits at the start and at the goal can get from the one to the other."""
        return self.goal is None or can_pass(self.pieces, self.start, self.goal, radius_m)
