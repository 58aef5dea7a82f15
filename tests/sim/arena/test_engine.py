import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noctule_sim.arena.engine import live, trace
from noctule_sim.arena.layouts import Layouts, random_layouts
from noctule_sim.arena.world import PRESETS, ArenaWorld
from tests.sim.arena import reference

# These share one compiled engine. Crowded arenas make circles hide each other.
worlds = st.builds(
    ArenaWorld,
    arena_size=st.sampled_from([12, 25, 60]),
    placement=st.sampled_from(["grid", "jittered", "scattered"]),
    start=st.sampled_from(["centre", "turned", "anywhere"]),
    agent_diameter=st.sampled_from([0, 0.5, 1.2]),
    receptors=st.sampled_from([1, 7, 30, 90]),
    field_of_view_deg=st.sampled_from([5, 60, 170]),
    fog_distance=st.sampled_from([1, 15, 100]),
    fog=st.sampled_from(["normal", "swapped", "removed"]),
    max_speed=st.sampled_from([0.5, 1, 8]),
    max_turn_rad=st.sampled_from([0.05, 0.3, 3.14]),
    life_steps=st.just(150),
)


def random_weights(world, rng, agents=1, spread=1.5):
    return rng.normal(0, spread, (agents, world.weight_count)).astype(np.float32)


def straight_ahead(world):
    weights = np.zeros(world.weight_count, np.float32)
    weights[-4 * world.hidden_units :] = np.tile([100, -100, 0, 0], world.hidden_units)
    return weights


def placed(*circles, start=(30, 30, 0)):
    """One layout of circles, each (x, y, diameter)."""
    circles = np.array(circles, np.float32)
    return Layouts(circles[None, :, :2], np.array([start], np.float32), circles[:, 2])


def check_each_step(world, seed, spread=1.5):
    """Lives are chaotic, so the reference starts every step from where the engine stood. Gives the hits."""
    rng = np.random.default_rng(seed)
    weights, layouts = random_weights(world, rng, spread=spread), random_layouts(world, 1, rng)
    life = trace(world, weights, layouts, retinas=True)
    poses, retinas, hit_steps = (life.poses[0].astype(float), life.retinas[0, :-1].astype(float), life.hit_steps[0])
    before, after, steps = poses[:-1], poses[1:], np.arange(1, world.life_steps + 1)[:, None]
    radii = np.where((hit_steps > 0) & (hit_steps < steps), 0, layouts.diameters / 2).astype(float)

    # A ray within rounding of a circle's edge may go either way.
    assert np.sum(np.abs(reference.see(world, before, layouts.centres, radii) - retinas) > 1e-5) <= 1

    error = reference.move(world, weights.repeat(len(before), axis=0), before, retinas) - after
    assert np.abs(error[:, :2]).max() < 1e-4 * max(1, world.max_speed * world.max_turn_rad)
    assert np.abs((error[:, 2] + math.pi) % math.tau - math.pi).max() < 1e-4

    gaps = reference.gaps(world, before, after, layouts.centres, radii)
    is_clear_cut = (radii > 0) & (np.abs(gaps) > 1e-5)
    assert np.array_equal((gaps < 0)[is_clear_cut], (hit_steps == steps)[is_clear_cut])
    return np.count_nonzero(hit_steps)


@given(worlds, st.integers(0, 2**32))
def test_each_step_matches_the_plain_version(world, seed):
    check_each_step(world, seed)


@pytest.mark.parametrize("preset", PRESETS)
def test_each_step_of_a_shrunken_preset_matches_the_plain_version(preset):
    world = PRESETS[preset].model_copy(update={"life_steps": 1000, "arena_size": 20})
    assert sum(check_each_step(world, seed, spread=0.5) for seed in range(12)) > 0


def test_another_shape_of_network_and_arena_matches_too():
    world = ArenaWorld(hidden_units=3, grid_cells=8, arena_size=20, small_circles=30, big_circles=30, life_steps=400)
    assert sum(check_each_step(world, seed) for seed in range(6)) > 5


def test_a_life_is_the_same_alone_traced_or_in_a_crowd():
    world, rng = ArenaWorld(arena_size=15, life_steps=300), np.random.default_rng(0)
    weights, layouts = random_weights(world, rng, agents=50), random_layouts(world, 1101, rng)
    agents = rng.integers(50, size=len(layouts))
    crowd = live(world, weights, layouts, agents)
    assert crowd.shape == (1101, 20)
    chosen = [*range(0, 1101, 37), 63, 64, 1023, 1024, 1100]
    alone = [trace(world, weights[agents[life]], layouts[life : life + 1]).hit_steps[0] for life in chosen]
    assert np.array_equal(alone, crowd[chosen])
    assert np.count_nonzero(alone) > 20


def test_a_near_small_circle_is_as_wide_as_a_far_big_one_but_brighter():
    world = ArenaWorld(life_steps=1)
    small, big = (
        trace(world, straight_ahead(world), placed(circle), retinas=True).retinas[0, 0]
        for circle in [(33, 30, 0.5), (36, 30, 1.0)]
    )
    assert np.flatnonzero(small).tolist() == np.flatnonzero(big).tolist() == [13, 14, 15, 16]
    assert (small.max(), big.max()) == pytest.approx((1 - 3 / 15, 1 - 6 / 15))


def test_swapped_fog_gives_a_small_circle_the_very_image_of_a_big_one():
    normal, swapped = ArenaWorld(life_steps=1), ArenaWorld(life_steps=1, fog="swapped")
    big = trace(normal, straight_ahead(normal), placed((36, 32, 1.0)), retinas=True).retinas[0, 0]
    small = trace(swapped, straight_ahead(normal), placed((33, 31, 0.5)), retinas=True).retinas[0, 0]
    assert small == pytest.approx(big)
    assert 0 < np.flatnonzero(big).max() < 15


def test_a_fast_agent_cannot_jump_over_a_circle():
    world = ArenaWorld(max_speed=10, life_steps=2)
    layouts = placed((35, 30.49, 0.5), (45, 30.51, 0.5), (47, 29.26, 1.0))
    assert live(world, straight_ahead(world), layouts).tolist() == [[1, 0, 2]]


def test_the_agent_slides_along_a_wall():
    world = ArenaWorld(life_steps=20)
    poses = trace(world, straight_ahead(world), placed((6, 6, 1), start=(59, 30, math.pi / 4))).poses[0]
    assert poses[-1] == pytest.approx([59.75, 30 + 10 * math.sqrt(0.5), math.pi / 4], abs=1e-3)


def test_weights_of_another_network_are_refused():
    with pytest.raises(ValueError, match="340 weights"):
        live(ArenaWorld(), np.zeros(339, np.float32), placed((6, 6, 1)))
