"""Handles on modules: `ModuleHolder`, `AnyModule`, and what an `AnyModule` returns."""

from __future__ import annotations

import copy
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from pagebind_runtime.javacpp.dicts import Dict, DictItem
from pagebind_runtime.javacpp.overloads import Overload, describe, expected
from pagebind_runtime.javacpp.pointer import ALLOCATOR, Pointer
from pagebind_runtime.javacpp.primitives import STRING
from pagebind_runtime.javacpp.scalars import PlainType
from pagebind_runtime.javacpp.sequences import Pair, PairVector, Vector
from pagebind_runtime.javacpp.values import DEFAULT, Tuple, Value
from pagebind_runtime.tensor import Tensor

from .module import Module
from .standard import MODULE, Handle

T = TypeVar("T")


class _Held(PlainType):
    """A constructor's view of a handle type: it takes what the handle may hold."""

    def __init__(self, handle: type[Pointer], label: str) -> None:
        super().__init__(label)
        self.handle = handle

    def _plain(self, value: Any) -> Any:
        return self.handle._plain(value)


class _ModuleHandle(Handle, Generic[T]):
    __slots__ = ()

    @classmethod
    def _default(cls) -> Any:
        return None

    @classmethod
    def _plain(cls, value: Any) -> Any:
        held = value._cell() if isinstance(value, Handle) else value
        return None if held is None else MODULE._plain(held)

    def is_empty(self) -> bool:
        return self._cell() is None

    def ptr(self) -> T:
        if self.is_empty():
            raise RuntimeError(f"this {type(self).__name__} is empty")
        module: T = self._cell()
        return module

    get = ptr

    def __bool__(self) -> bool:
        return not self.is_empty()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        module: Any = self.ptr()
        return module(*args, **kwargs)


class Holder(_ModuleHandle[T]):
    """Shares one module, or is empty. The module's own members can be called on it, as through `->`."""

    __slots__ = ()
    _holds: ClassVar[str]
    _default_module: ClassVar[Any] = None  # the class to construct, if the page has a default constructor

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        held = _Held(type(self), self._holds)
        plain = (DEFAULT, ALLOCATOR) if self._default_module else ()
        self._construct((Overload("held", module=held), Overload("held", arg0=held), *plain), args, kwargs)

    @classmethod
    def _default(cls) -> Any:
        return cls._default_module() if cls._default_module else None

    @classmethod
    def _plain(cls, value: Any) -> Any:
        module = super()._plain(value)
        if module is not None and getattr(getattr(module, "_kind", None), "_cpp_name", "") != cls._holds:
            raise expected(f"a {cls._holds}", module)
        return module

    def asBoolean(self) -> bool:
        return not self.is_empty()

    def access(self) -> T:
        return self.ptr()

    multiply = access

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.ptr(), name)


def _is_tensor(value: Any) -> bool:
    return isinstance(value, (Tensor, np.ndarray, np.generic))


def _is_result(value: Any, name: str) -> bool:
    """Whether `value` is of the pages' class `name`. A module of the nn face gives plain tuples."""
    if name == "Tensor":
        return _is_tensor(value)
    return type(value).__name__ == name if isinstance(value, Tuple) else isinstance(value, tuple)


def checked_result(value: Any, name: str) -> Any:
    if not _is_result(value, name):
        raise RuntimeError(f"the result is a {describe(value)}, not a {name}")
    return value


class AnyValue(Value):
    """The result of `any_forward`. `get()` gives it, and the typed forms check what it is."""

    __slots__ = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._construct((Overload("copy", arg0=_Held(AnyValue, "AnyValue")),), args, kwargs)

    @classmethod
    def _plain(cls, value: Any) -> Any:
        if isinstance(value, AnyValue):
            return value._cell()
        if not (_is_tensor(value) or isinstance(value, (tuple, Tuple))):
            raise expected("an AnyValue, a Tensor or a tuple", value)
        return value

    def put(self, arg0: Any) -> Self:  # type: ignore[override]
        return self._put(arg0, ...)

    def get(self) -> Any:
        return self._cell()

    def _try(self, name: str) -> Any:
        return self._cell() if _is_result(self._cell(), name) else None

    def type_info(self) -> type:
        return type(self._cell())

    def getTensor(self) -> Any:
        return checked_result(self._cell(), "Tensor")

    def getASMoutput(self) -> Any:
        return checked_result(self._cell(), "ASMoutput")

    def getT_TensorTensor_T(self) -> Any:
        return checked_result(self._cell(), "T_TensorTensor_T")

    def getT_TensorT_TensorTensor_T_T(self) -> Any:
        return checked_result(self._cell(), "T_TensorT_TensorTensor_T_T")

    def try_getTensor(self) -> Any:
        return self._try("Tensor")

    def try_getASMoutput(self) -> Any:
        return self._try("ASMoutput")

    def try_getT_TensorTensor_T(self) -> Any:
        return self._try("T_TensorTensor_T")

    def try_getT_TensorT_TensorTensor_T_T(self) -> Any:
        return self._try("T_TensorT_TensorTensor_T_T")


class TypedForwards:
    """C++ must be told what a type-erased `forward` returns, and JavaCPP has a method for each answer."""

    __slots__ = ()
    forward: Any

    def forwardASMoutput(self, *args: Any, **kwargs: Any) -> Any:
        return checked_result(self.forward(*args, **kwargs), "ASMoutput")

    def forwardT_TensorTensor_T(self, *args: Any, **kwargs: Any) -> Any:
        return checked_result(self.forward(*args, **kwargs), "T_TensorTensor_T")

    def forwardT_TensorT_TensorTensor_T_T(self, *args: Any, **kwargs: Any) -> Any:
        return checked_result(self.forward(*args, **kwargs), "T_TensorT_TensorTensor_T_T")


def erased_arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """The pages call a type-erased module's tensors `input` and `input1` on, whatever the module does."""
    numbered = [name for name in ("input", *(f"input{n}" for n in range(1, 9))) if name in kwargs]
    values = [*args, *(kwargs[name] for name in numbered)]
    rest = {name: value for name, value in kwargs.items() if name not in numbered}
    return [value._cell() if isinstance(value, AnyValue) else value for value in values], rest


class AnyModule(_ModuleHandle[Any], TypedForwards):
    """Holds any module of either face, or none."""

    __slots__ = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        held = _Held(AnyModule, "Module")
        overloads = (DEFAULT, ALLOCATOR, Overload("held", module=held), Overload("held", arg0=AnyModule))
        self._construct(overloads, args, kwargs)

    def put(self, arg0: Any) -> Self:  # type: ignore[override]
        return self._put(arg0, ...)

    def clone(self, device: Any = None) -> Self:
        module = self._cell()
        return self._wrap(module.clone(device) if isinstance(module, Module) else copy.deepcopy(module))

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        values, rest = erased_arguments(args, kwargs)
        return self(*values, **rest)

    def any_forward(self, *args: Any, **kwargs: Any) -> AnyValue:
        return AnyValue._wrap(self.forward(*args, **kwargs))

    def type_info(self) -> type:
        return type(self.ptr())


class AnyModuleVector(Vector[AnyModule]):
    """A vector of type-erased modules."""

    __slots__ = ()
    _element = AnyModule


class StringAnyModulePair(Pair):
    """A name and a type-erased module."""

    __slots__ = ()
    _elements = (STRING, AnyModule)


class StringAnyModuleVector(PairVector):
    """A vector of names with type-erased modules."""

    __slots__ = ()
    _element = StringAnyModulePair


class StringAnyModuleDictItem(DictItem[AnyModule]):
    """One item of a StringAnyModuleDict."""

    __slots__ = ()
    _elements = (STRING, AnyModule)
    _pair = StringAnyModulePair


class StringAnyModuleDictItemVector(Vector[StringAnyModuleDictItem]):
    """The items of a StringAnyModuleDict."""

    __slots__ = ()
    _element = StringAnyModuleDictItem


class StringAnyModuleDict(Dict[AnyModule]):
    """Type-erased modules by name, in order."""

    __slots__ = ()
    _element = AnyModule
    _item, _item_vector = StringAnyModuleDictItem, StringAnyModuleDictItemVector
    _value_vector, _pair_vector = AnyModuleVector, StringAnyModuleVector
