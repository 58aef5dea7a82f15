"""The array types that all packages share. It loads no numba."""

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Integers = NDArray[np.int32]
Singles = NDArray[np.float32]
Unsigned = NDArray[np.uint32]
