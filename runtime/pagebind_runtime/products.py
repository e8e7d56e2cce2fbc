"""The one place where matrices are multiplied."""

import numpy as np

from .dtypes import Array
from .quiet import quiet


def matmul(a: Array, b: Array) -> Array:
    """`a @ b` with NumPy's rules, for arrays of one dtype and any strides. The result is a new array."""
    if a.ndim > 2 and b.ndim == 2 and a.size:
        # One large product, where NumPy would make a small one for each leading index.
        return matmul(a.reshape(-1, a.shape[-1]), b).reshape(*a.shape[:-1], b.shape[1])
    return np.asarray(quiet().run(np.matmul, a, b))
