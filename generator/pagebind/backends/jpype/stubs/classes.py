"""One class's stub, as the values that its template prints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pagebind.backends.jpype.java.bridge import PYTHON_BASES
from pagebind.backends.jpype.java.members import Members, Nested
from pagebind.backends.jpype.java.types import OBJECT, Field, JavaClass, Method, path_of
from pagebind.backends.jpype.layout import identifier
from pagebind.backends.jpype.stubs.annotations import Annotations
from pagebind.backends.jpype.stubs.docstrings import deprecation, docstring
from pagebind.backends.jpype.stubs.namespace import unused
from pagebind.backends.jpype.stubs.overloads import in_order
from pagebind.backends.jpype.stubs.protocols import marker


@dataclass(frozen=True)
class Variable:
    name: str
    annotation: str
    doc: str = ""
    hides: bool = False
    """It takes an inherited name, which Java allows whatever their types."""


@dataclass(frozen=True)
class Function:
    name: str
    params: tuple[str, ...]
    returns: str
    decorators: tuple[str, ...] = ()
    doc: str = field(default="", compare=False)


@dataclass(frozen=True)
class ClassStub:
    name: str
    decorators: tuple[str, ...]
    bases: tuple[str, ...]
    doc: str
    variables: tuple[Variable, ...]
    functions: tuple[Function, ...]
    nested: tuple[ClassStub, ...]


class ClassWriter:
    def __init__(self, members: Members, types: Annotations) -> None:
        self._cls, self._members, self._types = types.hierarchy.classes[types.owner], members, types
        self._dotted = types.names.dotted

    def stub(self) -> ClassStub:
        cls, members = self._cls, self._members
        variables = [self._types.result(variable) for variable in cls.variables]
        mark = f"{self._dotted('builtins.tuple')}[{', '.join(variables)}]" if variables else "None"
        attributes = [Variable(marker(cls.name), mark)]
        functions = list(self._constructors())
        for key, attribute in members.declared(cls.name).items():
            if isinstance(attribute, tuple):
                functions += self._overloads(key, attribute)
            elif isinstance(attribute, Nested):
                attributes += self._inherited_class(key, attribute)
            elif attribute.final and not attribute.static:
                functions.append(self._property(key, attribute))
            else:
                attributes.append(self._variable(key, attribute))
        if cls.origin == "unknown":
            params = ("self", f"name: {self._dotted('builtins.str')}", "/")
            functions.append(Function("__getattr__", params, self._dotted("typing.Any")))
        nested = (replace(self._types, owner=name) for name in members.nested[cls.name])
        hidden = [self._dotted("typing.type_check_only")] if cls.name in members.hidden else []
        return ClassStub(
            name=identifier(path_of(cls.name)[-1]),
            decorators=(*hidden, *self._deprecated(cls)),
            bases=tuple(self._bases(variables)),
            doc=docstring(cls.doc, deprecated=cls.deprecated),
            variables=tuple(attributes),
            functions=tuple(functions),
            nested=tuple(ClassWriter(members, types).stub() for types in nested),
        )

    def _bases(self, variables: Sequence[str]) -> Iterator[str]:
        name = self._cls.name
        yield from map(self._types.instance, self._types.hierarchy.bases(name))
        if name == OBJECT:
            yield "_bridge.JavaObject"
        if name in PYTHON_BASES:
            yield self._dotted(PYTHON_BASES[name])
        if variables:
            yield f"{self._dotted('typing.Generic')}[{', '.join(variables)}]"

    def _deprecated(self, declared: JavaClass | Field | Method) -> Iterator[str]:
        if declared.deprecated:
            yield f"{self._dotted('typing_extensions.deprecated')}({deprecation(declared.doc)})"

    def _inherited_class(self, key: str, nested: Nested) -> Iterator[Variable]:
        if nested.name not in self._members.nested[self._cls.name]:
            class_object = f"{self._dotted('builtins.type')}[{self._types.class_name(nested.name)}]"
            yield Variable(key, f"{self._dotted('typing.ClassVar')}[{class_object}]", hides=True)

    def _variable(self, key: str, member: Field) -> Variable:
        name, annotation = self._cls.name, self._types.result(member.type)
        if member.static:
            is_final = member.final and not self._members.is_declared_below(name, key)
            annotation = f"{self._dotted('typing.Final' if is_final else 'typing.ClassVar')}[{annotation}]"
        doc = docstring(member.doc, deprecated=member.deprecated)
        return Variable(key, annotation, doc, hides=self._members.is_inherited(name, key))

    def _property(self, key: str, member: Field) -> Function:
        decorators = (self._dotted("builtins.property"), *self._deprecated(member))
        doc = docstring(member.doc, deprecated=member.deprecated)
        return Function(key, ("self",), self._types.result(member.type), decorators, doc)

    def _constructors(self) -> Sequence[Function]:
        if self._cls.constructors:
            return self._overloads("__init__", self._cls.constructors)
        # Python would inherit a constructor, so this one takes what nobody has.
        return [
            Function("__init__", ("self", f"no_constructor: {self._dotted('typing.Never')}", "/"), "None")
        ]

    def _overloads(self, key: str, methods: Sequence[Method]) -> list[Function]:
        # Python's overloads are all static or none is, and an instance can call a static one.
        is_static = any(method.static for method in methods)
        ordered = in_order(methods, self._types.hierarchy)
        functions = list(dict.fromkeys(self._function(key, method, is_static) for method in ordered))
        if len(functions) == 1:
            return functions
        overload = self._dotted("typing.overload")
        return [replace(each, decorators=(overload, *each.decorators)) for each in functions]

    def _function(self, key: str, method: Method, is_static: bool) -> Function:
        types, taken = self._types.within(method), {"self"}
        names: dict[str, str] = {}
        params, rest = [], []
        for number, param in enumerate(method.params, 1):
            name = names[param.name] = unused(identifier(param.name) + "_" * (param.name == "self"), taken)
            taken.add(name)
            if method.varargs and number == len(method.params):
                element = param.type.arguments[0]
                element = element.or_null() if param.type.nullable else element
                rest.append(f"*{name}: {types.parameter(element, param.erased.removesuffix('[]'))}")
            else:
                params.append(f"{name}: {types.parameter(param.type, param.erased)}")
        static = [self._dotted("builtins.staticmethod")] if is_static else []
        return Function(
            name=key,
            params=(*["self"] * (not is_static), *params, *["/"] * bool(params), *rest),
            returns=types.returned(method.returns),
            decorators=(*static, *self._deprecated(method)),
            doc=docstring(method.doc, names, method.deprecated),
        )
