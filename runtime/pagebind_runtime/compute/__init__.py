"""The thread pool, memory, SIMD headers and hand-written kernels, over plain arrays."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
