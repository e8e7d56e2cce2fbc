"""How much error rounding makes unavoidable in one case, measured on the oracle alone."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pagebind.verify.arguments import Case, Scope
from pagebind.verify.closeness import distances, relative_errors, tolerance
from pagebind.verify.faces import Face, Label
from pagebind.verify.makers import Array, Fixed, generator
from pagebind.verify.run import Run

_FACTOR = 8  # how many times the oracle's own error ours may be
_SAMPLES = 4
_NEARBY = 2.0**-10

_Numbers = dict[Label, Array]


class Noise:
    """Nothing runs until a number is in doubt."""

    def __init__(self, scope: Scope, oracle: Face, case: Case) -> None:
        self._scope, self._oracle, self._case = scope, oracle, case

    def errors_beyond(self, label: Label, ours: Array, theirs: Array) -> Array:
        """Relative errors against the oracle's float64 result, less the noise."""
        exact = self._exact.get(label, theirs)
        samples = [distances(numbers.get(label, theirs), exact) for numbers in ({}, *self._nudged)]
        # There is no wider result to show the oracle's float64 error, so its float32 error is scaled down.
        scale = np.finfo(self._case.dtype).eps / np.finfo(np.float32).eps
        for single, double in self._nearby:
            if label in single and label in double:
                samples.append(scale * distances(single[label], double[label]))
        noise = _FACTOR * np.max([np.where(np.isfinite(sample), sample, 0.0) for sample in samples], axis=0)
        if self._case.values in ("plain", "wide"):
            noise = noise.max()  # with special values, one huge element would excuse the rest
        if self._case.values != "plain" and label[0] == "gradient":
            # Through a saturated function, as in 1 - tanh(x)**2, the error is that of a number near 1.
            noise = noise + tolerance(self._case.dtype)
        return np.where(ours == exact.astype(ours.dtype), 0.0, relative_errors(ours, exact, noise))

    def _numbers(self, dtype: str, move: Callable[[Array], Array] = np.asanyarray) -> _Numbers:
        def move_reals(value: Any) -> Any:
            is_real = isinstance(value, np.ndarray) and value.dtype.kind == "f"
            return np.asarray(move(value)).view(type(value)) if is_real else value

        case, arguments = replace(self._case, dtype=dtype), self._scope.arguments.map(move_reals)
        return Run(self._oracle, self._scope.subject, case, arguments, move_reals).observe().numbers

    @functools.cached_property
    def _exact(self) -> _Numbers:
        return self._numbers("float64")

    @functools.cached_property
    def _nudged(self) -> list[_Numbers]:
        """With the inputs moved by a rounding error, which shows ill-conditioning."""
        random, step = generator(self._case.seed, "nudge"), np.finfo(self._case.dtype).eps

        def nudge(values: Array) -> Array:
            # Labels stay labels, and an input on a kink stays on it: no repeated or round value moves.
            _, inverse, counts = np.unique(np.abs(values), return_inverse=True, return_counts=True)
            stays = counts[inverse].reshape(values.shape) > 1
            is_round = np.round(values, 3).astype(np.float32) == values.astype(np.float32)
            stays |= is_round & (np.abs(values) < 1024)  # beyond, every float32 is round
            return np.where(stays, values, values * (1 - step * np.floor(3 * random.random(values.shape))))

        return [self._numbers(self._case.dtype, nudge) for _ in range(_SAMPLES)]

    @functools.cached_property
    def _nearby(self) -> list[tuple[_Numbers, _Numbers]]:
        """In both dtypes at points nearby, where the oracle's roundings fall otherwise."""

        def at(point: int, dtype: str) -> _Numbers:
            random = generator(self._case.seed, "nearby", point)

            def move(values: Array) -> Array:
                shares = 0 if isinstance(values, Fixed) else _NEARBY * random.random(values.shape)
                return np.asarray(values * (1 - shares), np.float32).astype(np.float64)

            return self._numbers(dtype, move)

        return [(at(point, "float32"), at(point, "float64")) for point in range(_SAMPLES)]
