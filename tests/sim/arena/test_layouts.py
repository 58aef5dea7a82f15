import numpy as np
import pytest

from noctule_sim.arena.layouts import random_layouts
from noctule_sim.arena.world import ArenaWorld


def layouts_of(**settings):
    return random_layouts(ArenaWorld(**settings), 300, np.random.default_rng(0))


def test_circles_take_different_cells_and_never_the_middle_one():
    layouts = layouts_of()
    places = [set(map(tuple, centres.tolist())) for centres in layouts.centres]
    assert {len(life) for life in places} == {20}
    assert set.union(*places) == {(x, y) for x in range(6, 60, 12) for y in range(6, 60, 12)} - {(30, 30)}
    assert layouts.diameters.tolist() == [0.5] * 10 + [1.0] * 10
    assert np.unique(layouts.starts, axis=0).tolist() == [[30, 30, 0]]


def test_jittered_circles_stay_within_cells_of_their_own():
    centres = layouts_of(placement="jittered").centres
    assert {len(np.unique(life // 12, axis=0)) for life in centres} == {20}
    assert 5.4 < np.abs(centres % 12 - 6).max() <= 5.5


@pytest.mark.parametrize("placement", ["grid", "jittered", "scattered"])
def test_no_agent_starts_on_a_circle_even_in_a_crowd(placement):
    layouts = layouts_of(arena_size=8, placement=placement, start="anywhere")
    distances = np.linalg.norm(layouts.centres - layouts.starts[:, None, :2], axis=2)
    assert np.all(distances > layouts.diameters / 2 + 0.25)
    assert np.all(np.ptp(layouts.starts, axis=0) > 6)
