import numpy as np
import pytest

from noctule.arena.evolve import Experiment, evolve
from noctule.arena.mutation import smooth_noise
from noctule.arena.population import Population
from noctule.arena.score import fresh_layouts, score
from noctule.errors import BadInput
from noctule_sim.arena.layouts import random_layouts
from noctule_sim.arena.world import ArenaWorld

QUICK = {
    "paper": {"generations": 6, "life_steps": 300},
    "default": {"generations": 6, "life_steps": 300, "population": 24, "trial_lives": 8},
}


class Killed(Exception):
    pass


def kill_after(generation):
    def report(done, total, status):
        if done == generation:
            raise Killed

    return report


def asked_weights(search, state):
    return np.concatenate([cohort.weights for cohort in search.ask(state, np.random.default_rng(1))])


def test_the_paper_starts_within_one_over_the_root_of_the_fan_in():
    search = Experiment.of(method="paper").search
    weights = asked_weights(search, search.start(np.random.default_rng(0)))
    assert weights.shape == (100, 340)
    assert np.abs(weights[:, :300]).max() == pytest.approx(30**-0.5, rel=0.01)
    assert np.abs(weights[:, 300:]).max() == pytest.approx(10**-0.5, rel=0.01)


def test_the_paper_breeds_five_children_a_parent_with_one_elite_and_a_tenth_mutated():
    parents = np.arange(20, dtype=np.float32)[None, :, None].repeat(340, axis=2) * 2
    children = asked_weights(Experiment.of(method="paper").search, Population(1, parents, {}))
    lineage = np.median(children, axis=1)
    changes = children - lineage[:, None]
    assert np.unique(lineage, return_counts=True)[1].tolist() == [5] * 20
    assert (lineage[0], np.count_nonzero(changes, axis=1).tolist()) == (0, [0] + [34] * 99)
    assert (changes.min(), changes.max()) == pytest.approx((-0.5, 0.5), abs=0.01)


def test_the_paper_keeps_the_best_fifth_in_order():
    search = Experiment.of(method="paper").search
    state = search.start(np.random.default_rng(0))
    cohorts = search.ask(state, np.random.default_rng(1))
    after = search.tell(state, cohorts, [np.arange(64), np.arange(64, 100)])
    assert np.array_equal(after.parents[0], state.parents[0, :79:-1])
    assert after.figures == {"best_fitness": 99, "mean_fitness": 49.5}


def test_the_island_with_the_best_mean_comes_first():
    search = Experiment.of(changes={"islands": 8, "population": 3, "parent_share": 0.67}).search
    state = search.start(np.random.default_rng(0))
    batches = search.ask(state, np.random.default_rng(1))
    weights = np.arange(24, dtype=np.float32).reshape(8, 3, 1)
    scores = np.zeros((8, 3))
    scores[2], scores[5] = [9, 0, 0], [4, 5, 6]
    after = search.tell(state, batches, list(zip(weights, scores, strict=True)))
    assert after.parents[:2, :, 0].tolist() == [[17, 16], [6, 7]]


def test_noise_is_smooth_across_the_retina_and_gentle_on_the_turn():
    noise = smooth_noise(ArenaWorld(), 2000, np.random.default_rng(0))
    by_receptor = np.corrcoef(noise[:, :300:10].T)[0]
    assert by_receptor[1] > 0.6 > 0.1 > by_receptor[29]
    assert noise[:, 302::4].std() / noise[:, 300::4].std() == pytest.approx(0.25, rel=0.05)


def test_a_short_run_of_the_default_method_learns_the_task():
    changes = {"generations": 30, "islands": 2, "population": 128, "life_steps": 4000, "trial_lives": 16}
    evolved = evolve(Experiment.of(changes=changes), seed=0, jobs=1)
    assert score(evolved.agent, lives=64).figures()["mean_fitness"] > 4 > evolved.history[0]["mean_fitness"]


@pytest.mark.parametrize("method", QUICK)
def test_neither_a_kill_nor_the_jobs_change_a_byte_but_the_seed_does(method, tmp_path):
    experiment = Experiment.of("slow-turn", method, QUICK[method])
    whole, other = tmp_path / "whole.json", tmp_path / "other.json"
    first = evolve(experiment, seed=3, jobs=1, out=whole)
    for generation in (1, 5, 6):
        with pytest.raises(Killed):
            evolve(experiment, seed=3, jobs=3, out=other, resume=True, report=kill_after(generation))
    assert evolve(experiment, seed=3, out=other, resume=True).history == first.history
    assert other.read_bytes() == whole.read_bytes()
    assert not np.array_equal(evolve(experiment, seed=4).agent.weights, first.agent.weights)


def test_a_damaged_checkpoint_is_named(tmp_path):
    experiment, out = Experiment.of("default", "paper", QUICK["paper"]), tmp_path / "a.json"
    with pytest.raises(Killed):
        evolve(experiment, out=out, report=kill_after(2))
    checkpoint = tmp_path / "a.json.run" / "checkpoint.npz"
    data = bytearray(checkpoint.read_bytes())
    data[len(data) // 2] ^= 1
    checkpoint.write_bytes(data)
    with pytest.raises(BadInput, match=r"checkpoint\.npz is damaged"):
        evolve(experiment, out=out, resume=True)


def test_scoring_draws_on_none_of_the_streams_of_evolution():
    streams = [np.random.default_rng([0, generation]) for generation in range(5)]
    trained = {life.tobytes() for rng in streams for life in random_layouts(ArenaWorld(), 256, rng).centres}
    scored = {life.tobytes() for batch in range(4) for life in fresh_layouts(ArenaWorld(), 0, batch).centres}
    assert (len(scored), scored & trained) == (1024, set())
