import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from noctule_sim.kernels import lanes
from noctule_sim.kernels.jit import kernel
from noctule_sim.kernels.lanes import load, store


def every_operation(square, out, bits):
    a, b, c = load(square, 0), load(square, 8), load(square, 19)
    store(out, 0, (a + b) * c - 2)
    store(out, 8, 3 / (1 + a * a))
    store(out, 16, lanes.fma(a, b, c))
    store(out, 24, lanes.sqrt(lanes.maximum(a, 0)))
    store(out, 32, lanes.ldexp(lanes.spread(1.5), lanes.floor(b)))
    store(out, 40, lanes.where_positive(c, lanes.minimum(a, b), 7))
    lanes.store_all_negative(bits, 72, a, b)
    lanes.transpose(square, 0)


compiled = kernel(cache=False)(every_operation)


@given(arrays(np.float32, 64, elements=st.integers(-2000, 2000).map(lambda n: np.float32(n / 100)), fill=st.nothing()))
def test_each_instruction_does_what_its_python_body_says(square):
    plain, fast = ((square.copy(), np.zeros(48, np.float32), np.zeros(2, np.uint64)) for _ in range(2))
    every_operation(*plain)
    compiled(*fast)
    assert [array.tolist() for array in fast] == [array.tolist() for array in plain]
