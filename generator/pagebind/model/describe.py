"""The API as `pagebind parse` prints it: readable text, and JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pagebind.model import declarations as java
from pagebind.model.api import Api, Class, Field, Member, Parameter

FORMAT = 1

Json = dict[str, Any]


def as_text(api: Api) -> Iterator[str]:
    """One block of lines for each class."""
    for cls in api:
        yield "\n".join(_lines(cls)) + "\n"


def as_json(api: Api) -> Json:
    return {"format": FORMAT, "classes": [_class(cls) for cls in api]}


def spell_member(member: java.Method) -> str:
    """A constructor or method as Java declares it, without annotations."""
    params = ", ".join(f"{param.type} {param.name}" for param in member.params)
    words = ["static" * member.static, _type_parameters(member), str(member.returns or "")]
    text = " ".join(filter(None, [*words, f"{member.name}({params})"]))
    return f"{text} throws {', '.join(map(str, member.throws))}" if member.throws else text


def alternatives(cls: Class) -> list[str]:
    """The Java names of a variant's alternatives, or the C++ name of one that has none."""
    return [item.name or str(item.cpp) for item in cls.items]


def _lines(cls: Class) -> Iterator[str]:
    declared = cls.declaration
    heading = f"{declared.form} {cls.key}{_type_parameters(declared)}"
    if declared.components:
        heading += f"({', '.join(f'{part.type} {part.name}' for part in declared.components)})"
    if declared.extends:
        heading += f" extends {declared.extends}"
    if declared.interfaces:
        verb = "extends" if declared.form == "interface" else "implements"
        heading += f" {verb} {', '.join(map(str, declared.interfaces))}"
    yield heading + "  [deprecated]" * declared.deprecated
    rows: list[tuple[str, str]] = [("kind", cls.kind)]
    if cls.cpp:
        rows.append(("C++", cls.cpp_name))
    if cls.kind == "variant":
        rows.append(("alternatives", ", ".join(alternatives(cls))))
    rows += (("constant", constant.name) for constant in declared.constants)
    rows += (("field", f"{'static ' * field.static}{field.type} {field.name}") for field in declared.fields)
    rows += (("constructor", _noted(member)) for member in cls.constructors)
    rows += (("option" if member.role == "reference" else "method", _noted(member)) for member in cls.methods)
    yield from (f"  {label:<13}{text}" for label, text in rows)


def _noted(member: Member) -> str:
    notes = [f"{param.name} = {param.default}" for param in member.params if param.default]
    if member.role == "reference":
        notes.append(str(member.returns))
    elif member.role in ("cast", "downcast", "allocator", "getter", "setter"):
        notes.append(member.role)
    notes += ["deprecated"] * member.declaration.deprecated
    return spell_member(member.declaration) + (f"  [{'; '.join(notes)}]" if notes else "")


def _type_parameters(declared: java.Declaration) -> str:
    spelled = ", ".join(parameter.spelled() for parameter in declared.type_parameters)
    return spelled and f"<{spelled}>"


def _class(cls: Class) -> Json:
    declared = cls.declaration
    described: Json = {
        "name": cls.name,
        "package": declared.package,
        "extends": declared.extends and str(declared.extends),
        "kind": cls.kind,
        "form": declared.form,
        **_stated(
            cpp=cls.cpp_name,
            interfaces=[str(interface) for interface in declared.interfaces],
            components=[
                {"name": part.name, "type": str(part.type), **_annotations(part)}
                for part in declared.components
            ],
            constants=[{"name": constant.name, **_common(constant)} for constant in declared.constants],
            fields=[
                {"name": field.name, "type": str(field.type), "static": field.static, **_common(field)}
                for field in declared.fields
            ],
        ),
        **_common(declared),
        "constructors": [_member(constructor) for constructor in cls.constructors],
        "methods": [_member(method) for method in cls.methods],
    }
    if cls.kind == "options":
        references = {method.name for method in cls.methods if method.role == "reference"}
        described["options"] = [_option(field) for field in cls.fields if field.name in references]
    if cls.kind == "variant":
        described["alternatives"] = alternatives(cls)
    return described


def _member(member: Member) -> Json:
    declared = member.declaration
    described: Json = {}
    if declared.returns:
        described = {"name": member.name, "returns": str(declared.returns), "static": member.static}
    described["params"] = list(map(_parameter, member.params, declared.params))
    described["role"] = member.role
    if declared.default is not None:
        described["default"] = _value(declared.default)
    return described | _stated(throws=[str(thrown) for thrown in declared.throws]) | _common(declared)


def _parameter(param: Parameter, declared: java.Parameter) -> Json:
    return {
        "name": param.name,
        "type": str(param.type),
        **_stated(default=param.default),
        **_annotations(declared),
    }


def _option(field: Field) -> Json:
    return {"name": field.name, "type": str(field.type), "holds": str(field.value)}


def _common(declared: java.Declaration) -> Json:
    return _stated(
        modifiers=list(declared.modifiers),
        type_params=[parameter.spelled() for parameter in declared.type_parameters],
        **_annotations(declared),
        deprecated=declared.deprecated,
        description=declared.description,
        doc=_doc(declared.doc),
    )


def _doc(doc: java.Doc) -> Json:
    return _stated(
        body=doc.body,
        params=[{"name": name, "text": text} for name, text in doc.params],
        returns=doc.returns,
        throws=[{"type": name, "text": text} for name, text in doc.throws],
        deprecated=doc.deprecated,
    )


def _annotations(annotated: java.Annotated) -> Json:
    return _stated(annotations=[_value(annotation) for annotation in annotated.annotations])


def _value(value: java.Value) -> Any:
    match value:
        case tuple():
            return [_value(item) for item in value]
        case java.Annotation():
            return {
                "name": value.name,
                **_stated(arguments={key: _value(item) for key, item in value.arguments}),
            }
        case java.Type() | java.Constant():
            return java.spell_value(value)
        case float() if value - value != 0:  # JSON has no infinity and no NaN
            return java.spell_value(value)
        case _:
            return value


def _stated(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value}
