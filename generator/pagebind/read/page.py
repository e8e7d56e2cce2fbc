"""Assembles a page's declarations into a class, and evens out what the layouts leave implicit."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeVar

from pagebind.model.declarations import Class, Declaration, Field, Inherited, MemberKind, Method
from pagebind.model.diagnostics import Diagnostic, InputError
from pagebind.read.syntax import Scope, ordered_modifiers
from pagebind.read.tokens import DOTTED

INHERITED_LABELS: dict[MemberKind, str] = {
    "class": "Nested classes/interfaces",
    "field": "Fields",
    "method": "Methods",
}
# The heading of a list of inherited members, up to the base's name.
INHERITED_HEADING = (
    rf"({'|'.join(INHERITED_LABELS.values())})\s+(?:inherited\s+from|declared\s+in)\s+(?:class|interface)"
)
INHERITED_KINDS = {label: kind for kind, label in INHERITED_LABELS.items()}
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_NAME = re.compile(DOTTED)

_Declared = TypeVar("_Declared", bound=Declaration)


@dataclass(frozen=True, slots=True)
class Page:
    """One source's account of a class."""

    declared: Class
    complete: bool = True  # every member was read from its full declaration, in the source's order
    warnings: tuple[Diagnostic, ...] = ()


class NotAPage(InputError):
    """A file with no sign of Javadoc. `opening` is its title or first line, and None if it has no text."""

    def __init__(self, fault: InputError, opening: str | None) -> None:
        super().__init__(*fault.diagnostics)
        self.opening = opening


def inherited_list(kind: MemberKind, base: str, names: str, scope: Scope) -> Inherited:
    """The list under a heading such as "Methods inherited from class `base`"."""
    base, found = scope.split(base)[1], _names(names)
    if kind == "class":  # type parameters, as in `Map.Entry<K, V>`, are no nested classes
        nested = (name for name in found if "." in name)
        found = tuple(name if name.startswith(f"{base}.") else scope.split(name)[1] for name in nested)
    return Inherited(base, kind, found)


@lru_cache(maxsize=32)  # most pages of a site inherit the same few lists
def _names(listed: str) -> tuple[str, ...]:
    names = (name.strip().partition("<")[0] for name in listed.split(","))
    return tuple(sorted({name for name in names if _NAME.fullmatch(name)}))


def united(lists: Iterable[Inherited]) -> tuple[Inherited, ...]:
    """One list for each kind and base, in one order."""
    names: dict[tuple[MemberKind, str], set[str]] = {}
    for entry in lists:
        names.setdefault((entry.kind, entry.base), set()).update(entry.names)
    return tuple(
        Inherited(base, kind, tuple(sorted(found))) for (kind, base), found in sorted(names.items()) if found
    )


def assemble(
    header: Class,
    members: Iterable[Field | Method],
    constants: Iterable[Field] = (),
    inherited: Iterable[Inherited] = (),
) -> Class:
    header = _with_deprecation(header, False)
    fields, constructors, methods = [], [], []
    for member in _distinct(members):
        member = _with_deprecation(_with_implicit_modifiers(member, header), header.deprecated)
        if isinstance(member, Field):
            fields.append(member)
        elif member.returns:
            methods.append(member)
        elif is_constructor(member, header):
            constructors.append(member)
        else:
            raise InputError.at(
                member.position, f"{member.name} has no return type, and is no constructor of {header.name}"
            )
    return replace(
        header,
        constants=tuple(
            _with_deprecation(replace(constant, modifiers=("public", "static", "final")), header.deprecated)
            for constant in _distinct(constants)
        ),
        fields=tuple(fields),
        constructors=tuple(constructors),
        methods=tuple(methods),
        inherited=united(inherited),
    )


def tidy(description: str) -> str:
    """Without the indentation of the source comment, runs of blank lines, or control characters."""
    lines = "\n".join(line.strip() for line in CONTROL_CHARACTERS.sub("", description).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", lines).strip()


def is_constructor(member: Field | Method, header: Class) -> bool:
    return isinstance(member, Method) and not member.returns and member.name == header.name.rpartition(".")[2]


def resembles_constant(member: Field | Method, header: Class) -> bool:
    """All that tells an enum's constant from its fields, where nothing marks the section."""
    own_names = (header.name, header.name.rpartition(".")[2])
    is_own = header.form == "enum" and isinstance(member, Field) and str(member.type) in own_names
    return is_own and member.modifiers == ("public", "static", "final")


def as_element(member: Field | Method, header: Class) -> Field | Method:
    """Javadoc prints the elements of an annotation type like fields, with no brackets."""
    if header.form != "annotation" or isinstance(member, Method) or member.static:
        return member
    return Method(
        name=member.name,
        returns=member.type,
        annotations=member.annotations,
        deprecated=member.deprecated,
        description=member.description,
        doc=member.doc,
        position=member.position,
    )


def _distinct(members: Iterable[_Declared]) -> Iterable[_Declared]:
    """Without the repeats of a part that was pasted twice. Overloads can differ by a package alone."""
    found: dict[object, _Declared] = {}
    for member in members:
        packages = tuple(each.type.package for each in member.params) if isinstance(member, Method) else ()
        found.setdefault((member, packages), member)
    return found.values()


def _with_deprecation(declared: _Declared, enclosing: bool) -> _Declared:
    if not declared.deprecated and (enclosing or declared.annotation("Deprecated")):
        return replace(declared, deprecated=True)
    return declared


def _with_implicit_modifiers(member: Field | Method, header: Class) -> Field | Method:
    """Releases differ in which of an interface's implied modifiers they print."""
    if header.form not in ("interface", "annotation"):
        return member
    modifiers = set(member.modifiers) - {"abstract"}
    if "private" not in modifiers:
        modifiers.add("public")
    if isinstance(member, Field):
        modifiers |= {"static", "final"}
    return replace(member, modifiers=ordered_modifiers(modifiers))
