"""Sorts a preset's pages by JavaCPP's conventions, and merges the overloads of each name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar

from pagebind.classify.presets import POINTERS, is_configuration
from pagebind.model.declarations import Annotated, Class, Declaration, Field, Method, Type

D = TypeVar("D", Class, Method)
Role = Literal["global", "struct", "opaque", "callback", "enum", "c++", "java"]

_CPP_MARKS = ("Adapter", "SharedPtr", "StdString", "StdVector", "StdWString", "UniquePtr", "Virtual")
# Many C libraries come with a C++ wrapper that has more methods than they have functions.
_MOST_CPP = 0.8
# JavaCPP overrides these in every class, for the sake of their return types.
_OVERRIDES = ("position(long)", "getPointer(long)")


@dataclass(frozen=True)
class Member:
    """All that a class declares for one name in C: a constant, or overloads, or both."""

    name: str
    c_name: str
    """For a field of each item of an array, `items[].field`."""
    owner: Class
    field: Field | None
    methods: tuple[Method, ...]

    @property
    def declaration(self) -> Declaration:
        return self.field or self.methods[0]

    @property
    def has_accessors(self) -> bool:
        """Whether it is marked as a field or a variable. One that is not may still be one."""
        return any(
            each.annotation("MemberGetter") or (each.params and each.params[-1].name == "setter")
            for each in self.methods
        )

    @property
    def is_cpp(self) -> bool:
        overloads_are = bool(self.methods) and all(map(_is_cpp_method, self.methods))
        return overloads_are or "::" in self.c_name or "<" in self.c_name or "operator " in self.c_name


class Preset:
    def __init__(self, classes: Iterable[Class]) -> None:
        self.classes = tuple(classes)
        self._by_name: dict[str, list[Class]] = {}
        for cls in self.classes:
            self._by_name.setdefault(cls.name, []).append(cls)
        self.configurations = tuple(cls for cls in self.classes if is_configuration(cls))
        """The classes whose `@Platform` says what to compile against."""
        self._roles = {cls.qualified_name: self._role_of(cls) for cls in self.classes}

    def role(self, cls: Class) -> Role:
        return self._roles[cls.qualified_name]

    def with_role(self, *roles: Role) -> list[Class]:
        return [cls for cls in self.classes if self.role(cls) in roles]

    @cached_property
    def members(self) -> list[Member]:
        """The functions, variables and constants. Those of the presets and of helpers may be Java's own."""
        own = [member for cls in self.with_role("global") for member in members_of(cls)]
        names = {member.name for member in own}
        bases = [
            base
            for cls in self.with_role("global")
            for base in self.ancestors(cls)
            if self.role(base) == "java"
        ]
        inherited = [
            each
            for cls in bases
            for each in members_of(cls)
            if each.declaration.static and each.name not in names
        ]
        # A macro or an enum within a struct's braces is on that struct's page.
        inner = [each for cls in self.with_role("struct") for each in members_of(cls) if each.field]
        return list({(member.name, member.c_name): member for member in (*inner, *own, *inherited)}.values())

    def resolve(self, mention: Type | None, user: Class) -> Class | None:
        candidates = (
            [cls for cls in self._by_name.get(mention.name, ()) if cls is not user] if mention else []
        )
        if mention and mention.name == user.name and mention is not user.extends:
            return user
        package = mention.package if mention and mention.package else user.package
        return next((cls for cls in candidates if cls.package == package), next(iter(candidates), None))

    def ancestors(self, cls: Class) -> list[Class]:
        lineage = [cls]
        while (base := self.resolve(lineage[-1].extends, lineage[-1])) and all(
            base is not c for c in lineage
        ):
            lineage.append(base)
        return lineage[1:]

    def root(self, cls: Class) -> str:
        """The name of the nearest ancestor that has no page."""
        last = [cls, *self.ancestors(cls)][-1]
        return last.extends.name if last.extends else ""

    def short_name(self, cls: Class) -> str:
        """The name without that of a class of globals, or of the presets, around it."""
        outer, _, inner = cls.name.partition(".")
        around = self._by_name.get(outer, ())
        return inner if inner and all(self.role(each) in ("global", "java") for each in around) else cls.name

    def is_cpp(self) -> bool:
        """Whether nearly all that can be called is C++."""
        functions = [member for member in self.members if member.methods and not member.field]
        cpp = sum(member.is_cpp for member in functions)
        methods = sum(len(members_of(cls)) or 1 for cls in self.with_role("c++"))
        return cpp + methods > _MOST_CPP * (len(functions) + methods)

    def as_c(self) -> Preset | None:
        """These pages without their namespaces, if nothing else is C++: a C header may open one for C++ alone."""
        plain = Preset(
            replace(_unqualified(cls), methods=tuple(map(_unqualified, cls.methods))) for cls in self.classes
        )
        members = (member for cls in plain.with_role("struct", "opaque") for member in members_of(cls))
        has_methods = not all(member.field or member.has_accessors for member in members)
        has_cpp = plain.with_role("c++") or any(member.is_cpp for member in plain.members)
        return None if has_methods or has_cpp else plain

    def _role_of(self, cls: Class) -> Role:
        root = self.root(cls)
        if cls.form == "enum":
            return "c++" if _has_namespace(cls) else "enum"
        if root == "FunctionPointer":
            return "c++" if _has_namespace(cls) else "callback"
        is_pointer = root in POINTERS or (root and cls.annotation("Properties") and not self._is_global(cls))
        if is_pointer and cls.form == "class":
            if "abstract" in cls.modifiers and not cls.annotation("Name"):
                return "java"
            if any(map(_is_cpp_class, (cls, *self.ancestors(cls)))):
                return "c++"
            return "opaque" if cls.annotation("Opaque") else "struct"
        return "global" if self._is_global(cls) else "java"

    def _is_global(self, cls: Class) -> bool:
        if cls.form != "class" or any(base.name == "InfoMapper" for base in cls.interfaces):
            return False
        stated = (each.annotation("Properties") for each in self.configurations)
        named = {
            name for each in filter(None, stated) for name in each.strings("global") or each.strings("target")
        }
        is_helper = (cls.package or "").endswith(".helper")
        # `global` may be relative to `target`. The class of the presets often has the same simple name.
        is_named = cls.qualified_name in named or (cls.name in named and bool(cls.extends) and not is_helper)
        if is_named or (cls.package or "").endswith(".global"):
            return True
        return not (named or is_helper) and any(map(is_configuration, (cls, *self.ancestors(cls))))


def members_of(cls: Class) -> list[Member]:
    """In the page's order. `@Name` on a getter holds for its setter too."""
    overloads: dict[str, list[Method]] = {}
    for method in cls.methods:
        if method.signature not in _OVERRIDES:
            overloads.setdefault(method.name, []).append(method)
    members = []
    for field in cls.fields:
        getters = tuple(overloads.pop(field.name, ()))
        c_name = next(filter(None, map(_stated_name, (field, *getters))), field.name)
        members.append(Member(field.name, c_name, cls, field, getters))
    for name, methods in overloads.items():
        for c_name, group in _by_c_name(name, methods):
            members.append(Member(name, c_name, cls, None, tuple(group)))
    return members


def c_name_of(cls: Class) -> str:
    """C puts a struct that is declared within another beside it."""
    stated = (_stated_name(cls) or cls.name).removeprefix("const ").strip()
    return stated.replace("::", ".").rpartition(".")[2]


def is_setter(method: Method, owner: Class) -> bool:
    if not method.params or method.returns is None:
        return False
    last = method.params[-1]
    if last.name == "setter" or method.annotation("MemberSetter") or method.returns.name == "void":
        return True
    return method.returns.name == owner.name and not method.static and last.name not in ("i", "j", "k")


def _unqualified(declared: D) -> D:
    return replace(
        declared, annotations=tuple(each for each in declared.annotations if each.name != "Namespace")
    )


def _by_c_name(name: str, methods: Sequence[Method]) -> Iterator[tuple[str, list[Method]]]:
    groups: dict[str, list[Method]] = {}
    c_name = name
    for method in methods:
        follows_getter = bool(method.params) and (method.params[-1].name == "setter" or not method.static)
        c_name = _stated_name(method) or (c_name if follows_getter else name)
        groups.setdefault(c_name, []).append(method)
    return iter(groups.items())


def _stated_name(declared: Annotated) -> str:
    name = declared.annotation("Name")
    return "[]".join(name.strings()) if name else ""


def _has_namespace(declared: Annotated) -> bool:
    namespace = declared.annotation("Namespace")
    return bool(namespace and any(namespace.strings()))


def _is_cpp_method(method: Method) -> bool:
    parts: tuple[Annotated, ...] = (method, *method.params)
    return _has_namespace(method) or any(part.annotation(mark) for part in parts for mark in _CPP_MARKS)


def _is_cpp_class(cls: Class) -> bool:
    return _has_namespace(cls) or "<" in _stated_name(cls) or any(map(_is_cpp_method, cls.methods))
