"""Turns a case into the values that both sides are given."""

from __future__ import annotations

import builtins
import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from types import CodeType
from typing import Any, Literal, TypeAlias

import numpy as np

from pagebind.model.diagnostics import InputError, suggestion
from pagebind.semantics.verification import Call, Snippet
from pagebind.verify.makers import MAKER_NAMES, Deferred, Makers, Values, arrays_in, generator, map_leaves
from pagebind.verify.subjects import Subject

Size: TypeAlias = int | tuple[int, ...]
Style = Literal["tensors", "arrays", "positional", "keywords"]
Damage = Literal["an axis more", "an axis fewer", "a longer last axis"]
FREE_SHAPE = "S"

_BUILTINS = "abs all any bool float int isinstance len list max min range reversed str sum tuple zip"
_CONSTANTS: dict[str, Any] = {name: getattr(builtins, name) for name in _BUILTINS.split()}
_CONSTANTS |= {"inf": math.inf, "nan": math.nan, "math": math, "np": np}
_CONSTANTS |= {"nn": Deferred(("nn",)), "F": Deferred(("nn", "functional"))}


@dataclass(frozen=True, kw_only=True)
class Case:
    call: Call
    seed: tuple[int, int]
    """Of the run, and of the case's data."""
    options: Mapping[str, Snippet] = field(default_factory=dict)
    sizes: Mapping[str, Size] = field(default_factory=dict)
    """Free dimensions. The others are drawn."""
    dtype: str = "float64"
    values: Values = "plain"
    strided: bool = False
    training: bool = True
    style: Style = "tensors"
    damage: tuple[int, Damage] | None = None
    """What is wrong with the shape of one input."""
    must_refuse: bool = False
    thorough: bool = False
    """Worth the many runs that statistics take."""


@dataclass(frozen=True)
class Arguments:
    """Floating-point arrays are float64 here, with values that the case's dtype holds exactly."""

    options: Mapping[str, Any]
    method: str
    positional: tuple[Any, ...]
    keywords: Mapping[str, Any]

    def map(self, convert: Callable[[Any], Any]) -> Arguments:
        options, positional, keywords = map_leaves(convert, (self.options, self.positional, self.keywords))
        return replace(self, options=options, positional=positional, keywords=keywords)


class UnmakeableError(InputError):
    """The notation cannot make this case's inputs, as when a size comes out negative."""


@functools.cache
def _compiled(text: str) -> CodeType:
    return compile(f"[{text}]", "<verify>", "eval")


class Scope:
    """The names that the snippets of one case see. Each is evaluated once, when it is first read."""

    def __init__(self, subject: Subject, case: Case, compute: Callable[[Deferred], Any]) -> None:
        self.subject, self.case = subject, case
        self.sizes: dict[str, Size] = {}
        self._compute = compute
        self._signature = subject.signature_of(case.call.method)
        self._given = {**subject.base_options, **case.options, **case.call.keywords}
        self._values: dict[str, Any] = {}
        self._reading: list[str] = []

    @functools.cached_property
    def arguments(self) -> Arguments:
        positional = list(self._positional)
        taken = () if self.subject.is_module else self._signature.names[: len(positional)]
        given = {name: self._given_value(name) for name in self._given if name not in taken}
        if self.case.damage:
            place, damage = self.case.damage
            positional[place] = _damaged(positional[place], damage)
            self._name(positional)
        options = {}
        if self.subject.is_module:
            keywords = self.case.call.keywords
            names = (name for name in given if name not in keywords or self._is_option(name))
            options = {name: given.pop(name) for name in list(names)}
        return Arguments(options, self.case.call.method, tuple(positional), given).map(self._rounded)

    @property
    def largest(self) -> int:
        return max((array.size for array in self._inputs), default=0)

    @property
    def _inputs(self) -> list[Any]:
        return arrays_in((self.arguments.positional, self.arguments.keywords))

    def holds(self, condition: Snippet | None, **facts: object) -> bool:
        """Whether a `when` or `random` condition holds. One that does not apply to the case does not."""
        self._values |= facts
        try:
            return condition is None or bool(self._evaluate(condition, "")[0])
        except UnmakeableError:
            return False

    def _is_option(self, name: str) -> bool:
        return self.subject.is_option(name, self.case.call)

    def _rounded(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = np.asarray(value)
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            return value.astype(self.case.dtype).astype(np.float64)
        return value

    @functools.cached_property
    def _positional(self) -> tuple[Any, ...]:
        values: list[Any] = []
        for snippet in self.case.call.positional:
            values += self._evaluate(snippet, str(len(values)))
            self._name(values)
        return tuple(values)

    def _name(self, positional: list[Any]) -> None:
        """Lets later snippets read these arguments, except one that has the name of a module's option."""
        hidden = self.subject.options if self.subject.is_module else ()
        named = zip(self._signature.names, positional, strict=False)
        self._values |= {name: value for name, value in named if name not in hidden}

    def _given_value(self, name: str) -> Any:
        if name not in self._values:
            snippet = self._given[name]
            if name in self._reading:
                raise InputError.at(snippet.position, f"{name} depends on itself")
            self._reading.append(name)
            try:
                (self._values[name],) = self._evaluate(snippet, name)
            finally:
                self._reading.pop()
        return self._values[name]

    def _evaluate(self, snippet: Snippet, stream: str) -> list[Any]:
        wanted = MAKER_NAMES & snippet.called  # unless it is called, `positive` or `mask` is an argument
        names = {name: self._read(name, snippet) for name in snippet.names if name not in wanted}
        if wanted:
            makers = Makers(generator(self.case.seed, stream), self._values_for(stream), self._kinks())
            names |= {name: getattr(makers, name) for name in wanted}
        try:
            values: list[Any] = eval(_compiled(snippet.text), {"__builtins__": {}, **names})
        except Exception as error:
            message = f"{self.subject.name}: cannot evaluate {snippet.text}: {error}"
            raise UnmakeableError.at(snippet.position, message) from error
        return values

    def _values_for(self, stream: str) -> Values:
        """Data may be infinite or NaN. Weights, which a function takes after its data, never are."""
        is_data = stream.isdecimal() if self.subject.is_module else stream == "0"
        return self.case.values if is_data or self.case.values not in ("infinite", "nan") else "plain"

    def _kinks(self) -> list[float]:
        """A function tends to bend at the value of an option."""
        if self.case.values != "edges":
            return []
        texts = (snippet.text for snippet in self._given.values())
        numbers = [float(text) for text in texts if text.lstrip("-").replace(".", "", 1).isdecimal()]
        return [sign * number for number in numbers for sign in (1, -1)]

    def _read(self, name: str, user: Snippet) -> Any:
        if name in self._values:
            return self._values[name]
        if name in self._given:
            return self._given_value(name)
        if parameter := self.subject.options.get(name) or self._signature.get(name):
            if parameter.default is None:
                raise UnmakeableError.at(user.position, f"{self.subject.name}: {name} has no value yet")
            text = parameter.default.text
            return self._evaluate(Snippet.from_toml(text, user.position), name)[0] if name != text else None
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name.isupper():
            return self._size(name)
        facts: dict[str, Callable[[], Any]] = {
            "space": lambda: self._space,
            "computed": lambda: self._compute,
            "training": lambda: self.case.training,
            "values": lambda: self.case.values,
            "single": lambda: self.case.dtype == "float32",
            "damaged": lambda: self.case.damage is not None,
            "empty": lambda: any(array.size == 0 for array in self._inputs),
            "method": lambda: self.case.call.method,
        }
        if name in facts:
            return facts[name]()
        known = [*self.subject.options, *self._signature.names, *facts, *MAKER_NAMES, *_CONSTANTS]
        message = f"{self.subject.name}: unknown name {name!r}{suggestion(name, known)}"
        # A condition that is inherited with `like` may name a parameter that only its own entry has.
        is_inherited = self.subject.own is None or bool(self.subject.own.like)
        raise (UnmakeableError if is_inherited else InputError).at(user.position, message)

    def _size(self, name: str) -> Size:
        if name not in self.sizes:
            self.sizes[name] = self.case.sizes[name] if name in self.case.sizes else self._drawn(name)
        return self.sizes[name]

    def _drawn(self, name: str) -> Size:
        draws = generator(self.case.seed, name).random(2)
        if name == FREE_SHAPE:
            return (2 + int(3 * draws[0]), 5 + int(9 * draws[1]))
        return 2 + int(3 * draws[0]) if name == "N" else 5 + int(5 * draws[0])

    def _space(self, count: int, plus: int = 0) -> tuple[int, ...]:
        """The last `count` of D, H and W."""
        sizes = (self._size(name) for name in "DHW"[3 - count :])
        return tuple(size + plus for size in sizes if isinstance(size, int))


def _damaged(array: Any, damage: Damage) -> Any:
    if not isinstance(array, np.ndarray) or not (array.ndim and array.size):
        return array
    if damage == "an axis more":
        return np.stack([array, array]).view(type(array))
    if damage == "an axis fewer":
        return array[0, ...]
    return np.concatenate([array, array[..., -1:]], axis=-1).view(type(array))
