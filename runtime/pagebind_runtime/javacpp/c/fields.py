"""Fields of structs and the library's variables, as methods that read with no value and write with one.

`R` is what reading gives, `V` what writing takes, and `W` the whole of an array. A kind is given as a function,
since the classes that it names may be defined further down.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from types import MethodType
from typing import Any, Generic, Never, Protocol, Self, TypeVar, overload

from ..memory import Block
from ..overloads import convert
from ..pointer import Pointer
from ..scalars import LONG, is_integer
from .foreign import Foreign
from .handles import Struct, location
from .kinds import Kind, part

R = TypeVar("R")
V = TypeVar("V")
W = TypeVar("W")
S = TypeVar("S")
R_co = TypeVar("R_co", covariant=True)
V_contra = TypeVar("V_contra", contravariant=True)
W_co = TypeVar("W_co", covariant=True)
S_co = TypeVar("S_co", covariant=True)


class Array:
    """Items in place, `stride` bytes apart. The whole is a `whole`. A length of 0 is one that is not declared."""

    def __init__(self, item: Kind, whole: type[Pointer], *lengths: int, stride: int = 0) -> None:
        self.item, self.whole, self.lengths = item, whole, lengths
        self.stride = stride or item.size
        self.size = item.size * math.prod(lengths)

    def access(self, block: Block, place: int, args: tuple[Any, ...], writable: bool, where: str) -> Any:
        if not args and self.stride == self.item.size:
            return part(self.whole, block, place, self.size or None)
        count = len(self.lengths)
        if not count <= len(args) <= count + writable:
            raise TypeError(
                f"{where} takes {count} ind{'ex' if count == 1 else 'ices'}{', and a value to write' * writable}"
            )
        flat = 0
        for length, given in zip(self.lengths, args, strict=False):
            index = convert(LONG, given, where)
            if index < 0 or index >= length > 0:
                raise IndexError(f"{where}: index {index} is out of range for length {length}")
            flat = flat * length + index
        return _access_item(self.item, block, place, flat, self.stride, args[count:], where)


class Indexed:
    """A pointer to pointers, whose items the page also reads and writes by index."""

    def __init__(self, whole: Kind, item: Kind) -> None:
        self.whole, self.item = whole, item

    def access(self, block: Block, place: int, args: tuple[Any, ...], writable: bool, where: str) -> Any:
        if not (args and is_integer(args[0])):
            return _access(self.whole, block, place, args, writable, where)
        if len(args) > 1 + writable:
            raise TypeError(f"{where} takes an index{', and a value to write' * writable}")
        array = self.whole.read(block, place)
        if array is None:
            raise RuntimeError(f"{where} is a null pointer")
        return _access_item(
            self.item, array._block, location(array, 0), int(args[0]), self.item.size, args[1:], where
        )


def _access_item(
    kind: Kind, block: Block, first: int, index: int, stride: int, args: tuple[Any, ...], where: str
) -> Any:
    assert block.raw is not None
    place = first + index * stride
    if index < 0 or place + kind.size > block.address + len(block.raw):
        raise IndexError(f"{where}: index {index} is outside the allocation")
    return _access(kind, block, place, args, True, where)


def _access(kind: Any, block: Block, place: int, args: tuple[Any, ...], writable: bool, where: str) -> Any:
    """What is read, or `...` after writing."""
    if isinstance(kind, (Array, Indexed)):
        return kind.access(block, place, args, writable, where)
    if not args:
        return kind.read(block, place)
    if len(args) > 1 or not writable:
        raise TypeError(f"{where} takes at most one value" if writable else f"{where} is read-only")
    kind.write(block, place, args[0], where)
    return ...


class _Member:
    def __init__(self, describe: Callable[[], Kind | Array | Indexed], doc: str, writable: bool) -> None:
        self._describe, self._writable = describe, writable
        self.__doc__ = doc

    @cached_property
    def _kind(self) -> Kind | Array | Indexed:
        return self._describe()


class _Field(_Member):
    def __init__(
        self,
        offset: int,
        describe: Callable[[], Kind | Array | Indexed],
        doc: str,
        *,
        writable: bool = True,
        is_bits: bool = False,
    ) -> None:
        super().__init__(describe, doc, writable)
        self._offset, self._is_bits = offset, is_bits

    def __set_name__(self, owner: type[Struct], name: str) -> None:
        # Python has mangled a name such as `__data`.
        mangled = f"_{owner.__name__.lstrip('_')}__"
        if name.startswith(mangled):
            name = name[len(mangled) - 2 :]
            setattr(owner, name, self)
        self.__name__, self.__qualname__ = name, f"{owner.__name__}.{name}"
        if not self._is_bits:
            owner._offsets = {**owner._offsets, name: self._offset}

    def __call__(self, instance: Struct, *args: Any) -> Any:
        place = location(instance) + self._offset
        result = _access(self._kind, instance._block, place, args, self._writable, self.__qualname__)
        return instance if result is ... else result

    def _bound(self, instance: object) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __set__(self, instance: object, value: Never) -> None:
        raise AttributeError(f"{self.__name__} is a method: set it with .{self.__name__}(value)")


class _Access(Protocol[R_co, V_contra, S_co]):
    @overload
    def __call__(self) -> R_co: ...
    @overload
    def __call__(self, setter: V_contra, /) -> S_co: ...


class _ItemAccess(Protocol[W_co, R_co, V_contra, S_co]):
    @overload
    def __call__(self) -> W_co: ...
    @overload
    def __call__(self, i: int, /) -> R_co: ...
    @overload
    def __call__(self, i: int, setter: V_contra, /) -> S_co: ...


class Field(_Field, Generic[R, V]):
    """`s.field()` reads; `s.field(value)` writes and returns `s`."""

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: S, owner: type) -> _Access[R, V, S]: ...
    def __get__(self, instance: object, owner: type) -> Any:
        return self._bound(instance)


class ArrayField(_Field, Generic[W, R, V]):
    """`s.field()` points to the array; `s.field(i)` reads an item; `s.field(i, value)` writes it and returns `s`."""

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: S, owner: type) -> _ItemAccess[W, R, V, S]: ...
    def __get__(self, instance: object, owner: type) -> Any:
        return self._bound(instance)


class AnyField(_Field):
    """An array of several dimensions, or a pointer that is both indexed and set."""

    def __get__(self, instance: object, owner: type) -> Callable[..., Any]:
        method: Callable[..., Any] = self._bound(instance)
        return method


class AnyVariable(_Member):
    """A variable. `locate` gives its address, which may differ from thread to thread."""

    def __init__(
        self,
        name: str,
        locate: Callable[[], int],
        describe: Callable[[], Kind | Array | Indexed],
        doc: str,
        *,
        writable: bool = True,
    ) -> None:
        super().__init__(describe, doc, writable)
        self.__name__, self._locate = name, locate

    def __call__(self, *args: Any) -> Any:
        place, where = self._locate(), self.__name__
        result = _access(self._kind, Foreign(Pointer, place, None), place, args, self._writable, where)
        return None if result is ... else result


Variable = _Access[R, V, None]
ArrayVariable = _ItemAccess[W, R, V, None]
