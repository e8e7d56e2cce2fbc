"""What is generated for one family's formulas: their kernels, and the same formulas over the table's operations.

The second form can be differentiated again, and takes complex numbers.
"""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np

from pagebind_runtime.compute.kernels import load

from ..core import Tensor, wrap
from ..dtypes import DTypeLike, to_numpy
from ..table import ops


class Family:
    def __init__(self, subpackage: str | None, unit: str) -> None:
        self.kernels = load(subpackage, unit)
        self._composed = f"{(subpackage or '').rpartition('.')[0]}._composed.{unit}"

    def compose(self, name: str, args: Iterable[Any], dtype: DTypeLike, operations: object = ops) -> Any:
        """Numbers become tensors of `dtype`, so that none is rounded to the default dtype."""

        def number(value: Any) -> Tensor:
            return value if isinstance(value, Tensor) else wrap(np.array(value, to_numpy(dtype)))

        return getattr(import_module(self._composed), name)(operations, number, *map(number, args))

    def compose_complex(self, name: str, args: Iterable[Any], dtype: DTypeLike) -> Any:
        from . import complexes  # few programs need it

        promoted = (
            arg.to(dtype) if isinstance(arg, Tensor) and arg._data.dtype.kind != "b" else arg for arg in args
        )
        return self.compose(name, promoted, dtype, complexes)
