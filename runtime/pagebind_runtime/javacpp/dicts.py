"""`torch::OrderedDict` with string keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from .overloads import Overload, Type, convert, expected
from .pointer import ALLOCATOR, Pointer
from .primitives import STRING, BytePointer, items_of
from .scalars import LONG, is_integer
from .sequences import Cursor, Pair, PairVector, Vector, checked_index, from_end
from .values import DEFAULT, Value

T = TypeVar("T")


class StringVector(Vector[BytePointer]):
    """A vector of strings."""

    __slots__ = ()
    _element = STRING


class DictItem(Pair, Generic[T]):
    """A key with its value. It unpacks as `key, value`."""

    __slots__ = ()
    _pair: ClassVar[type[Pair]]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._construct((Overload("values", key=STRING, value=self._elements[1]),), args, kwargs)

    def key(self) -> BytePointer:
        key: BytePointer = STRING._wrap(self._cell()[0])
        return key

    def value(self) -> T:
        value: T = self._part(1)
        return value

    access = multiply = value

    def put(self, other: Any) -> Self:  # type: ignore[override]
        return self._put(other, ...)

    def pair(self) -> Pair:
        return self._pair._wrap(self._cell())


class Dict(Value, Generic[T]):
    """Values by name, in the order of insertion. Iteration gives items, as in C++."""

    __slots__ = ("_description",)
    _element: ClassVar[Type]
    _item: ClassVar[type[DictItem[Any]]]
    _item_vector: ClassVar[type[Vector[Any]]]
    _value_vector: ClassVar[type[Vector[Any]]]
    _pair_vector: ClassVar[type[PairVector]]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        described, copied = Overload("described", key_description=STRING), Overload("copy", other=type(self))
        self._construct((DEFAULT, ALLOCATOR, described, copied), args, kwargs)

    def _from_arguments(self, action: str, values: dict[str, Any]) -> Any:
        self._description = values.get("key_description", "Key")
        return values.get("other", {})

    @classmethod
    def _default(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def _plain(cls, value: Any) -> dict[str, Any]:
        if isinstance(value, Dict):
            value = value._cell()
        pairs = list(value.items()) if isinstance(value, Mapping) else items_of(value)
        if pairs is None or type(value) is Pointer:
            raise expected(f"a {cls.__name__}, a dict or a sequence of pairs", value)
        return dict(map(cls._item._plain, pairs))

    def _assign(self, index: int, plain: Any) -> None:
        super()._assign(index, dict(plain))

    def _key(self, key: Any) -> str:
        text: str = convert(STRING, key, f"{type(self).__name__}: key")
        return text

    def _known(self, key: Any) -> str:
        if not self.contains(key):
            raise KeyError(f"{self.key_description()} {self._key(key)!r} is not defined")
        return self._key(key)

    def key_description(self) -> BytePointer:
        self._live()
        text: BytePointer = STRING._wrap(getattr(self, "_description", "Key"))
        return text

    def size(self) -> int:
        return len(self._cell())

    def is_empty(self) -> bool:
        return not self.size()

    empty = is_empty

    def reserve(self, requested_capacity: int) -> None:
        """Only checks its argument: a Python dict sizes itself."""
        convert(LONG, requested_capacity, "requested_capacity")

    def contains(self, key: str | BytePointer) -> bool:
        return self._key(key) in self._cell()

    @overload
    def get(self, index: int) -> DictItem[T]: ...
    @overload
    def get(self, key: str | BytePointer) -> T: ...
    def get(self, key: Any = None, index: Any = None, i: Any = None) -> Any:  # type: ignore[misc]
        """The value for a key, or the item at an index."""
        key = key if i is None else i
        if index is None and not is_integer(key):
            return self._element._wrap(self._cell()[self._known(key)])
        place = checked_index(key if index is None else index, self.size(), self)
        return self._item._wrap(list(self._cell().items())[place])

    def find(self, key: str | BytePointer) -> T | None:
        return self.get(key) if self.contains(key) else None

    def front(self) -> DictItem[T]:
        return self.get(0)

    def back(self) -> DictItem[T]:
        return self.get(max(self.size() - 1, 0))

    def begin(self) -> Cursor[DictItem[T]]:
        return Cursor.over(self, self.get, 0)

    def end(self) -> Cursor[DictItem[T]]:
        return Cursor.over(self, self.get, self.size())

    def insert(self, key: str | BytePointer, value: Any) -> T:
        self.update({self._key(key): value})
        return self.get(key)

    def update(self, other: Any) -> None:
        """Inserts every item of `other`, or none if one of its keys is taken."""
        added = convert(type(self), other, type(self).__name__)
        for key in added:
            if key in self._cell():
                raise RuntimeError(f"{self.key_description()} {key!r} already defined")
        self._cell().update(added)

    def erase(self, key: str | BytePointer) -> None:
        del self._cell()[self._known(key)]

    def clear(self) -> None:
        self._cell().clear()

    def put(self, other: Any = ..., value: Any = ..., *, x: Any = ..., i: Any = ...) -> Self:  # type: ignore[override]
        """Assigns another dict. The oldest pages also have `put(key, value)`."""
        if value is ...:
            return self._put(other, x)
        self._cell().update(convert(type(self), [(other if i is ... else i, value)], type(self).__name__))
        return self

    def keys(self) -> StringVector:
        return StringVector._wrap(tuple(self._cell()))

    def values(self) -> Vector[T]:
        return self._value_vector._wrap(tuple(self._cell().values()))

    def items(self) -> Vector[DictItem[T]]:
        return self._item_vector._wrap(tuple(self._cell().items()))

    def pairs(self) -> PairVector:
        return self._pair_vector._wrap(tuple(self._cell().items()))

    def __len__(self) -> int:
        return self.size()

    def __iter__(self) -> Iterator[DictItem[T]]:
        return iter(self.items())

    def __contains__(self, key: object) -> bool:
        return isinstance(key, (str, BytePointer)) and self.contains(key)

    def __getitem__(self, key: Any) -> Any:
        return self.get(from_end(key, self.size()))
