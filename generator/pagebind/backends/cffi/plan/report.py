"""What `REPORT.md` says, and the warnings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from pagebind.backends.cffi.binding.model import Binding
from pagebind.backends.cffi.installed.installation import Skipped
from pagebind.model.diagnostics import Diagnostic
from pagebind.model.wording import counted, plural, some_of


def counts(binding: Binding) -> dict[str, int]:
    return {
        "function": len(binding.functions),
        "variable": len(binding.variables),
        "constant": len(binding.constants) + sum(len(each.values) for each in binding.enums),
        "class": len(binding.classes),
        "field": sum(len(each.fields) for each in binding.structs),
    }


def summary(binding: Binding) -> str:
    found = counts(binding).items()
    return ", ".join(counted(count, sort) for sort, count in found if count and sort != "field")


def report(binding: Binding) -> dict[str, object]:
    left_out = Counter[str](each.sort for each in binding.omissions)
    reasons: dict[str, list[str]] = {}
    for each in binding.omissions:
        reasons.setdefault(each.reason, []).append(each.name)
    return {
        "installation": binding.installation,
        "rows": [(plural(sort), count, left_out[sort]) for sort, count in counts(binding).items()],
        "reasons": {reason: list(dict.fromkeys(names)) for reason, names in sorted(reasons.items())},
        "renamed": list(_renamed(binding)),
        "notes": binding.notes,
    }


def warnings(binding: Binding) -> Iterator[Diagnostic]:
    """One for each cause, however many headers have it."""
    groups: dict[tuple[str, str], list[Skipped]] = {}
    for each in binding.installation.skipped:
        groups.setdefault((each.kind, each.reason), []).append(each)
    for (kind, reason), skipped in groups.items():
        names = some_of([each.listed.text for each in skipped])
        subject = f"the {plural(kind, len(skipped))} {names} {'is' if len(skipped) == 1 else 'are'}"
        detail = f" ({skipped[0].detail})" * reason.startswith("not valid")
        yield Diagnostic(skipped[0].listed.position, f"{subject} {reason}{detail}, and left out")


def _renamed(binding: Binding) -> Iterator[tuple[str, str]]:
    for member in binding.members:
        if member.name != member.member.name:
            yield member.member.name, member.name
    for cls in binding.classes:
        if not cls.page.name.replace(".", "_").endswith(cls.name):
            yield cls.page.name, cls.name
    for struct in binding.structs:
        for field in struct.fields:
            if field.name != field.member.name:
                yield f"{struct.name}.{field.member.name}", f"{struct.name}.{field.name}"
