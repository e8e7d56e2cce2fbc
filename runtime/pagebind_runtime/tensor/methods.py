"""The methods of Tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..dtypes import Array
from .graph import record, tracks
from .ops import gradients


class Methods:
    @property
    def requires_grad(self: Any) -> bool:
        return tracks(self)

    @requires_grad.setter
    def requires_grad(self: Any, value: bool) -> None:
        gradients.requires_grad_(self, value)

    requires_grad_ = gradients.requires_grad_
    backward = gradients.backward
    detach = gradients.detach

    def numpy(self: Any) -> Array:
        return np.asarray(self._data)

    def sum(self: Any) -> Any:
        shape = self._data.shape
        return record(self._data.sum(), (self,), lambda grad, _: (np.broadcast_to(grad, shape),))
