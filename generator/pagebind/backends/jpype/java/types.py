"""Declarations with every name resolved. A class goes by its binary name, such as `java.util.Map$Entry`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from pagebind.model.declarations import Doc

OBJECT = "java.lang.Object"
PRIMITIVES = ("boolean", "byte", "char", "short", "int", "long", "float", "double", "void")

Kind: TypeAlias = Literal[
    "class", "primitive", "array", "wildcard", "class variable", "method variable", "python"
]
Origin: TypeAlias = Literal["pages", "jar", "jdk", "unknown"]


@dataclass(frozen=True, slots=True)
class Ref:
    """A mention of a type.

    `arguments` holds a class's type arguments, an array's element, a wildcard's bound or a variable's raw
    bounds. A wildcard is named `extends` or `super`. The kind `python` is for what JPype adds to Java.
    """

    kind: Kind
    name: str = ""
    arguments: tuple[Ref, ...] = ()
    nullable: bool = False

    @property
    def is_variable(self) -> bool:
        return self.kind in ("class variable", "method variable")

    @property
    def erasure(self) -> str:
        if self.kind == "array":
            return f"{self.arguments[0].erasure}[]"
        if self.is_variable or self.kind == "wildcard":
            return OBJECT if self.name == "super" else self.bound.erasure
        return self.name

    @property
    def bound(self) -> Ref:
        """Of a variable or a wildcard."""
        return self.arguments[0] if self.arguments else ANYTHING

    @property
    def element(self) -> Ref:
        """What is left without any array around it."""
        return self.arguments[0].element if self.kind == "array" else self

    def or_null(self) -> Ref:
        return replace(self, nullable=self.kind != "primitive")

    def walk(self) -> Iterator[Ref]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()

    def given(self, values: Mapping[str, Ref]) -> Ref:
        """This type, in a class whose variables have these values."""
        if self.kind == "class variable":
            value = values.get(self.name, ANYTHING)
            return value.or_null() if self.nullable else value
        if self.kind == "method variable" or not self.arguments:
            return self
        return replace(self, arguments=tuple(argument.given(values) for argument in self.arguments))


def class_ref(name: str, *arguments: Ref) -> Ref:
    return Ref("class", name, arguments)


ANYTHING = class_ref(OBJECT)
VOID = Ref("primitive", "void")


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: Ref
    erased: str
    """The type in the class file, which alone decides what JPype converts."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Member:
    name: str
    owner: str
    static: bool = False
    deprecated: bool = False
    doc: Doc = field(default=Doc(), compare=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Field(Member):
    type: Ref
    final: bool

    @property
    def label(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True, kw_only=True)
class Method(Member):
    """A method or, if it is named `<init>`, a constructor."""

    params: tuple[Parameter, ...] = ()
    returns: Ref = VOID
    varargs: bool = False
    abstract: bool = False
    throws: tuple[Ref, ...] = ()
    label: str = ""
    """As its page has it: `parse(String, String)`."""

    @property
    def erased(self) -> tuple[str, ...]:
        return tuple(param.erased for param in self.params)

    @property
    def types(self) -> tuple[Ref, ...]:
        return (self.returns, *(param.type for param in self.params))

    def given(self, values: Mapping[str, Ref]) -> Method:
        params = tuple(replace(param, type=param.type.given(values)) for param in self.params)
        return replace(self, params=params, returns=self.returns.given(values))


@dataclass(frozen=True, slots=True, kw_only=True)
class JavaClass:
    """A class with its own public members."""

    name: str
    origin: Origin
    is_interface: bool = False
    public: bool = True
    variables: tuple[Ref, ...] = ()
    supers: tuple[Ref, ...] = ()
    fields: tuple[Field, ...] = ()
    constructors: tuple[Method, ...] = ()
    methods: tuple[Method, ...] = ()
    deprecated: bool = False
    doc: Doc = field(default=Doc(), compare=False)

    def values(self, mention: Ref) -> dict[str, Ref]:
        """What a mention of this class gives its variables: nothing, if it is raw."""
        if len(mention.arguments) != len(self.variables):
            return {}
        return {
            variable.name: value for variable, value in zip(self.variables, mention.arguments, strict=True)
        }

    def mentions(self) -> Iterator[str]:
        types = [*self.variables, *self.supers, *(each.type for each in self.fields)]
        for method in (*self.constructors, *self.methods):
            types += [*method.types, *method.throws]
        return (inner.name for type_ in types for inner in type_.walk() if inner.kind == "class")


def binary_name(package: str | None, name: str) -> str:
    return f"{package}.{name.replace('.', '$')}" if package else name.replace(".", "$")


def package_of(name: str) -> str:
    return name.rpartition(".")[0]


def path_of(name: str) -> list[str]:
    """The simple names of the classes around it, and its own."""
    simple = name.rpartition(".")[2]
    parts = simple.split("$")
    return parts if all(part.isidentifier() for part in parts) else [simple]


def outer_of(name: str) -> str | None:
    return name.rpartition("$")[0] if len(path_of(name)) > 1 else None


def source_name(name: str) -> str:
    return ".".join(filter(None, [package_of(name), *path_of(name)]))
