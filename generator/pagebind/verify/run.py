"""Runs one case on one side, and notes all that can be seen of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pagebind.verify.arguments import Arguments, Case
from pagebind.verify.faces import Face, InexpressibleError, Label
from pagebind.verify.makers import Array, Deferred, Fixed, arrays_in, generator, map_leaves
from pagebind.verify.subjects import Subject


@dataclass
class Outcome:
    facts: dict[Label, str] = field(default_factory=dict)
    """What must be equal."""
    numbers: dict[Label, Array] = field(default_factory=dict)
    """What must be close."""
    refusal: Exception | None = None
    backward_failure: Exception | None = None


def strided(array: Array) -> Array:
    """The same values, with the axes in reverse order in memory and a gap after each element."""
    storage = np.zeros((*array.shape[::-1], 2), array.dtype)
    view: Array = storage[..., 0].T
    view[...] = array
    return view


class Run:
    """A module or function of one side, set up for one case."""

    def __init__(
        self,
        face: Face,
        subject: Subject,
        case: Case,
        arguments: Arguments,
        nudge: Callable[[Array], Array] = np.asarray,
        gain: float = 1.0,
    ) -> None:
        """`nudge` may move the state and the output's gradient, and `gain` scales the latter."""
        self._face, self._subject, self._case, self._arguments = face, subject, case, arguments
        self._nudge, self._gain = nudge, gain
        self.outcome = Outcome()
        self.module: Any = None
        self._inputs: list[Any] = []
        self._leaves: dict[str, Any] = {}

    def observe(self) -> Outcome:
        try:
            self.construct()
            self.load_state()
        except InexpressibleError:
            raise
        except Exception as error:
            self.outcome.refusal = error
            return self.outcome
        return self.call()

    def construct(self) -> None:
        if not self._subject.is_module:
            return
        face = self._face
        options = map_leaves(self._option, dict(self._arguments.options))
        self.module = face.construct(self._subject, self._case, options)

    def state(self) -> dict[str, Any]:
        if self.module is None:
            return {}
        return {**self._face.parameters(self.module), **self._face.buffers(self.module)}

    def load_state(self) -> None:
        """Notes the module as it was built, and gives it state that depends only on the case."""
        if self.module is None:
            return
        face, facts = self._face, self.outcome.facts
        parameters, buffers = face.parameters(self.module), face.buffers(self.module)
        facts |= face.describe(self.module)
        facts["state", "parameters"] = ", ".join(self._described(*item) for item in parameters.items())
        facts["state", "buffers"] = ", ".join(self._described(*item) for item in buffers.items())
        given = arrays_in(dict(self._arguments.options))
        for name, tensor in {**parameters, **buffers}.items():
            current = face.array(tensor)
            if current.dtype.kind != "f" or any(np.array_equal(current, array) for array in given):
                continue
            noise = generator(self._case.seed, name).random(current.shape)
            if name in buffers:
                values = current + noise
            else:
                values = (2 * noise - 1) * math.sqrt(3 / max(1, math.prod(current.shape[1:])))
            moved = self._nudge(np.asarray(values, np.float32).astype(np.float64))
            tensor.detach().copy_(face.tensor(moved.astype(current.dtype)))

    def _described(self, name: str, tensor: Any) -> str:
        array = self._face.array(tensor)
        return f"{name} {array.dtype}{list(array.shape)}{' with gradient' * tensor.requires_grad}"

    def call(self) -> Outcome:
        """Calls, then differentiates. It may be repeated."""
        self.outcome = outcome = Outcome(facts=dict(self.outcome.facts))
        if not (self._arguments.positional or self._arguments.keywords):
            return outcome
        self._inputs, self._leaves = [], {}
        given = self._arguments
        try:
            positional, keywords = map_leaves(self._input, (given.positional, dict(given.keywords)))
            arguments = Arguments({}, given.method, positional, keywords)
            result = self._face.call(self._subject, self._case, self.module, arguments)
        except InexpressibleError:
            raise
        except Exception as error:
            outcome.refusal = error
            return outcome
        outputs = dict(self._flattened("output", result))
        self._note(outputs)
        if self._case.style != "arrays" and self._case.values not in ("infinite", "nan"):
            try:
                self._differentiate(outputs)
            except Exception as error:
                outcome.backward_failure = error
        return outcome

    def _typed(self, array: Array) -> Array:
        return np.array(array, self._case.dtype if array.dtype.kind == "f" else None, order="C")

    def _option(self, value: Any) -> Any:
        if isinstance(value, Deferred):
            return self._face.resolve(value)
        return self._face.tensor(self._typed(value)) if isinstance(value, np.ndarray) else value

    def _input(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return self._option(value)
        array = strided(self._typed(value)) if self._case.strided else self._typed(value)
        given: Any = array if self._case.style == "arrays" else self._face.tensor(array)
        if given is not array and array.dtype.kind == "f" and not isinstance(value, Fixed):
            self._leaves[f"input {len(self._inputs)}"] = given.requires_grad_()
            options = {**self._arguments.options, **self._arguments.keywords}
            if options.get("inplace") or self._subject.name.endswith("_"):
                given = given.clone()
        self._inputs.append(given)
        return given

    def _flattened(self, name: str, result: Any) -> Iterator[tuple[str, Any]]:
        parts = self._face.parts(result)
        if parts is not None:
            for index, part in enumerate(parts):
                yield from self._flattened(f"{name}[{index}]", part)
        elif result is not None:
            yield name, result

    def _array(self, value: Any) -> Array:
        return self._face.array(value) if hasattr(value, "detach") else np.array(value)

    def _note(self, outputs: Mapping[str, Any]) -> None:
        arrays = {name: self._array(value) for name, value in outputs.items()}
        forms = (f"{name} {array.dtype}{list(array.shape)}" for name, array in arrays.items())
        facts, numbers = self.outcome.facts, self.outcome.numbers
        facts["output", "the result's form"] = ", ".join(forms)
        is_tensor = self._case.style != "arrays"
        shaped = {name: value for name, value in outputs.items() if hasattr(value, "shape")}
        strays = (name for name, value in shaped.items() if hasattr(value, "detach") != is_tensor)
        facts["output", "results that are not of the inputs' kind, Tensor or array"] = ", ".join(strays)
        numbers |= {("output", name): array for name, array in arrays.items()}
        for place, given in enumerate(self._inputs):
            numbers["output", f"input {place} after the call"] = self._array(given)
        for name, tensor in self.state().items():
            numbers["state", f"{name} after the call"] = self._array(tensor)

    def _differentiate(self, outputs: Mapping[str, Any]) -> None:
        face, leaves = self._face, dict(self._leaves)
        if self.module is not None:
            leaves |= face.parameters(self.module)
        seeds = []
        for name, output in outputs.items():
            if getattr(output, "requires_grad", False):
                array = self.outcome.numbers["output", name]
                weights = self._nudge(output_weights(self._case, name, array.shape))
                weights = np.asarray(self._gain * weights, array.dtype)
                seeds.append((output, face.tensor(strided(weights) if self._case.strided else weights)))
        if len(seeds) == 1 and self._case.strided:
            seeds[0][0].backward(seeds[0][1])
        elif seeds:
            total: Any = sum((output * weights).sum() for output, weights in seeds)
            total.backward()
        for name, leaf in leaves.items():
            gradient = np.zeros_like(face.array(leaf)) if leaf.grad is None else face.array(leaf.grad)
            self.outcome.numbers["gradient", f"the gradient of {name}"] = gradient
            leaf.grad = None


def output_weights(case: Case, name: str, shape: tuple[int, ...]) -> Array:
    """The gradient that backward starts from: of either sign, never near 0, and exact in both dtypes."""
    noise = generator(case.seed, name).random(shape)
    return np.asarray(np.where(noise < 0.3, -0.5 - noise, 0.2 + noise), np.float32).astype(np.float64)
