"""What JPype gives every Java class and array, and the Python containers that it converts."""

from collections.abc import Iterable, Iterator
from typing import Any, Generic, Protocol, Self, SupportsIndex, TypeAlias, TypeVar, overload

_T = TypeVar("_T")
_K_co = TypeVar("_K_co", covariant=True)
_T_co = TypeVar("_T_co", covariant=True)

class JavaClass(type):
    def __matmul__(cls: type[_T], value: object, /) -> _T:
        """Java's cast, which chooses among overloads."""

    def __getitem__(cls, shape: int | slice | tuple[int | slice, ...], /) -> Any:
        """A new array of this length, or with `[:]`, the class of arrays."""

class JavaObject(metaclass=JavaClass):
    _java_lang_Object: None
    # `pickle` refuses Java objects, and that tells them from a `PythonObject`.
    __reduce__: None  # type: ignore[assignment]

class PythonObject(Protocol):
    def __reduce__(self) -> Any: ...

class AnyObject(Protocol):
    """A Java object, whichever generated package it came from."""

    @property
    def _java_lang_Object(self) -> object: ...

Value: TypeAlias = AnyObject | type[AnyObject] | str | bytes | float | None
"""All that passes for a `java.lang.Object`."""

class Array(JavaObject, Generic[_T]):
    @property
    def length(self) -> int: ...
    def clone(self) -> Self: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[_T]: ...
    def __reversed__(self) -> Iterator[_T]: ...
    def __contains__(self, value: object, /) -> bool: ...
    @overload
    def __getitem__(self, index: SupportsIndex, /) -> _T: ...
    @overload
    def __getitem__(self, index: slice, /) -> Self: ...
    @overload
    def __setitem__(self, index: SupportsIndex, value: _T, /) -> None: ...
    @overload
    def __setitem__(self, index: slice, values: ArrayLike[_T] | bytes, /) -> None: ...

class ArrayLike(Protocol[_T_co]):
    """A Java array, a NumPy array or a sequence. A `str` is not one: its `__contains__` is too narrow."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[_T_co]: ...
    def __getitem__(self, index: int, /) -> object: ...
    def __contains__(self, value: object, /) -> bool: ...

class Sequence(ArrayLike[_T_co], PythonObject, Protocol[_T_co]):
    """A list, a tuple or another of Python's sequences, but no `str`."""

    def count(self, value: Any, /) -> int: ...

class Mapping(PythonObject, Protocol[_K_co, _T_co]):
    def items(self) -> Iterable[tuple[_K_co, _T_co]]: ...
