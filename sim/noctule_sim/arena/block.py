"""The engine's memory: lives in blocks, each quantity a row with one column for each life.

A block is one numpy record, so that a kernel reaches every row at a fixed offset from one pointer.
"""

import math
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from noctule_sim.arena.layouts import Layouts
from noctule_sim.arena.world import MOTORS, ArenaWorld
from noctule_sim.kernels.arrays import Integers, Singles, Unsigned
from noctule_sim.kernels.lanes import WIDTH

BLOCK = 64
"""Lives that step together: enough to hide the latency of each stage, few enough to stay in cache."""
AWAY = 1e9
"""The x of a circle that was hit, or of one that only fills the block."""
SIGMOID_SCALE = -math.log2(math.e)
"""Weights are stored times this, which makes the sigmoid 1 / (1 + 2^x)."""

_CIRCLES_ROUNDED_TO = 24
_ROUNDING_MARGIN = 1.001
_CACHE_LINE = 64


class Block(Protocol):
    """A record of `_block_type`, as a kernel sees it. A slot is `circle * BLOCK + life`."""

    x: Singles
    y: Singles
    heading: Singles
    cos: Singles
    sin: Singles
    last_x: Singles
    last_y: Singles
    circle_x: Singles
    circle_y: Singles
    hidden: Singles
    motor_weights: Singles
    motors: Singles
    radius: Singles
    fog_scale: Singles
    agent: Unsigned
    hit_step: Integers
    lives: int


class Sightings(Protocol):
    """A record of `_sightings_type`, as a kernel sees it."""

    bits: NDArray[np.uint64]
    ahead: Singles
    left: Singles
    radius: Singles
    fog_scale: Singles
    distance: Singles
    brightness: Singles
    first: Singles
    end: Singles
    slot: Unsigned
    seen: Unsigned
    near: Unsigned
    lit_first: Singles
    lit_end: Singles
    count: int | np.integer
    seen_count: int | np.integer
    near_count: int | np.integer


class WorldConstants(NamedTuple):
    """The world's numbers, in the form in which the kernels use them."""

    circles: int
    receptors: int
    steps: int
    near_wall: float
    far_wall: float
    body_radius: float
    max_speed: float
    max_turn_rad: float
    edge_cos: float
    edge_sin: float
    focal_length: float
    """In receptors."""
    fog_distance: float
    fading: float
    """Brightness lost for each unit of distance."""
    reach: float
    """No circle whose centre is farther can be hit within a step."""
    horizon: float
    """No circle whose centre is farther can be seen or hit."""


def constants_of(world: ArenaWorld, diameters: Singles) -> WorldConstants:
    half_view = math.radians(world.field_of_view_deg) / 2
    body_radius = world.agent_diameter / 2
    reach = (world.max_speed + body_radius + float(diameters.max()) / 2) * _ROUNDING_MARGIN
    sight = world.fog_distance / float(_fog_scales(world, diameters).min()) * _ROUNDING_MARGIN
    return WorldConstants(
        circles=len(diameters),
        receptors=world.receptors,
        steps=world.life_steps,
        near_wall=body_radius,
        far_wall=world.arena_size - body_radius,
        body_radius=body_radius,
        max_speed=world.max_speed,
        max_turn_rad=world.max_turn_rad,
        edge_cos=math.cos(half_view),
        edge_sin=math.sin(half_view),
        focal_length=world.receptors / 2 / math.tan(half_view),
        fog_distance=world.fog_distance,
        fading=0.0 if world.fog == "removed" else 1 / world.fog_distance,
        reach=reach,
        horizon=max(reach, sight),
    )


def running_sums(world: ArenaWorld, weights: Singles) -> Singles:
    """[agent, receptor, unit]: the input weights summed over all earlier receptors.

    A circle lights a run of receptors equally, so its input to a unit is one difference of these.
    """
    inputs = weights[:, : world.receptors * world.hidden_units].reshape(-1, world.receptors, world.hidden_units)
    sums = _aligned_zeros((len(weights), world.receptors + 1, _in_lanes(world.hidden_units)), np.dtype(np.float32))
    sums[:, 1:, : world.hidden_units] = np.cumsum(inputs, axis=1, dtype=np.float64) * SIGMOID_SCALE
    return sums


def new_blocks(world: ArenaWorld, weights: Singles, agents: NDArray[np.intp], layouts: Layouts) -> NDArray[np.void]:
    """Life `i` is that of `weights[agents[i]]` in layout `i`."""
    lives, circles = len(layouts), len(layouts.diameters)
    blocks = _aligned_zeros((-(-lives // BLOCK),), _block_type(_capacity(circles), world.hidden_units))
    blocks["lives"] = np.minimum(BLOCK, lives - BLOCK * np.arange(len(blocks)))
    _fill(blocks["agent"], agents)
    for axis, name in enumerate(("x", "y", "heading")):
        _fill(blocks[name], layouts.starts[:, axis])
    _fill(blocks["circle_x"], layouts.centres[..., 0], AWAY)
    _fill(blocks["circle_y"], layouts.centres[..., 1])
    _fill(blocks["motor_weights"], weights[agents, -MOTORS * world.hidden_units :] * SIGMOID_SCALE)
    blocks["radius"][:, :circles] = layouts.diameters / 2
    blocks["fog_scale"][:, :circles] = _fog_scales(world, layouts.diameters)
    return blocks


def hit_steps(blocks: NDArray[np.void], layouts: Layouts) -> Integers:
    """[life, circle]"""
    by_life: Integers = blocks["hit_step"].reshape(len(blocks), -1, BLOCK).transpose(0, 2, 1)
    return by_life[..., : len(layouts.diameters)].reshape(len(blocks) * BLOCK, -1)[: len(layouts)]


def new_sightings(circles: int) -> NDArray[np.void]:
    return _aligned_zeros((1,), _sightings_type(_capacity(circles)))


def _fog_scales(world: ArenaWorld, diameters: Singles) -> Singles:
    """How many times its true distance each circle seems to be, going by its shade."""
    if world.fog != "swapped":
        return np.ones_like(diameters)
    return np.float32(world.small_diameter * world.big_diameter) / (diameters * diameters)


def _capacity(circles: int) -> int:
    """Each capacity is compiled separately, so there are few."""
    return -(-circles // _CIRCLES_ROUNDED_TO) * _CIRCLES_ROUNDED_TO


def _in_lanes(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


def _aligned_zeros(shape: tuple[int, ...], kind: np.dtype[Any]) -> NDArray[Any]:
    """numpy's own alignment would lay half of the vectors across two cache lines."""
    size = math.prod(shape) * kind.itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % _CACHE_LINE :][:size].view(kind).reshape(shape)


def _fill(field: NDArray[Any], by_life: NDArray[Any], padding: float = 0) -> None:
    padded = np.full((len(field) * BLOCK, by_life[0].size), padding, field.dtype)
    padded[: len(by_life)] = by_life.reshape(len(by_life), -1)
    rows = padded.reshape(len(field), BLOCK, -1).transpose(0, 2, 1).reshape(len(field), -1)
    field[:, : rows.shape[1]] = rows


@cache
def _block_type(circles: int, hidden_units: int) -> np.dtype[np.void]:
    rows = dict.fromkeys(("x", "y", "heading", "cos", "sin", "last_x", "last_y"), 1)
    rows |= {"circle_x": circles, "circle_y": circles, "hidden": _in_lanes(hidden_units)}
    rows |= {"motor_weights": hidden_units * MOTORS, "motors": MOTORS}
    fields = [(name, "f4", (count * BLOCK,)) for name, count in rows.items()]
    fields += [("radius", "f4", (circles,)), ("fog_scale", "f4", (circles,)), ("agent", "u4", (BLOCK,))]
    return np.dtype(
        [*fields, ("hit_step", "i4", (circles * BLOCK,)), ("lives", "i8"), ("padding", "u1", (_CACHE_LINE - 8,))],
        align=True,
    )


@cache
def _sightings_type(circles: int) -> np.dtype[np.void]:
    """A list of the circles that may matter in this step, over all the lives of a block."""
    entries = (circles * BLOCK + 3 * WIDTH,)
    measures = ("ahead", "left", "radius", "fog_scale", "distance", "brightness", "first", "end")
    fields = [("bits", "u8", (circles * BLOCK // 64,)), *((name, "f4", entries) for name in measures)]
    fields += [(name, "u4", entries) for name in ("slot", "seen", "near")]
    fields += [(name, "f4", (BLOCK,)) for name in ("lit_first", "lit_end")]
    return np.dtype([*fields, *((name, "i8") for name in ("count", "seen_count", "near_count"))], align=True)
