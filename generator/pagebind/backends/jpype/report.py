"""What a package holds and lacks, for `REPORT.md` and for the warnings of a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from pagebind.backends.jpype.java.catalog import Catalog
from pagebind.backends.jpype.java.members import Members
from pagebind.backends.jpype.java.selection import NOT_IN_JARS, Selection
from pagebind.backends.jpype.java.types import source_name
from pagebind.model.diagnostics import Diagnostic, Position
from pagebind.model.wording import some_of


class Report:
    def __init__(self, catalog: Catalog, selection: Selection, members: Members, variable: str) -> None:
        self.variable = variable
        self.classpath = catalog.classpath.entries
        self._in_jars = selection.in_jars
        shown = [cls for name, cls in sorted(selection.classes.items()) if name not in selection.hidden]
        self.bound = [cls.name for cls in shown if cls.origin == "pages"]
        self.origins = Counter(cls.origin for cls in shown)
        unknown = (name for name, cls in selection.classes.items() if cls.origin == "unknown")
        self.unknown = sorted(map(source_name, unknown))
        self.left_out: dict[str, dict[str, list[str]]] = {}
        """By reason and by class, the members. A class that has none is left out whole."""
        shadowed = (omission for name in self.bound for omission in members.shadowed(name))
        for each in sorted([*selection.omissions, *shadowed]):
            labels = self.left_out.setdefault(each.reason, {}).setdefault(source_name(each.cls), [])
            labels += filter(None, [each.member])

    def warnings(self) -> Iterator[Diagnostic]:
        place = Position("--classpath")
        if not self._in_jars:
            lack = "it has none of the pages' classes" if self.classpath else "none is given"
            yield Diagnostic(place, f"{lack}, so the package needs its jars in {self.variable} or CLASSPATH")
            return
        if lacking := self.left_out.get(NOT_IN_JARS):
            names = some_of(list(lacking), 1)
            message = f"the jars lack all or part of {names}; are the pages of another version?"
            yield Diagnostic(place, message)
        if self.unknown:
            names = some_of(self.unknown, 1)
            message = f"add the jars of {names}, or the classes that mention them may not load"
            yield Diagnostic(place, message)
