"""Models with random tables, and one that steers by a plain rule."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from noctule.gcn.architecture import Architecture, GrayBit, Matrix, Threshold
from noctule.gcn.model import Model, Sensor, SteeringClass

FAN_DEG = (90, 60, 30, 0, -30, -60, -90)


def random_model(
    seed=0, sensors=3, shape=(4, 3), classes=3, pre=(3, 2), main=(), passes=1, bits=4, merge="sum", gray_share=0.25
):
    rng = np.random.default_rng(seed)

    def cell():
        source = int(rng.integers(sensors))
        if rng.random() < gray_share:
            return GrayBit(source, 70, 6, int(rng.integers(6)))
        return Threshold(source, int(rng.integers(-50, 3000)))

    def layers(sizes):
        return tuple(tuple(tuple(rng.integers(-9, 10, 2).tolist()) for _ in range(size)) for size in sizes)

    matrix = Matrix(tuple(cell() for _ in range(shape[0] * shape[1])), shape[1])
    architecture = Architecture(matrix, classes, layers(pre), layers(main), passes, bits, merge)
    return Model(
        tuple(Sensor(f"s{index}") for index in range(sensors)),
        tuple(SteeringClass(f"c{index}") for index in range(classes)),
        architecture,
        rng.integers(0, 1 << bits, (architecture.table_rows, classes)).astype(np.uint8),
    )


def grown_model(seed=0, sensors=3, neurons=5, taps=4, classes=4, bits=4, carry_shift=0, carry_ms=0):
    rng = np.random.default_rng(seed)
    wiring = np.stack([rng.integers(0, high, (neurons, taps)) for high in (sensors, 3000)], axis=2).tolist()
    architecture = Architecture.grown(wiring, classes, bits, carry_shift, carry_ms)
    scores = rng.integers(0, 1 << bits, (architecture.table_rows, classes)).astype(np.uint8)
    return replace(random_model(sensors=sensors, classes=classes), architecture=architecture, scores=scores)


any_grown_model = st.builds(
    grown_model,
    seed=st.integers(0, 10_000),
    sensors=st.integers(1, 24),
    neurons=st.integers(1, 40),
    taps=st.integers(1, 6),
    classes=st.integers(2, 16),
    bits=st.sampled_from([1, 2, 4]),
    carry_shift=st.integers(0, 3),
)
any_model = any_grown_model | st.builds(
    random_model,
    seed=st.integers(0, 10_000),
    sensors=st.integers(1, 24),
    shape=st.tuples(st.integers(1, 5), st.integers(1, 4)),
    classes=st.integers(2, 16),
    pre=st.lists(st.integers(1, 6), min_size=1, max_size=3),
    main=st.lists(st.integers(1, 2), max_size=2),
    passes=st.integers(1, 4),
    bits=st.sampled_from([1, 2, 4]),
    merge=st.sampled_from(["sum", "vote"]),
)


def random_rows(model, count=6, seed=0):
    rows = np.random.default_rng(seed).integers(1, 4600, (count, len(model.sensors)))
    rows[0, 0] = 32767
    return rows.astype(np.int16)


def rule_model(angles_deg=FAN_DEG):
    """Straight on, and left when the front sonar reads 400 mm or less."""
    architecture = Architecture(Matrix((Threshold(angles_deg.index(0), 400),), 1), 2, (((0, 0),),))
    sensors = tuple(Sensor(f"at{angle}", angle) for angle in angles_deg)
    classes = (SteeringClass("straight", 0), SteeringClass("left", 90))
    return Model(sensors, classes, architecture, np.array([[0, 9], [9, 0]], np.uint8))
