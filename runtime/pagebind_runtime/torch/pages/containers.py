"""The container modules. Each generated class derives from one of these and from its page's base."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self

from pagebind_runtime.javacpp.dicts import StringVector
from pagebind_runtime.javacpp.overloads import Overload, convert, overloads
from pagebind_runtime.javacpp.pointer import ALLOCATOR
from pagebind_runtime.javacpp.primitives import STRING, BytePointer
from pagebind_runtime.javacpp.sequences import Cursor, Pair, checked_index, from_end
from pagebind_runtime.javacpp.values import DEFAULT
from pagebind_runtime.tensor import Tensor

from . import standard
from .handles import AnyModule, StringAnyModuleDict, TypedForwards, erased_arguments
from .module import Module
from .standard import StringSharedModuleDict, StringSharedModuleVector, StringTensorDict
from .tensors import TENSOR

Key = str | BytePointer


class _Container(Module):
    __slots__ = ()
    _constructors: ClassVar[Sequence[Overload]] = (DEFAULT, ALLOCATOR)

    def _table(self) -> dict[str, Any]:
        self._check()
        return self._modules

    def size(self) -> int:
        return len(self._table())

    def is_empty(self) -> bool:
        return not self._table()

    empty = is_empty

    def __len__(self) -> int:
        return self.size()

    def _describe(self) -> str:
        return self._cpp_name.removesuffix("Impl")

    def _walk(self, index: int) -> Any:
        """What the C++ iterator gives at `index`."""
        raise NotImplementedError

    def begin(self) -> Cursor[Any]:
        return Cursor.over(self, self._walk, 0)

    def end(self) -> Cursor[Any]:
        return Cursor.over(self, self._walk, self.size())

    def _nth(self, index: int) -> Any:
        return list(self._table().values())[checked_index(index, self.size(), self)]


class _Modules(_Container):
    __slots__ = ()

    @classmethod
    def _from_nn(cls, *modules: Any) -> Self:
        self = cls()
        listed = modules[0] if len(modules) == 1 and isinstance(modules[0], Iterable) else modules
        for module in listed:
            self.register_module(str(self.size()), module)
        return self

    def get(self, index: int) -> Any:
        return self._nth(index)

    ptr = _walk = get

    def __iter__(self) -> Iterator[Any]:
        return iter(list(self._table().values()))

    def __getitem__(self, index: int) -> Any:
        return self._nth(from_end(index, self.size()))


class Sequential(_Modules, TypedForwards):
    __slots__ = ()
    _constructors = overloads(DEFAULT, ALLOCATOR, Overload("items", ordered_dict=StringAnyModuleDict))

    def _build(self, action: str, values: dict[str, Any]) -> None:
        for name, module in values.get("ordered_dict", {}).items():
            self.register_module(name, module)

    def push_back(self, *args: Any, **kwargs: Any) -> None:
        """`push_back(module)` or `push_back(name, module)`, for a module of either face."""
        names = ("name", "module_ptr", "any_module", "module")
        given = [*args, *(kwargs[name] for name in names if name in kwargs)]
        if len(given) != len(args) + len(kwargs) or len(given) not in (1, 2):
            raise TypeError("push_back takes a module, or a name and a module")
        self.register_module(given[0] if len(given) == 2 else str(self.size()), given[-1])

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Gives the arguments to the first module, and each result to the next."""
        if self.is_empty():
            raise RuntimeError("Cannot call forward() on an empty Sequential")
        first, *others = self._modules.values()
        values, rest = erased_arguments(args, kwargs)
        result = first(*values, **rest)
        for module in others:
            result = module(result)
        return result

    def _walk(self, index: int) -> AnyModule:
        return AnyModule._wrap(self._nth(index))


class ModuleList(_Modules):
    __slots__ = ()

    def push_back(self, module: Any) -> None:
        self.register_module(str(self.size()), module)

    def insert(self, index: int, module: Any) -> None:
        modules = list(self)
        modules.insert(checked_index(index, len(modules) + 1, self), self._as_child(module))
        for number, child in enumerate(modules):
            self._set_child(str(number), child)


class _Keyed(_Container):
    __slots__ = ()

    def _known(self, key: Key) -> str:
        if not self.contains(key):
            raise KeyError(f"{type(self).__name__} has no key {str(key)!r}")
        return str(key)

    def contains(self, key: Key) -> bool:
        return convert(STRING, key, "key") in self._table()

    def get(self, key: Key) -> Any:
        return self._table()[self._known(key)]

    def pop(self, key: Key) -> Any:
        return self._table().pop(self._known(key))

    def keys(self) -> StringVector:
        return StringVector._wrap(tuple(self._table()))

    def clear(self) -> None:
        self._table().clear()

    def __contains__(self, key: object) -> bool:
        return isinstance(key, (str, BytePointer)) and self.contains(key)

    def __getitem__(self, key: Key) -> Any:
        return self.get(key)

    def __iter__(self) -> Iterator[Any]:
        return (self._walk(index) for index in range(self.size()))


class ModuleDict(_Keyed):
    __slots__ = ()
    _constructors = overloads(DEFAULT, ALLOCATOR, Overload("items", modules=StringSharedModuleDict))

    def _build(self, action: str, values: dict[str, Any]) -> None:
        self.update(values.get("modules", {}))

    def update(self, modules: Any) -> None:
        """Adds modules by name, replacing those whose names are taken; after an error, none."""
        given = convert(StringSharedModuleDict, modules, "modules")
        checked = {
            name if name in self._table() else self._new_name(name, "Submodule"): self._as_child(module)
            for name, module in given.items()
        }
        for name, module in checked.items():
            self._set_child(name, module)

    def items(self) -> StringSharedModuleVector:
        return StringSharedModuleVector._wrap(tuple(self._table().items()))

    def values(self) -> standard.SharedModuleVector:
        return self.children()

    def _walk(self, index: int) -> Any:
        return self.named_children().get(index)


class _Parameters(_Container):
    __slots__ = ()

    def _table(self) -> dict[str, Any]:
        self._check()
        return self._parameters

    def _add(self, name: Key, value: Any) -> Tensor:
        """A Tensor keeps its `requires_grad`, as in libtorch; an array becomes a trainable parameter."""
        tensor = convert(TENSOR, value, "param")
        if tensor is None:
            raise TypeError("param: expected a Tensor or an array, got None")
        return self.register_parameter(name, tensor, tensor.requires_grad or not isinstance(value, Tensor))

    def _walk(self, index: int) -> Any:
        return StringTensorDict._wrap(dict(self._table())).get(index)

    def _describe(self) -> str:
        rows = (
            f"({name}): Parameter containing: [{_SCALAR_NAMES.get(tensor.dtype.name, tensor.dtype.name)} "
            f"of size {list(tensor.shape)}]\n"
            for name, tensor in self._table().items()
        )
        return f"{super()._describe()}(\n{''.join(rows)})"


_SCALAR_NAMES = {"float32": "Float", "float64": "Double", "float16": "Half", "int64": "Long", "int32": "Int"}


class ParameterList(_Parameters):
    __slots__ = ()

    def append(self, param: Any = None, *, pair: Any = None) -> None:
        value = param if pair is None else pair
        self._add(str(self.size()), value.second() if isinstance(value, Pair) else value)

    def at(self, idx: int) -> Tensor:
        tensor: Tensor = self._nth(idx)
        return tensor

    get = at

    def __iter__(self) -> Iterator[Tensor]:
        return iter(list(self._table().values()))

    def __getitem__(self, index: int) -> Tensor:
        return self.at(from_end(index, self.size()))


class ParameterDict(_Parameters, _Keyed):
    __slots__ = ()
    _constructors = overloads(DEFAULT, ALLOCATOR, Overload("items", params=StringTensorDict))

    def _build(self, action: str, values: dict[str, Any]) -> None:
        for name, tensor in values.get("params", {}).items():
            self._add(name, tensor)

    def insert(self, key: Key, param: Any) -> Tensor:
        return self._add(key, param)

    def values(self) -> standard.TensorVector:
        return standard.TensorVector._wrap(tuple(self._table().values()))
