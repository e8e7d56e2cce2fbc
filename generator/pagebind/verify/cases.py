"""Derives a subject's cases from its signature and its `[cases]` entry."""

from __future__ import annotations

import itertools
import math
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from pagebind.semantics.entries import ModuleEntry
from pagebind.semantics.verification import Call, Snippet
from pagebind.verify.arguments import FREE_SHAPE, Case, Damage, Scope, Size
from pagebind.verify.makers import Values, generator
from pagebind.verify.subjects import Subject

DTYPES = ("float64", "float32")
THREADING_THRESHOLD = 32_768

# Vectors hold 2, 4 or 8 elements, and unrolled loops take up to four vectors.
_LENGTHS = (0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 33, 67)
_OUTER_LENGTHS = (0, 1, 17)
_SHAPES = ((), *((length,) for length in _LENGTHS), (0, 3), (3, 0), (1, 1), (2, 3, 5), (2, 1, 3, 9))
_LARGE_SHAPES = ((THREADING_THRESHOLD - 1,), (THREADING_THRESHOLD,), (3, THREADING_THRESHOLD - 5))
_LONGEST = 131
_COMBINATIONS = 12


def derive_cases(subject: Subject, seed: int, scope_of: Callable[[Case], Scope]) -> list[Case]:
    """The same seed gives the same list. A case's place in it is its number."""
    groups = _Derivation(subject, seed, scope_of)
    cases = itertools.chain(
        groups.one_option_at_a_time(),
        groups.combinations(),
        groups.sizes(),
        groups.special_values(),
        groups.ways_to_call(),
        groups.refusals(),
        groups.strided_in_both_dtypes(),
    )
    return [replace(case, seed=(seed, number)) for number, case in enumerate(cases)]


def basic_cases(subject: Subject, scope_of: Callable[[Case], Scope]) -> list[Case]:
    """The first of the cases of seed 0: each line of inputs and each option's values, in float64."""
    numbered = enumerate(_Derivation(subject, 0, scope_of).one_option_at_a_time())
    return [replace(case, seed=(0, number)) for number, case in numbered if case.thorough]


class _Derivation:
    def __init__(self, subject: Subject, seed: int, scope_of: Callable[[Case], Scope]) -> None:
        self._subject = subject
        self._scope_of = scope_of
        self._random = generator(seed, subject.name)
        self._bases = [Case(call=call, seed=(seed, 0)) for call in subject.calls]
        self._dtypes = itertools.cycle(DTYPES)

    def _pick(self, count: int) -> int:
        return int(self._random.random() * count)

    def _mixed(self, base: Case, share: float = 0.5) -> Case:
        """`base` with a random choice of options and mode."""
        options = {
            name: values[self._pick(len(values))]
            for name, values in self._subject.variations.items()
            if self._random.random() < share
        }
        return replace(base, options=options, training=self._pick(3) > 0, dtype=next(self._dtypes))

    def _base_that_leaves(self, option: str) -> Case:
        return next((base for base in self._bases if option not in base.call.keywords), self._bases[0])

    def one_option_at_a_time(self) -> Iterator[Case]:
        for base in self._bases:
            yield replace(base, thorough=True)
            yield replace(base, dtype="float32")
        if self._subject.is_module:
            yield replace(self._bases[0], training=False, thorough=True)
        for name, values in self._subject.variations.items():
            for value in values:
                if self._subject.base_options.get(name) != value:
                    base = replace(self._base_that_leaves(name), options={name: value})
                    yield replace(base, thorough=True)
                    yield replace(base, dtype="float32", values="edges")

    def combinations(self) -> Iterator[Case]:
        count = min(_COMBINATIONS + len(self._bases), 3 * len(self._subject.variations))
        for base in itertools.islice(itertools.cycle(self._bases), count):
            yield self._mixed(base)

    def sizes(self) -> Iterator[Case]:
        swept: set[str] = set()
        for base in self._bases:
            scope = self._scope_of(base)
            if not scope.largest:
                continue
            names = list(scope.sizes)
            for name in (name for name in names if name not in swept):
                for size in self._sizes_of(name, is_inner=name == names[-1] or len(names) <= 2):
                    # Random options may be refused, and the size would then go unchecked.
                    sized = replace(base, sizes={**scope.sizes, name: size})
                    yield replace(sized, dtype=next(self._dtypes))
                    if size in (1, 9, 33, (9,), (33,), ()):
                        yield self._mixed(sized)
            if swept.isdisjoint(names):
                yield from self._large(base, scope)
            swept |= set(names)

    def _sizes_of(self, name: str, is_inner: bool) -> tuple[Size, ...]:
        if name == FREE_SHAPE:
            return _SHAPES
        return _LENGTHS if is_inner and name != "N" else _OUTER_LENGTHS

    def _large(self, base: Case, scope: Scope) -> Iterator[Case]:
        """Inputs on both sides of the size from which kernels use threads."""
        sizes = scope.sizes
        stretched: list[dict[str, Size]] = []
        if FREE_SHAPE in sizes:
            shape = sizes[FREE_SHAPE]
            rest = max(1, scope.largest // math.prod(shape)) if isinstance(shape, tuple) else 1
            stretched = [{FREE_SHAPE: (*large[:-1], -(-large[-1] // rest))} for large in _LARGE_SHAPES]
        elif numbers := {name: size for name, size in sizes.items() if isinstance(size, int)}:
            ends = dict.fromkeys([next(iter(numbers)), next(reversed(numbers))])
            stretched = [self._stretched(scope, name, numbers) for name in ends]
        cases = [replace(base, sizes={**sizes, **change}) for change in stretched]
        yield from (replace(case, dtype=next(self._dtypes)) for case in cases)
        yield from (replace(self._mixed(case), strided=True) for case in cases[:1])

    def _stretched(self, scope: Scope, first: str, numbers: Mapping[str, int]) -> dict[str, Size]:
        """Sizes at which the largest input passes the threshold: `first` grows, and then the others."""
        sizes: dict[str, Size] = {}
        # Weights grow with the square of a width, and attention with that of a length.
        has_weights = isinstance(self._subject.entry, ModuleEntry) and bool(self._subject.entry.state)
        longest = _LONGEST if has_weights or len(numbers) > 2 else 2 * THREADING_THRESHOLD
        for name in dict.fromkeys([first, *sorted(numbers, key=lambda name: name != "N")]):
            now, doubled = (
                self._scope_of(replace(scope.case, sizes={**scope.sizes, **sizes, name: size})).largest
                for size in (numbers[name], 2 * numbers[name])
            )
            if now < doubled and now < THREADING_THRESHOLD:
                growth = (1.1 * THREADING_THRESHOLD / now) ** (0.5 if doubled > 2 * now else 1)
                size = math.ceil(numbers[name] * growth) | 1
                sizes[name] = size if name == "N" else min(size, longest)
        return sizes

    def special_values(self) -> Iterator[Case]:
        for values in typing.get_args(Values)[1:]:
            for dtype in DTYPES:
                yield replace(self._bases[0], values=values, dtype=dtype)
            yield replace(self._mixed(self._bases[self._pick(len(self._bases))]), values=values)

    def ways_to_call(self) -> Iterator[Case]:
        for base in self._bases:
            yield replace(base, strided=True, dtype=next(self._dtypes))
            yield replace(base, style="arrays", dtype=next(self._dtypes))
        first = self._bases[0]
        yield replace(self._mixed(first), strided=True)
        yield replace(self._mixed(first), style="arrays")
        yield replace(self._mixed(first), style="arrays", strided=True)
        yield replace(first, style="positional")
        yield replace(self._mixed(first), style="positional")
        yield replace(first, style="keywords")

    def strided_in_both_dtypes(self) -> Iterator[Case]:
        """The other groups alternate dtypes, which may give every strided case the same one."""
        return (replace(self._bases[0], strided=True, dtype=dtype) for dtype in DTYPES)

    def refusals(self) -> Iterator[Case]:
        first = self._bases[0]
        for call in self._subject.section.refuses:
            yield replace(first, call=_completed(call, first.call), must_refuse=True)
        for name, parameter in self._subject.options.items():
            if parameter.annotation and any(isinstance(item, str) for item in parameter.annotation.choices):
                unknown = Snippet.from_toml("'unknown'", first.call.position)
                yield replace(self._base_that_leaves(name), options={name: unknown})
        for place, value in enumerate(self._scope_of(first).arguments.positional):
            if isinstance(value, np.ndarray):
                yield from (replace(first, damage=(place, damage)) for damage in typing.get_args(Damage))


def _completed(call: Call, model: Call) -> Call:
    """A line that gives only keywords takes the first line's inputs."""
    if call.positional:
        return call
    return replace(call, positional=model.positional, keywords={**model.keywords, **call.keywords})


def simpler_cases(case: Case, scope: Scope) -> Iterator[Case]:
    """Cases that are one step simpler, the longest steps first."""
    case = replace(case, sizes=dict(scope.sizes))
    plain = replace(case, strided=False), replace(case, style="tensors"), replace(case, values="plain")
    yield from (simpler for simpler in (*plain, replace(case, training=True)) if simpler != case)
    for name in case.options:
        yield replace(case, options={key: value for key, value in case.options.items() if key != name})
    for name, size in case.sizes.items():
        yield from (replace(case, sizes={**case.sizes, name: smaller}) for smaller in _smaller(size))


def _smaller(size: Size) -> Iterator[Size]:
    if isinstance(size, int):
        steps = dict.fromkeys(
            (1, 2, size // 2, *(size - (size >> shift) for shift in range(2, 16, 2)), size - 1)
        )
        yield from (smaller for smaller in steps if 0 < smaller < size)
        return
    for axis, length in enumerate(size):
        if len(size) > 1:
            yield (*size[:axis], *size[axis + 1 :])
        lengths = (smaller for smaller in _smaller(length) if isinstance(smaller, int))
        yield from ((*size[:axis], smaller, *size[axis + 1 :]) for smaller in lengths)
