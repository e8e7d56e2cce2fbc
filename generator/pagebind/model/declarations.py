"""What Javadoc pages declare: the result of the read stage, the same for every layout.

Equality is about the API. Positions, descriptions and the packages of mentioned types are carried but
not compared, because one layout states them and another does not. `str()` gives Java source.
"""

from __future__ import annotations

import json
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pagebind.model.diagnostics import Position

NOWHERE = Position("<unknown>")

Form: TypeAlias = Literal["class", "interface", "enum", "record", "annotation"]
MemberKind: TypeAlias = Literal["class", "field", "method"]


@dataclass(frozen=True, slots=True)
class Type:
    """A mention of a type. `name` has no package: `Pointer`, `TensorVector.Iterator`, `long`, `?`."""

    name: str
    arguments: tuple[Type, ...] = ()
    dimensions: int = 0
    varargs: bool = False  # `long...` has no dimensions, and `long[]...` has one
    bound: tuple[Literal["extends", "super"], Type] | None = None  # of a wildcard
    package: str | None = field(default=None, compare=False)
    # Of an argument or bound, as in `List<@Nullable T>`. Those of a whole type are its declaration's.
    annotations: tuple[Annotation, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return self.spelled()

    def spelled(self, qualified: Container[str] = (), annotated: bool = False) -> str:
        """Java source, with the packages of the top-level classes named in `qualified`."""
        text = self.name
        if self.package and text.partition(".")[0] in qualified:
            text = f"{self.package}.{text}"
        if self.bound:
            text += f" {self.bound[0]} {self.bound[1].spelled(qualified, annotated)}"
        if self.arguments:
            text += f"<{', '.join(argument.spelled(qualified, annotated) for argument in self.arguments)}>"
        brackets = "[]" * self.dimensions + "..." * self.varargs
        if not (annotated and self.annotations):
            return text + brackets
        annotations = " ".join(map(str, self.annotations))
        return f"{text} {annotations} {brackets}" if brackets else f"{annotations} {text}"

    def walk(self) -> Iterator[Type]:
        """This type, and those in its arguments and bound."""
        yield self
        for inner in (*self.arguments, *(self.bound[1:] if self.bound else ())):
            yield from inner.walk()

    @property
    def erasure(self) -> str:
        """What tells overloads apart: no type arguments, and varargs as an array."""
        return self.name + "[]" * (self.dimensions + self.varargs)


@dataclass(frozen=True, slots=True)
class TypeParameter:
    name: str
    bounds: tuple[Type, ...] = ()

    def spelled(self, qualified: Container[str] = (), annotated: bool = False) -> str:
        bounds = " & ".join(bound.spelled(qualified, annotated) for bound in self.bounds)
        return f"{self.name} extends {bounds}" if bounds else self.name


@dataclass(frozen=True, slots=True)
class Constant:
    """An enum constant as an annotation's value, without its type: `RUNTIME`."""

    name: str


# A Type stands for a class literal. An array of one element is that element, as Javadoc prints it.
Value: TypeAlias = "str | bool | int | float | Constant | Type | Annotation | tuple[Value, ...]"


@dataclass(frozen=True, slots=True)
class Annotation:
    """`@Cast("bool*")` is `Annotation("Cast", (("value", "bool*"),))`. Arguments are sorted by name."""

    name: str
    arguments: tuple[tuple[str, Value], ...] = ()

    def __str__(self) -> str:
        arguments = ", ".join(f"{key}={spell_value(value)}" for key, value in self.arguments)
        return f"@{self.name}({arguments})" if arguments else f"@{self.name}"

    def get(self, key: str = "value") -> Value | None:
        return next((value for name, value in self.arguments if name == key), None)

    def values(self, key: str = "value") -> tuple[Value, ...]:
        """The items of an argument, whether it is absent, one value or an array."""
        value = self.get(key)
        return () if value is None else value if isinstance(value, tuple) else (value,)

    def strings(self, key: str = "value") -> tuple[str, ...]:
        return tuple(item for item in self.values(key) if isinstance(item, str))


def spell_value(value: Value) -> str:
    """An annotation's value as Java source."""
    match value:
        case tuple():
            return "{" + ", ".join(map(spell_value, value)) + "}"
        case Type():
            return f"{value}.class"
        case Constant():
            return value.name
        case Annotation():
            return str(value)
        case _:
            return json.dumps(value)  # JSON's escapes are a subset of Java's


@dataclass(frozen=True, slots=True, kw_only=True)
class Annotated:
    annotations: tuple[Annotation, ...] = ()

    def annotation(self, name: str) -> Annotation | None:
        return next((annotation for annotation in self.annotations if annotation.name == name), None)


@dataclass(frozen=True, slots=True)
class Parameter(Annotated):
    name: str
    type: Type


@dataclass(frozen=True, slots=True)
class Doc:
    """A declaration's comment. Each text is Markdown: paragraphs, lists, `code` and fenced blocks."""

    body: str = ""
    params: tuple[tuple[str, str], ...] = ()  # by name; a type parameter's is `<T>`
    returns: str = ""
    throws: tuple[tuple[str, str], ...] = ()  # by simple name, unchecked exceptions too
    deprecated: str = ""

    def __bool__(self) -> bool:
        return bool(self.body or self.params or self.returns or self.throws or self.deprecated)


@dataclass(frozen=True, slots=True, kw_only=True)
class Declaration(Annotated):
    """What classes and members share."""

    name: str
    modifiers: tuple[str, ...] = ()  # in Java's customary order
    type_parameters: tuple[TypeParameter, ...] = ()
    deprecated: bool = False
    description: str = field(default="", compare=False)  # the comment's body as plain text
    doc: Doc = field(default=Doc(), compare=False)
    position: Position = field(default=NOWHERE, compare=False)

    @property
    def static(self) -> bool:
        return "static" in self.modifiers


@dataclass(frozen=True, slots=True, kw_only=True)
class Field(Declaration):
    """A field, or a constant of an enum."""

    type: Type


@dataclass(frozen=True, slots=True, kw_only=True)
class Method(Declaration):
    """A method, an element of an annotation type or, with no return type, a constructor."""

    returns: Type | None = None
    params: tuple[Parameter, ...] = ()
    throws: tuple[Type, ...] = ()
    default: Value | None = None  # of an annotation type's element

    @property
    def signature(self) -> str:
        """What identifies a member in its class: `forward(Tensor, long[])`."""
        return f"{self.name}({', '.join(param.type.erasure for param in self.params)})"


@dataclass(frozen=True, slots=True)
class Inherited:
    """A page's list of the members that come from one base: sorted names, each once."""

    base: str  # a simple name
    kind: MemberKind
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Class(Declaration):
    """One class page. A nested class has a page of its own, and a name like `TensorVector.Iterator`.

    Members are in the order of the page's details, which is the order of the source.
    """

    package: str | None = None
    form: Form = "class"
    extends: Type | None = None  # None in place of the implicit Object, Enum and Record
    interfaces: tuple[Type, ...] = ()  # what a class implements, or an interface extends
    components: tuple[Parameter, ...] = ()  # of a record
    constants: tuple[Field, ...] = ()  # of an enum
    fields: tuple[Field, ...] = ()
    constructors: tuple[Method, ...] = ()
    methods: tuple[Method, ...] = ()
    inherited: tuple[Inherited, ...] = field(default=(), compare=False)

    @property
    def qualified_name(self) -> str:
        return f"{self.package}.{self.name}" if self.package else self.name

    def mentioned_types(self) -> Iterator[Type]:
        """Every type in the declarations of the class and its members, annotations aside."""
        callables = self.constructors + self.methods
        types = [self.extends, *self.interfaces, *(each.type for each in self.components)]
        types += [each.type for each in self.constants + self.fields]
        for method in callables:
            types += [method.returns, *(param.type for param in method.params), *method.throws]
        for declared in (self, *callables):
            types += [bound for parameter in declared.type_parameters for bound in parameter.bounds]
        return (inner for type_ in types if type_ for inner in type_.walk())

    def inherited_names(self, base: str, kind: MemberKind = "method") -> tuple[str, ...]:
        """The names that the page lists as inherited from `base`, which may have no page itself."""
        lists = (entry.names for entry in self.inherited if (entry.base, entry.kind) == (base, kind))
        return next(lists, ())
