"""`Noctule/Arena-v0`: the arena's engine, with the actions in the place of its network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box
from numpy.typing import NDArray

from noctule.adapters.gym_batch import BatchedEnv, SingleEnv, Stepped, shares
from noctule_sim.arena.block import BLOCK, Block, Sightings, WorldConstants, constants_of, new_blocks, new_sightings
from noctule_sim.arena.layouts import Layouts, random_layouts
from noctule_sim.arena.motion import advance, remove_touched, turn
from noctule_sim.arena.retina import look, paint
from noctule_sim.arena.world import ArenaWorld, preset_world
from noctule_sim.kernels.arrays import Bytes, Floats, Integers, Singles
from noctule_sim.kernels.jit import kernel
from noctule_sim.kernels.lanes import inlined
from noctule_sim.spec.settings import overridden

_JUST_HIT, _COUNTED = -1, 1


class SteeredLives:
    """`Episodes`. `physics` changes the settings of `world`, which is a preset's name or a whole world."""

    def __init__(
        self, count: int, *, world: ArenaWorld | str = "default", physics: Mapping[str, object] | None = None
    ) -> None:
        world = preset_world(world) if isinstance(world, str) else world
        self.world = world = overridden(world, physics or {}, "physics")
        self.observation_space: Space[Any] = Box(0, 1, (world.receptors,), np.float32)
        self.action_space: Space[Any] = Box(-1, 1, (2,), np.float32)
        self.steps_per_s = 30.0
        layouts, no_weights = random_layouts(world, count, np.random.default_rng(0)), np.zeros((1, world.weight_count))
        self._blocks = new_blocks(world, no_weights.astype(np.float32), np.zeros(count, np.intp), layouts)
        self._sightings = np.zeros(len(self._blocks), new_sightings(world.circles).dtype)
        self._constants, self._diameters = constants_of(world, layouts.diameters), layouts.diameters
        self._worth = np.repeat([1.0, -1.0], [world.small_circles, world.big_circles])
        self._steps, self._depths = np.zeros(count, np.int32), np.zeros(world.receptors, np.float32)

    def restart(self, which: NDArray[np.intp], rng: np.random.Generator) -> Singles:
        return self.place(which, random_layouts(self.world, len(which), rng))

    def place(self, which: NDArray[np.intp], layouts: Layouts) -> Singles:
        """Begin these lives in given layouts of this world, such as those of `arena score`."""
        for name, starts in zip(("x", "y", "heading"), layouts.starts.T, strict=True):
            self._blocks[name][np.divmod(which, BLOCK)] = starts
        blocks, slots = self._blocks, self._slots(which)
        blocks["circle_x"][slots], blocks["circle_y"][slots] = layouts.centres.transpose(2, 0, 1)
        blocks["hit_step"][slots] = self._steps[which] = 0
        return self._stepped(np.zeros((0, 2), np.float32)).observations

    def step(self, actions: NDArray[Any]) -> Stepped:
        return self._stepped(shares(actions))

    def results(self) -> dict[str, NDArray[Any]]:
        is_hit = self._blocks["hit_step"][self._slots(np.arange(len(self._steps)))] != 0
        return {
            "small_hits": is_hit[:, self._worth > 0].sum(axis=1),
            "big_hits": is_hit[:, self._worth < 0].sum(axis=1),
        }

    def picture(self, index: int) -> Bytes:
        from noctule.adapters.gym_pictures import arena_picture

        blocks, slots = self._blocks, self._slots(np.array([index]))
        circles = np.vstack([blocks["circle_x"][slots], blocks["circle_y"][slots], self._diameters, self._worth]).T
        x, y, heading = (float(blocks[name][divmod(index, BLOCK)]) for name in ("x", "y", "heading"))
        return arena_picture(self.world, complex(x, y), heading, circles[blocks["hit_step"][slots][0] == 0])

    def _slots(self, lives: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """An index that gives a field of the circles as [life, circle]."""
        return lives[:, None] // BLOCK, lives[:, None] % BLOCK + BLOCK * np.arange(self.world.circles)

    def _stepped(self, actions: Singles) -> Stepped:
        count = len(self._steps)
        retinas, rewards = np.zeros((count, self.world.receptors), np.float32), np.zeros(count)
        memory = self._blocks, self._sightings, self._steps, self._depths
        _step(*memory, self._constants, self._worth, actions, retinas, rewards)
        return Stepped(retinas, rewards, np.zeros(count, np.bool_), self._steps >= self._constants.steps)


class ArenaEnv(SingleEnv):
    new_episodes = SteeredLives


class ArenaVectorEnv(BatchedEnv):
    new_episodes = SteeredLives


@inlined
def _paint_all(sightings: Sightings, first_life: int, retinas: Singles, depths: Singles) -> None:
    """Each circle's run of receptors. Only a life in which one circle hides another needs their depths."""
    for place in range(sightings.seen_count):
        entry = sightings.seen[place]
        life, brightness = sightings.slot[entry] % BLOCK, sightings.brightness[entry]
        retina, is_hidden = retinas[first_life + life], False
        for receptor in range(np.uint32(sightings.first[entry]), np.uint32(sightings.end[entry])):
            is_hidden |= retina[receptor] != 0
            retina[receptor] = brightness
        if is_hidden:
            paint(sightings, life, retina, depths)


@inlined
def _set_motors(block: Block, first_life: int, actions: Singles) -> None:
    """Backward and right stay at 0."""
    one = np.float32(1)
    for life in range(block.lives):
        block.motors[life] = min(max(actions[first_life + life, 0], -one), one)
        block.motors[life + 2 * BLOCK] = min(max(actions[first_life + life, 1], -one), one)


@kernel(_nrt=False)
def _step(
    blocks: NDArray[np.void],
    all_sightings: NDArray[np.void],
    steps: Integers,
    depths: Singles,
    constants: WorldConstants,
    worth: Floats,
    actions: Singles,
    retinas: Singles,
    rewards: Floats,
) -> None:
    """With no actions, it only looks."""
    for life in range(len(actions)):
        steps[life] += 1
    for index in range(len(blocks)):
        block, sightings, first_life = blocks[index], all_sightings[index], index * BLOCK
        if len(actions):
            _set_motors(block, first_life, actions)
        else:
            for at in range(len(block.motors)):
                block.motors[at] = 0
        turn(block, constants)
        if len(actions):
            advance(block, constants)
            remove_touched(block, sightings, constants, _JUST_HIT)
            for place in range(sightings.near_count):
                slot = sightings.slot[sightings.near[place]]
                if block.hit_step[slot] == _JUST_HIT:
                    life, block.hit_step[slot] = first_life + slot % BLOCK, _COUNTED
                    rewards[life] += worth[slot // BLOCK] * (steps[life] <= constants.steps)
        look(block, sightings, constants)
        _paint_all(sightings, first_life, retinas, depths)
