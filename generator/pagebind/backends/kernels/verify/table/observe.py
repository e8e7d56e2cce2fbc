"""Runs one case in one library, and keeps all that it gave as plain data."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pagebind.backends.kernels.verify.table.operands import Raw, arguments, evaluated, in_kind, is_inexact
from pagebind.backends.kernels.verify.table.subjects import FULL_DTYPES, Case, TableSubject
from pagebind.verify.faces import Label
from pagebind.verify.makers import Array, Deferred, Fixed, generator, map_leaves

Move = Callable[[int, Array], Array]
"""Changes the real input at a place, after it has been rounded to the case's dtype. It is then float64."""


@dataclass
class Outcome:
    refusal: Exception | None = None
    facts: dict[Label, str] = field(default_factory=dict)
    numbers: dict[Label, Array] = field(default_factory=dict)
    epsilons: dict[Label, float] = field(default_factory=dict)
    """Of the dtype that the numbers had."""
    failures: dict[Label, Exception] = field(default_factory=dict)
    """Of backward passes."""

    @property
    def recorded(self) -> dict[str, Array]:
        outputs = self.outputs.items()
        return {name: array for name, array in outputs if self.facts.get(("gradient", name)) == "is recorded"}

    @property
    def outputs(self) -> dict[str, Array]:
        return {name: array for (_, name), array in self.numbers.items() if name.startswith("output")}


@functools.lru_cache(256)
def weights(name: str, shape: tuple[int, ...]) -> Array:
    """Unequal, so that a number in the wrong place shows."""
    return np.asarray(generator("weights", name).uniform(0.5, 2, shape))


_arguments = functools.lru_cache(64)(arguments)


class Observer:
    def __init__(self, library: Any, subject: TableSubject, case: Case, seed: int, move: Move | None = None):
        self._library, self._subject, self._case, self._seed, self._move = library, subject, case, seed, move
        self._inputs: list[Any] = []
        self._leaves: dict[int, Any] = {}
        self._recorded: dict[str, Any] = {}
        self._outcome = Outcome()

    def observe(self, derivatives: int = 1, gain: float = 1.0) -> Outcome:
        """With gradients up to an order, unless an output is not finite. `gain` scales the first upstream gradient."""
        self._gain = gain
        case, outcome = self._case, self._outcome
        self._records = bool(derivatives) and case.dtype in FULL_DTYPES and case.spelling.manner != "out"
        given = _arguments(case.call, self._seed)
        try:
            args, keywords = map_leaves(self._converted, given)
            self._note("output", self._result(args, keywords))
        except Exception as error:
            return Outcome(error)
        for place, tensor in enumerate(self._inputs):
            self._note(f"input {place} afterwards", tensor.detach())
        if self._recorded and all(np.isfinite(array).all() for array in outcome.outputs.values()):
            for order in range(1, derivatives + 1):
                try:
                    self._differentiate(order)
                except (RuntimeError, NotImplementedError) as error:
                    outcome.failures["gradient", _ORDERS[order]] = error
        return outcome

    def _result(self, args: list[Any], keywords: dict[str, Any]) -> Any:
        section, spelling, library = self._subject.section, self._case.spelling, self._library
        if section.stands_for and library.__name__ == "torch":
            return evaluated(section.stands_for, {"lib": library})(*args, **keywords)
        result = spelling.call(library, args, keywords)
        names = {"result": result, "args": args, "lib": library}
        return evaluated(section.then, names) if section.then else result

    def _converted(self, value: Any) -> Any:
        if isinstance(value, Deferred):
            found = functools.reduce(getattr, value.path, self._library)
            return found if value.args is None else found(*value.args, **value.kwargs)
        if isinstance(value, np.ndarray):
            self._inputs.append(self._tensor(value))
            return self._inputs[-1]
        return value.value if isinstance(value, Raw) else value

    def _tensor(self, array: Array) -> Any:
        """Not a leaf, so that it may be written to."""
        library, dtype, place = self._library, self._case.dtype, len(self._inputs)
        is_complex = array.dtype.kind == "c"
        if not is_inexact(array):
            return self._laid_out(library.from_numpy(np.array(array)))
        if is_complex:
            dtype = "complex128" if dtype == "float64" else "complex64"
        tensor = library.from_numpy(np.array(array if is_complex else in_kind(array, dtype)))
        tensor = tensor.to(getattr(library, dtype))
        if self._move:
            wide = tensor.to(library.complex128 if is_complex else library.float64).numpy()
            tensor = library.from_numpy(
                np.array(wide if isinstance(array, Fixed) else self._move(place, wide))
            )
        if self._records and not isinstance(array, Fixed):
            self._leaves[place] = tensor.requires_grad_()
        return self._laid_out(tensor)

    def _laid_out(self, tensor: Any) -> Any:
        if not (self._case.strided and tensor.dim()):
            return tensor.clone()
        backwards = list(reversed(range(tensor.dim())))
        return self._library.stack([tensor.permute(backwards)] * 2, -1)[..., 1].permute(backwards)

    def _note(self, name: str, value: Any) -> None:
        library, outcome = self._library, self._outcome
        label: Label = ("gradient" if name.startswith("the ") else "output", name)
        if isinstance(value, tuple | list):
            outcome.facts[label] = f"{len(value)} items"
            for place, item in enumerate(value):
                self._note(f"{name}[{place}]", item)
        elif isinstance(value, library.Tensor):
            outcome.facts[label] = f"{str(value.dtype).rpartition('.')[2]}{list(value.shape)}"
            value = library.view_as_real(value.resolve_conj()) if value.is_complex() else value
            if name.startswith("output"):
                outcome.facts["gradient", name] = "is recorded" if value.requires_grad else "is not recorded"
                self._recorded |= {name: value} if value.requires_grad else {}
            if value.is_floating_point():
                outcome.epsilons[label] = library.finfo(value.dtype).eps
                value = value.detach().double()
            outcome.numbers[label] = np.array(value.resolve_neg().numpy())
        elif isinstance(value, float | np.ndarray):
            outcome.numbers[label] = np.array(value)
            outcome.epsilons[label] = np.finfo(float).eps
        else:
            outcome.facts[label] = repr(value).replace(f"{library.__name__}.", "").replace("torch.", "")

    def _differentiate(self, order: int) -> None:
        """The second order is of the squared outputs, so that a linear operation has one too."""
        if not self._leaves:
            return
        terms = {name: value**order for name, value in self._recorded.items()}
        found = self._gradients(terms, keeps_graph=order > 1, gain=self._gain)
        if order > 1:
            pairs = ((str(place), grad) for place, grad in found.items() if grad.requires_grad)
            terms = {
                name: self._library.view_as_real(g.resolve_conj()) if g.is_complex() else g
                for name, g in pairs
            }
            found = self._gradients(terms, keeps_graph=False)
        for place, grad in found.items():
            self._note(f"{_ORDERS[order]} of input {place}", grad)

    def _gradients(self, terms: dict[str, Any], *, keeps_graph: bool, gain: float = 1.0) -> dict[int, Any]:
        library, leaves = self._library, list(self._leaves.values())
        grads = [None] * len(leaves)
        if terms:
            grads = library.autograd.grad(
                list(terms.values()),
                leaves,
                [self._upstream(*term, gain) for term in terms.items()],
                retain_graph=True,
                create_graph=keeps_graph,
                allow_unused=True,
            )
        triples = zip(self._leaves, leaves, grads, strict=True)
        return {place: library.zeros_like(leaf) if grad is None else grad for place, leaf, grad in triples}

    def _upstream(self, name: str, value: Any, gain: float) -> Any:
        return self._library.from_numpy(np.array(gain * weights(name, tuple(value.shape)))).to(value.dtype)


GRADIENT, SECOND_DERIVATIVE = "the gradient", "the second derivative"
_ORDERS = {1: GRADIENT, 2: SECOND_DERIVATIVE}
