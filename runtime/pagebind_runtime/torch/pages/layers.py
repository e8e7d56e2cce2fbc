"""What generated modules are made of: construction from options, their fields, and a torch.nn view."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from pagebind_runtime.javacpp.memory import Cells
from pagebind_runtime.javacpp.options import Options, Record
from pagebind_runtime.javacpp.overloads import Type, convert
from pagebind_runtime.javacpp.scalars import PlainType
from pagebind_runtime.javacpp.values import Accessor
from pagebind_runtime.tensor import Parameter, Tensor

from .standard import MODULE

T = TypeVar("T")
S = TypeVar("S")


def table(entries: Mapping[str, Any]) -> Mapping[str, Any]:
    """A class's constant, read-only."""
    return MappingProxyType(entries)


class Configured:
    """The part of the pages' Module that generated classes fill in."""

    # The options objects that a class has, by the name of their accessor. `forward` reads the first.
    _option_types: ClassVar[Mapping[str, type[Options]]] = {}
    # The fields for the arguments of torch.nn that are named otherwise here.
    _renamed: ClassVar[Mapping[str, str]] = {}
    # The arguments of torch.nn that have no field here, and the values that they take.
    _absent: Mapping[str, Any] = {}

    _options: Record
    _other_options: dict[str, Record]
    _attributes: dict[str, Any]

    def _derive(self) -> dict[str, Any]:
        """The fields that follow from the class or from other fields."""
        return {}

    def _reset(self) -> None:
        """Checks the options, and makes the parameters, buffers and children."""

    def _configure(self: Any, given: Mapping[str, Any]) -> None:
        self._other_options = {}
        for index, (name, options) in enumerate(self._option_types.items()):
            if index == 0:
                self._options = options._record(given)
                self._options.record_buffers = self._buffers
            else:
                self._other_options[name] = options._record(given)
                self._other_options[name].record_primary = self._options
        self._rebuild()

    def _rebuild(self: Any) -> None:
        derived = self._derive()
        for record in (self._options, *self._other_options.values()) if derived else ():
            fields = record.record_of._fields
            record.record_update({k: fields[k].kind._plain(v) for k, v in derived.items() if k in fields})
        self._reset()

    @classmethod
    def _with_arguments(cls, **arguments: Any) -> Self:
        """The module that torch.nn's constructor would make of these arguments."""
        self = cls.__new__(cls)
        self._absent = {name: arguments.get(name, value) for name, value in cls._absent.items()}
        self._configure({cls._renamed.get(name, name): value for name, value in arguments.items()})
        return self


class _ModuleField(Generic[T]):
    """A data member: a getter, and with an argument a setter that returns the module."""

    def __init__(self, kind: Type) -> None:
        self.kind = kind

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def read(self, module: Any) -> Any:
        raise NotImplementedError

    def write(self, module: Any, plain: Any) -> None:
        raise NotImplementedError

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: S, owner: type) -> Accessor[T, S]: ...
    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return self

        def access(setter: Any = ...) -> Any:
            instance._check()
            if setter is ...:
                return self.read(instance)
            self.write(instance, convert(self.kind, setter, f"{owner.__name__}.{self.name}"))
            return instance

        access.__name__, access.__qualname__ = self.name, f"{owner.__name__}.{self.name}"
        return access


class OptionsField(_ModuleField[T]):
    """`options()`: a live reference, so a later `forward` sees what is set through it."""

    def _record(self, module: Any) -> Record:
        record: Record = module._other_options.get(self.name, module._options)
        return record

    def read(self, module: Any) -> Any:
        return self.kind._reference(module._block.part([self._record(module)], object))

    def write(self, module: Any, plain: Record) -> None:
        self._record(module).record_update(plain.record_values())


class State(_ModuleField[T]):
    """A parameter, a buffer, a child or a derived value."""

    def read(self, module: Any) -> Any:
        def current() -> Any:
            return _table_of(module, self.name).get(self.name)

        if isinstance(held := current(), Tensor):
            return held  # itself and not a reference, because optimizers know parameters by identity
        cell = Cells.one(current, lambda plain: self.write(module, plain))
        return self.kind._reference(module._block.part(cell, object))

    def write(self, module: Any, plain: Any) -> None:
        table = _table_of(module, self.name)
        if table is module._parameters:
            trains = getattr(table[self.name], "requires_grad", True)
            is_ready = plain is None or plain.requires_grad
            module._set_parameter(self.name, plain if is_ready else Parameter(plain, trains))
        elif table is module._buffers:
            module._set_buffer(self.name, plain)
        elif table is module._modules:
            module._set_child(self.name, plain)
        else:
            table[self.name] = plain


def _table_of(module: Any, name: str) -> dict[str, Any]:
    tables = (module._parameters, module._buffers, module._modules)
    table: dict[str, Any] = next((each for each in tables if name in each), module._attributes)
    return table


class BuiltFrom(PlainType):
    """A constructor's parameter that gives a module by its options."""

    def __init__(self, options: type[Options], module: type) -> None:
        super().__init__(options.__name__)
        self.options = options
        self.module = module

    def _plain(self, value: Any) -> Any:
        return self.module(value) if isinstance(value, self.options) else MODULE._plain(value)


def nn_view(module: Any) -> Any:
    """`module` as torch.nn spells it, which is how bodies and routines use their children."""
    return _View(module) if isinstance(module, Configured) else module


class _View:
    __slots__ = ("_module",)

    def __init__(self, module: Any) -> None:
        object.__setattr__(self, "_module", module)

    def __getattr__(self, name: str) -> Any:
        module = self._module
        if name == "training":
            return module._training
        if name in module._modules:
            return nn_view(module._modules[name])
        for table in (module._parameters, module._buffers, module._attributes, module._absent):
            if name in table:
                return table[name]
        options, field = vars(module).get("_options"), module._renamed.get(name, name)
        if options is not None and field in options.record_of._fields:
            return getattr(options, field)
        return getattr(module, f"_nn_{name}" if hasattr(type(module), f"_nn_{name}") else name)

    def __setattr__(self, name: str, value: Any) -> None:
        module = self._module
        if isinstance(value, Parameter):
            module._set_parameter(name, value)
        else:
            _table_of(module, name)[name] = value

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def __len__(self) -> int:
        return len(self._module)

    def __bool__(self) -> bool:
        return bool(self._module)

    def __iter__(self) -> Iterator[Any]:
        return map(nn_view, self._module)

    def __getitem__(self, key: Any) -> Any:
        return nn_view(self._module[key])

    def __reduce__(self) -> tuple[Any, ...]:
        return _View, (self._module,)
