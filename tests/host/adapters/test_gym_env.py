import runpy
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from noctule import PRETRAINED_MODEL
from noctule.adapters import gym_env
from noctule.driving.drivers.model_driver import model_driver
from noctule.errors import BadInput
from noctule.gcn.file import load_model
from noctule_sim.arena.engine import trace
from noctule_sim.arena.layouts import random_layouts
from noctule_sim.arena.world import ArenaWorld
from noctule_sim.sonar.fleet import Fleet
from noctule_sim.spec.robot import Robot
from tests.support.robots import empty_room

ROOMS, ARENA = "Noctule/Rooms-v0", "Noctule/Arena-v0"
SHORT = [
    (ROOMS, {"rooms": 3, "physics": {"time_limit_s": 2}}),
    (ROOMS, {"rooms": 3, "physics": {"time_limit_s": 2, "people": 1}, "wander": True, "continuous": True}),
    (ARENA, {"physics": {"life_steps": 5}}),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "options"), SHORT)
def test_it_passes_the_checks_of_gymnasium_and_draws_what_moves(name, options):
    env = gymnasium.make(name, render_mode="rgb_array", **options)
    check_env(env.unwrapped)
    env.reset(seed=0)
    before = env.render()
    env.step(np.ones_like(env.action_space.sample()))
    assert 0 < (env.render() != before).mean() < 0.5


@pytest.mark.parametrize(("name", "options"), SHORT)
def test_a_vector_resets_in_the_step_after_an_end_and_a_seed_repeats_it(name, options):
    env = RecordEpisodeStatistics(gymnasium.make_vec(name, 70, **options))

    def play(seed):
        env.action_space.seed(0)
        env.reset(seed=seed)
        return [env.step(env.action_space.sample()) for _ in range(12)]

    steps = play(1)
    assert [step[3].mean() for step in steps] == [0, 0, 0, 0, 1, 0] * 2
    assert not steps[5][1].any()
    assert (steps[10][4]["episode"]["l"] == 5).all()
    assert all(step[0] in env.observation_space for step in steps)
    assert (play(1)[-1][0] == steps[-1][0]).all()
    assert (play(2)[-1][0] != steps[-1][0]).any()


@pytest.mark.parametrize(("name", "options"), SHORT)
def test_a_reset_of_some_leaves_the_others(name, options):
    env, mask = gymnasium.make_vec(name, 70, **options), np.arange(70) % 2 == 0
    env.reset(seed=0)
    before = env.step(env.action_space.sample())[0]
    assert (env.reset(options={"reset_mask": mask})[0][~mask] == before[~mask]).all()
    assert ([env.step(env.action_space.sample()) for _ in range(4)][-1][3] == ~mask).all()


def test_the_arena_shows_and_pays_what_the_engine_does():
    """Weights that give every life full speed ahead, whatever it sees."""
    world = ArenaWorld(arena_size=20, placement="scattered", start="anywhere", life_steps=25)
    weights = np.zeros(world.weight_count, np.float32)
    weights[-40:] = np.tile([10, -10, 0, 0], 10)
    layouts = random_layouts(world, 100, np.random.default_rng(0))
    expected, lives = trace(world, weights, layouts, retinas=True), gymnasium.make_vec(ARENA, 100, world=world).episodes
    retinas = lives.place(np.arange(100), layouts)
    for step in range(25):
        assert np.allclose(retinas, expected.retinas[:, step], atol=1e-4)
        retinas, rewards, *_ = lives.step(np.tile([3, 0], (100, 1)))
        assert (rewards == (expected.hit_steps == step + 1) @ np.repeat([1, -1], 10)).all()
    assert lives.results()["big_hits"].sum() == np.count_nonzero(expected.hit_steps[:, 10:]) > 5


def test_a_good_driver_is_paid_the_way_and_the_goal():
    env = gymnasium.make(ROOMS, world=replace(empty_room((1, 2)), goal=(3, 2)), step_ms=30, continuous=True)
    env.reset(seed=0)
    driver, seen = model_driver(load_model(PRETRAINED_MODEL), Robot()), env.unwrapped.episodes.fleet.seen
    total, info = 0, {}
    while not info:
        _, reward, terminated, _, info = env.step(driver(seen) / 90)
        total += reward
    assert terminated and info["is_success"] and info["outcome"] == "goal"
    assert 6 + 1.5 < total < 6 + 2


def test_the_guard_keeps_one_who_drives_at_a_wall_off_it():
    env = gymnasium.make(ROOMS, world=empty_room(), wander=True, physics={"time_limit_s": 30})
    env.reset(seed=0)
    while not (info := env.step(3)[4]):
        pass
    assert info["outcome"] == "time-out"
    assert env.unwrapped.episodes.fleet.bodies["blocked_ms"] > 0


def test_a_policy_drives_a_score_as_it_drives_the_environment():
    def policy(observations):
        return 6 - observations[:, :7].argmax(axis=1)

    env = gymnasium.make_vec(ROOMS, 4, rooms=3, wander=True, physics={"time_limit_s": 4})
    fleet, (observations, _) = env.episodes.fleet, env.reset(seed=0)
    twin = Fleet(fleet.scenery, Robot(), fleet.bodies.copy())
    twin.seen.state[:] = fleet.seen.state
    twin.run(env.episodes.driver(policy))
    while fleet.seen.running.any():
        observations = env.step(policy(observations))[0]
    assert (twin.bodies["x"] == fleet.bodies["x"]).all()


@pytest.mark.parametrize(
    ("name", "action"), [(ROOMS, -1), (ROOMS, 7), (ROOMS, 0.5), (ROOMS, [1, 2]), (ARENA, [0, np.nan]), (ARENA, 1)]
)
def test_a_bad_action_is_refused(name, action):
    env = gymnasium.make(name, **dict(SHORT[::2])[name]).unwrapped
    env.reset()
    with pytest.raises(BadInput, match="action"):
        env.step(action)


@pytest.mark.parametrize(
    "options", [{"suite": "moon"}, {"split": "all"}, {"rooms": 0}, {"errands": True}, {"physics": {"fog": 1}}]
)
def test_a_bad_option_is_refused(options):
    with pytest.raises(BadInput):
        gymnasium.make(ROOMS, **options)


def test_without_gymnasium_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(ImportError, match="pip install gymnasium"):
        runpy.run_path(gym_env.__file__)


@pytest.mark.parametrize(
    ("name", "options", "sentence"),
    [
        (ROOMS, {"physics": {"peple": 1}}, "^`physics`: there is no key 'peple'"),
        (ARENA, {"physics": {"life_steps": 0}}, "^`physics`: life_steps cannot be 0"),
        (ROOMS, {"step_ms": 0}, "^Noctule/Rooms-v0: step_ms cannot be 0"),
    ],
)
def test_a_refusal_names_the_environment_s_own_keyword(name, options, sentence):
    with pytest.raises(BadInput, match=sentence):
        gymnasium.make(name, **options)


@pytest.mark.parametrize("mask", [[1, 0, 0], [True, False]])
def test_a_reset_mask_has_a_flag_for_each_environment(mask):
    envs = gymnasium.make_vec(ARENA, 3)
    envs.reset(seed=0)
    with pytest.raises(BadInput, match="`reset_mask` takes 3 booleans"):
        envs.reset(options={"reset_mask": np.array(mask)})
