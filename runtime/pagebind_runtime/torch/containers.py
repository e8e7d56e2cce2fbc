"""Modules that only hold other modules or parameters."""

from __future__ import annotations

import itertools
import operator
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, Self

from pagebind_runtime.tensor import Parameter, Tensor

from .module import Core, Module

__all__ = ["ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "Sequential"]


def _position(index: int, length: int) -> int:
    if not -length <= operator.index(index) < length:
        raise IndexError(f"index {index} is out of range for length {length}")
    return operator.index(index) % length


def _iterable(values: Any, what: str) -> list[Any]:
    if isinstance(values, Tensor) or not isinstance(values, Iterable):
        raise TypeError(f"expected an iterable of {what}, got {type(values).__name__}")
    return list(values)


def _pairs(entries: Any) -> list[tuple[str, Any]]:
    pairs = list(entries.items()) if hasattr(entries, "items") else _iterable(entries, "(name, value) pairs")
    for pair in pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(
                f"expected a mapping or (name, value) pairs, got an element {type(pair).__name__}"
            )
    return pairs


class _ModuleSequence(Module):
    """Children by position. An insertion or a deletion renumbers them."""

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._modules.values())

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._from_items(list(self._modules.items())[index])
        return list(self._modules.values())[_position(index, len(self))]

    def _from_items(self, items: list[tuple[str, Any]]) -> _ModuleSequence:
        raise NotImplementedError

    def __setitem__(self, index: int, module: Core) -> None:
        self.add_module(list(self._modules)[_position(index, len(self))], module)

    def __delitem__(self, index: int | slice) -> None:
        modules = list(self)
        del modules[index if isinstance(index, slice) else _position(index, len(self))]
        self._renumber(modules)

    def _renumber(self, modules: list[Any]) -> None:
        self._modules = {str(position): module for position, module in enumerate(modules)}

    def append(self, module: Core) -> Self:
        name = next(name for name in map(str, itertools.count(len(self))) if name not in self._modules)
        self.add_module(name, module)
        return self

    def extend(self, modules: Iterable[Core]) -> Self:
        for module in _iterable(modules, "modules"):
            self.append(module)
        return self

    def __iadd__(self, modules: Iterable[Core]) -> Self:
        return self.extend(modules)

    def __add__(self, modules: Iterable[Core]) -> Any:
        return self._from_items([]).extend(self).extend(modules)

    def insert(self, index: int, module: Core) -> Self:
        position = index if index == len(self) else _position(index, len(self))
        *modules, added = self.append(module)
        self._renumber([*modules[:position], added, *modules[position:]])
        return self

    def pop(self, key: int | slice) -> Any:
        removed = self[key]
        del self[key]
        return removed


class Sequential(_ModuleSequence):
    """Calls its modules in turn, each on the last one's output. A dict gives them names."""

    def __init__(self, *args: Core | Mapping[str, Core]) -> None:
        super().__init__()
        named: Any = args[0].items() if len(args) == 1 and isinstance(args[0], Mapping) else enumerate(args)
        for name, module in named:
            self.add_module(str(name), module)

    def _from_items(self, items: list[tuple[str, Any]]) -> Sequential:
        return Sequential(dict(items))

    def __mul__(self, count: int) -> Sequential:
        if operator.index(count) < 1:
            raise ValueError(f"a Sequential can be repeated only a positive number of times, got {count}")
        return Sequential(*list(self) * count)

    __rmul__ = __mul__

    def forward(self, input: Tensor | Any) -> Any:
        for module in self._modules.values():
            input = module(input) if callable(module) else module.forward(input)
        return input


class ModuleList(_ModuleSequence):
    """A list whose modules are registered."""

    def __init__(self, modules: Iterable[Core] | None = None) -> None:
        super().__init__()
        self.extend(() if modules is None else modules)

    def _from_items(self, items: list[tuple[str, Any]]) -> ModuleList:
        return ModuleList(module for _, module in items)

    def _child_lines(self) -> list[str]:
        lines, start = [], 0
        for text, run in itertools.groupby(map(repr, self)):
            count = len(list(run))
            lines.append(
                f"({start}): {text}" if count == 1 else f"({start}-{start + count - 1}): {count} x {text}"
            )
            start += count
        return lines


class _NamedEntries(Module):
    """The interface of a dict, over the registry that `_entries` returns."""

    def _entries(self) -> dict[str, Any]:
        raise NotImplementedError

    def __setitem__(self, key: str, value: Any) -> None:
        raise NotImplementedError

    def __getitem__(self, key: str) -> Any:
        return self._entries()[key]

    def __delitem__(self, key: str) -> None:
        del self._entries()[key]

    def __len__(self) -> int:
        return len(self._entries())

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries())

    def __contains__(self, key: object) -> bool:
        return key in self._entries()

    def keys(self) -> KeysView[str]:
        return self._entries().keys()

    def values(self) -> ValuesView[Any]:
        return self._entries().values()

    def items(self) -> ItemsView[str, Any]:
        return self._entries().items()

    def pop(self, key: str) -> Any:
        return self._entries().pop(key)

    def clear(self) -> None:
        self._entries().clear()

    def update(self, entries: Any, /) -> None:
        for key, value in _pairs(entries):
            self[key] = value


class ModuleDict(_NamedEntries):
    """A dict whose modules are registered, and are attributes too."""

    def __init__(self, modules: Mapping[str, Core] | Iterable[tuple[str, Core]] | None = None) -> None:
        super().__init__()
        self.update(() if modules is None else modules)

    def _entries(self) -> dict[str, Any]:
        return self._modules

    def __setitem__(self, key: str, module: Core) -> None:
        self.add_module(key, module)


def _as_parameter(value: Any) -> Any:
    return Parameter(value) if hasattr(value, "__array__") and not isinstance(value, Parameter) else value


def _describe(parameter: Tensor | None, as_list: bool) -> str:
    if parameter is None:
        return "Object of type: NoneType"
    kind = parameter.dtype if as_list else parameter.type()
    return f"Parameter containing: [{kind} of size {'x'.join(map(str, parameter.shape))}]"


class ParameterList(Module):
    """A list whose parameters are registered. A plain tensor becomes a Parameter."""

    def __init__(self, values: Iterable[Tensor | None] | None = None) -> None:
        super().__init__()
        self.extend(() if values is None else values)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._parameters.values())

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return ParameterList(list(self)[index])
        return self._parameters[str(_position(index, len(self)))]

    def __setitem__(self, index: int, value: Tensor | None) -> None:
        self.register_parameter(str(_position(index, len(self))), _as_parameter(value))

    def append(self, value: Tensor | None) -> Self:
        self.register_parameter(str(len(self)), _as_parameter(value))
        return self

    def extend(self, values: Iterable[Tensor | None]) -> Self:
        for value in _iterable(values, "parameters"):
            self.append(value)
        return self

    def __iadd__(self, values: Iterable[Tensor | None]) -> Self:
        return self.extend(values)

    def extra_repr(self) -> str:
        return "\n".join(f"  ({name}): {_describe(value, True)}" for name, value in self._parameters.items())


class ParameterDict(_NamedEntries):
    """A dict whose parameters are registered, and are attributes too. A plain tensor becomes a Parameter."""

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self.update(() if parameters is None else parameters)

    def _entries(self) -> dict[str, Any]:
        return self._parameters

    def __setitem__(self, key: str, value: Tensor | None) -> None:
        self.register_parameter(key, _as_parameter(value))

    def update(self, entries: Any, /) -> None:
        # PyTorch sorts a plain dict, and an optimizer's saved state depends on the order of parameters.
        super().update(sorted(entries.items()) if type(entries) is dict else entries)

    def get(self, key: str, default: Any = None) -> Any:
        return self._parameters.get(key, default)

    def setdefault(self, key: str, default: Tensor | None = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def popitem(self) -> tuple[str, Any]:
        return self._parameters.popitem()

    def copy(self) -> ParameterDict:
        return ParameterDict(list(self.items()))

    def extra_repr(self) -> str:
        return "\n".join(f"  ({name}): {_describe(value, False)}" for name, value in self._parameters.items())
