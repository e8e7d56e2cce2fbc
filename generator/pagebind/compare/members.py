"""Compares the constructors and methods of a class with those of its successor."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from pagebind.compare.changes import Difference, Subject
from pagebind.model import declarations as java
from pagebind.model.api import Api, Class, Member, Value
from pagebind.model.describe import spell_member

Finding = tuple[str, bool]  # what changed, and whether that breaks callers

_EMPTY = re.compile(r".*(?:\(nullopt\)|\{\}|\(\))")


@dataclass(frozen=True)
class Releases:
    old: Api
    new: Api
    successors: Mapping[str, Class]

    def renamed(self, mention: java.Type, value: Value) -> str:
        """How the new release spells a type that the old one mentions."""
        successor = self.successors.get(value.cls or "")
        return successor.name + str(mention).removeprefix(mention.name) if successor else str(mention)

    def default(self, text: str) -> str:
        """A default argument without the namespaces that releases move names between."""
        profile = self.new.profile
        namespaces = map(re.escape, ("std", *profile.namespaces, *profile.spelling.namespaces))
        text = re.sub(rf"\b(?:{'|'.join(namespaces)})::|\s", "", text)
        return "" if _EMPTY.fullmatch(text) else text

    def same_type(self, old: java.Type, old_value: Value, new: java.Type, new_value: Value) -> bool:
        successor = self.successors.get(old_value.cls or "")
        if successor and new_value.cls and successor.key != new_value.cls:
            return False
        return self.renamed(old, old_value) == str(new)


def compare_members(
    releases: Releases, before: Iterable[Member], after: Iterable[Member], successor: Class
) -> Iterator[Difference]:
    old = {_signature(member, releases): member for member in before}
    new = {_signature(member, None): member for member in after}
    gone, fresh = defaultdict(list), defaultdict(list)
    for signature, member in old.items():
        if signature in new:
            yield from _changed(
                member, new[signature], _findings(releases, member, new[signature], successor)
            )
        elif not _inherited_unseen(releases.new, successor, member):
            gone[signature[0]].append(member)
    for signature, member in new.items():
        if signature not in old:
            fresh[signature[0]].append(member)
    for name in gone | fresh:
        if len(gone[name]) == len(fresh[name]) == 1 and _alike(gone[name][0], fresh[name][0]):
            yield from _changed(gone[name][0], fresh[name][0], [("parameters", True)])
            continue
        for member in gone[name]:
            yield Difference("removed", _subject(member), member.name, True, old=_spell(member))
        for member in fresh[name]:
            yield Difference("added", _subject(member), member.name, False, new=_spell(member))


def declaration_findings(old: java.Declaration, new: java.Declaration) -> Iterator[Finding]:
    """Changes of modifiers and deprecation, for a class or any member."""
    if old.deprecated != new.deprecated:
        yield ("now deprecated" if new.deprecated else "no longer deprecated"), False
    if old.static != new.static:
        yield ("now static" if new.static else "no longer static"), old.static or isinstance(old, java.Class)
    if len(old.type_parameters) != len(new.type_parameters):
        yield "type parameters", bool(old.type_parameters)
    # A page's summary leaves out `public` and `final`, so only members with a stated access are compared.
    if all({"public", "protected"} & set(side.modifiers) for side in (old, new)):
        for modifier in ("protected", "final", "abstract"):
            if (modifier in old.modifiers) != (gained := modifier in new.modifiers):
                yield f"{'now' if gained else 'no longer'} {modifier}", gained


def _signature(member: Member, releases: Releases | None) -> tuple[str, ...]:
    types = []
    for param in member.params:
        successor = releases and releases.successors.get(param.value.cls or "")
        name = successor.name if successor else param.type.name
        types.append(name + param.type.erasure.removeprefix(param.type.name))
    return (member.name if member.returns else "", *types)


def _alike(old: Member, new: Member) -> bool:
    """Whether one could have become the other. JavaCPP's own constructors only come and go."""
    return not {old.role, new.role} & {"cast", "downcast", "allocator"}


def _inherited_unseen(api: Api, cls: Class, member: Member) -> bool:
    """Whether the page lists a method of this name under a base whose own page was not given."""
    if member.returns is None:
        return False
    known = {link.name for link in api.lineage(cls)}
    if any(method.name == member.name for method in cls.methods):
        return False  # an overload is gone, and a list of names cannot vouch for it
    return any(
        entry.kind == "method" and entry.base not in known and member.name in entry.names
        for entry in cls.declaration.inherited
    )


def _findings(releases: Releases, old: Member, new: Member, successor: Class) -> Iterator[Finding]:
    before, after = old.declaration, new.declaration
    yield from declaration_findings(before, after)
    if before.returns and after.returns and old.returns and new.returns:
        if not releases.same_type(before.returns, old.returns, after.returns, new.returns):
            # A method that returns `this` names another class once it has moved to a base.
            if not (old.returns.cls == old.owner and new.returns.cls == new.owner):
                yield "type" if old.role == "reference" else "result", not _still_fits(releases, old, new)
        elif _recast(before, old.returns, after, new.returns):
            yield f"holds {new.returns}, was {old.returns}", True
    for was, now, was_declared, now_declared in zip(
        old.params, new.params, before.params, after.params, strict=True
    ):
        if was.name != now.name:  # generated classes take their arguments by keyword too
            yield f"parameter {was.name} is now {now.name}", successor.cpp is not None
        if not releases.same_type(was.type, was.value, now.type, now.value):
            yield f"type of {now.name}", not (now.type.varargs and not was.type.varargs)
        elif _recast(was_declared, was.value, now_declared, now.value):
            yield f"{now.name} holds {now.value}, was {was.value}", True
        if was.default and now.default and releases.default(was.default) != releases.default(now.default):
            yield f"default of {now.name} is {now.default}, was {was.default}", True
    if before.modifiers and after.modifiers and set(before.throws) != set(after.throws):
        yield "exceptions", not set(after.throws) <= set(before.throws)
    if before.default != after.default:
        yield "default", after.default is None


def _still_fits(releases: Releases, old: Member, new: Member) -> bool:
    """Whether callers can use the new result as they did the old: they had none, or it is a subclass."""
    assert old.returns and new.returns
    wanted, given = releases.successors.get(old.returns.cls or ""), releases.new.get(new.returns.cls)
    if old.returns.form == "void":
        return True
    if given is None or old.returns.form == "vector":
        return False
    return wanted.key in given.bases if wanted else old.returns.name == given.missing_base


def _recast(old: java.Annotated, old_value: Value, new: java.Annotated, new_value: Value) -> bool:
    """Whether one Java type now carries something else. A page that states no cast proves nothing."""
    stated = old.annotation("Cast") and new.annotation("Cast")
    return bool(stated) and _differ(old_value, new_value)


def _differ(old: Value, new: Value) -> bool:
    if {old.form, new.form} & {"opaque", "object", "variant"}:  # unknown, or reported for its own class
        return False
    if (old.form, old.length, len(old.items)) != (new.form, new.length, len(new.items)):
        return True
    return any(map(_differ, old.items, new.items))


def _changed(old: Member, new: Member, found: Iterable[Finding]) -> Iterator[Difference]:
    if findings := list(found):
        reason = "; ".join(text for text, _ in findings)
        breaking = any(breaks for _, breaks in findings)
        yield Difference("changed", _subject(new), new.name, breaking, _spell(old), _spell(new), reason)


def _subject(member: Member) -> Subject:
    if member.returns is None:
        return "constructor"
    return "option" if member.role == "reference" else "method"


def _spell(member: Member) -> str:
    if member.role == "reference":
        return f"{member.declaration.returns} {member.name}"
    return spell_member(member.declaration)
