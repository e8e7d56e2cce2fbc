"""Arguments for any member of the pages, of the very types that its page names."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

from pagebind.backends.torch_api.pages.names import class_name, field_name
from pagebind.model.api import Api, Class, Member, Parameter, Value
from pagebind.model.declarations import Type

REFUSALS = (AssertionError, IndexError, KeyError, OSError, RuntimeError, ValueError)
"""How a member says that a value is wrong. A TypeError or an AttributeError says that its signature is."""

_INDICES = ("i", "index", "idx", "position", "dim")
_TYPED_POINTERS = {"int": "LongPointer", "float": "DoublePointer"}


class _Stream(io.BytesIO):
    """A C++ stream takes both text and bytes."""

    def write(self, data: Any, /) -> int:
        return super().write(data.encode() if isinstance(data, str) else data)


class NoSampleError(Exception):
    """The package has no class for a parameter's type, so the overload that takes it cannot be reached."""


def is_refusal(error: Exception) -> bool:
    return isinstance(error, REFUSALS) and not isinstance(error, TypeError)


def member_of(owner: Any, name: str) -> Any:
    """A field whose name Python or the runtime has taken is spelled otherwise."""
    return getattr(owner, field_name(name) if hasattr(owner, field_name(name)) else name)


@dataclass
class Samples:
    package: ModuleType
    api: Api
    left_out: Set[str] = frozenset()
    """The classes and members that the package's report lists."""
    echoes: Value | None = None
    """The type that a module in a container returns, if it is not a Tensor."""

    def python_class(self, cls: Class) -> Any:
        outer, _, nested = cls.name.rpartition(".")
        if outer and cls.kind == "iterator":
            return getattr(getattr(self.package, outer, None), nested, None)
        return getattr(self.package, class_name(cls.identifier), None)

    @cached_property
    def _heirs(self) -> dict[str, list[Class]]:
        heirs: dict[str, list[Class]] = {}
        for cls in self.api:
            for base in cls.bases:
                heirs.setdefault(base, []).append(cls)
        return heirs

    @cached_property
    def _echo(self) -> type:
        """A module that takes anything, for containers to hold."""

        def forward(_: object, *args: Any, **kwargs: Any) -> Any:
            return self.of(self.echoes) if self.echoes else self.package.ones(2)

        return type("Echo", (self.package.Module,), {"forward": forward})

    def instance(self, cls: Class, *, defaults: bool = False) -> Any:
        """A new object of `cls`, or of a class that derives from it; a container has something in it."""
        python = self.python_class(cls)
        if python is None:
            raise NoSampleError(cls.name)
        present = (
            each for each in cls.constructors if f"{cls.identifier}.{each.signature}" not in self.left_out
        )
        usable = [each for each in present if each.role in ("default", "options", "values")]
        if not usable and (heirs := self._heirs.get(cls.key)):
            return self.instance(next((each for each in heirs[::-1] if self.python_class(each)), heirs[0]))
        if python is self.package.AnyModule:
            return python(self._echo())
        if python is self.package.AnyValue:
            return self.package.AnyModule(self._echo()).any_forward(self.package.ones(2))
        if cls.kind == "vector" and hasattr(python, "push_back"):
            return python([self.of(cls.items[0]), self.of(cls.items[0])])
        if python is getattr(self.package, "PackedSequence", None):
            return self.package.pack_padded_sequence(self._tensor((2, 2, 2)), [2, 2])
        if cls.kind == "holder":
            return python(self.of(cls.items[0]))
        if cls.kind == "dict":
            return python({"a": self.of(cls.items[1])})
        # The longest constructor fills a container, and gives a model small sizes in place of its defaults.
        usable.sort(
            key=lambda each: len(each.params), reverse=not defaults and cls.kind not in ("optimizer", "other")
        )
        failure: Exception | None = None
        for constructor in usable:
            for arguments in self.arguments(constructor):
                try:
                    return self._filled(python(*arguments))
                except Exception as error:
                    failure = error
        if failure:
            raise failure
        return python()

    def instances(self, cls: Class) -> Iterator[Any]:
        """An instance, and for a module more, each with one of its optional fields set."""
        yield self.instance(cls)
        options = self.api.options_of(cls) if cls.kind == "module" else None
        for field in options.fields if options else ():
            if field.value.form == "optional":
                module = self.instance(cls)
                member_of(module.options(), field.name)(self.of(field.value))
                yield module

    def _filled(self, made: Any) -> Any:
        if isinstance(made, self.package.Module) and hasattr(made, "push_back"):
            made.push_back(self._echo())
        elif isinstance(made, self.package.Module) and hasattr(made, "append"):
            made.append(self._tensor())
        elif isinstance(made, self.package.Module) and hasattr(made, "insert") and not made.contains("a"):
            made.insert("a", self._tensor())
        elif type(made) is self.package.Module:
            made.register_module("a", self._echo())
        return made

    def arguments(self, member: Member, receiver: Any = None) -> Iterator[list[Any]]:
        """Argument lists to try in turn, since a page does not say which sizes and shapes are valid."""
        yield from self._plain_arguments(member, receiver)
        options = self.api.get(member.params[0].value.cls) if member.role == "options" else None
        for field in options.fields if options else ():  # a module may need one of its optional fields
            if options and field.value.form == "optional":
                yield [member_of(self.instance(options), field.name)(self.of(field.value))]

    def _plain_arguments(self, member: Member, receiver: Any) -> Iterator[list[Any]]:
        has_tensors = any(param.value.form == "tensor" for param in member.params)
        for size, shapes in self._shapes(member) if has_tensors else ((2, []), (1, []), (3, [])):
            tensors = iter(shapes)
            arguments = [
                self._tensor(*next(tensors))
                if param.value.form == "tensor"
                else self._argument(param, size, receiver)
                for param in member.params
            ]
            yield arguments
            if shapes and member.params[-1].type.varargs:  # an output size, which must suit the input
                yield [*arguments[:-1], [length + 1 for length in (shapes[0][0] or ())[2:]] or [1]]

    @staticmethod
    def _shapes(member: Member) -> Iterator[tuple[int, list[tuple[tuple[int, ...] | None, bool]]]]:
        """For each tensor a shape, or None if it is left undefined, and whether it holds integers."""
        params = [param for param in member.params if param.value.form == "tensor"]
        required = next((i for i, param in enumerate(params) if param.omittable), len(params))
        required = len(params) if member.role == "setter" else required
        for shape in (
            (2, 2),
            (2, 2, 2),
            (2, 2, 4),
            (2, 4, 4),
            (2, 2, 4, 4),
            (2, 2, 4, 4, 4),
            (2, 8, 1),
            (2, 4, 2, 2),
        ):
            real, rest = (shape, False), [(None, False)] * (len(params) - required)
            yield 2, [*[real] * required, *rest]
            for last in ((shape, True), (shape[:1], True), (shape[:1], False)):
                yield 2, [*[real] * (required - 1), last, *rest]
            yield 1, [real, ((2, 1), True), *[(shape[:1], True)] * len(params)]
            yield 2, [(shape, True), *rest, *[real] * required]

    def _tensor(self, shape: tuple[int, ...] | None = (2,), integers: bool = False) -> Any:
        if shape is None:
            return self.package.Tensor()
        if integers:
            return self.package.ones(shape, dtype=self.package.int64)
        return self.package.full(shape, 0.25)

    def _argument(self, param: Parameter, size: int, receiver: Any) -> Any:
        if param.type.name.endswith(".Iterator"):
            return receiver.begin()
        if param.value.form == "int" and param.name in _INDICES:
            return 0 if param.name != "dim" else 1
        if param.value.form == "vector" and param.name == "cutoffs":
            return self.package.LongVector([1])
        if param.omittable and param.value.form == "optional" and (cls := self.api.get(param.value.cls)):
            return self._class(cls)()
        return self.of(param.value, size, param.type)

    def _class(self, cls: Class) -> Any:
        if (python := self.python_class(cls)) is None:
            raise NoSampleError(cls.name)
        return python

    def of(self, value: Value, size: int = 2, java: Type | None = None) -> Any:
        """A sample of `value`, whose numbers are made from `size`."""
        package, cls = self.package, self.api.get(value.cls)
        if java and (java.dimensions or java.varargs):
            return [self.of(value.items[0], size, Type(java.name))] * 2
        match value.form:
            case "bool":
                return size % 2 == 1
            case "int":
                return size
            case "float":
                return size / 8
            case "string":
                text = "a" if size == 2 else f"name{size}"
                return package.BytePointer(text) if java and java.name == "BytePointer" else text
            case "tensor":
                return self._tensor((size,))
            case "stream":
                return _Stream()
            case "array" | "tuple" if value.name.endswith("Pointer") or value.form == "array":
                items = [self.of(item, size) for item in value.items * (value.length or 1)]
                pointer = _TYPED_POINTERS.get(value.items[0].form)
                return getattr(package, pointer)(items) if pointer else items
            case "optional" | "variant":
                held = self.of(value.items[-1 if value.form == "variant" and size % 2 else 0], size)
                is_sized = value.items[0].form == "array" and value.form == "optional"
                return self._class(cls)().put(held) if cls and not is_sized else held
            case "vector" if not (cls and self.python_class(cls)):
                return [self.of(value.items[0], size)] * 2
            case "vector" if cls and cls.items[0].form in ("int", "float"):
                return self._class(cls)([self.of(cls.items[0], size)] * 2)
            case "dict" if cls:
                return self._class(cls)({f"name{size}": self.of(cls.items[1])})
            case "tuple" if cls is None:
                return tuple(self.of(item, size) for item in value.items)
        return self._object(value, cls)

    def _object(self, value: Value, cls: Class | None) -> Any:
        package, name = self.package, f"{value.name} {value.cpp or ''}"
        if value.name == "PointerPointer":  # how JavaCPP spells nullptr
            return None
        if cls and cls.kind in ("vector", "optional", "variant", "tuple"):
            return self.instance(cls)
        if "ScalarType" in name:
            return package.float32
        if value.name == "Device" or str(value.cpp) == "torch::Device":
            return package.Device("cpu")
        if value.form == "function" or re.search(r"(function_t>?|Function|Closure|Mapper)( |$)", name):
            return lambda *_: package.ones(())
        if value.name == "M" or (cls and cls.cpp_name == "torch::nn::Module"):
            return self._echo()
        if cls:
            return self.instance(cls)
        if isinstance(python := getattr(package, value.name, None), type) and value.name != "Pointer":
            return python()
        if value.name == "Pointer":  # the only plain Pointer that has no C++ type on its page is a stream
            return _Stream()
        raise NoSampleError(value.name)
