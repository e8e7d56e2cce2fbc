"""How much error rounding makes unavoidable in one case, measured on the oracle alone."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pagebind.verify.arguments import Case, Scope
from pagebind.verify.closeness import distances, relative_errors, tolerance
from pagebind.verify.faces import Face, Label
from pagebind.verify.makers import Array, Fixed, arrays_in, generator
from pagebind.verify.run import Run

FACTOR = 8  # how many times the oracle's own error ours may be
SAMPLES = 16  # at most: they are drawn only while a number is in doubt
_NEARBY = 2.0**-10

_Numbers = dict[Label, Array]


class Noise:
    """Nothing runs until a number is in doubt."""

    def __init__(self, scope: Scope, oracle: Face, case: Case) -> None:
        self._scope, self._oracle, self._case = scope, oracle, case
        self._nudged = functools.cache(self._run_nudged)
        self._nearby = functools.cache(self._run_nearby)
        self._amplified = functools.cache(self._run_amplified)

    def errors_beyond(self, label: Label, ours: Array, theirs: Array) -> Array:
        """Relative errors against the oracle's float64 result, less as much noise as it takes samples to see."""
        exact, limit = self._exact.get(label, theirs), tolerance(self._case.dtype)
        # Through a saturated function, as in 1 - tanh(x)**2, the error is that of a number near 1.
        floor = limit if self._case.values != "plain" and label[0] == "gradient" else 0.0
        if floor and not label[1].startswith("the gradient of input "):
            # A weight's gradient is that, times an input. There one rounding is allowed.
            floor = max(floor, float(np.finfo(self._case.dtype).eps) * self._largest_input)
        noise = np.zeros(exact.shape)
        for sample in self._samples(label, theirs, exact):
            noise = np.maximum(noise, FACTOR * np.where(np.isfinite(sample), sample, 0.0))
            # With special values, one huge element would excuse the rest.
            excused = floor + (noise.max() if self._case.values in ("plain", "wide") else noise)
            errors = np.where(ours == exact.astype(ours.dtype), 0.0, relative_errors(ours, exact, excused))
            if errors.max() <= limit:
                break
        return errors

    def _samples(self, label: Label, theirs: Array, exact: Array) -> Iterator[Array]:
        """The oracle's own errors. Each costs a run or two, once for all labels."""
        yield distances(theirs, exact)
        # There is no wider result to show the oracle's float64 error, so its float32 error is scaled down.
        scale = np.finfo(self._case.dtype).eps / np.finfo(np.float32).eps
        for number in range(SAMPLES):
            yield distances(self._nudged(number).get(label, theirs), exact)
            single, double = self._nearby(number, "float32"), self._nearby(number, "float64")
            if label in single and label in double:
                yield scale * distances(single[label], double[label])
            if label[0] == "gradient" and label in (amplified := self._amplified(number)):
                yield distances(amplified[label], exact)

    def _numbers(self, dtype: str, move: Callable[[Array], Array] = np.asanyarray) -> _Numbers:
        def move_reals(value: Any) -> Any:
            is_real = isinstance(value, np.ndarray) and value.dtype.kind == "f"
            return np.asarray(move(value)).view(type(value)) if is_real else value

        case, arguments = replace(self._case, dtype=dtype), self._scope.arguments.map(move_reals)
        return Run(self._oracle, self._scope.subject, case, arguments, move_reals).observe().numbers

    @functools.cached_property
    def _largest_input(self) -> float:
        reals = (array for array in arrays_in(self._scope.arguments.positional) if array.dtype.kind == "f")
        return max((float(np.abs(array[np.isfinite(array)]).max(initial=0)) for array in reals), default=0)

    @functools.cached_property
    def _exact(self) -> _Numbers:
        return self._numbers("float64")

    def _run_nudged(self, number: int) -> _Numbers:
        """With the inputs moved by a rounding error, which shows ill-conditioning."""
        random, step = generator(self._case.seed, "nudge", number), np.finfo(self._case.dtype).eps

        def nudge(values: Array) -> Array:
            # Labels stay labels, and an input on a kink stays on it: no repeated or round value moves.
            _, inverse, counts = np.unique(np.abs(values), return_inverse=True, return_counts=True)
            stays = counts[inverse].reshape(values.shape) > 1
            is_round = np.round(values, 3).astype(np.float32) == values.astype(np.float32)
            stays |= is_round & (np.abs(values) < 1024)  # beyond, every float32 is round
            return np.where(stays, values, values * (1 - step * np.floor(3 * random.random(values.shape))))

        return self._numbers(self._case.dtype, nudge)

    def _run_nearby(self, number: int, dtype: str) -> _Numbers:
        """At a point nearby, where the roundings of forward fall otherwise."""
        random = generator(self._case.seed, "nearby", number)

        def move(values: Array) -> Array:
            shares = 0 if isinstance(values, Fixed) else _NEARBY * random.random(values.shape)
            return np.asarray(values * (1 - shares), np.float32).astype(np.float64)

        return self._numbers(dtype, move)

    def _run_amplified(self, number: int) -> _Numbers:
        """Backward is linear, so a gain that is divided out again changes only its roundings."""
        gain = 1 + generator(self._case.seed, "gain", number).random()
        run = Run(self._oracle, self._scope.subject, self._case, self._scope.arguments, gain=gain)
        return {label: array / gain for label, array in run.observe().numbers.items()}
