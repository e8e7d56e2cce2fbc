"""Binds structs, function pointers and enums: those that are selected, and all that bound members need."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pagebind.backends.cffi.binding.model import (
    Callback,
    Enum,
    Field,
    Omission,
    Passing,
    Storage,
    Struct,
    UnboundError,
)
from pagebind.backends.cffi.binding.names import Scope, enum_scope, struct_scope
from pagebind.backends.cffi.binding.passing import Known, Passings
from pagebind.backends.cffi.binding.questions import type_question
from pagebind.backends.cffi.binding.storage import field_storage
from pagebind.backends.cffi.installed.survey import Survey
from pagebind.backends.cffi.pages.preset import Preset, members_of
from pagebind.classify.presets import NUMBER_POINTERS
from pagebind.model.declarations import Class

ABSENT = "the installed headers do not declare it"
CPP = "it is C++"
JAVA = "it is written in Java"


class Classes:
    def __init__(self, preset: Preset, survey: Survey, literals: Mapping[str, object], scope: Scope) -> None:
        self._preset, self._literals = preset, literals
        self._names = survey.installation.names
        self._known: dict[str, Known] = {}
        for page in preset.with_role("struct", "opaque", "callback", "enum"):
            question = type_question(page, self._names)
            ctype = survey.types.get(question) if question else None
            # An opaque class needs nothing of the headers, which may know it by another name.
            is_there = self._values(page) if page.form == "enum" else ctype or preset.role(page) != "struct"
            if is_there:
                spelling = question.text if question and ctype else ""
                self._known[page.qualified_name] = Known(
                    scope.claim(preset.short_name(page)), page, spelling, ctype
                )
        self.passings = Passings(preset, self._known)
        self._by_name = {each.name: each for each in self._known.values()}
        self._needed: list[str] = []
        self.structs: list[Struct] = []
        self.callbacks: list[Callback] = []
        self.enums: list[Enum] = []
        self.omissions: list[Omission] = []

    def need(self, passings: Iterable[Passing | None]) -> None:
        self._need(each.cls for each in passings if each)

    def need_storage(self, storage: Storage) -> None:
        self.need((storage.passing, storage.indexed))
        self._need([storage.whole])

    def bind(self, selected: Iterable[Class]) -> None:
        """Call it last, since a function pointer may get its type from its first use."""
        pages = list(selected)
        self._need(
            known.name
            for page in pages
            if (known := self._known.get(page.qualified_name)) and self._preset.role(page) != "callback"
        )
        self._bind_needed()
        typed = (self._known.get(page.qualified_name) for page in pages)
        self._need(known.name for known in typed if known and known.name in self.passings.function_types)
        self._bind_needed()
        for page in pages:
            self._account_for(page)

    def _need(self, names: Iterable[str]) -> None:
        self._needed += (
            name for name in dict.fromkeys(names) if name in self._by_name and name not in self._needed
        )

    def _bind_needed(self) -> None:
        while (done := len(self.structs) + len(self.callbacks) + len(self.enums)) < len(self._needed):
            known = self._by_name[self._needed[done]]
            match self._preset.role(known.page):
                case "enum":
                    self.enums.append(self._enum(known))
                case "callback":
                    self.callbacks.append(self._callback(known))
                case _:
                    self.structs.append(self._struct(known))

    def _account_for(self, page: Class) -> None:
        role, known = self._preset.role(page), self._known.get(page.qualified_name)
        name = self._preset.short_name(page)
        if role == "java":
            self.omissions += [Omission("class", name, JAVA)] * (page not in self._preset.configurations)
        elif role != "global" and not (known and known.name in self._needed):
            unused = "no bound member takes it, and it names no function type that cffi can call back"
            self.omissions.append(
                Omission("class", name, CPP if role == "c++" else unused if known else ABSENT)
            )

    def _values(self, page: Class) -> dict[str, int]:
        found = ((each.name, self._literals.get(each.name)) for each in page.constants)
        return {name: value for name, value in found if isinstance(value, int)}

    def _enum(self, known: Known) -> Enum:
        scope, values = enum_scope(), self._values(known.page)
        lacking = (each.name for each in known.page.constants if each.name not in values)
        self.omissions += (
            Omission("constant", f"{self._preset.short_name(known.page)}.{name}", ABSENT) for name in lacking
        )
        # Python's enums keep names that start and end with an underscore for themselves.
        named = (
            (
                scope.claim(name.strip("_") if name.startswith("__") or name[0] == name[-1] == "_" else name),
                name,
                value,
            )
            for name, value in values.items()
        )
        return Enum(known.name, known.page, tuple(named))

    def _callback(self, known: Known) -> Callback:
        function = self.passings.function_types[known.name]
        calls = [each for each in known.page.methods if each.name.startswith(("call", "apply"))]
        signature = self.passings.signature(function, calls, known.page)
        self.need(signature.passings)
        return Callback(known.name, known.page, signature, function.declare("(*)"))

    def _struct(self, known: Known) -> Struct:
        page, record = known.page, known.record
        size = record.size if record else None
        is_opaque = self._preset.role(page) == "opaque" or size is None
        root = self._preset.root(page)
        numbers = root if root in NUMBER_POINTERS and not is_opaque else ""
        bases = filter(None, (self._known.get(each.qualified_name) for each in self._preset.ancestors(page)))
        base = next(
            (each.name for each in bases if not is_opaque or self._preset.role(each.page) == "opaque"), ""
        )
        self._need([base])
        scope, fields = struct_scope(bool(numbers)), []
        for member in members_of(page):
            if member.field and self._preset.role(page) == "struct":
                continue  # it is bound as a constant
            try:
                if is_opaque or known.ctype is None:
                    raise UnboundError("the installed headers do not define the struct")
                if member.field or member.declaration.static:
                    raise UnboundError(JAVA)
                found, storage = field_storage(
                    known.ctype, self._names.member_path(member.c_name), member, self.passings
                )
            except UnboundError as error:
                self.omissions.append(
                    Omission("field", f"{self._preset.short_name(page)}.{member.name}", str(error))
                )
                continue
            self.need_storage(storage)
            declaration = found.type.declare(member.c_name) + (f" : {found.bits[1]}" if found.bits else "")
            fields.append(Field(scope.claim(member.name), member, found.offset, storage, declaration))
        return Struct(known.name, page, known.spelling, size, is_opaque, base, numbers, tuple(fields))
