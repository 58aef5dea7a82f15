"""The incremental kernel against whole recalls."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from noctule.driving.drivers.tracking import follow, in_lanes, new_tracks, wire
from noctule.gcn.architecture import Architecture, Matrix, Threshold
from noctule.gcn.recall import class_totals

STEPS, ROBOTS, INPUTS = 6, 3, 4


@given(st.integers(0, 9999), st.integers(2, 16), st.lists(st.integers(1, 8), min_size=1, max_size=3), st.integers(0, 2))
def test_following_equals_recall(seed, classes, sizes, shift):
    """Levels repeat, inputs land on them, and one input has no cell."""
    rng = np.random.default_rng(seed)
    matrix = Matrix(tuple(Threshold(int(rng.integers(INPUTS - 1)), int(rng.integers(-4, 4))) for _ in range(12)), 4)
    layers = tuple(tuple(map(tuple, rng.integers(-5, 5, (size, 2)).tolist())) for size in sizes)
    architecture = Architecture(matrix, classes, layers)
    scores = rng.integers(0, 16, (architecture.table_rows, classes)).astype(np.uint8)
    wires, tables = wire(architecture, range(INPUTS)), in_lanes(scores)
    tracks, carried = new_tracks(wires, tables, ROBOTS), 0
    for states in rng.integers(-5, 5, (STEPS, ROBOTS, INPUTS)).astype(np.int32):
        follow(wires, tracks, tables, states, np.ones(ROBOTS, bool), classes, shift, shift > 0)
        totals = class_totals(architecture, scores, matrix.encode(states))
        assert (tracks.totals[:, :classes] == totals).all()
        carried = totals + (carried >> shift) * (shift > 0)
        assert (tracks.winners == carried.argmax(axis=1)).all()
