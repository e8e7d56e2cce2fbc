"""Parses the C++ types in JavaCPP's annotations, and gives each one spelling across releases."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache

from pagebind.api import CppType
from pagebind.declarations import Annotated, Class

MAX_DEPTH = 32  # of template arguments; real pages reach 6

_TOKEN = re.compile(r"(?:::)?[A-Za-z_]\w*(?:\s*::\s*[A-Za-z_]\w*)*|\d{1,18}|&&|\S", re.ASCII)
_NAME = re.compile(r"(?:::)?[A-Za-z_]", re.ASCII)
_NUMBER = re.compile(r"\d+", re.ASCII)
_BUILTIN_WORDS = frozenset({"unsigned", "signed", "long", "short", "int", "char", "double"})
_STANDARD = re.compile(r"(?:c10|at|torch)::(variant|optional|nullopt_t|string_view)")
_ALIASES = {"torch::IntArrayRef": CppType("torch::ArrayRef", (CppType("int64_t"),))}


class _Malformed(Exception):
    pass


@lru_cache(maxsize=8192)
def parse_type(text: str) -> CppType | None:
    """The normalised type, or None if the text is anything but a type."""
    parser = _Parser(text)
    try:
        parsed = parser.type(0)
    except _Malformed:
        return None
    return None if parser.peek() else parsed


def normalise(text: str) -> str:
    """The one spelling of a type; other text is returned as it is."""
    return str(parse_type(text) or text)


def bare(cpp: CppType) -> CppType:
    """The type without const and indirection."""
    return cpp if cpp.parameters is not None else replace(cpp, const=False, indirection="")


def class_type(cls: Class) -> CppType | None:
    """The C++ type that a class stands for, from its `@Name` and `@Namespace`."""
    name, namespace = annotation_text(cls, "Name"), annotation_text(cls, "Namespace")
    if not (name or cls.annotation("Namespace")):
        return None
    name = name or cls.name.replace(".", "::")
    return parse_type(f"{namespace}::{name}" if namespace else name)


def cast_type(annotated: Annotated) -> CppType | None:
    """The type in a `@Cast`. Of several, the later ones describe the value and the first its adapter."""
    cast = annotated.annotation("Cast")
    texts = [text for text in cast.strings() if text] if cast else []
    parsed = parse_type(texts[-1]) if texts else None
    return parsed and bare(parsed)


def annotation_text(annotated: Annotated, name: str, key: str = "value") -> str:
    annotation = annotated.annotation(name)
    return next(iter(annotation.strings(key)), "") if annotation else ""


def _normal_name(name: str) -> str:
    name = "".join(name.split()).removeprefix("::")
    if standard := _STANDARD.fullmatch(name):
        return f"std::{standard[1]}"
    namespace, _, rest = name.partition("::")
    # Namespace torch takes in all of at, which takes in all of c10.
    return f"torch::{rest}" if rest and namespace in ("at", "c10") else name


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = _TOKEN.findall(text)[::-1]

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
        name = _normal_name(self.take(_NAME))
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
        if alias := _ALIASES.get(name):
            name, arguments = alias.name, alias.arguments
        return CppType(name, arguments, member, parameters, const, indirection)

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
