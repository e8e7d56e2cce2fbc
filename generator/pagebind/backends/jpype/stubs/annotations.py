"""Java's types as Python annotations. What a method takes is wider than what it gives, since JPype converts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from pagebind.backends.jpype.java.bridge import BOXED_AS, CONVERTED, PYTHON_VALUES
from pagebind.backends.jpype.java.hierarchy import Hierarchy
from pagebind.backends.jpype.java.types import ANYTHING, OBJECT, VOID, Method, Ref, package_of, path_of
from pagebind.backends.jpype.layout import Layout, identifier
from pagebind.backends.jpype.stubs.namespace import Namespace
from pagebind.backends.jpype.stubs.protocols import Protocols

_ITERABLE, _MAP, _TEXT = "java.lang.Iterable", "java.util.Map", "java.lang.CharSequence"
_VALUE = "_bridge.Value"


@dataclass(frozen=True)
class Annotations:
    """For one class, or one method in it."""

    layout: Layout
    hierarchy: Hierarchy
    protocols: Protocols
    names: Namespace
    owner: str
    in_method: bool = False
    converted: frozenset[str] = frozenset()
    """The method's variables whose values JPype converts to their bound."""
    inferred: set[str] = field(default_factory=set)
    """The method's variables that its parameters have mentioned so far."""

    def within(self, method: Method) -> Annotations:
        elements = (param.type.element for param in method.params)
        converted = frozenset(each.name for each in elements if each.kind == "method variable")
        return replace(self, in_method=True, converted=converted, inferred=set())

    def class_name(self, name: str) -> str:
        outermost, *inner = map(identifier, path_of(name))
        spelled = ".".join([self.names.name(self.layout.module(package_of(name)), outermost), *inner])
        is_beside = name.partition("$")[0] == self.owner.partition("$")[
            0
        ] and not f"{self.owner}$".startswith(f"{name}$")
        return self.names.late_alias(spelled) if inner and is_beside and not self.in_method else spelled

    def instance(self, type_: Ref) -> str:
        """The class itself, as a base."""
        return _applied(self.class_name(type_.name), map(self.result, self._arguments(type_)))

    def result(self, type_: Ref) -> str:
        """What comes out of Java."""
        return _union(self._results(type_), type_.nullable)

    def returned(self, type_: Ref) -> str:
        """As `result`, once the parameters are spelled. A variable that they do not settle is its bound."""
        return self.result(self._settled(type_))

    def parameter(self, type_: Ref, erased: str) -> str:
        """What goes into Java, where the class file has the type `erased`."""
        if type_.erasure != erased:
            return self._like(type_)
        callables = self._callables(type_.bound if type_.is_variable else type_)
        return _union([*self._accepted(type_), *callables], type_.nullable)

    def _settled(self, type_: Ref) -> Ref:
        if type_.kind != "method variable":
            return replace(type_, arguments=tuple(map(self._settled, type_.arguments)))
        return type_ if type_.name in self.inferred else replace(type_.bound, nullable=type_.nullable)

    def _results(self, type_: Ref) -> Iterator[str]:
        if type_.is_variable:
            yield self._variable(type_)
        elif type_.kind == "python":
            yield _applied(self.names.dotted(type_.name), map(self.result, type_.arguments))
        elif type_.kind == "array":
            yield f"_bridge.Array[{self.result(type_.arguments[0])}]"
        elif type_.name in (OBJECT, "super"):
            yield self.names.dotted("typing.Any")  # Java would cast it, and Python need not
        elif type_.kind == "wildcard":
            yield self.result(type_.bound)
        elif value := PYTHON_VALUES.get(type_.name):
            yield value if value == "None" else self.names.name("builtins", value)
        else:
            yield self.instance(type_)
            if type_.name == _TEXT:
                yield self.names.dotted("builtins.str")

    def _like(self, type_: Ref) -> str:
        """What is of this type, or becomes so when JPype takes it for an `Object`."""
        boxed = BOXED_AS.get(type_.name, ()) if type_.kind == "class" else ()
        return _union([self._java_value(type_), *map(self.names.dotted, boxed)], type_.nullable)

    def _java_value(self, type_: Ref) -> str:
        if type_.kind == "array":
            return f"_bridge.ArrayLike[{self._like(type_.arguments[0])}]"
        if type_.kind == "wildcard" and type_.name == "extends" and type_.bound.name != OBJECT:
            return self._like(type_.bound)
        if type_.kind != "class" or type_.name in PYTHON_VALUES:
            return self.result(replace(type_, nullable=False))
        if type_.name == OBJECT:
            return _VALUE
        cls = self.hierarchy.classes[type_.name]
        if cls.origin == "pages" and not cls.variables:
            return self.class_name(type_.name)
        return _applied(self.protocols.like(type_.name), self._like_arguments(type_))

    def _like_arguments(self, type_: Ref) -> list[str]:
        anything = self.names.dotted("typing.Any")
        return [anything if each.name == OBJECT else self._like(each) for each in self._arguments(type_)]

    def _accepted(self, type_: Ref) -> Iterator[str]:
        dotted = self.names.dotted
        if type_.kind == "array":
            element = type_.arguments[0]
            yield f"_bridge.ArrayLike[{self.parameter(element, element.erasure)}]"
            yield from map(dotted, CONVERTED.get(type_.erasure, ()))
            return
        yield self._java_value(type_)
        if type_.kind != "class" or type_.name in PYTHON_VALUES:
            return
        yield from map(dotted, CONVERTED.get(type_.name, ()))
        if type_.name in (_ITERABLE, "java.util.Collection"):
            yield _applied("_bridge.Sequence", self._like_arguments(type_))
            yield _applied(dotted("collections.abc.Set"), self._like_arguments(type_))
        elif type_.name == _MAP:
            yield _applied("_bridge.Mapping", self._like_arguments(type_))
        elif type_.name in ("java.io.File", "java.nio.file.Path"):
            yield _applied(dotted("os.PathLike"), [dotted("builtins.str")])
        elif type_.name == "java.lang.Class":
            yield _applied(dotted("builtins.type"), [self._class_object(self._arguments(type_)[0])])
        elif not any(self.hierarchy.is_below(type_.name, base) for base in (_ITERABLE, _MAP, _TEXT)):
            yield from filter(None, [self.protocols.implementation(type_.name)])

    def _class_object(self, argument: Ref) -> str:
        if argument.kind == "wildcard" and argument.name == "extends":
            argument = argument.bound
        is_named = argument.kind == "class" and argument.name not in (OBJECT, *PYTHON_VALUES)
        if not (is_named or argument.is_variable):
            return "_bridge.AnyObject"
        return self._java_value(argument)

    def _callables(self, type_: Ref) -> Iterator[str]:
        is_class = type_.kind == "class" and type_.name not in PYTHON_VALUES
        if not is_class or (declared := self.hierarchy.function(type_.name)) is None:
            return
        callable_, anything = (
            self.names.dotted("collections.abc.Callable"),
            self.names.dotted("builtins.object"),
        )
        if any(each.kind == "method variable" for mention in declared.types for each in mention.walk()):
            yield f"{callable_}[..., {anything}]"
            return
        values = self.hierarchy.classes[type_.name].values(type_)
        method = declared.given(
            {key: each.bound if each.kind == "wildcard" else each for key, each in values.items()}
        )
        returns = method.returns
        if returns == VOID:
            answer = anything
        elif returns.erasure == declared.returns.erasure:
            answer = _union(self._accepted(returns), returns.nullable)
        else:
            answer = self._like(returns)
        # A parameter is nullable where nothing forbids null, which is no reason to expect one.
        given = (self.result(replace(param.type, nullable=False)) for param in method.params)
        yield f"{callable_}[[{', '.join(given)}], {answer}]"

    def _variable(self, type_: Ref) -> str:
        name = identifier(type_.name).strip("_")
        if type_.kind == "class variable":
            # Python does not let a nested class use the variables of those around it.
            return self.names.variable(f"_{name}{'_inner' * (len(path_of(self.owner)) - 1)}")
        self.inferred.add(type_.name)
        if type_.erasure == OBJECT:
            return self.names.variable(f"_{name}_arg")
        bound = type_.bound
        spelled = _union(self._accepted(bound), False) if type_.name in self.converted else self._like(bound)
        return self.names.variable(f"_{name}_{identifier(path_of(bound.name)[-1])}", spelled)

    def _arguments(self, type_: Ref) -> Sequence[Ref]:
        count = len(self.hierarchy.classes[type_.name].variables)
        return type_.arguments if len(type_.arguments) == count else [ANYTHING] * count


def _applied(name: str, arguments: Iterable[str]) -> str:
    listed = ", ".join(arguments)
    return f"{name}[{listed}]" if listed else name


def _union(choices: Iterable[str], nullable: bool) -> str:
    distinct = list(dict.fromkeys(choices))
    has_none = any(each in (_VALUE, "None") or each.endswith("| None") for each in distinct)
    return " | ".join([*distinct, "None"] if nullable and not has_none else distinct)
