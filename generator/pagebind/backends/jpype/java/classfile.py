"""Reads the declarations in a class file, as chapter 4 of the JVM specification lays them out."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pagebind.backends.jpype.java.types import PRIMITIVES, path_of
from pagebind.model.declarations import Class, Field, Method, Parameter, Type, TypeParameter

_MODIFIERS = {0x1: "public", 0x400: "abstract", 0x8: "static", 0x10: "final", 0x1000: "synthetic"}
_PUBLIC, _STATIC, _VARARGS, _INTERFACE, _ABSTRACT = 0x1, 0x8, 0x80, 0x200, 0x400
_TEXT, _LONG, _DOUBLE = 1, 5, 6
_CONSTANT_BYTES = {7: 2, 8: 2, 16: 2, 19: 2, 20: 2, 15: 3, _LONG: 8, _DOUBLE: 8}  # the others have 4
_PRIMITIVE_CODES = dict(zip("ZBCSIJFDV", PRIMITIVES, strict=True))
_WORD = re.compile(r"[^:;<>.]*")


def read_class(content: bytes) -> Class:
    """The class with its public members. Raises `ValueError` or `LookupError` if the file is damaged."""
    return _ClassFile(content).declaration()


@dataclass(frozen=True)
class _Entry:
    flags: int
    name: str
    descriptor: str
    attributes: dict[str, bytes]


class _Bytes(io.BytesIO):
    def number(self, size: int = 2) -> int:
        if len(content := self.read(size)) < size:
            raise ValueError("it is cut short")
        return int.from_bytes(content)

    def rows(self, width: int) -> list[list[int]]:
        return [[self.number() for _ in range(width)] for _ in range(self.number())]


class _ClassFile:
    def __init__(self, content: bytes) -> None:
        self._in = _Bytes(content)
        if self._in.number(8) >> 32 != 0xCAFEBABE:
            raise ValueError("it is not a class file")
        self._pool, count = [b""], self._in.number()
        while len(self._pool) < count:
            tag = self._in.number(1)
            self._pool.append(
                self._in.read(self._in.number() if tag == _TEXT else _CONSTANT_BYTES.get(tag, 4))
            )
            self._pool += [b""] * (tag in (_LONG, _DOUBLE))

    def declaration(self) -> Class:
        flags, own, parent = (self._in.number() for _ in range(3))
        supers = [index for index in (parent, *(row[0] for row in self._in.rows(1))) if index]
        fields, methods, attributes = list(self._entries()), list(self._entries()), self._attributes()
        for inner, _, _, inner_flags in _Bytes(attributes.get("InnerClasses", b"\0\0")).rows(4):
            if inner == own:
                flags = inner_flags
        name = _named(self._class_name(own))
        header = self._signature(attributes, "".join(f"L{self._class_name(index)};" for index in supers))
        variables, bases = header.variables(), header.types_until("")
        is_interface, is_inner = bool(flags & _INTERFACE), "." in name.name and not flags & _STATIC
        callables = [self._method(entry, is_interface, is_inner) for entry in methods]
        return Class(
            name=name.name,
            package=name.package,
            form="interface" if is_interface else "class",
            modifiers=_modifiers(flags),
            type_parameters=variables,
            extends=bases[0] if bases and not is_interface else None,
            interfaces=tuple(bases[1:]),
            fields=tuple(map(self._field, fields)),
            constructors=tuple(method for method in callables if method.returns is None),
            methods=tuple(method for method in callables if method.returns),
            deprecated="Deprecated" in attributes,
        )

    def _text(self, index: int) -> str:
        return self._pool[index].decode(errors="replace")

    def _class_name(self, index: int) -> str:
        return self._text(int.from_bytes(self._pool[index]))

    def _attributes(self) -> dict[str, bytes]:
        stream = self._in
        return {self._text(stream.number()): stream.read(stream.number(4)) for _ in range(stream.number())}

    def _entries(self) -> Iterator[_Entry]:
        for _ in range(self._in.number()):
            flags, name, descriptor = (self._in.number() for _ in range(3))
            entry = _Entry(flags, self._text(name), self._text(descriptor), self._attributes())
            if flags & _PUBLIC:
                yield entry

    def _signature(self, attributes: dict[str, bytes], erased: str) -> _Signature:
        generic = attributes.get("Signature")
        return _Signature(self._text(int.from_bytes(generic)) if generic else erased)

    def _field(self, entry: _Entry) -> Field:
        type_ = self._signature(entry.attributes, entry.descriptor).type()
        deprecated = "Deprecated" in entry.attributes
        return Field(name=entry.name, type=type_, modifiers=_modifiers(entry.flags), deprecated=deprecated)

    def _method(self, entry: _Entry, in_interface: bool, in_inner: bool) -> Method:
        signature = self._signature(entry.attributes, entry.descriptor)
        variables = signature.variables()
        signature.accept("(")
        types, is_constructor = signature.types_until(")"), entry.name == "<init>"
        if is_constructor and in_inner and "Signature" not in entry.attributes:
            types = types[1:]  # the outer object, which a page does not show either
        if entry.flags & _VARARGS:
            types[-1] = replace(types[-1], dimensions=types[-1].dimensions - 1, varargs=True)
        is_default = in_interface and not entry.flags & (_ABSTRACT | _STATIC)
        thrown = _Bytes(entry.attributes.get("Exceptions", b"\0\0")).rows(1)
        return Method(
            name=entry.name,
            modifiers=_modifiers(entry.flags) + ("default",) * is_default,
            type_parameters=variables,
            params=tuple(Parameter(f"arg{number}", type_) for number, type_ in enumerate(types)),
            returns=None if is_constructor else signature.type(),
            throws=tuple(_named(self._class_name(row[0])) for row in thrown),
            deprecated="Deprecated" in entry.attributes,
        )


class _Signature:
    """A descriptor or a generic signature, read from left to right."""

    def __init__(self, text: str) -> None:
        self._rest = text

    def accept(self, mark: str) -> bool:
        found = self._rest[:1] == mark
        self._rest = self._rest[found:]
        return found

    def variables(self) -> tuple[TypeParameter, ...]:
        found = []
        if self.accept("<"):
            while not self.accept(">"):
                name, bounds = self._word(), []
                while self.accept(":"):
                    bounds += [] if self._rest[0] == ":" else [self.type()]
                found.append(TypeParameter(name, tuple(bounds)))
        return tuple(found)

    def types_until(self, mark: str) -> list[Type]:
        types = []
        while not self.accept(mark):
            types.append(self.type())
        return types

    def type(self) -> Type:
        code, self._rest = self._rest[0], self._rest[1:]
        if code == "[":
            element = self.type()
            return replace(element, dimensions=element.dimensions + 1)
        if code in "+-":
            return Type("?", bound=("extends" if code == "+" else "super", self.type()))
        if code not in "LT":
            return Type("?" if code == "*" else _PRIMITIVE_CODES[code])
        name, arguments = self._word(), list[Type]()
        while not self.accept(";"):
            if self.accept("<"):
                arguments = self.types_until(">")
            else:
                self.accept(".")
                name, arguments = f"{name}${self._word()}", []
        return Type(name) if code == "T" else replace(_named(name), arguments=tuple(arguments))

    def _word(self) -> str:
        match = _WORD.match(self._rest)
        if not match or not match[0]:
            raise ValueError("a signature is malformed")
        self._rest = self._rest[match.end() :]
        return match[0]


def _named(internal: str) -> Type:
    package, _, name = internal.rpartition("/")
    return Type(".".join(path_of(name)), package=package.replace("/", "."))


def _modifiers(flags: int) -> tuple[str, ...]:
    return tuple(word for bit, word in _MODIFIERS.items() if flags & bit)
