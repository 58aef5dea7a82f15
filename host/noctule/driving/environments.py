"""The rooms that training and validation draw on. Test rooms are not among them."""

from dataclasses import dataclass, replace

import numpy as np

from noctule_sim.rooms.room import Room
from noctule_sim.rooms.scenery import Scenery
from noctule_sim.rooms.suites import Split, draw_room
from noctule_sim.sonar.bodies import draw_noise
from noctule_sim.sonar.runs import Trial
from noctule_sim.sonar.world import World
from noctule_sim.spec.robot import Robot

MIX = ("flat", "flat", "clutter")  # doorways are harder to learn
_CROWDING = 1.75


@dataclass(frozen=True)
class Environments:
    world: World
    robot: Robot
    seed: int

    def rooms(self, split: Split, indices: range, names: tuple[str, ...] = MIX) -> list[Room]:
        """The suites in `names` take turns."""
        suites = [self.world.suite(name, self.robot) for name in names]
        return [draw_room(suites[index % len(suites)], index, seed=self.seed, split=split) for index in indices]

    def training_rooms(self, count: int) -> list[Room]:
        """Most are crowded flats, since a blocked doorway is too rare in a usual one to learn from."""
        flat = self.world.flat
        more = {"boxes": round(_CROWDING * flat.boxes), "poles": round(_CROWDING * flat.poles)}
        crowded = replace(self, world=self.world.model_copy(update={"flat": flat.model_copy(update=more)}))
        return crowded.rooms(Split.TRAINING, range(count), ("clutter", "flat", "flat", "flat"))

    def trial(self, split: Split, indices: range, names: tuple[str, ...] = MIX, *, wander: bool = False) -> Trial:
        noise = draw_noise(np.random.default_rng([split, self.seed, indices.start]), len(indices))
        return Trial(Scenery.of(self.rooms(split, indices, names)), self.robot, self.world, noise, wander)

    def demonstration_trials(self, rooms: int) -> list[Trial]:
        """Training runs to watch a driver in: to goals, and a few long wanders."""
        wanders = range(rooms, rooms + 1 + rooms // 12)
        return [self.trial(Split.TRAINING, range(rooms)), self.trial(Split.TRAINING, wanders, wander=True)]
