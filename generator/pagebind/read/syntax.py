"""The one parser of declarations, as Javadoc prints them. Every layout feeds it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from pagebind.model.declarations import (
    Annotation,
    Class,
    Constant,
    Field,
    Form,
    Method,
    Parameter,
    Type,
    TypeParameter,
    Value,
)
from pagebind.model.diagnostics import Position
from pagebind.read import limits
from pagebind.read.tokens import PACKAGE_END, DeclarationError, Tokens, unquote

MODIFIERS = (
    *("public", "protected", "private", "abstract", "default", "static", "sealed", "non-sealed", "final"),
    *("transient", "volatile"),
)
_UNDOCUMENTED_MODIFIERS = ("native", "synchronized", "strictfp")  # few releases of Javadoc print these
PRIMITIVES = frozenset({"boolean", "byte", "char", "double", "float", "int", "long", "short", "void"})
FORMS: dict[str, Form] = {
    "class": "class",
    "interface": "interface",
    "enum": "enum",
    "record": "record",
    "@interface": "annotation",
}
RESERVED = frozenset(MODIFIERS + _UNDOCUMENTED_MODIFIERS) - {"sealed"} | {
    "class",
    "interface",
    "enum",
    "extends",
    "implements",
    "throws",
    "new",
    "return",
}
_PERMITS_NOTE = re.compile(r" *\([^()\n]*\)")  # "(not exhaustive)"
_IMPLICIT_BASES = {"class": "Object", "enum": "Enum", "record": "Record"}

_Item = TypeVar("_Item")
_Annotations = tuple[Annotation, ...]


@dataclass(slots=True)
class Scope:
    """What a page has said so far about names, which tells a package from an enclosing class."""

    package: str | None = None
    own_name: str | None = None  # of the page's class, which Javadoc does not link in its own declaration
    imports: dict[str, str] = field(default_factory=dict)  # the package of each top-level class
    packages: set[str] = field(default_factory=set)  # known to be packages
    classes: set[str] = field(default_factory=set)  # known to be classes, though perhaps in lower case
    qualifies: bool = False  # a type that is not linked is written with its package

    def split(self, written: str) -> tuple[str | None, str]:
        """The package, if it is known, and the name of a type."""
        package, linked, name = written.rpartition(PACKAGE_END)
        if linked:
            return package[1:], name.removeprefix(package[1:] + ".")
        if name == self.own_name and name not in self.imports:  # a class may extend its namesake
            return self.package, name
        parts = name.split(".")
        if len(parts) == 1 or parts[0] in self.imports:
            return self.imports.get(parts[0]), name
        for count in range(len(parts) - 1, 0, -1) if self.packages else ():
            if (package := ".".join(parts[:count])) in self.packages:
                return package, ".".join(parts[count:])
        first = next((i for i, part in enumerate(parts) if part[0].isupper()), len(parts) - 1)
        if first and parts[first - 1] in self.classes and ".".join(parts[:first]) != self.package:
            first -= 1
        package = ".".join(parts[:first])
        # Elsewhere one word before a class, as in `lib.Mode`, is more often a class than a package.
        is_package = first > 1 or (first and self.qualifies) or package == self.package
        return (package, ".".join(parts[first:])) if is_package else (None, name)


class Parser(Tokens):
    """Reads one declaration at an offset, and stops at the first token that is no part of it."""

    def __init__(self, text: str, scope: Scope, offset: int = 0) -> None:
        super().__init__(text, offset)
        self._scope = scope
        self._depth = 0
        self.type_end = self.name_start = offset  # a table's cells part between these

    def class_header(self, position: Position) -> Class:
        annotations, modifiers = self._prefix()
        if self.token not in FORMS:
            raise self.unexpected("'class', 'interface', 'enum' or 'record'")
        form = FORMS[self.advance()]
        self.name_start = self.start
        package, name = Scope(self._scope.package).split(self._word("the class's name"))
        self._scope.own_name = name
        type_parameters = self._type_parameters()
        components = self._parameters() if form == "record" else ()
        bases = self._separated(self._type) if self.accept("extends") else ()
        interfaces = self._separated(self._type) if self.accept("implements") else ()
        if self.accept("permits"):
            self._separated(self._type)
            if note := _PERMITS_NOTE.match(self.text, self.consumed):
                self.seek(note.end())
        if form in ("interface", "annotation"):
            bases, interfaces = (), bases + interfaces
        if len(bases) > 1:
            raise DeclarationError(self.name_start, f"{name} extends more than one class")
        extends = bases[0] if bases else None
        if extends and extends.name == _IMPLICIT_BASES[form] and extends.package in (None, "java.lang"):
            extends = None
        return Class(
            name=name,
            package=self._scope.package or package,
            form=form,
            annotations=annotations,
            modifiers=modifiers,
            type_parameters=type_parameters,
            components=components,
            extends=extends,
            interfaces=interfaces,
            position=position,
        )

    def member(self, position: Position) -> Field | Method:
        annotations, modifiers = self._prefix()
        type_parameters = self._type_parameters()
        self.name_start = self.start
        annotations, first = self._declared_type(annotations)
        returns = None if self.token == "(" else first
        if returns is None:
            name = first.name.rpartition(".")[2]
        else:
            self.type_end, self.name_start = self.consumed, self.start
            name = self._identifier("the member's name")
            if self.token != "(":
                return Field(
                    name=name, type=first, annotations=annotations, modifiers=modifiers, position=position
                )
        return Method(
            name=name,
            returns=returns,
            params=self._parameters(),
            throws=self._separated(self._type) if self.accept("throws") else (),
            annotations=annotations,
            modifiers=modifiers,
            type_parameters=type_parameters,
            position=position,
        )

    def value(self) -> Value:
        """An annotation's value."""
        if self.token == "@":
            return self._annotation()
        if self.token == "{":
            values = self._enclosed("{", self.value, "}")
            return values[0] if len(values) == 1 else values
        if self.accept("("):  # a cast, as in `(byte)1`
            self.take_name("a primitive type")
            self.expect(")")
            return self._number()
        if self.kind == "string":
            return unquote(self.advance())
        if self.kind == "char":  # as a number, which is all that JDK 8 prints
            return ord(unquote(self.advance())[0])
        if self.kind == "name":
            return self._named_value(self.take_name("a value"))
        return self._number()

    def finish(self) -> None:
        if self.kind != "end":
            raise self.unexpected("nothing more")

    def _named_value(self, written: str) -> Value:
        if written in ("true", "false"):
            return written == "true"
        dimensions = self._dimensions()
        if dimensions:
            self.expect(".")
            self.expect("class")
        elif not written.endswith(".class"):
            return Constant(written.rpartition(PACKAGE_END)[2].rpartition(".")[2])
        name = self._scope.split(written.removesuffix(".class"))[1]
        self._scope.classes.add(name.partition(".")[0])
        return Type(name, dimensions=dimensions)

    def _number(self) -> Value:
        if self.kind != "number" or len(self.token) > limits.NAME_LENGTH:
            raise self.unexpected("a value")
        literal = self.advance().lower()
        if "x" in literal:
            return int(literal.removesuffix("l"), 16)
        if literal.lstrip("-").removesuffix("l").isdigit():
            return int(literal.removesuffix("l"))
        number = float(literal.rstrip("lfd"))
        if self.accept("/"):  # Javadoc spells the values that have no literal as divisions by zero
            if self.kind != "number":
                raise self.unexpected("a number")
            self.advance()
            number *= math.inf
        if math.isfinite(number):
            return number
        if math.isnan(number):
            return Constant("NaN")
        return Constant("POSITIVE_INFINITY" if number > 0 else "NEGATIVE_INFINITY")

    def _prefix(self) -> tuple[tuple[Annotation, ...], tuple[str, ...]]:
        annotations: dict[str, Annotation] = {}  # JDK 8 prints some twice
        modifiers = set()
        while True:
            if self.token == "@":
                annotation = self._annotation()
                annotations[str(annotation)] = annotation
            elif self.token in MODIFIERS or self.token in _UNDOCUMENTED_MODIFIERS:
                modifiers.add(self.advance())
            elif self.text.startswith("non-sealed", self.start):
                modifiers.add(self.advance() + self.advance() + self.advance())
            else:
                return tuple(annotations.values()), ordered_modifiers(modifiers)

    def _annotation(self) -> Annotation:
        self.expect("@")
        name = self._scope.split(self._word("an annotation's name"))[1]
        start = self.start
        arguments = self._enclosed("(", self._argument, ")") if self.token == "(" else ()
        if len(dict(arguments)) < len(arguments):
            raise DeclarationError(start, f"@{name} gives an argument twice")
        return Annotation(name, tuple(sorted(arguments, key=lambda argument: argument[0])))

    def _argument(self) -> tuple[str, Value]:
        if self.kind != "name":
            return "value", self.value()
        written = self.take_name("a value")
        if self.accept("="):
            return written.rpartition(PACKAGE_END)[2], self.value()
        return "value", self._named_value(written)

    def _parameters(self) -> tuple[Parameter, ...]:
        parameters = self._enclosed("(", self._parameter, ")")
        return tuple(parameter for parameter in parameters if parameter.name != "this")

    def _parameter(self) -> Parameter:
        annotations, _ = self._prefix()
        if self.accept("this"):  # JDK 8 prints a receiver without its type
            return Parameter("this", Type("this"))
        annotations, type_ = self._declared_type(annotations)
        return Parameter(self._identifier("the parameter's name"), type_, annotations=annotations)

    def _type_parameters(self) -> tuple[TypeParameter, ...]:
        return self._enclosed("<", self._type_parameter, ">") if self.token == "<" else ()

    def _type_parameter(self) -> TypeParameter:
        self._annotations()
        name = self._identifier("a type parameter")
        return TypeParameter(name, self._bounds())

    def _bounds(self) -> tuple[Type, ...]:
        return self._nested(lambda: self._separated(self._type, "&")) if self.accept("extends") else ()

    def _declared_type(self, annotations: _Annotations) -> tuple[_Annotations, Type]:
        """A result's, field's or parameter's type, whose own annotations join those of the declaration."""
        type_ = self._type()
        if not type_.annotations:
            return annotations, type_
        return tuple(dict.fromkeys(annotations + type_.annotations)), replace(type_, annotations=())

    def _type(self) -> Type:
        annotations = self._annotations()
        if self.accept("?"):
            if self.token not in ("extends", "super"):
                return Type("?", annotations=annotations)
            relation: Literal["extends", "super"] = "super" if self.advance() == "super" else "extends"
            return Type("?", bound=(relation, self._nested(self._type)), annotations=annotations)
        written = self._word("a type")
        while self.text.startswith(".@", self.start):  # `java.util.@Nullable List`, `Map.@Nullable Entry`
            self.advance()
            annotations += self._annotations()
            written += "." + self._word("a type").rpartition(PACKAGE_END)[2]
        package, name = self._scope.split(written)
        arguments = self._type_arguments()
        while arguments and self.token == "." and self.text[self.start + 1 : self.start + 2].strip():
            self.advance()  # `Outer<T>.Inner`
            annotations += self._annotations()
            name += "." + self._scope.split(self._word("a type"))[1].rpartition(".")[2]
            arguments = self._type_arguments()
        # Javadoc repeats a type variable's bounds in a field's type. No bound is an array, so the brackets
        # in `T extends Number[]` are the variable's.
        if bounds := self._bounds():
            of_array, dimensions, varargs = bounds[-1].annotations, bounds[-1].dimensions, bounds[-1].varargs
        else:
            of_array = self._dimension_annotations()
            dimensions = self._dimensions()
            varargs = self.accept("...")
        if dimensions or varargs:  # the annotations before an array's type are its elements'
            annotations = of_array
        return Type(name, arguments, dimensions, varargs, package=package, annotations=annotations)

    def _type_arguments(self) -> tuple[Type, ...]:
        # A bracket on the next line opens a generic method, and what came before it was prose.
        return self._enclosed("<", self._type, ">") if self.token == "<" and self._on_same_line() else ()

    def _on_same_line(self) -> bool:
        return self.text.find("\n", self.consumed, self.start) < 0

    def _dimensions(self) -> int:
        count = 0
        while self.accept("["):
            self.expect("]")
            self._dimension_annotations()
            count += 1
        return count

    def _dimension_annotations(self) -> _Annotations:
        """Those of `String @Nullable []`. In text, an annotation here may open the next declaration."""
        if self.token != "@":
            return ()
        consumed, depth = self.consumed, self._depth
        with suppress(DeclarationError):
            annotations = self._annotations()
            if self.token in ("[", "..."):
                return annotations
        self._depth = depth
        self.seek(consumed)
        return ()

    def _annotations(self) -> _Annotations:
        annotations = []
        while self.token == "@":
            annotations.append(self._annotation())
        return tuple(annotations)

    def _word(self, what: str) -> str:
        if self.token in RESERVED:
            raise self.unexpected(what)
        return self.take_name(what)

    def _identifier(self, what: str) -> str:
        if "." in self.token or PACKAGE_END in self.token or self.token in PRIMITIVES:
            raise self.unexpected(what)
        return self._word(what)

    def _separated(self, item: Callable[[], _Item], separator: str = ",") -> tuple[_Item, ...]:
        items = [item()]
        while self.accept(separator):
            items.append(item())
        return tuple(items)

    def _enclosed(self, opening: str, item: Callable[[], _Item], closing: str) -> tuple[_Item, ...]:
        self.expect(opening)
        items = () if self.token == closing else self._nested(lambda: self._separated(item))
        self.expect(closing)
        return items

    def _nested(self, parse: Callable[[], _Item]) -> _Item:
        if self._depth == limits.NESTING:
            raise DeclarationError(self.start, f"brackets nest deeper than the limit of {limits.NESTING}")
        self._depth += 1
        result = parse()
        self._depth -= 1
        return result


def ordered_modifiers(modifiers: set[str]) -> tuple[str, ...]:
    return tuple(modifier for modifier in MODIFIERS if modifier in modifiers) if modifiers else ()
