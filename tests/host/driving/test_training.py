"""The parts of training, each against a plain calculation or a known answer."""

from dataclasses import replace

import numpy as np
import pytest

from noctule.driving.drivers.layout import CLASSES, sources_of
from noctule.driving.settings import Training
from noctule.driving.training.actor_critic import advantages, chances_of, draw, policy_slopes
from noctule.driving.training.growth import Demonstration, levels_of, randomly_wired
from noctule.driving.training.perceptron import product
from noctule.driving.training.reward import Ledger, Pay, enter
from noctule.driving.training.student import Student
from noctule.driving.training.teacher import Teacher
from noctule.driving.training.training_rooms import TrainingRooms
from noctule_fw.control.signals import FRUSTRATION
from noctule_sim.sonar.fleet import Fleet
from noctule_sim.spec.physics import Physics
from noctule_sim.spec.robot import Robot
from tests.support.rooms import room_of

ROBOT = Robot()
PAY = Pay(6.0, 5.0, aim_m=1.0, frustrated_m=0.1, wall_m=0.2, right_sonars=np.array([6]), sonars=7)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def inputs(rng):
    return rng.integers(1, 1200, (3000, len(sources_of(ROBOT)))).astype(np.int32)


@pytest.fixture
def teacher(rng):
    return Teacher.blank(ROBOT, rng)


@pytest.fixture
def student(rng, inputs):
    wired = randomly_wired(Student.blank(20, 3), levels_of(inputs, 7), rng)
    wired.weights[0][:] = rng.normal(0, 0.05, (20, 8, 8)) + rng.normal(0, 3, (20, 8, 1))
    return wired


@pytest.mark.parametrize("rows", [0, 1, 8, 13])
def test_a_product_is_numpys(rng, rows):
    left, right = rng.normal(size=(5, rows)).astype(np.float32).T, rng.normal(size=(5, 16)).astype(np.float32)
    assert product(left, right) == pytest.approx(left @ right, abs=1e-5)


@pytest.mark.parametrize("kind", ["teacher", "student"])
def test_a_gradient_foretells_what_a_small_move_does(request, rng, inputs, kind):
    actor = request.getfixturevalue(kind)
    encoded, slopes = actor.encode(inputs[:50]), rng.normal(size=(50, 8)).astype(np.float32)
    for at, gradient in enumerate(actor.backward(actor.forward(encoded), slopes)):
        move = 1e-4 * np.sign(gradient)
        moved = replace(
            actor, weights=[layer + move if at == own else layer for own, layer in enumerate(actor.weights)]
        )
        change = (moved.forward(encoded)[-1] - actor.forward(encoded)[-1]) * slopes
        assert change.sum() == pytest.approx((gradient * move).sum(), rel=0.05) and gradient.any()


def test_rounding_to_four_bits_keeps_nearly_every_choice(student, inputs):
    exact = student.forward(student.encode(inputs))[-1][:, :CLASSES].argmax(axis=1)
    assert np.mean(student.model(ROBOT).totals(inputs).argmax(axis=1) == exact) > 0.8


def test_growth_finds_the_taps_that_random_wiring_misses(teacher, inputs, rng):
    levels = levels_of(inputs, 7)
    labels = (inputs[:, 2] > levels[2, 20]) + 2 * (inputs[:, 9] > levels[9, 10])
    chances = (0.93 * np.eye(CLASSES)[labels] + 0.01).astype(np.float32)
    shown = replace(Demonstration.of(teacher, inputs, levels), chances=chances)
    grown, random = Student.blank(4, 2), randomly_wired(Student.blank(4, 2), levels, rng)
    drawn_taps = random.taps.copy()
    for _ in range(4):
        grown, random = shown.regrown(grown, rewires=True), shown.regrown(random, rewires=False)
    assert sorted(grown.taps[0].tolist()) == [[2, levels[2, 20]], [9, levels[9, 10]]]
    assert shown.divergence(grown) < 0.02 < 0.5 < shown.divergence(random)
    assert (random.taps == drawn_taps).all()


def test_choices_are_drawn_by_their_chances():
    chances = chances_of(np.tile(np.log(np.arange(1, 9, dtype=np.float32)), (280, 1)))
    assert np.bincount(draw(chances, (np.arange(280) + 0.5) / 280)).tolist() == [10, 20, 30, 40, 50, 60, 70]


def test_an_advantage_looks_ahead_only_to_the_end_of_its_run():
    rewards, values = np.array([[1.0], [2], [9]]), np.array([[1.0], [1], [0], [0]])
    assert advantages(rewards, values, np.array([[1], [1], [0]]), 0.5, 0.5).ravel().tolist() == [0.75, 1, 0]


def test_a_choice_is_pushed_by_its_advantage_until_it_has_moved_far():
    drawn, advantage_m = np.array([1, 1, 0.5, 0.5]) / CLASSES, np.array([1, -1, 1, -1])
    slopes = policy_slopes(np.zeros((4, 8), np.float32), np.full(4, 3), drawn, advantage_m, 0)
    assert np.sign(slopes[:, 3]).tolist() == [1, -1, 0, -1] and slopes.sum(axis=1) == pytest.approx(0, abs=1e-6)


def rewards_m(pay, steer_deg, distances_mm):
    """For a step into a new cell, by a seeker, a frustrated one and two wanderers, each with a bearing of 10."""
    rooms = TrainingRooms.of([room_of([], size=(6, 6), start=(1, 1), goal=(5, 1))], ROBOT, Physics())
    fleet = Fleet(rooms.scenery, ROBOT, rooms.draw_runs(4, Training(), np.random.default_rng(0)))
    fleet.bodies["wanders"], fleet.seen.state[:, FRUSTRATION] = [0, 0, 1, 1], [0, 9000, 0, 0]
    fleet.seen.distances_mm[:], fleet.seen.bearing_deg[:] = np.array(distances_mm)[:, None], 10
    ledger = Ledger.blank(2, 4)
    for step in range(2):
        fleet.bodies["cells"] = step
        enter(ledger, step, pay, fleet.bodies, fleet.seen.state, fleet.visits, rooms.ways)
    return ledger.rewards_m(np.full((2, 4), steer_deg))[0]


def test_new_cells_pay_wanderers_and_frustrated_seekers_and_more_beside_a_wall():
    assert rewards_m(PAY, 0, [300, 900, 900, 300]) == pytest.approx([0, 0.1, 0.3, 0.5])


def test_on_open_floor_a_hopeful_seeker_pays_for_steering_amiss():
    assert rewards_m(PAY, 30, [2000] * 4) - rewards_m(PAY, -60, [2000] * 4) == pytest.approx([1, 0, 0, 0])
