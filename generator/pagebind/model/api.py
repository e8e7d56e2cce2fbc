"""The API behind the pages: the result of the classify stage.

Every class, member and parameter keeps the declaration it came from, and adds what JavaCPP's conventions
say about it. Classes refer to one another by `key`, which `Api[key]` looks up.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from pagebind.model import declarations as java
from pagebind.model.cpp import CppType
from pagebind.model.diagnostics import Position
from pagebind.model.profile import Profile

Kind: TypeAlias = Literal[
    "module",  # a concrete layer or loss
    "module_base",  # the root of all modules, and the class templates between it and a module
    "holder",  # a smart pointer to a module
    "options",
    "options_base",  # a base of options classes that has no fields
    "optimizer",  # Optimizer and its subclasses
    "optimizer_state",
    "variant",
    "tag",
    "optional",
    "vector",  # also a deque or an ArrayRef
    "tuple",  # also a pair
    "dict",
    "dict_item",
    "iterator",
    "function",  # a callback
    "enum",
    "global",  # no type: its members are a library's free functions, variables and constants
    "struct",  # any other class with fields
    "other",
]

Role: TypeAlias = Literal[
    # Constructors
    "cast",  # (Pointer p)
    "downcast",  # (Module pointer)
    "allocator",  # (long size)
    "default",
    "copy",
    "options",  # from one options object
    "values",
    # Methods
    "position",
    "get_pointer",
    "reference",  # an options field: `@ByRef DoublePointer margin()`
    "getter",
    "setter",
    "assign",  # operator=
    "get_item",  # get0() of a variant or tuple, instance or static; see `Member.index`
    "put_item",  # put(alternative) of a variant; see `Member.index`
    "upcast",  # asModule
    "forward",  # also forward_with_indices and their like
    "print",  # takes only a stream
    "method",
]

Form: TypeAlias = Literal[
    "void",
    "bool",
    "int",
    "float",
    "string",
    "tensor",
    "enum",
    "stream",
    "function",
    "array",  # `length` times `items[0]`; one value stands for all of them
    "vector",  # any number of `items[0]`
    "optional",  # nothing, or `items[0]`
    "tuple",  # one of each of `items`
    "variant",  # any one of `items`
    "dict",  # from `items[0]` to `items[1]`
    "tag",
    "object",  # an instance of the class `cls`
    "opaque",  # the pages do not say
]


@dataclass(frozen=True, slots=True)
class Value:
    """What a parameter, result or field holds, whatever pointer class carries it in Java.

    A `LongPointer` that is cast to an array of two has the form `array`, the length 2 and one `int` item.
    """

    form: Form
    name: str = ""  # of the Java type; empty for an item that no Java type is known to stand for
    cpp: CppType | None = None  # without const and indirection
    cls: str | None = None  # key of the Java type's class, if it has a page
    items: tuple[Value, ...] = ()
    length: int | None = None

    def __str__(self) -> str:
        """A spelling that is the same in every release of the pages: `optional<int[2]>`."""
        if self.form == "array":
            return f"{self.items[0]}[{self.length}]"
        if self.items:
            return f"{self.form}<{', '.join(map(str, self.items))}>"
        if self.form == "tag" and self.cpp:
            return self.cpp.simple_name
        if self.form in ("object", "opaque", "enum"):
            return str(self.cpp or self.name)
        return self.form


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: java.Type
    value: Value
    default: str | None = None  # the C++ default argument, from `nullValue`
    omittable: bool = False  # an overload stops before this parameter


@dataclass(frozen=True, slots=True)
class Member:
    """A constructor or a method."""

    declaration: java.Method
    owner: str  # key of the declaring class
    role: Role
    params: tuple[Parameter, ...]
    returns: Value | None  # None for a constructor
    cpp_name: str  # `@Name`, or else the Java name
    index: int | None = None  # of the alternative or item that it reads, stores or is built from
    generic: bool = False  # one of many instances of a C++ template, such as push_back(LinearImpl)

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def static(self) -> bool:
        return self.declaration.static

    @property
    def signature(self) -> str:
        return self.declaration.signature

    @property
    def position(self) -> Position:
        return self.declaration.position


@dataclass(frozen=True, slots=True)
class Field:
    """An option, or a data member that has a getter and a setter."""

    name: str
    type: java.Type
    value: Value
    owner: str
    position: Position = field(compare=False)


@dataclass(frozen=True)
class Class:
    declaration: java.Class
    identifier: str  # unique in the API: the simple name, unless it is nested or in two packages
    kind: Kind
    cpp: CppType | None  # None if the page has neither `@Name` nor `@Namespace`
    bases: tuple[str, ...]  # keys of the ancestors that have pages, nearest first
    missing_base: str | None  # the name of the nearest ancestor that has none: usually Pointer
    constructors: tuple[Member, ...]
    methods: tuple[Member, ...]  # those that it declares
    fields: tuple[Field, ...]  # those that it declares
    items: tuple[Value, ...]  # a variant's alternatives, a container's items, a holder's module

    @property
    def key(self) -> str:
        return self.declaration.qualified_name

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def cpp_name(self) -> str:
        """The normalised C++ name that semantics are joined by, or "" if the page gives none."""
        return str(self.cpp or "")

    @property
    def position(self) -> Position:
        return self.declaration.position


@dataclass(frozen=True)
class Api:
    classes: tuple[Class, ...]  # sorted by key
    profile: Profile

    def __iter__(self) -> Iterator[Class]:
        return iter(self.classes)

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Class:
        """The class with this key or identifier."""
        return self._by_name[name]

    def get(self, name: str | None) -> Class | None:
        return self._by_name.get(name or "")

    def by_cpp(self, name: str | CppType) -> Class | None:
        """The class with this C++ name, in any of its spellings."""
        return self._by_cpp.get(self.normalise(str(name)))

    def normalise(self, cpp_name: str) -> str:
        return self.profile.spelling.normalise(cpp_name)

    def of_kind(self, *kinds: Kind) -> tuple[Class, ...]:
        return tuple(cls for cls in self.classes if cls.kind in kinds)

    def lineage(self, cls: Class) -> tuple[Class, ...]:
        """The class and then its ancestors, nearest first."""
        return (cls, *(self[base] for base in cls.bases))

    def methods(self, cls: Class) -> tuple[Member, ...]:
        """Declared and inherited methods, nearest first, without those that are overridden."""
        nearest: dict[str, Member] = {}
        for ancestor in self.lineage(cls):
            for method in ancestor.methods:
                nearest.setdefault(method.signature, method)
        return tuple(nearest.values())

    def fields(self, cls: Class) -> tuple[Field, ...]:
        """Declared and inherited fields, nearest first, without those that are hidden."""
        nearest: dict[str, Field] = {}
        for ancestor in self.lineage(cls):
            for member in ancestor.fields:
                nearest.setdefault(member.name, member)
        return tuple(nearest.values())

    def options_of(self, cls: Class) -> Class | None:
        """The options class that a module or an optimizer is constructed from.

        It need not be the one that it stores: Conv1dImpl takes Conv1dOptions and keeps DetailConv1dOptions.
        """
        constructors = sorted(cls.constructors, key=lambda constructor: len(constructor.params))
        taken = (self.get(param.value.cls) for constructor in constructors for param in constructor.params)
        return next((options for options in taken if options and options.kind == "options"), None)

    @cached_property
    def _by_name(self) -> dict[str, Class]:
        return {name: cls for cls in self.classes for name in (cls.identifier, cls.key)}

    @cached_property
    def _by_cpp(self) -> dict[str, Class]:
        return {cls.cpp_name: cls for cls in reversed(self.classes) if cls.cpp}
