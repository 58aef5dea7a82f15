"""The robot's own map for the pages. While it drives, that is read a little at a time, so that STOP never waits."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from noctule.cockpit.state import PageState, Values
from noctule.errors import BadInput
from noctule.link.plan import Whereabouts
from noctule.robot.running import orders
from noctule.robot.running.session import Session
from noctule_fw.navigation.map.plan_file import HOME
from noctule_fw.navigation.map.runs import FLOOR_KIND, SOLID_KIND, WALL_KIND
from noctule_sim.rooms.hazards import shapes_of
from noctule_sim.rooms.robot_map import RobotMap, Spot
from noctule_sim.rooms.shapes import Mask, Point
from noctule_sim.rooms.world_file import Box, WorldFile

_PAGES_A_ROUTE = 20
_LARGEST_LEG_CELLS = 10
_FINER = 3
_DRAWING = ("learn", "explore")


class LiveMap:
    """A map is known by its `home`. With another home, the same numbers mean another spot on the floor."""

    def __init__(self, state: PageState) -> None:
        self.where: Whereabouts | None = None
        """As they were when they were last asked for. None if the board has no plan."""
        self.is_drawing = False
        self.refit: tuple[Point | None, Callable[[Point], Point]] | None = None
        """The home of the map that the robot drew last, and where each point of that is on its plan."""
        self._state = state
        self._steps: Iterator[None] = iter(())
        self._checksum: int | None = None

    @property
    def home(self) -> Point | None:
        return self.where.places[HOME][:2] if self.where else None

    def refresh(self, session: Session, checksum: int | None) -> None:
        """For a robot that stands. A plan with another `checksum` is read at once, and replaces the old one whole."""
        home, where, self.is_drawing = self.home, self._ask(session), False
        self._steps = self._reading(session, where) if where else iter(())
        if where and (checksum, self.home) != (self._checksum, home):
            plan = next(filter(None, orders.reading_map(session, where)))
            self._state.update(plan=_of_places(where), grid=_of_cells(plan), rooms=_of_rooms(plan))
            self._checksum, self._steps = checksum, iter(())
        self._state.update(route=[], guesses=[])

    def follow(self, session: Session) -> None:
        """From now on, `step` keeps up with a robot that drives."""
        self._steps, self.is_drawing = self._following(session), False

    def step(self) -> None:
        """One request, if there is something to read."""
        next(self._steps, None)

    def rest(self) -> None:
        self._steps = iter(())
        self._state.update(route=[], guesses=[])

    def forget(self) -> None:
        self.where = self._checksum = None
        self._state.update(plan=None, grid=None, rooms=None)

    def spot_now(self, at: Point, home: Point | None) -> Point:
        """Where a spot that was chosen on the map with this `home` is on the robot's present plan."""
        if home == self.home:
            return at
        if self.refit and self.refit[0] == home:
            return self.refit[1](at)
        raise BadInput("The robot has another map than the one on which you chose that spot; choose it again.")

    def _ask(self, session: Session) -> Whereabouts | None:
        try:
            self.where = orders.whereabouts(session)
        except BadInput:  # it has no gyro, or no plan
            self.forget()
        return self.where

    def _reading(self, session: Session, where: Whereabouts) -> Iterator[None]:
        for plan in orders.reading_map(session, where):
            if plan:
                self._state.update(grid=_of_cells(plan))
            yield

    def _following(self, session: Session) -> Iterator[None]:
        """For ever: the grid, and in between the route, or a lost robot's guesses."""
        while True:
            if self._begins_to_draw(session) and (where := self._ask(session)) and where.is_learned:
                self.is_drawing, self.refit, self._checksum = True, None, None
                self._state.update(plan=_of_places(where), grid=None, rooms=None)
            elif not self._state.sections.get("plan") and session.has_gyro and (where := self._ask(session)):
                self._state.update(plan=_of_places(where))
            yield
            for page, _ in enumerate(self._reading(session, self.where) if self.where else ()):
                yield
                yield from self._searching(session)
                now = session.latest
                if not (self.where and now) or now.x_m is None or now.y_m is None or self._begins_to_draw(session):
                    break
                if page % _PAGES_A_ROUTE == 0:
                    route = orders.read_route(session, replace(self.where, pose=Spot(now.x_m, now.y_m)))
                    self._state.update(route=route, guesses=[])

    def _begins_to_draw(self, session: Session) -> bool:
        return bool(session.latest and session.latest.task in _DRAWING and not self.is_drawing)

    def _searching(self, session: Session) -> Iterator[None]:
        """While it is lost. Only a whole sweep's guesses are shown, since its first all lie at the plan's foot."""
        guesses, swept_m = list[Point](), 0.0
        while self.where and session.latest and session.latest.health == "lost" and session.latest.task not in _DRAWING:
            last, last_m = guesses, swept_m
            guesses, swept_m = orders.read_guesses(session, self.where)
            self._state.update(route=[], **{"guesses": last} if swept_m < last_m else {})
            yield


def _of_places(where: Whereabouts) -> Values:
    places = [{"name": name, "at": spot[:2]} for name, spot in where.places.items()]
    zones = [zone.model_dump(mode="json") for zone in shapes_of(where.hazards)[0]]
    return {"places": places, "is_learned": where.is_learned, "zones": zones}


def _of_cells(plan: RobotMap) -> Values:
    from scipy import ndimage

    corner, kinds = plan.window()
    is_wall = kinds == WALL_KIND  # so is all that lies outside, so only the edge is drawn as wall
    edge = is_wall & ndimage.maximum_filter(~is_wall, 3)
    masks = {"floor": kinds == FLOOR_KIND, "heard": kinds == SOLID_KIND, "outside": is_wall, "walls": edge}
    return _frame(plan, corner, kinds.shape) | {name: _path(mask) for name, mask in masks.items()}


def _of_rooms(plan: RobotMap) -> Values:
    """Each has the names of the places that lie in it."""
    from scipy import ndimage

    from noctule_sim.rooms.maps.masks import parts_over
    from noctule_sim.rooms.partition import rooms_of

    (corner, kinds), cell_m = plan.window(), plan.cell_mm / 1000
    floor = kinds == FLOOR_KIND if plan.is_learned else kinds != WALL_KIND
    # A cell is wall if any part of it is, which makes small rooms seem no wider than their doors.
    solid = ndimage.minimum_filter(parts_over(~floor, _LARGEST_LEG_CELLS).repeat(_FINER, 0).repeat(_FINER, 1), 3)
    step_m = cell_m / _FINER
    boxes = tuple(
        Box.model_construct(
            centre=(step_m * (start + end) / 2, step_m * (row + 0.5)), size=(step_m * (end - start - 0.9), 0)
        )
        for row, start, end in _runs(solid)
    )
    spots = {name: np.subtract(spot[:2], corner) for name, spot in plan.places.items()}
    size = cell_m * floor.shape[1], cell_m * floor.shape[0]
    fine, fine_m = rooms_of(WorldFile.model_construct(size=size, start=tuple(spots[HOME]), box=boxes))
    nearest = ndimage.distance_transform_edt(fine == 0, return_distances=False, return_indices=True)

    def rooms_at(y_x_m: np.ndarray) -> np.ndarray:
        return np.asarray(ndimage.map_coordinates(fine[tuple(nearest)], y_x_m / fine_m, order=0, mode="nearest"))

    rooms = rooms_at((np.indices(floor.shape) + 0.5) * cell_m) * floor
    numbers = dict(zip(spots, rooms_at(np.transpose([*spots.values()])[::-1]), strict=True))
    shown = [
        {"path": _path(rooms == room), "places": [name for name, number in numbers.items() if number == room]}
        for room in range(1, rooms.max() + 1)
    ]
    return _frame(plan, corner, floor.shape) | {"all": shown}


def _frame(plan: RobotMap, corner: Point, shape: tuple[int, ...]) -> Values:
    """Paths count in cells from the corner of `bounds`."""
    (left_m, bottom_m), cell_m = corner, plan.cell_mm / 1000
    bounds = [left_m, bottom_m, left_m + cell_m * shape[1], bottom_m + cell_m * shape[0]]
    return {"bounds": [float(edge) for edge in bounds], "cell_m": cell_m}


def _runs(mask: Mask) -> list[list[int]]:
    """The row, the first column and the one past the last."""
    edges = np.argwhere(np.diff(mask, axis=1, prepend=False, append=False)).reshape(-1, 4)
    return list(edges[:, [0, 1, 3]].tolist())


def _path(mask: Mask) -> str:
    return "".join(f"M{start} {row}H{end}v1H{start}z" for row, start, end in _runs(mask))
