"""C++ types as JavaCPP's annotations spell them, and their one spelling across a library's releases."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from pagebind.model.declarations import Annotated, Class

MAX_DEPTH = 32  # of template arguments; real pages reach 6

_TOKEN = re.compile(r"(?:::)?[A-Za-z_]\w*(?:\s*::\s*[A-Za-z_]\w*)*|\d{1,18}|&&|\S", re.ASCII)
_NAME = re.compile(r"(?:::)?[A-Za-z_]", re.ASCII)
_NUMBER = re.compile(r"\d+", re.ASCII)
_BUILTIN_WORDS = frozenset({"unsigned", "signed", "long", "short", "int", "char", "double"})


@dataclass(frozen=True, slots=True)
class CppType:
    """A normalised C++ type. `str()` is its one spelling: `std::optional<std::array<int,2>>`."""

    name: str
    arguments: tuple[CppType | int, ...] = ()
    member: str = ""  # `Item` of `OrderedDict<K,V>::Item`
    parameters: tuple[CppType, ...] | None = None  # of a function type, whose result the rest describes
    const: bool = False
    indirection: str = ""  # `*`, `&` or `&&`

    def __str__(self) -> str:
        text = "const " * self.const + self.name
        if self.arguments:
            text += f"<{','.join(map(str, self.arguments))}>"
        if self.member:
            text += f"::{self.member}"
        text += self.indirection
        return text if self.parameters is None else f"{text}({','.join(map(str, self.parameters))})"

    @property
    def namespace(self) -> str:
        return self.name.rpartition("::")[0]

    @property
    def simple_name(self) -> str:
        return self.name.rpartition("::")[2]

    @property
    def types(self) -> tuple[CppType, ...]:
        """The template arguments that are not numbers."""
        return tuple(argument for argument in self.arguments if isinstance(argument, CppType))


@dataclass(frozen=True)
class Dialect:
    """The names that one library spells in several ways."""

    namespaces: Mapping[str, str] = field(default_factory=dict)
    """Outermost namespaces, each with the one that takes it in."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Names after that change, each with the type or the template that it stands for."""

    def parse(self, text: str) -> CppType | None:
        """The normalised type, or None if the text is anything but a type."""
        if text not in self._parsed:
            self._parsed[text] = _Parser(text, self).whole()
        return self._parsed[text]

    def normalise(self, text: str) -> str:
        """The one spelling of a type; other text is returned as it is."""
        return str(self.parse(text) or text)

    def class_type(self, cls: Class) -> CppType | None:
        """The C++ type that a class stands for, from its `@Name` and `@Namespace`."""
        name, namespace = annotation_text(cls, "Name"), annotation_text(cls, "Namespace")
        if not (name or cls.annotation("Namespace")):
            return None
        name = name or cls.name.replace(".", "::")
        return self.parse(f"{namespace}::{name}" if namespace else name)

    def cast_type(self, annotated: Annotated) -> CppType | None:
        """The type in a `@Cast`. Of several, the later ones describe the value and the first its adapter."""
        cast = annotated.annotation("Cast")
        texts = [text for text in cast.strings() if text] if cast else []
        parsed = self.parse(texts[-1]) if texts else None
        return parsed and bare(parsed)

    @cached_property
    def _parsed(self) -> dict[str, CppType | None]:
        return {}


_AS_WRITTEN = Dialect()


def bare(cpp: CppType) -> CppType:
    """The type without const and indirection."""
    return cpp if cpp.parameters is not None else replace(cpp, const=False, indirection="")


def annotation_text(annotated: Annotated, name: str, key: str = "value") -> str:
    annotation = annotated.annotation(name)
    return next(iter(annotation.strings(key)), "") if annotation else ""


class _Malformed(Exception):
    pass


class _Parser:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self.tokens = _TOKEN.findall(text)[::-1]
        self.dialect = dialect

    def whole(self) -> CppType | None:
        try:
            parsed = self.type(0)
        except _Malformed:
            return None
        return None if self.peek() else parsed

    def peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def accept(self, *tokens: str) -> str:
        return self.tokens.pop() if self.peek() in tokens else ""

    def take(self, pattern: re.Pattern[str]) -> str:
        if not pattern.match(self.peek()):
            raise _Malformed
        return str(self.tokens.pop())

    def type(self, depth: int) -> CppType:
        if depth > MAX_DEPTH:
            raise _Malformed
        const = bool(self.accept("const"))
        self.accept("typename", "struct", "class")
        name = self.name()
        while name.rpartition(" ")[2] in _BUILTIN_WORDS and self.peek() in _BUILTIN_WORDS:
            name += f" {self.take(_NAME)}"
        arguments = self.list(">", depth) if self.accept("<") else ()
        member = "".join(self.take(_NAME)[2:].split()) if self.peek().startswith("::") else ""
        indirection = ""
        while token := self.accept("const", "*", "&", "&&"):
            if token != "const":
                indirection += token
            elif not indirection:
                const = True
        parameters = None
        if self.accept("("):
            parameters = tuple(item for item in self.list(")", depth) if isinstance(item, CppType))
        if name in self.dialect.aliases and (alias := _AS_WRITTEN.parse(self.dialect.aliases[name])):
            name, arguments = alias.name, alias.arguments or arguments
        return CppType(name, arguments, member, parameters, const, indirection)

    def name(self) -> str:
        name = "".join(self.take(_NAME).split()).removeprefix("::")
        namespace, _, rest = name.partition("::")
        return f"{self.dialect.namespaces.get(namespace, namespace)}::{rest}" if rest else name

    def list(self, closer: str, depth: int) -> tuple[CppType | int, ...]:
        items: list[CppType | int] = []
        while not self.accept(closer):
            if items and not self.accept(","):
                raise _Malformed
            items.append(self.product() if _NUMBER.match(self.peek()) else self.type(depth + 1))
        return tuple(items)

    def product(self) -> int:
        """A number; paddings are spelled `ExpandingArray<2*2>`."""
        number = int(self.take(_NUMBER))
        return number * int(self.take(_NUMBER)) if self.accept("*") else number
