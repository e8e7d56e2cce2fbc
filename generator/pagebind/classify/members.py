"""The role of each constructor and method of a class, and the fields that they add up to."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pagebind.classify.kinds import is_downcast, is_reference, setters
from pagebind.classify.values import Values
from pagebind.model import declarations as java
from pagebind.model.api import Field, Kind, Member, Parameter, Role, Value
from pagebind.model.cpp import annotation_text
from pagebind.model.profile import Profile

# JavaCPP spells out a function template once for each type. No hand-written set of overloads is this wide.
TEMPLATE_WIDTH = 16

_MODULES = ("module", "module_base")
_GET_ITEM = re.compile(r"get(\d{1,4})")


def generic_signatures(cls: java.Class) -> frozenset[str]:
    """The members that are instances of a template over many classes, such as `push_back(LinearImpl)`."""
    overloads: dict[tuple[str, int, int], dict[str, list[java.Method]]] = defaultdict(dict)
    for member in (*cls.constructors, *cls.methods):
        for place, param in enumerate(member.params):
            if (
                param.annotation("SharedPtr")
                or not param.annotations
                or "<" in annotation_text(member, "Name")
            ):
                by_type = overloads[member.name, len(member.params), place]
                by_type.setdefault(param.type.name, []).append(member)
    wide = (by_type for by_type in overloads.values() if len(by_type) >= TEMPLATE_WIDTH)
    return frozenset(member.signature for by_type in wide for group in by_type.values() for member in group)


class Members:
    """Classifies the members of one class."""

    def __init__(self, cls: java.Class, kinds: Mapping[str, Kind], values: Values, profile: Profile) -> None:
        self._modules = profile.modules
        self._cls = cls
        self._kinds = kinds
        self._kind = kinds[cls.qualified_name]
        self._values = values
        self._setters = setters(cls)
        self._generic = generic_signatures(cls)
        self._allocates = any(method.name == "position" for method in cls.methods)
        self._overloads = {
            _prefix(member, len(member.params)) for member in (*cls.constructors, *cls.methods)
        }

    def classify(self, member: java.Method, items: Sequence[Value]) -> Member:
        params = tuple(self._parameter(member, place) for place in range(len(member.params)))
        returns = self._values.of_mention(member.returns, member, self._cls) if member.returns else None
        cpp_name = annotation_text(member, "Name") or member.name
        role = (
            self._method_role(member, params, cpp_name) if returns else self._constructor_role(member, params)
        )
        index = None
        if role == "get_item":
            index = int(member.name[3:])
        elif self._kind == "variant" and role in ("put_item", "values") and len(params) == 1:
            index = _alternative(params[0].value, items)
        key = self._cls.qualified_name
        return Member(member, key, role, params, returns, cpp_name, index, member.signature in self._generic)

    def named_items(self, items: Sequence[Value]) -> tuple[Value, ...]:
        """The items of a variant or tuple, each with the Java type that the class's own members give it."""
        named = list(items)
        for method in self._cls.methods:
            member = self.classify(method, items)
            value = member.returns if member.role == "get_item" else None
            if member.role == "put_item":
                value = member.params[0].value
            if value and member.index is not None and member.index < len(named):
                named[member.index] = replace(items[member.index], name=value.name, cls=value.cls)
        return tuple(named)

    def _parameter(self, member: java.Method, place: int) -> Parameter:
        param = member.params[place]
        defaults = (annotation_text(param, name, "nullValue") for name in ("ByRef", "ByVal"))
        return Parameter(
            param.name,
            param.type,
            self._values.of_mention(param.type, param, self._cls),
            default=next(filter(None, defaults), None),
            omittable=_prefix(member, place) in self._overloads,
        )

    def _constructor_role(self, member: java.Method, params: Sequence[Parameter]) -> Role:
        if len(params) != 1:
            return "values" if params else "default"
        param = member.params[0]
        plain = not param.annotation("Cast")
        if param.type.erasure == "Pointer" and plain:
            return "cast"
        if (param.type.erasure, param.name) == ("long", "size") and plain and self._allocates:
            return "allocator"
        if self._modules and self._kind in _MODULES and is_downcast(member, self._modules.base):
            return "downcast"
        if param.type.erasure == self._cls.name:
            return "copy"
        taken = self._kinds.get(params[0].value.cls or "")
        # Without the page of its options class, a module's constructor still names its parameter.
        unlisted = taken is None and param.name.rstrip("_") == "options"
        return "options" if taken == "options" or unlisted else "values"

    def _method_role(self, member: java.Method, params: Sequence[Parameter], cpp_name: str) -> Role:
        types = [param.type.erasure for param in params]
        if (member.name, types) == ("position", ["long"]):
            return "position"
        if (member.name, types) == ("getPointer", ["long"]):
            return "get_pointer"
        if cpp_name.replace(" ", "") == "operator=" or (member.name, types) == ("put", [self._cls.name]):
            return "assign"
        if member.name in self._setters and [param.name for param in params] in ([], ["setter"]):
            return "setter" if params else "getter"
        if self._kind in ("options", "optimizer_state") and is_reference(member):
            return "reference"
        if self._kind in ("variant", "tuple") and _GET_ITEM.fullmatch(member.name):
            return "get_item"
        if self._kind == "variant" and member.name == "put" and len(params) == 1:
            return "put_item"
        if self._modules and self._kind in _MODULES and member.name == self._modules.upcast:
            return "upcast"
        if self._modules and member.name.startswith(self._modules.call) and not member.static:
            return "forward"
        if [(param.value.form, param.name) for param in params] in (
            [("stream", "stream")],
            [("opaque", "stream")],
        ):
            return "print" if member.returns and member.returns.name == "void" else "method"
        return "method"


def fields_of(methods: Sequence[Member]) -> tuple[Field, ...]:
    return tuple(
        Field(method.name, method.declaration.returns, method.returns, method.owner, method.position)
        for method in methods
        if method.role in ("reference", "getter") and method.returns and method.declaration.returns
    )


def _prefix(member: java.Method, count: int) -> tuple[str, ...]:
    return (member.name, *(param.type.erasure for param in member.params[:count]))


def _alternative(value: Value, items: Sequence[Value]) -> int | None:
    """Which alternative a parameter stores: the one of its type, or else the only one that it could be."""
    for index, item in enumerate(items):
        if (value.cpp and value.cpp == item.cpp) or (item.form == "tag" and value.name == item.name):
            return index
    others = [index for index, item in enumerate(items) if item.form != "tag"]
    alike = [index for index in others if items[index].form == value.form] or others
    return alike[0] if len(alike) == 1 else None
