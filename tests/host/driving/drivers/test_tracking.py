"""The incremental kernels against whole recalls, and their gradient against a plain sum."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noctule.driving.drivers.layout import architecture_of, matrix_shapes, sources_of
from noctule.driving.drivers.tracking import follow, in_lanes, new_tracks, new_trail, out_of_lanes, recount, wire
from noctule.driving.training.optimiser import Adam, improve
from noctule.driving.training.policy import Policy
from noctule.gcn.architecture import Architecture, Matrix, Threshold
from noctule.gcn.genome import Genome
from noctule.gcn.recall import class_totals, table_rows
from noctule_sim.spec.robot import Robot

STEPS, ROBOTS, INPUTS = 6, 3, 4


def followed(seed, classes, sizes):
    """Levels repeat, inputs land on them, and one input has no cell."""
    rng = np.random.default_rng(seed)
    matrix = Matrix(tuple(Threshold(int(rng.integers(INPUTS - 1)), int(rng.integers(-4, 4))) for _ in range(12)), 4)
    layers = tuple(tuple(map(tuple, rng.integers(-5, 5, (size, 2)).tolist())) for size in sizes)
    architecture = Architecture(matrix, classes, layers)
    scores = rng.integers(0, 16, (architecture.table_rows, classes)).astype(np.uint8)
    states = rng.integers(-5, 5, (STEPS, ROBOTS, INPUTS)).astype(np.int32)
    wires, tables = wire(architecture, range(INPUTS)), in_lanes(scores)
    tracks = new_tracks(wires, len(tables), ROBOTS)
    trail = new_trail(wires, tracks, STEPS)
    recount(wires, tracks, tables)
    follow(wires, tracks, tables, states, np.ones(ROBOTS, bool), classes, trail, 0)
    return architecture, scores, matrix.encode(states.reshape(-1, INPUTS)), wires, tracks, trail


any_network = st.tuples(st.integers(0, 9999), st.integers(2, 16), st.lists(st.integers(1, 8), min_size=1, max_size=3))


@given(any_network)
def test_following_equals_recall(network):
    architecture, scores, symbols, _, _, trail = followed(*network)
    totals = class_totals(architecture, scores, symbols)
    assert (trail.totals.reshape(len(totals), -1)[:, : architecture.classes] == totals).all()
    assert (trail.winners.ravel() == totals.argmax(axis=1)).all()


@given(any_network)
def test_each_row_gets_the_gradients_of_the_steps_that_read_it(network):
    architecture, scores, symbols, wires, tracks, trail = followed(*network)
    gradients = np.random.default_rng(0).integers(-9, 9, trail.totals.shape).astype(np.float32)
    expected = np.zeros((len(scores), gradients.shape[2]))
    np.add.at(expected, table_rows(architecture.pre_group, symbols), gradients.reshape(len(symbols), 1, -1))
    adam = Adam.of(in_lanes(scores))
    improve(adam, wires, tracks, trail, gradients, np.zeros(gradients.shape[2], np.float32), 1)
    assert np.allclose(10 * out_of_lanes(adam.mean), expected, atol=1e-3)


@pytest.mark.parametrize("classes", [5, 9])
def test_rounding_to_four_bits_keeps_nearly_every_choice(classes):
    robot, rng = Robot(), np.random.default_rng(0)
    genome = Genome((((0, 0), (1, 2), (5, 1)),), (), classes, matrix_shapes(robot)[-1], 4)
    policy = Policy.blank(robot, architecture_of(genome, robot))
    policy.tables[:] = rng.normal(0, 0.05, policy.tables.shape) + rng.normal(0, 3, (policy.tables.shape[1], 1))
    inputs = rng.integers(0, 1200, (500, len(sources_of(robot))))
    rows = table_rows(policy.architecture.pre_group, policy.architecture.matrix.encode(inputs))
    exact = out_of_lanes(policy.tables)[rows].sum(axis=1)[:, :classes].argmax(axis=1)
    assert np.mean(policy.model().decide(inputs) == exact) > 0.8
