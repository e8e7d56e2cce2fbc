"""`[tensor.NAME]`. Each field is a key; docs/tensor-specs.md describes them for users."""

from __future__ import annotations

import keyword
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from pagebind.model.diagnostics import Diagnostic, Position, raise_if_any, suggestion
from pagebind.semantics.code import Code
from pagebind.semantics.entries import Entry
from pagebind.semantics.formula import FormulaText
from pagebind.semantics.methods import TENSOR, Check
from pagebind.semantics.schema import INLINE
from pagebind.semantics.signature import Annotation, Signature

Form = Literal["function", "method", "property", "in_place", "in_place_function", "out", "copy"]

NAMESPACES = {
    "fft": "Discrete Fourier transforms, as in torch.fft.",
    "linalg": "Linear algebra, as in torch.linalg.",
    "special": "Special functions, as in torch.special.",
    "signal": "The home of windows.",
    "signal.windows": "Window functions, as in torch.signal.windows.",
    "nn.functional": "",
}

_FOLDERS = {
    "view": "pagebind_runtime.tensor.views",
    "kernel": "pagebind_runtime.tensor.kernels",
    "composite": "pagebind_runtime.tensor.composites",
    "pages": "pagebind_runtime.torch.pages",
}


@dataclass(frozen=True, kw_only=True)
class ElementwiseKeys:
    formula: FormulaText
    dtype: Literal["common", "float", "bool", "integer"] = "common"
    float_if: str = ""
    """A test of the formula, under which `dtype` is "float"."""
    operands: Mapping[str, Literal["mask", "fill", "bound"]] = field(default_factory=dict)
    takes_bool: bool = True
    takes_complex: bool = False


@dataclass(frozen=True, kw_only=True)
class TensorEntry(Entry):
    doc: str = ""
    elementwise: ElementwiseKeys | None = field(default=None, metadata=INLINE)
    view: str = ""
    kernel: str = ""
    composite: str = ""
    pages: str = ""
    """These four name a module of the runtime, and after a dot its function if that has not the entry's name."""
    body: Code | None = None
    signature: Signature = field(default_factory=lambda: Signature.from_toml("input: Tensor", Position("")))
    returns: Annotation = TENSOR
    checks: tuple[Check, ...] = ()
    method: str = ""
    """Another function of the same module, for a method that takes its arguments in another order."""
    aliases: tuple[str, ...] = ()
    forms: tuple[Form, ...] | None = None
    """In place of those that the pages give."""
    operators: tuple[str, ...] = ()
    widens: bool = False
    effect: Literal["", "places", "reads", "writes"] = ""
    private: bool = False

    def __post_init__(self) -> None:
        raise_if_any(Diagnostic(self.position, fault) for fault in self._faults())

    def _faults(self) -> Iterator[str]:
        for name in (self.name, *self.aliases):
            namespace, _, last = name.rpartition(".")
            if namespace and namespace not in NAMESPACES:
                yield f"there is no namespace {namespace!r}{suggestion(namespace, NAMESPACES)}"
            if (
                not (last.isascii() and last.isidentifier())
                or keyword.iskeyword(last)
                or last.startswith("_")
            ):
                yield f"{last!r} is not a public Python name"
        yield from (
            f"{name!r} is not the name of an operator" for name in self.operators if not name.isalpha()
        )
        ways = [self.elementwise, self.body, *(getattr(self, kind) for kind in _FOLDERS)]
        if sum(map(bool, ways)) != 1:
            yield f"{self.name} needs one of formula, body, {', '.join(_FOLDERS)}"

    @property
    def kind(self) -> str:
        return (
            "formula"
            if self.elementwise
            else "view"
            if self.view
            else "kernel"
            if self.kernel
            else "composite"
        )

    @property
    def source(self) -> tuple[str, str] | None:
        """The runtime's module and function that compute it."""
        for kind, folder in _FOLDERS.items():
            if path := getattr(self, kind):
                module, _, function = path.partition(".")
                return f"{folder}.{module}", function or self.name.rpartition(".")[2]
        return None


def flat(name: str) -> str:
    """`linalg.det` as the pages and the runtime spell it: `linalg_det`."""
    return name.replace(".", "_")
