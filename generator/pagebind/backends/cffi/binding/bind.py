"""Binds the functions, variables and constants of a selection, and then the classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pagebind.backends.cffi.binding.classes import ABSENT, CPP, JAVA, Classes
from pagebind.backends.cffi.binding.model import (
    Binding,
    Constant,
    Function,
    Omission,
    Signature,
    Sort,
    UnboundError,
    Variable,
)
from pagebind.backends.cffi.binding.names import Scope, package_scope
from pagebind.backends.cffi.binding.passing import fits
from pagebind.backends.cffi.binding.questions import member_questions, type_question
from pagebind.backends.cffi.binding.selection import Selection
from pagebind.backends.cffi.binding.storage import storage_of
from pagebind.backends.cffi.installed.compiler import Compiler
from pagebind.backends.cffi.installed.ctype import CType
from pagebind.backends.cffi.installed.installation import Installation
from pagebind.backends.cffi.installed.survey import Question, Survey
from pagebind.backends.cffi.pages.preset import Member, Preset, is_setter


def bind(preset: Preset, selection: Selection, installation: Installation, compiler: Compiler) -> Binding:
    names = installation.names
    asked = [[] if each.is_cpp else member_questions(each, preset, names) for each in selection.members]
    types = filter(
        None, (type_question(cls, names) for cls in preset.with_role("struct", "opaque", "callback"))
    )
    enumerators = [each.name for cls in preset.with_role("enum") for each in cls.constants]
    values = (Question("value", name) for name in enumerators if names.is_expression(name))
    survey = Survey(
        installation, compiler, [*types, *values, *(question for each in asked for question in each)]
    )
    literals = survey.literals([*enumerators, *(each.c_name for each in selection.members if each.field)])

    scope = package_scope()
    python_names = _claim_names(preset.members, scope)
    classes = Classes(preset, survey, literals, scope)
    binder = _Binder(survey, literals, classes)
    bound: list[Function | Variable | Constant] = []
    omissions = []
    for member, questions in zip(selection.members, asked, strict=True):
        try:
            bound.append(binder.bind(python_names.get((member.name, member.c_name), ""), member, questions))
        except UnboundError as error:
            reason = JAVA if preset.role(member.owner) == "java" else str(error)
            omissions.append(Omission(_sort_of(member), member.name, reason))
    classes.bind(selection.classes)
    return Binding(
        installation=survey.installation,
        functions=tuple(each for each in bound if isinstance(each, Function)),
        variables=tuple(each for each in bound if isinstance(each, Variable)),
        constants=tuple(each for each in bound if isinstance(each, Constant)),
        structs=tuple(sorted(classes.structs, key=lambda each: each.name)),
        callbacks=tuple(sorted(classes.callbacks, key=lambda each: each.name)),
        enums=tuple(sorted(classes.enums, key=lambda each: each.name)),
        omissions=(*omissions, *classes.omissions),
        notes=tuple(binder.notes),
    )


def _claim_names(members: Sequence[Member], scope: Scope) -> dict[tuple[str, str], str]:
    """One name in Java may stand for several functions in C. All but the first go by C's name."""
    first: dict[str, Member] = {}
    for member in members:
        if not member.is_cpp:
            first.setdefault(member.name, member)
    names = {(each.name, each.c_name): scope.claim(each.name) for each in first.values()}
    others = [each for each in members if not each.is_cpp and first[each.name] is not each]
    return names | {(each.name, each.c_name): scope.claim(each.c_name) for each in others}


def _sort_of(member: Member) -> Sort:
    """As far as the page tells."""
    if member.field:
        return "constant"
    return "variable" if member.has_accessors else "function"


class _Binder:
    def __init__(self, survey: Survey, literals: Mapping[str, int | float | bytes], classes: Classes) -> None:
        self._survey, self._literals, self._classes = survey, literals, classes
        self.notes: list[tuple[str, str]] = []

    def bind(
        self, name: str, member: Member, questions: Sequence[Question]
    ) -> Function | Variable | Constant:
        answered = [each for each in questions if each in self._survey.types]
        if not answered:
            raise UnboundError(self._why_not(member, questions))
        question, ctype = answered[0], self._survey.types[answered[0]]
        header = self._survey.installation.names.homes[member.c_name.partition("(")[0]]
        if member.field:
            return Constant(name, member, self._value(name, member, header, ctype))
        # A loader of functions keeps each in a variable, and its page shows the function.
        is_loaded = (
            ctype.kind == "pointer" and ctype.inner.kind == "function" and not self._is_accessor(member)
        )
        if ctype.kind == "function" or is_loaded:
            return self._function(name, member, header, ctype.inner if is_loaded else ctype, question)
        if question.about == "value":
            return self._getter(name, member, header, ctype)
        storage = storage_of(ctype, member, self._classes.passings)
        self._classes.need_storage(storage)
        return Variable(name, member, header, storage, ctype.declare(member.c_name))

    def _why_not(self, member: Member, questions: Sequence[Question]) -> str:
        if member.is_cpp:
            return CPP
        if questions:
            return self._survey.failures[questions[0]]
        names = self._survey.installation.names
        if member.c_name in names.function_macros:
            return "it is a macro that cannot be called with the page's types"
        return "it is a macro with no value" if member.c_name in names.object_macros else ABSENT

    def _is_accessor(self, member: Member) -> bool:
        getters = [each for each in member.methods if not each.params and each.returns]
        others = (each for each in member.methods if each.params)
        gives_pointer = bool(
            self._classes.passings.mentions((each.returns for each in getters), member.owner).classes
        ) or any(each.returns and each.returns.name == "Pointer" for each in getters)
        return gives_pointer and all(is_setter(each, member.owner) for each in others)

    def _value(self, name: str, member: Member, header: str, ctype: CType) -> int | float | str | Function:
        assert member.field is not None
        literal, java = self._literals.get(member.c_name), member.field.type.name
        if literal is None or (isinstance(literal, bytes) and java.endswith("Pointer")):
            return self._getter(name, member, header, ctype)
        if isinstance(literal, bytes):
            return literal.decode(errors="replace")
        return bool(literal) if java == "boolean" or ctype.kind == "bool" else literal

    def _getter(self, name: str, member: Member, header: str, ctype: CType) -> Function:
        types = [member.field.type] if member.field else [each.returns for each in member.methods]
        result = self._classes.passings.of(
            ctype.decayed(), self._classes.passings.mentions(types, member.owner)
        )
        self._classes.need([result])
        return Function(name, member, header, Signature(result, ()), ctype.declare(member.c_name), "")

    def _function(self, name: str, member: Member, header: str, ctype: CType, question: Question) -> Function:
        signature = self._classes.passings.signature(ctype, member.methods, member.owner)
        if ctype.variadic and any(
            each.form == "value" or each.ctype.kind == "complex" for each in signature.passings
        ):
            raise UnboundError("it is variadic, and passes a struct or a complex number by value")
        if not any(fits(each, ctype) for each in member.methods):
            self.notes.append(
                (member.name, f"it takes the installed function's {len(ctype.params)} parameters")
            )
        self._classes.need(signature.passings)
        pairs = zip(ctype.params, signature.params, strict=True)
        listed = [*(each.declare(param.name) for each, param in pairs), *["..."] * ctype.variadic]
        declaration = ctype.inner.declare(f"{member.c_name}({', '.join(listed) or 'void'})")
        return Function(name, member, header, signature, declaration, question.text, question.definition)
