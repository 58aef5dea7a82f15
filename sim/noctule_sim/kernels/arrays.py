"""The array types that all packages share. It loads no numba."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int32]
