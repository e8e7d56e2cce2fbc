"""What the templates under `torch_api/pages/` print."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from pagebind.backends.torch_api.functions import CheckPlan, FunctionPlan

COMMON = "_common"
"""The file of the value classes, which belong to no family."""


@dataclass(frozen=True)
class TypePlan:
    """One type of the pages, as generated code spells it."""

    runtime: str
    """The object that converts values: a `javacpp.overloads.Type`."""
    accepted: str
    """The annotation of an argument."""
    returned: str
    """The annotation of a result."""
    reference: str = ""
    """The annotation of a live reference, if it is not that of a result."""
    wraps: bool = True
    """Whether a plain value must be wrapped to become a result."""


@dataclass(frozen=True)
class ConstructorPlan:
    action: str
    parameters: Mapping[str, TypePlan] = field(default_factory=dict)
    targets: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class FieldPlan:
    name: str
    type: TypePlan
    default: str = ""
    follows: str = ""
    doc: str = ""


@dataclass(frozen=True)
class Descriptor:
    """A member that one of the runtime's descriptors makes: `name = cpp.KIND[RESULT](ARGUMENT)`."""

    name: str
    kind: str
    result: str
    argument: str


@dataclass(frozen=True)
class PrintPiece:
    text: str
    values: tuple[str, ...]
    when: str = ""


@dataclass(frozen=True)
class Behaviour:
    """What the semantics add to a module's class."""

    option_types: Mapping[str, str]
    renamed: Mapping[str, str]
    absent: Mapping[str, str]
    keeps_arguments: bool
    """It has no options class, so its constructors' arguments join those in `absent`."""
    derived: Mapping[str, str]
    checks: tuple[CheckPlan, ...]
    attributes: Mapping[str, str]
    parameters: Mapping[str, str]
    buffers: Mapping[str, str]
    children: Mapping[str, str]
    setup: tuple[str, ...]
    reads: frozenset[str]
    """Which of `derive`, `reset` and `describe` read the options."""
    pieces: tuple[PrintPiece, ...]
    factory: FunctionPlan | None
    """torch.nn's constructor, for a module that another builds."""


@dataclass(frozen=True)
class ClassPlan:
    name: str
    file: str
    doc: str
    bases: tuple[str, ...]
    constants: Mapping[str, str] = field(default_factory=dict)
    constructors: tuple[ConstructorPlan, ...] | None = None
    """None if those of the runtime's base apply."""
    is_module: bool = False
    fields: tuple[FieldPlan, ...] = ()
    descriptors: tuple[Descriptor, ...] = ()
    methods: tuple[FunctionPlan, ...] = ()
    behaviour: Behaviour | None = None

    @property
    def member_names(self) -> set[str]:
        members: tuple[FieldPlan | Descriptor | FunctionPlan, ...] = (
            *self.fields,
            *self.descriptors,
            *self.methods,
        )
        return {*self.constants, *(member.name for member in members)}


@dataclass(frozen=True)
class FreeFunctionPlan:
    name: str
    file: str
    doc: str
    operation: str
    returns: str
    signature: tuple[str, ...]
    inputs: tuple[str, ...]
    """The parameters that come before the options."""
    options: str
    arguments: Mapping[str, str]
    aten: tuple[str, ...]
    """ATen's parameters, where their order differs; a call may stop after `aten_required` of them."""
    aten_required: int
    table: tuple[tuple[str, ...], tuple[str, ...]] | None
