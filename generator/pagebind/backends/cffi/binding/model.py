"""What a package binds of a C library. Each `name` is the name in Python."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from pagebind.backends.cffi.installed.ctype import CType
from pagebind.backends.cffi.installed.installation import Installation
from pagebind.backends.cffi.pages.preset import Member
from pagebind.model.declarations import Class

Form = Literal["void", "number", "data", "ref", "refs", "function", "value"]
Sort = Literal["function", "variable", "constant", "class", "field"]


class UnboundError(Exception):
    """Why something on the pages is left out."""


@dataclass(frozen=True)
class Passing:
    """How values of one C type cross between C and Python.

    Those of the form `data` point to numbers or to anything, `ref` to a struct and `refs` to pointers.
    A `value` is a struct itself.
    """

    form: Form
    ctype: CType
    cls: str = ""
    """The class of what Python gets; for `refs`, that of an item. A number has `bool`, an enum or none."""
    element: str = ""
    """What `data` points to, or each item of `refs`, such as `float64`."""
    writes: bool = False
    is_text: bool = False
    """The pages have a `String` for it."""
    is_only_text: bool = False
    spelling: str = ""
    """C's name for the struct of a `value`."""


@dataclass(frozen=True)
class Parameter:
    name: str
    passing: Passing


@dataclass(frozen=True)
class Signature:
    result: Passing
    params: tuple[Parameter, ...]
    variadic: bool = False

    @property
    def passings(self) -> tuple[Passing, ...]:
        return (self.result, *(param.passing for param in self.params))


@dataclass(frozen=True)
class Function:
    name: str
    member: Member
    header: str
    signature: Signature
    declaration: str
    callee: str
    """What C calls. With none, the result is the value of the member's name."""
    definition: str = ""
    """For a macro, the function that expands it."""


@dataclass(frozen=True)
class Constant:
    name: str
    member: Member
    value: int | float | str | Function
    """A function where C works the value out at run time."""


@dataclass(frozen=True)
class Storage:
    """What a field or a variable holds."""

    passing: Passing
    """Of itself, or of an array's item."""
    writable: bool
    lengths: tuple[int, ...] = ()
    whole: str = ""
    """The class that points to an array."""
    stride: int = 0
    """From one item of an array to the next, where each is a field of a larger one."""
    indexed: Passing | None = None
    """For a pointer that the page reads by index, what it points to."""
    bits: tuple[int, int] | None = None


@dataclass(frozen=True)
class Variable:
    name: str
    member: Member
    header: str
    storage: Storage
    declaration: str


@dataclass(frozen=True)
class Field:
    name: str
    member: Member
    offset: int
    storage: Storage
    declaration: str


@dataclass(frozen=True)
class Struct:
    name: str
    page: Class
    spelling: str
    """Its name in C; empty if the headers have none."""
    size: int | None
    is_opaque: bool
    base: str
    numbers: str
    """The pointer to numbers that its page extends, if any."""
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Callback:
    name: str
    page: Class
    signature: Signature
    declaration: str


@dataclass(frozen=True)
class Enum:
    name: str
    page: Class
    values: tuple[tuple[str, str, int], ...]
    """Each constant's name in the class, its name in C, and its value."""


@dataclass(frozen=True)
class Omission:
    sort: Sort
    name: str
    """On the pages; a class's member is `Class.member`."""
    reason: str


@dataclass(frozen=True)
class Binding:
    installation: Installation
    functions: tuple[Function, ...]
    variables: tuple[Variable, ...]
    constants: tuple[Constant, ...]
    structs: tuple[Struct, ...]
    callbacks: tuple[Callback, ...]
    enums: tuple[Enum, ...]
    omissions: tuple[Omission, ...]
    notes: tuple[tuple[str, str], ...]
    """What is bound otherwise than its page says, by its name there."""

    @property
    def members(self) -> tuple[Function | Variable | Constant, ...]:
        return (*self.functions, *self.variables, *self.constants)

    @property
    def classes(self) -> tuple[Struct | Callback | Enum, ...]:
        return (*self.enums, *self.callbacks, *self.structs)
