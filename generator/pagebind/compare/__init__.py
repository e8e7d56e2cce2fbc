"""What changed between two releases of an API, and whether it breaks callers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pagebind.compare.changes import Change, Difference
from pagebind.compare.members import Releases, compare_members, declaration_findings
from pagebind.compare.pairing import pair_classes
from pagebind.model import declarations as java
from pagebind.model.api import Api, Class, Member
from pagebind.model.describe import alternatives

__all__ = ["compare"]


def compare(old: Api, new: Api) -> list[Change]:
    """Every change, by class. One that a class merely inherits is listed once, for the base."""
    releases = Releases(old, new, pair_classes(old, new))
    successors = releases.successors
    found = {key: list(_differences(releases, old[key], cls)) for key, cls in successors.items()}
    changes = []
    for key, cls in successors.items():
        kept = (base for base in old[key].bases if base in successors and successors[base].key in cls.bases)
        inherited = {difference for base in kept for difference in found[base] if _is_inherited(difference)}
        changes += [_in(cls, difference) for difference in found[key] if difference not in inherited]
    taken = {cls.key for cls in successors.values()}
    changes += [
        _in(cls, Difference("removed", "class", cls.name, True)) for cls in old if cls.key not in found
    ]
    changes += [
        _in(cls, Difference("added", "class", cls.name, False)) for cls in new if cls.key not in taken
    ]
    return sorted(changes, key=lambda change: (change.package or "", change.cls))


def _in(cls: Class, difference: Difference) -> Change:
    return Change(cls.name, cls.declaration.package, difference)


def _is_inherited(difference: Difference) -> bool:
    return difference.subject in ("base", "method", "option", "field")


def _differences(releases: Releases, old: Class, new: Class) -> Iterator[Difference]:
    yield from _class_itself(old, new)
    yield from _bases(releases, old, new)
    moved: set[int] = set()
    if old.kind == new.kind == "variant":
        yield from _alternatives(old, new)
        before, after = _identities(old), _identities(new)
        moved = {
            index for index in range(len(before) + len(after)) if before[index:][:1] != after[index:][:1]
        }

    def unexplained(members: Iterable[Member]) -> Iterator[Member]:
        return (member for member in members if member.index not in moved)

    yield from compare_members(releases, unexplained(old.constructors), unexplained(new.constructors), new)
    old_methods, new_methods = releases.old.methods(old), releases.new.methods(new)
    yield from compare_members(releases, unexplained(old_methods), unexplained(new_methods), new)
    yield from _fields(releases, old, new)


def _class_itself(old: Class, new: Class) -> Iterator[Difference]:
    before, after = old.declaration, new.declaration
    if before.package and after.package and before.package != after.package:
        yield Difference("renamed", "class", new.name, True, old.key, new.key, new.cpp_name)
    elif old.name != new.name:
        yield Difference("renamed", "class", new.name, True, old.name, new.name, new.cpp_name)
    findings = list(declaration_findings(before, after))
    if before.form != after.form:
        findings.append((f"{before.form} became {after.form}", True))
    if old.cpp and new.cpp and old.cpp != new.cpp and not old.kind == new.kind == "variant":
        # Callers name the Java class; what the new C++ type does to its members is listed with them.
        findings.append((f"C++ type is {new.cpp}, was {old.cpp}", False))
    for reason, breaking in findings:
        yield Difference("changed", "class", new.name, breaking, reason=reason)


def _supertypes(api: Api, cls: Class) -> dict[str, Class | None]:
    found: dict[str, Class | None] = {api[base].name: api[base] for base in cls.bases}
    pending = [cls, *filter(None, found.values())]
    while pending:
        for interface in pending.pop().declaration.interfaces:
            if interface.name not in found:
                found[interface.name] = page = api.get(interface.name)
                pending += filter(None, [page])
    return found | ({cls.missing_base: None} if cls.missing_base else {})


def _bases(releases: Releases, old: Class, new: Class) -> Iterator[Difference]:
    before = {
        releases.successors[page.key].name if page and page.key in releases.successors else name
        for name, page in _supertypes(releases.old, old).items()
    }
    after = _supertypes(releases.new, new).keys()
    # Beyond the pages that were given, a page's lists of inherited members still name its ancestors.
    for name in sorted(before - after - {entry.base for entry in new.declaration.inherited}):
        yield Difference("removed", "base", name, True)
    for name in sorted(after - before - {entry.base for entry in old.declaration.inherited}):
        yield Difference("added", "base", name, False)


def _identities(variant: Class) -> list[str]:
    return [str(item) for item in variant.items]


def _alternatives(old: Class, new: Class) -> Iterator[Difference]:
    before, after = _identities(old), _identities(new)
    for index, (identity, name) in enumerate(zip(before, alternatives(old), strict=True)):
        if identity not in after:
            yield Difference("removed", "alternative", name, True)
        elif after[index:][:1] != [identity]:
            reason = f"read by get{after.index(identity)}(), was get{index}()"
            yield Difference("changed", "alternative", name, True, reason=reason)
    for identity, name in zip(after, alternatives(new), strict=True):
        if identity not in before:
            yield Difference("added", "alternative", name, False)


def _java_fields(api: Api, cls: Class) -> dict[str, java.Field]:
    pages = [link.declaration for link in reversed(api.lineage(cls))]
    return {field.name: field for page in pages for field in (*page.constants, *page.fields)}


def _fields(releases: Releases, old: Class, new: Class) -> Iterator[Difference]:
    before, after = _java_fields(releases.old, old), _java_fields(releases.new, new)
    for name, field in before.items():
        spelled = f"{field.type} {name}"
        if name not in after:
            yield Difference("removed", "field", name, True, old=spelled)
            continue
        findings = list(declaration_findings(field, after[name]))
        page = releases.old.get(field.type.name)
        successor = page and releases.successors.get(page.key)
        renamed = str(field.type).replace(
            field.type.name, successor.name if successor else field.type.name, 1
        )
        if renamed != str(after[name].type):
            findings.append(("type", True))
        for reason, breaking in findings:
            yield Difference(
                "changed", "field", name, breaking, spelled, f"{after[name].type} {name}", reason
            )
    for name, field in after.items():
        if name not in before:
            yield Difference("added", "field", name, False, new=f"{field.type} {name}")
