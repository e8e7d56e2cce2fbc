"""The containers that Module's own members take and return. Every generated package shares them."""

from __future__ import annotations

from typing import Any

from pagebind_runtime.javacpp.dicts import Dict, DictItem
from pagebind_runtime.javacpp.overloads import convert, expected, gather
from pagebind_runtime.javacpp.pointer import Pointer
from pagebind_runtime.javacpp.primitives import STRING
from pagebind_runtime.javacpp.scalars import DOUBLE, LONG, PlainType
from pagebind_runtime.javacpp.sequences import Pair, PairVector, Vector, checked_index
from pagebind_runtime.javacpp.values import Optional, Value
from pagebind_runtime.tensor import Tensor

from ..module.core import Core
from .tensors import DEVICE, TENSOR, Device


class Handle(Value):
    """A value that is a module or nothing: a holder, or an AnyModule."""

    __slots__ = ()


class _Module(PlainType):
    """A module of either face, or a handle on one."""

    def _plain(self, value: Any) -> Any:
        module = value._cell() if isinstance(value, Handle) else value
        if not isinstance(module, Core):
            empty = isinstance(value, Handle)
            raise (
                ValueError(f"this {type(value).__name__} is empty") if empty else expected("a module", value)
            )
        if isinstance(module, Pointer):
            module._index()
        return module


MODULE: PlainType = _Module("Module")


class LongVector(Vector[int]):
    """A vector of integers."""

    __slots__ = ()
    _element = LONG


class LongArrayRef(LongVector):
    """A list of integers: one, a sequence, or the first `length` of a pointer. It holds a copy."""

    __slots__ = ()

    def __init__(
        self, data: Any = (), length: int | None = None, *, OneElt: Any = None, p: Any = None
    ) -> None:
        if p is not None or type(data) in (Pointer, type(self)):
            super().__init__(p=data if p is None else p)
            return
        items = convert(LongVector, data if OneElt is None else OneElt, "LongArrayRef")
        self._own(items if length is None else items[: checked_index(length, len(items) + 1, self)])

    def get(self, i: Any = None, *, Index: Any = None) -> Any:
        return super().get(i if Index is None else Index)

    at = get

    def equals(self, obj: Any = None, *more: int, RHS: Any = None) -> bool:
        """Whether the items are the same."""
        return bool(self == gather(obj if RHS is None else RHS, more))

    def vec(self) -> LongVector:
        return LongVector._wrap(tuple(self._cell()))


class DoubleVector(Vector[float]):
    """A vector of floats."""

    __slots__ = ()
    _element = DOUBLE


class DeviceOptional(Optional[Device]):
    """A device, or nothing."""

    __slots__ = ()
    _element = DEVICE


class TensorVector(Vector[Tensor]):
    """A vector of tensors."""

    __slots__ = ()
    _element = TENSOR


class TensorArrayRef(TensorVector):
    """A list of tensors. It holds a copy."""

    __slots__ = ()


class StringTensorPair(Pair):
    """A name and a tensor."""

    __slots__ = ()
    _elements = (STRING, TENSOR)


class StringTensorVector(PairVector):
    """A vector of names with tensors."""

    __slots__ = ()
    _element = StringTensorPair


class StringTensorDictItem(DictItem[Tensor]):
    """One item of a StringTensorDict."""

    __slots__ = ()
    _elements = (STRING, TENSOR)
    _pair = StringTensorPair


class StringTensorDictItemVector(Vector[StringTensorDictItem]):
    """The items of a StringTensorDict."""

    __slots__ = ()
    _element = StringTensorDictItem


class StringTensorDict(Dict[Tensor]):
    """Tensors by name, in order."""

    __slots__ = ()
    _element = TENSOR
    _item, _item_vector = StringTensorDictItem, StringTensorDictItemVector
    _value_vector, _pair_vector = TensorVector, StringTensorVector


class SharedModuleVector(Vector[Any]):
    """A vector of modules."""

    __slots__ = ()
    _element = MODULE


class StringSharedModulePair(Pair):
    """A name and a module."""

    __slots__ = ()
    _elements = (STRING, MODULE)


class StringSharedModuleVector(PairVector):
    """A vector of names with modules."""

    __slots__ = ()
    _element = StringSharedModulePair


class StringSharedModuleDictItem(DictItem[Any]):
    """One item of a StringSharedModuleDict."""

    __slots__ = ()
    _elements = (STRING, MODULE)
    _pair = StringSharedModulePair


class StringSharedModuleDictItemVector(Vector[StringSharedModuleDictItem]):
    """The items of a StringSharedModuleDict."""

    __slots__ = ()
    _element = StringSharedModuleDictItem


class StringSharedModuleDict(Dict[Any]):
    """Modules by name, in order."""

    __slots__ = ()
    _element = MODULE
    _item, _item_vector = StringSharedModuleDictItem, StringSharedModuleDictItemVector
    _value_vector, _pair_vector = SharedModuleVector, StringSharedModuleVector
