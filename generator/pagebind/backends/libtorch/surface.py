"""Which classes and members of the pages the shim binds, and why it leaves out the others."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from pagebind.backends.torch_api.entries import LibtorchEntry, MemberChange
from pagebind.model.api import Api, Class, Field, Member, Parameter, Value
from pagebind.model.diagnostics import Diagnostic, raise_if_any, suggestion

CONTAINERS = frozenset(
    f"torch::nn::{name}Impl"
    for name in ("Sequential", "ModuleList", "ModuleDict", "ParameterList", "ParameterDict")
)
"""The modules that `module.fill` in core.h knows how to fill."""

_OBJECTS = ("torch::nn::AnyModule", "torch::nn::utils::rnn::PackedSequence")  # values.h converts these
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)


@dataclass(frozen=True)
class Call:
    """One function of the shim: a member, with any default arguments after `params` left to C++.

    Its name ends with the number of arguments, as in `LinearImpl.forward/1`.
    """

    name: str
    member: Member
    params: tuple[Parameter, ...]


@dataclass(frozen=True)
class Bound:
    cls: Class
    fields: tuple[Field, ...]
    constructors: tuple[Call, ...]
    methods: tuple[Call, ...]
    when_empty: Mapping[str, object]
    defaults: Mapping[str, object]


class Surface:
    def __init__(self, api: Api, entries: Mapping[str, LibtorchEntry]) -> None:
        self._api = api
        self._entries = {api.normalise(name): entry for name, entry in entries.items()}
        self.omissions: dict[tuple[str, str], str] = {}
        """Reasons, by class key and by a member's name or signature."""
        self.notes: list[tuple[str, str]] = []
        raise_if_any(self._unknown_members())
        self.absent = dict(self._absent())
        """The reason for each module and options class that is not bound, by key."""
        self.options = [self._bound(cls) for cls in api.of_kind("options") if cls.key not in self.absent]
        self.modules = [self._bound(cls) for cls in api.of_kind("module") if cls.key not in self.absent]

    def _unknown_members(self) -> Iterator[Diagnostic]:
        """A release may lack a class or a member, but a name that is close to one of its own is a slip."""
        for name, entry in self._entries.items():
            if cls := self._api.by_cpp(name):
                members = (*cls.constructors, *self._api.methods(cls))
                known = {*(member.name for member in members), *(member.signature for member in members)}
                for key in entry.members.keys() - known:
                    if "(" not in key and (hint := suggestion(key, known)):
                        yield Diagnostic(entry.members[key].position, f"{cls.name} has no member {key}{hint}")

    def _absent(self) -> Iterator[tuple[str, str]]:
        reasons = {
            cls.key: reason
            for cls in self._api.of_kind("module", "options")
            if (reason := self._why_not(cls))
        }
        yield from reasons.items()
        taken = {
            cls.key: options.key
            for cls in self._api.of_kind("module")
            if (options := self._api.options_of(cls))
        }
        needed = {key for module, key in taken.items() if module not in reasons}
        for module, key in taken.items():
            if module in reasons and key not in needed:
                yield key, reasons[module]

    def _why_not(self, cls: Class) -> str:
        if not (cls.cpp and _IDENTIFIER.fullmatch(cls.identifier)):
            return "its page does not give its C++ name"
        if cls.kind == "options" and not cls.cpp.namespace.startswith("torch::nn"):
            return "the libtorch back end binds only torch::nn"
        entry = self._entries.get(cls.cpp_name)
        return entry.absent if entry else ""

    def _changes(self, cls: Class) -> Mapping[str, MemberChange]:
        entries = filter(
            None, (self._entries.get(link.cpp_name) for link in reversed(self._api.lineage(cls)))
        )
        return {name: change for entry in entries for name, change in entry.members.items()}

    def _bound(self, cls: Class) -> Bound:
        changes = self._changes(cls)
        self.notes += (
            (f"{cls.identifier}.{name}", each.reason) for name, each in changes.items() if not each.absent
        )

        def kept(name: str, signature: str, values: list[Value]) -> bool:
            change = changes.get(signature) or changes.get(name)
            reason = change.reason if change and change.absent else ""
            if not _IDENTIFIER.fullmatch(name):
                reason = "C++ cannot spell its name"
            if foreign := next((value for value in values if not self._crosses(value)), None):
                reason = reason or f"the shim has no conversion for {foreign.name or foreign}"
            if reason:
                self.omissions[cls.key, signature] = self.omissions[cls.key, name] = reason
            return not reason

        def callable_(member: Member) -> bool:
            values = [*(param.value for param in member.params), *filter(None, [member.returns])]
            name = member.name if member.returns else cls.identifier
            return kept(
                name if self._api.profile.spelling.parse(member.cpp_name) else "", member.signature, values
            )

        is_container = cls.cpp_name in CONTAINERS
        fields = (
            field
            for field in self._api.fields(cls)
            if kept(field.name, field.name, [] if cls.kind == "options" else [field.value])
        )
        constructors = [
            member
            for member in cls.constructors
            if member.role in (("default",) if is_container else ("default", "options", "values"))
        ]
        methods = [
            member for member in self._own_methods(cls) if member.role == "forward" or not is_container
        ]
        return Bound(
            cls,
            tuple(fields),
            _calls(cls, list(filter(callable_, constructors))),
            _calls(cls, list(filter(callable_, methods))),
            {name: change.when_empty for name, change in changes.items() if change.when_empty is not None},
            {name: value for change in changes.values() for name, value in change.defaults.items()},
        )

    def _own_methods(self, cls: Class) -> Iterator[Member]:
        """Those that the runtime's Module does not have. A `long...` overload only repeats another."""
        root = self._api.by_cpp("torch::nn::Module")
        common = {"reset", "clone", "to", *(method.name for method in (root.methods if root else ()))}
        for member in self._api.methods(cls):
            is_variadic = any(param.type.varargs for param in member.params)
            if member.role in ("forward", "method") and member.name not in common and not is_variadic:
                yield member

    def _crosses(self, value: Value) -> bool:
        if value.form == "enum":
            return value.name.endswith("ScalarType") or str(value.cpp) == "torch::ScalarType"
        if value.form == "object":
            cls = self._api.get(value.cls)
            if cls and cls.kind == "struct":
                return all(self._crosses(field.value) for field in cls.fields if field.value.cls != cls.key)
            held = cls and cls.kind in ("options", "holder") and cls.key not in self.absent
            return bool(held) or str(value.cpp) in _OBJECTS
        return value.form not in ("opaque", "stream", "dict") and all(map(self._crosses, value.items))


def _calls(cls: Class, members: list[Member]) -> tuple[Call, ...]:
    """A call for each overload, and for each length between two that differ only by default arguments."""
    calls: dict[tuple[str, ...], Call] = {}
    for member in sorted(members, key=lambda member: len(member.params)):
        name = member.name if member.returns else "new"
        first = next((place for place, param in enumerate(member.params) if param.omittable), None)
        # A constructor's shorter overloads may be different constructors.
        is_exact = first is None or member.returns is None or cls.cpp_name in CONTAINERS
        for count in range(
            len(member.params) if is_exact or first is None else first, len(member.params) + 1
        ):
            params = member.params[:count]
            calls.setdefault((name, *(str(param.value) for param in params)), Call(name, member, params))
    named: dict[str, Call] = {}
    for call in calls.values():
        name = f"{cls.identifier}.{call.name}/{len(call.params)}"
        while name in named:
            name += "'"
        named[name] = replace(call, name=name)
    return tuple(named.values())
