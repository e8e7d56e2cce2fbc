"""What to ask the compiler about each class and member of the pages."""

from __future__ import annotations

import re

from pagebind.backends.cffi.installed.headers import Names
from pagebind.backends.cffi.installed.survey import Question
from pagebind.backends.cffi.pages.preset import Member, Preset, c_name_of
from pagebind.model.declarations import Annotated, Class, Method, Type

_NUMBERS = {
    **{"boolean": "_Bool", "byte": "signed char", "char": "unsigned short", "long": "long long"},
    **{name: name for name in ("short", "int", "float", "double", "void")},
}
_POINTERS = {
    **{
        f"{name.title()}{suffix}": spelling
        for name, spelling in _NUMBERS.items()
        for suffix in ("Pointer", "Buffer")
    },
    **{"Pointer": "void", "PointerPointer": "void *", "String": "const char", "BoolPointer": "_Bool"},
    **{"SizeTPointer": "size_t", "CLongPointer": "long"},
}
_PLAIN_TYPE = re.compile(r"[A-Za-z_][\w *]*", re.ASCII)


def type_question(cls: Class, names: Names) -> Question | None:
    name = c_name_of(cls)
    last = name.rpartition(" ")[2]
    is_there = _PLAIN_TYPE.fullmatch(name) and (last in names.declared or last in names.object_macros)
    return Question("type", names.type_spelling(name)) if is_there else None


def member_questions(member: Member, preset: Preset, names: Names) -> list[Question]:
    """The first that has an answer says what the member is."""
    name = member.c_name
    if member.field:
        return [Question("value", name)] * names.is_expression(name)
    questions = [Question("address", name)] * names.is_expression(name)
    takes_nothing = not all(each.params for each in member.methods)
    questions += [Question("value", name)] * (takes_nothing and names.is_expression(name))
    if names.is_callable_macro(name):
        expansions = (_expansion(member, each, preset, names) for each in member.methods)
        questions += list(filter(None, expansions))[:1]
    return questions


def _expansion(member: Member, method: Method, preset: Preset, names: Names) -> Question | None:
    """A macro has no types, so it is expanded in a function that has those of the page."""
    assert method.returns is not None
    result = _spelling(method, method.returns, member.owner, preset, names)
    params = [_spelling(each, each.type, member.owner, preset, names) for each in method.params]
    if result is None or None in params:
        return None
    function = f"pagebind_expand_{member.c_name}_{member.name}"
    if not (function.isascii() and function.isidentifier()):
        return None
    declared = ", ".join(f"{spelling} pagebind_p{i}" for i, spelling in enumerate(params))
    passed = (
        f"(*pagebind_p{i})" if each.annotation("ByRef") else f"pagebind_p{i}"
        for i, each in enumerate(method.params)
    )
    call = f"{member.c_name}({', '.join(passed)})"
    if method.annotation("ByRef"):
        call = f"&({call})"
    body = call if result == "void" else f"return ({result})({call})" if "*" in result else f"return {call}"
    return Question(
        "address", function, f"static inline {result} {function}({declared or 'void'}) {{ {body}; }}"
    )


def _spelling(declared: Annotated, java: Type, user: Class, preset: Preset, names: Names) -> str | None:
    cast, page = declared.annotation("Cast"), preset.resolve(java, user)
    is_array = java.dimensions or java.varargs
    is_pointer = bool(is_array) or (java.name not in _NUMBERS and not (page and page.form == "enum"))
    if cast and cast.strings():
        text = names.type_spelling(re.sub(r"\bbool\b", "_Bool", cast.strings()[0])).replace("&", "*")
        return _by_value(text, declared) if _PLAIN_TYPE.fullmatch(text) else None
    if page is None:
        target = _NUMBERS.get(java.name) or _POINTERS.get(java.name)
    elif page.form == "enum":
        target = "int"
    else:
        question = type_question(page, names)
        target = question.text if question and preset.role(page) != "callback" else "void"
    if target is None:
        return None
    const = "const " * bool(declared.annotation("Const") and not target.startswith("const"))
    stars = " *" * (is_pointer + bool(declared.annotation("ByPtrPtr")))
    return _by_value(f"{const}{target}{stars}", declared)


def _by_value(spelling: str, declared: Annotated) -> str:
    return spelling.rstrip().removesuffix("*") if declared.annotation("ByVal") else spelling
