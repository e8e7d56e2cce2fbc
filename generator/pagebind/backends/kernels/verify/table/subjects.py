"""Each entry of the table with its calls, and the cases that are derived from them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pagebind.backends.kernels.verify.table.spellings import Spelling, spellings_of
from pagebind.backends.torch_api.table.calls import CallsEntry
from pagebind.backends.torch_api.table.entries import TensorEntry
from pagebind.backends.torch_api.table.spellings import Table
from pagebind.model.diagnostics import Diagnostic, InputError, Position, raise_if_any, suggestion
from pagebind.semantics.verification import Call

FULL_DTYPES = ("float64", "float32")
"""In these both sides must accept a call, and gradients are compared."""
DTYPES = (*FULL_DTYPES, "bfloat16", "float16", "int64", "int32", "uint8", "bool")
DERIVED = Position("a derived call")
"""PyTorch need not take such a call in float64: those of `gcd` are for the integers."""
_SPELLED_IN = ("float32", "int32")
_OPERANDS = (
    ("a", "normal(4)"),
    ("p", "probabilities(4)"),
    ("1 + positive(3, 4)", "1 + positive(3, 1)"),
    ("large", "normal(300)"),
    ("s", "normal()"),
    ("empty", "v"),
)


@dataclass(frozen=True)
class Case:
    call: Call
    spelling: Spelling
    dtype: str = "float64"
    strided: bool = False
    must_refuse: bool = False

    def __str__(self) -> str:
        return f"{self.spelling}({self.call.text})  # {self.dtype}{', strided' * self.strided}"


@dataclass(frozen=True)
class TableSubject:
    entry: TensorEntry
    section: CallsEntry
    spellings: tuple[Spelling, ...]

    @property
    def name(self) -> str:
        """Apart from the function of `nn.functional` that may have the same name."""
        return f"tensor.{self.entry.name}"

    @cached_property
    def plain_cases(self) -> list[Case]:
        return [Case(call, self.spellings[0]) for call in self.section.inputs]

    @cached_property
    def cases(self) -> list[Case]:
        plain, others = self.plain_cases, self.spellings[1:]
        return [
            *(replace(case, dtype=dtype) for case in plain for dtype in DTYPES),
            *(replace(case, dtype=dtype, strided=True) for case in plain for dtype in DTYPES),
            *(Case(case.call, other, dtype) for case in plain for other in others for dtype in _SPELLED_IN),
            *(Case(call, self.spellings[0], must_refuse=True) for call in self.section.refuses),
        ]


def table_subjects(table: Table) -> list[TableSubject]:
    """A private entry has no spelling: it is tried through those that call it."""
    entries, sections = table.semantics.table, table.semantics.calls
    raise_if_any(
        Diagnostic(section.position, f"the table has no entry {name!r}{suggestion(name, entries)}")
        for section in sections.values()
        for name in filter(None, (section.name, section.like))
        if name not in entries
    )
    return [
        TableSubject(entry, _section(entry, entries, sections, ()), spellings)
        for entry in entries.values()
        if (spellings := spellings_of(entry, table))
    ]


def _section(
    entry: TensorEntry,
    entries: Mapping[str, TensorEntry],
    sections: Mapping[str, CallsEntry],
    visiting: tuple[str, ...],
) -> CallsEntry:
    own = sections.get(entry.name) or CallsEntry(name=entry.name, family="", position=entry.position)
    if entry.name in visiting:
        raise InputError.at(own.position, f"`like` goes round in a circle: {' -> '.join(visiting)}")
    if not own.like:
        is_derived = entry.elementwise or not own.inputs
        derived = (Call.from_toml(text, DERIVED) for text in _derived(entry) if is_derived)
        return replace(own, inputs=(*derived, *own.inputs))
    model = _section(entries[own.like], entries, sections, (*visiting, entry.name))
    return replace(
        own,
        inputs=(*model.inputs, *own.inputs),
        then=own.then or model.then,
        random=own.random or model.random,
    )


def _derived(entry: TensorEntry) -> Iterator[str]:
    """For a function of tensors that broadcast. Whatever its domain, some of these lie within it."""
    required = [each for each in entry.signature if each.default is None]
    if not all(each.annotation and each.annotation.is_tensor for each in required):
        return
    count = len(required)
    for first, other in _OPERANDS:
        yield ", ".join([first, *[other] * (count - 1)])
    yield ", ".join(["odd", "odd[:, None]", "odd[:, None, None]"][:count])
