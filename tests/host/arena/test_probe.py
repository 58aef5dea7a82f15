import numpy as np
import pytest

from noctule.arena.encounters import first_encounter, observe, pattern
from noctule.arena.laboratory import blind_motion, one_frame_accuracy, psychometric_curve, threshold
from noctule.arena.replay import record_life
from noctule.arena.score import AgentScore, score
from noctule_sim.arena.world import PRESETS, ArenaWorld

CENTRE = np.array([10, 0], np.float32)


def meet(distances, *, hit=False, heading=0.0):
    """An agent on a line through the circle, at these distances from it."""
    poses = np.array([(10 - distance, 0, heading) for distance in distances], np.float32)
    return first_encounter(ArenaWorld(), poses, CENTRE, len(poses) - 1 if hit else 0, is_small=True)


def test_going_back_twice_is_an_oscillation_at_the_distance_of_the_reversals():
    encounter = meet([7, 6, 4, 3, 1.5, 2.5, 1.5, 2, 2.5, 1, 0.4], hit=True)
    assert encounter.distances[encounter.reversals].tolist() == [1.5, 2.5, 1.5, 2.5]
    found = pattern([encounter, meet([6, 4, 2, 4, 6])])
    assert (found.oscillation_rate, found.oscillation_distance) == (0.5, 2)
    assert (found.hit_rate, found.hit_after_oscillation_rate, found.left_after_oscillation_rate) == (0.5, 1, 0)


def test_a_tremor_is_no_oscillation():
    encounter = meet([6, 4, 2, 2.01, 2, 2.01, 2, 2.01, 2])
    assert (encounter.outcome, encounter.oscillates) == ("stayed", False)


def test_only_the_first_stay_that_faces_the_circle_counts():
    assert meet([6, 4, 3, 6, 4, 2, 0.4], hit=True).outcome == "left"
    assert meet([6, 4, 3, 6], heading=np.pi) is None
    assert pattern([]).hit_rate is None


def test_the_sample_agent_oscillates_and_then_leaves_big_circles(agent):
    found = pattern([encounter for encounter in observe(agent) if not encounter.is_small])
    assert found.oscillation_rate > 0.3
    assert found.oscillation_distance == pytest.approx(2, abs=0.3)
    assert found.left_after_oscillation_rate > 0.95


def test_a_blind_charge_hits_as_often_as_geometry_says(charger):
    curve = psychometric_curve(charger.moved(changes={"life_steps": 20}), trials=4000)
    reaches = np.array(curve.diameters)[:, None] / 2 + 0.25
    expected = np.arcsin(reaches / np.linspace(6, 12)).mean(axis=1) / np.radians(30)
    assert curve.hit_rates == pytest.approx(expected, abs=0.02)
    assert curve.threshold is None
    assert blind_motion(charger) == pytest.approx((1, 0))


def test_the_threshold_is_where_the_curve_has_fallen_to_half_of_its_peak():
    assert threshold([0.1, 0.8, 0.6, 0.2] + [0] * 7) == pytest.approx(0.5625)
    assert threshold([0.01] + [0] * 10) is None


def test_one_frame_tells_the_size_only_through_fog():
    assert one_frame_accuracy(ArenaWorld()) > 0.95 > 0.8 > one_frame_accuracy(PRESETS["no-cue"])
    assert one_frame_accuracy(ArenaWorld(small_diameter=1)) == pytest.approx(0.5)


def test_a_score_sums_up_its_lives():
    figures = AgentScore(np.array([10, 10, 6, 8]), np.array([0, 1, 3, 0]), small_circles=10).figures()
    assert figures == pytest.approx(
        {
            "lives": 4,
            "mean_fitness": 7.5,
            "standard_error": 1.5546,
            "small_hits": 8.5,
            "big_hits": 1,
            "perfect_rate": 0.25,
        },
        abs=1e-4,
    )


def test_a_replay_is_the_life_that_was_scored(agent):
    agent = agent.moved(changes={"life_steps": 2000})
    scored = score(agent, lives=300, seed=5, jobs=2).small_hits
    lives = [1, 2, 3, 256, 257, 258, 300]
    replayed = [np.count_nonzero(record_life(agent, life=life, seed=5).hit_steps[0, :10]) for life in lives]
    assert replayed == [scored[life - 1] for life in lives]
    assert len(set(replayed)) > 1
