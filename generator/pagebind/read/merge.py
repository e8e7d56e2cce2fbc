"""Merges what several sources say of one class. Only two stated values that differ are a conflict."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pagebind.model.declarations import (
    Annotation,
    Class,
    Declaration,
    Field,
    Method,
    Parameter,
    Type,
    TypeParameter,
    spell_value,
)
from pagebind.model.diagnostics import Diagnostic
from pagebind.read.page import Page, united
from pagebind.read.syntax import ordered_modifiers

_Member = TypeVar("_Member", Field, Method)
_Stated = TypeVar("_Stated")

_EXCLUSIVE_MODIFIERS = ({"public", "protected", "private"}, {"abstract", "final"})


def merge_pages(pages: Iterable[Page], faults: list[Diagnostic]) -> list[Class]:
    """The classes that pages with one simple name declare: one for each package, of the pages that agree."""
    # The fullest page leads, since it sets the order of members, whichever path was given first.
    ranked = [page.declared for page in sorted(pages, key=lambda page: not page.complete)]
    packages = sorted({declared.package for declared in ranked if declared.package})
    merged: dict[str | None, Class] = {}
    for declared in ranked:
        package = declared.package or (packages[0] if packages else None)
        if not declared.package and len(packages) > 1:
            cause = f"the page names no package, and {declared.name} is in {' and '.join(packages)}"
            faults.append(Diagnostic(declared.position, f"{cause}; put its package on the first line"))
        elif package in merged:
            conflicts: list[Diagnostic] = []
            both = _merge_class(merged[package], declared, conflicts)
            faults += conflicts
            if not conflicts:
                merged[package] = both
        else:
            merged[package] = declared
    return sorted(merged.values(), key=lambda declared: declared.qualified_name)


def merge_members(
    owner: str, first: Sequence[_Member], second: Sequence[_Member], faults: list[Diagnostic]
) -> tuple[_Member, ...]:
    """`first`, filled in from `second`, and then the members that only `second` has."""
    merged = list(first)
    unmatched: dict[str, list[int]] = {}
    for index, member in enumerate(first):
        unmatched.setdefault(identity(member), []).append(index)
    for member in second:
        candidates = unmatched.get(identity(member), [])
        match = next((index for index in candidates if _same_overload(first[index], member)), None)
        if match is None:
            merged.append(member)
        else:
            candidates.remove(match)
            merged[match] = _merge_member(owner, first[match], member, faults)
    return tuple(merged)


def identity(member: Field | Method) -> str:
    return member.signature if isinstance(member, Method) else member.name


def _same_overload(first: Field | Method, second: Field | Method) -> bool:
    """Tells `f(java.sql.Date)` from `f(java.util.Date)`, and `<T extends A> f(T)` from `<T extends B> f(T)`."""
    if isinstance(first, Field) or isinstance(second, Field):
        return True
    return all(
        _same_package(ours.type, theirs.type) and _bound(first, ours.type) == _bound(second, theirs.type)
        for ours, theirs in zip(first.params, second.params, strict=True)
    )


def _same_package(first: Type, second: Type) -> bool:
    return not first.package or not second.package or first.package == second.package


def _bound(method: Method, type_: Type) -> str | None:
    bounds = (each.bounds for each in method.type_parameters if each.name == type_.name)
    return next((bound.name for bound in next(bounds, ())), None)


def _merge_class(first: Class, second: Class, faults: list[Diagnostic]) -> Class:
    pair = _Pair(first.name, first, second, faults)
    interfaces = {interface.name: interface for interface in first.interfaces}
    for interface in second.interfaces:
        interfaces[interface.name] = pair.type(
            "interface", interfaces.get(interface.name, interface), interface
        )
    return replace(
        first,
        **pair.shared(),
        package=first.package or second.package,
        form=pair.stated("form", first.form, second.form),
        extends=pair.optional_type("base class", first.extends, second.extends),
        interfaces=tuple(interfaces.values()),
        components=pair.parameters(first.components, second.components),
        constants=merge_members(first.name, first.constants, second.constants, faults),
        fields=merge_members(first.name, first.fields, second.fields, faults),
        constructors=merge_members(first.name, first.constructors, second.constructors, faults),
        methods=merge_members(first.name, first.methods, second.methods, faults),
        inherited=united(first.inherited + second.inherited),
    )


def _merge_member(owner: str, first: _Member, second: _Member, faults: list[Diagnostic]) -> _Member:
    pair = _Pair(f"{owner}.{identity(first)}", first, second, faults)
    if isinstance(first, Field):
        return replace(first, **pair.shared(), type=pair.type("type", first.type, second.type))
    if first.throws and second.throws:
        pair.stated("exceptions", *(", ".join(sorted(map(str, each.throws))) for each in (first, second)))
    if first.default is not None and second.default is not None:
        pair.stated("default", spell_value(first.default), spell_value(second.default))
    return replace(
        first,
        **pair.shared(),
        returns=pair.optional_type("return type", first.returns, second.returns),
        params=pair.parameters(first.params, second.params),
        throws=first.throws or second.throws,
        default=second.default if first.default is None else first.default,
    )


class _Pair:
    """Two accounts of one declaration. Each method gives the merged part, and records any conflict."""

    def __init__(self, subject: str, first: Declaration, second: Declaration, faults: list[Diagnostic]):
        self._subject = subject
        self._first = first
        self._second = second
        self._faults = faults

    def shared(self) -> dict[str, Any]:
        first, second = self._first, self._second
        for group in _EXCLUSIVE_MODIFIERS:
            if (ours := group.intersection(first.modifiers)) and (
                theirs := group.intersection(second.modifiers)
            ):
                self.stated("modifier", min(ours), min(theirs))
        if first.type_parameters and second.type_parameters:
            self.stated("type parameters", _spelled(first.type_parameters), _spelled(second.type_parameters))
        return {
            "annotations": self._annotations(first.annotations, second.annotations),
            "modifiers": ordered_modifiers({*first.modifiers, *second.modifiers}),
            "type_parameters": first.type_parameters or second.type_parameters,
            "deprecated": first.deprecated or second.deprecated,
            "description": first.description or second.description,
            "doc": first.doc or second.doc,
        }

    def stated(self, what: str, first: _Stated, second: _Stated) -> _Stated:
        if first != second:
            conflict = f"{second} here, but {first} at {self._first.position}"
            self._faults.append(
                Diagnostic(self._second.position, f"conflict in the {what} of {self._subject}: {conflict}")
            )
        return first

    def type(self, what: str, first: Type, second: Type) -> Type:
        if first == second and not _same_package(first, second):
            self.stated(what, f"{first.package}.{first}", f"{second.package}.{second}")
        return replace(self.stated(what, first, second), package=first.package or second.package)

    def optional_type(self, what: str, first: Type | None, second: Type | None) -> Type | None:
        return self.type(what, first, second) if first and second else first or second

    def parameters(
        self, first: tuple[Parameter, ...], second: tuple[Parameter, ...]
    ) -> tuple[Parameter, ...]:
        if self.stated("number of parameters", len(first), len(second)) != len(second):
            return first
        return tuple(
            Parameter(
                self.stated("parameter names", ours.name, theirs.name),
                self.type(f"type of parameter {ours.name}", ours.type, theirs.type),
                annotations=self._annotations(ours.annotations, theirs.annotations),
            )
            for ours, theirs in zip(first, second, strict=True)
        )

    def _annotations(
        self, first: tuple[Annotation, ...], second: tuple[Annotation, ...]
    ) -> tuple[Annotation, ...]:
        return first if first == second else tuple(self._merged_annotations(first, second))

    def _merged_annotations(
        self, first: tuple[Annotation, ...], second: tuple[Annotation, ...]
    ) -> Iterator[Annotation]:
        remaining = [annotation for annotation in second if annotation not in first]
        for ours in first:
            theirs = next((each for each in remaining if each.name == ours.name), None)
            if theirs is None or ours in second:
                yield ours
                continue
            remaining.remove(theirs)
            arguments = dict(theirs.arguments) | dict(ours.arguments)
            if any(arguments[key] != value for key, value in theirs.arguments):
                self.stated("annotations", ours, theirs)
            yield Annotation(ours.name, tuple((key, arguments[key]) for key in sorted(arguments)))
        yield from remaining


def _spelled(parameters: tuple[TypeParameter, ...]) -> str:
    return f"<{', '.join(parameter.spelled() for parameter in parameters)}>"
