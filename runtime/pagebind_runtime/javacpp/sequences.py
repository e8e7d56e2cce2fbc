"""`std::vector` and its iterator, as JavaCPP maps them."""

from __future__ import annotations

from collections import abc
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from .memory import Block, check_size
from .overloads import Overload, Type, convert, expected
from .pointer import CastFrom, Pointer
from .primitives import STRING, items_of
from .scalars import LONG, is_integer
from .scope import OPEN
from .values import Tuple, Value, default_of, listed

T = TypeVar("T")


def checked_index(index: object, size: int, owner: object) -> int:
    number: int = convert(LONG, index, f"{type(owner).__name__}: index")
    if not 0 <= number < size:
        raise IndexError(f"{type(owner).__name__}: index {number} is out of range for size {size}")
    return number


def from_end(index: Any, size: int) -> Any:
    """Python's subscripts count back from the end when negative, where the pages' `get` refuses."""
    return index + size if is_integer(index) and -size <= index < 0 else index


def python_item(kind: Type, plain: Any) -> Any:
    """An item as iteration gives it: text is a `str`, where `get` gives a BytePointer."""
    return plain if kind is STRING else kind._wrap(plain)


class Cursor(Pointer, Generic[T]):
    """A C++ iterator: walk from `begin()` with `increment()` until it `equals` `end()`."""

    __slots__ = ()

    @classmethod
    def over(cls, container: Pointer, read: Callable[[int], T], index: int) -> Self:
        return cls._at(container._live().part([(container, read, index)], cls))

    def _place(self) -> tuple[Any, int]:
        container, _, index = self._cell()
        return container.address(), index

    def _offset_in(self, container: Pointer) -> int:
        address, index = self._place()
        if address != container.address():
            raise ValueError("the iterator belongs to another container")
        return index

    def increment(self) -> Self:
        container, read, index = self._cell()
        self._block.cells[0] = (container, read, index + 1)
        return self

    def get(self) -> T:
        _, read, index = self._cell()
        item: T = read(index)
        return item

    access = multiply = get

    def __getattr__(self, name: str) -> Any:
        """Older pages give an iterator as a pointer to its item, so the item's members work on it."""
        if name.startswith("_"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.get(), name)

    def equals(self, obj: object) -> bool:
        return isinstance(obj, Cursor) and self._place() == obj._place()


class Vector(Value, Generic[T]):
    """A growable run of `_element`. One integer gives the length; anything else lists the items."""

    __slots__ = ()
    _element: ClassVar[Type]
    Iterator: ClassVar[type[Cursor[Any]]] = Cursor

    def __init__(self, *array: Any, **named: Any) -> None:
        where = type(self).__name__
        if named.keys() - {"array", "n", "p", "value"} or len(named) + bool(array) > 1:
            raise TypeError(f"{where} takes items, or one of array, n, p and value")
        only = array[0] if len(array) == 1 else named.get("p")
        if "n" in named or is_integer(only):
            self._own([])
            self.resize(named["n"] if "n" in named else array[0])
        elif "p" in named or isinstance(only, type(self)) or type(only) is Pointer:
            self._alias(convert(CastFrom(type(self)), only, where))
        else:
            self._own(self._given(array, named, where))
        if OPEN:
            self._join_scope(only)

    def _given(self, array: Sequence[Any], named: dict[str, Any], where: str) -> list[Any]:
        """The items of a call that may list them, or give one item, or one sequence."""
        if "value" in named:
            array = (named["value"],)
        elif named:
            array = listed(next(iter(named.values())), "a sequence")
        elif len(array) == 1:
            if isinstance(array[0], (list, tuple, Vector)):
                return list(convert(type(self), array[0], where))
            try:
                return [self._element._plain(array[0])]
            except TypeError:
                array = array if (items := items_of(array[0])) is None else items
        return [convert(self._element, item, where) for item in array]

    @classmethod
    def _default(cls) -> tuple[()]:
        return ()

    @classmethod
    def _plain(cls, value: Any) -> tuple[Any, ...]:
        if cls._element is LONG and is_integer(value):
            value = (value,)
        if hasattr(value, "shape") and cls._element._label() == "Tensor":
            raise expected("a sequence of tensors", value)
        items = (
            value._cell() if isinstance(value, Vector) else listed(value, f"a {cls.__name__} or a sequence")
        )
        return tuple(map(cls._element._plain, items))

    def _items(self) -> list[Any]:
        """The items, to be changed in place. They are a tuple until first changed."""
        items = self._cell()
        if not isinstance(items, list):
            self._store(items := list(items))
        return items

    def _assign(self, index: int, plain: Any) -> None:
        super()._assign(index, tuple(plain))

    def _item(self, value: Any, method: str) -> Any:
        return convert(self._element, value, f"{type(self).__name__}.{method}")

    def size(self) -> int:
        return len(self._cell())

    def empty(self) -> bool:
        return not self.size()

    def clear(self) -> None:
        self._store(())

    def resize(self, n: int) -> None:
        size = check_size(convert(LONG, n, f"{type(self).__name__}: n"), 1 << 28)
        items = self._items()
        items[size:] = [default_of(self._element)] * (size - len(items))

    @overload
    def get(self) -> list[T]: ...
    @overload
    def get(self, i: int) -> T: ...
    def get(self, i: int | None = None) -> Any:
        """Item `i`, or a list of all."""
        if i is None:
            return [self.get(index) for index in range(self.size())]
        index = checked_index(i, self.size(), self)
        return self._lens(
            self._element,
            lambda items: items[checked_index(index, len(items), self)],
            lambda items, item: (*items[:index], item, *items[index + 1 :]),
        )

    at = get

    def front(self) -> T:
        return self.get(0)

    def back(self) -> T:
        return self.get(max(self.size() - 1, 0))

    def put(self, *array: Any, **named: Any) -> Self:
        """`put(i, value)` sets one item; anything else replaces them all."""
        where = f"{type(self).__name__}.put"
        if named.keys() - {"array", "i", "value", "x"}:
            raise TypeError(f"{where} takes items, i and value, or one of array, value and x")
        if "value" in named and (array or "i" in named):
            array = (*(array or [named.pop("i")]), named.pop("value"))
        if len(array) == 2 and is_integer(array[0]):
            self._items()[checked_index(array[0], self.size(), self)] = self._item(array[1], "put")
            return self
        return self._store(self._given(array, named, where))

    def push_back(self, value: Any) -> Self:
        self._items().append(self._item(value, "push_back"))
        return self

    def pop_back(self) -> T:
        checked_index(0, self.size(), self)
        item: T = self._element._wrap(self._items().pop())
        return item

    def begin(self) -> Cursor[T]:
        return Cursor.over(self, self.__getitem__, 0)

    def end(self) -> Cursor[T]:
        return Cursor.over(self, self.__getitem__, self.size())

    def _offset(self, pos: Any, size: int) -> int:
        return checked_index(pos._offset_in(self) if isinstance(pos, Cursor) else pos, size, self)

    def insert(self, pos: Cursor[T] | int, value: Any) -> Cursor[T]:
        index = self._offset(pos, self.size() + 1)
        self._items().insert(index, self._item(value, "insert"))
        return Cursor.over(self, self.get, index)

    def erase(self, pos: Cursor[T] | int) -> Cursor[T]:
        index = self._offset(pos, self.size())
        del self._items()[index]
        return Cursor.over(self, self.get, index)

    def __len__(self) -> int:
        return self.size()

    def __iter__(self) -> abc.Iterator[T]:
        return iter([python_item(self._element, item) for item in self._cell()])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self._wrap(self._cell()[index])
        return self.get(from_end(convert(LONG, index, "index"), self.size()))

    def __setitem__(self, index: int, value: Any) -> None:
        self.put(from_end(convert(LONG, index, "index"), self.size()), value)

    def __str__(self) -> str:
        return self._locate() if self.isNull() else f"[{', '.join(map(str, self))}]"

    def _show(self) -> str:
        return f"{type(self).__name__}({list(self)!r})"


class Pair(Tuple):
    """A `std::pair`. Unpacking gives text as a `str`."""

    __slots__ = ()
    _holds_operands = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        first, second = self._elements
        parts = Overload("values", firstValue=first, secondValue=second)
        self._construct((parts, Overload("default")), args, kwargs)

    @staticmethod
    def _of(first: Type, second: Type) -> type[Pair]:
        """A pair type that has no page."""
        return type("Pair", (Pair,), {"__slots__": (), "_elements": (first, second)})

    def _access(self, index: int, value: Any) -> Any:
        if value is ...:
            return self._part(index)
        plain = convert(self._elements[index], value, type(self).__name__)
        return self._store(self._replaced(self._cell(), index, plain))

    def first(self, first: Any = ...) -> Any:
        return self._access(0, first)

    def second(self, second: Any = ...) -> Any:
        return self._access(1, second)

    def put(self, *value: Any, **named: Any) -> Self:
        if len(value) + len(named) == 2:
            return self._put(type(self)(*value, **named), ...)
        return super().put(*value, **named)

    def __iter__(self) -> abc.Iterator[Any]:
        return map(python_item, self._elements, self._cell())


class PairVector(Vector[Any]):
    """A vector of pairs, which JavaCPP builds from two arrays and reads with `first` and `second`."""

    __slots__ = ()

    def __init__(self, *array: Any, **named: Any) -> None:
        pairs = self._zipped(array, named)
        super().__init__(*array, **named) if pairs is None else super().__init__(pairs)

    @staticmethod
    def _zipped(array: tuple[Any, ...], named: dict[str, Any]) -> list[Any] | None:
        columns = [*array, *(named[name] for name in ("firstValue", "secondValue") if name in named)]
        if len(columns) != 2 or is_integer(columns[0]):
            return None
        firsts, seconds = (listed(column, "a sequence") for column in columns)
        if len(firsts) != len(seconds):
            raise ValueError(f"firstValue has {len(firsts)} items, but secondValue has {len(seconds)}")
        return list(zip(firsts, seconds, strict=True))

    @classmethod
    def _plain(cls, value: Any) -> tuple[Any, ...]:
        return super()._plain(list(value.items()) if hasattr(value, "items") else value)

    def put(self, *array: Any, **named: Any) -> Self:
        pairs = self._zipped(array, named)
        return super().put(*array, **named) if pairs is None else super().put(pairs)

    def first(self, i: int, first: Any = ...) -> Any:
        result = self.get(i).first(first)
        return result if first is ... else self

    def second(self, i: int, second: Any = ...) -> Any:
        result = self.get(i).second(second)
        return result if second is ... else self


class Reference(Pointer):
    """A field of a type that Java cannot name, such as a callable. It has `get` and `put` all the same."""

    __slots__ = ()

    def get(self) -> Any:
        return self._cell()

    def has_value(self) -> bool:
        return self._cell() is not None

    def put(self, value: Any) -> Self:
        kind: Any = self._live().storage
        self._block.cells[self._index()] = convert(kind, value, "put")
        return self


class Nullable:
    """A value of `kind` or None, for a type that has no class on the pages."""

    def __init__(self, kind: Type) -> None:
        self.kind = kind

    def _label(self) -> str:
        return self.kind._label()

    def _plain(self, value: Any) -> Any:
        held = value.get() if isinstance(value, Reference) else value
        return None if held is None else self.kind._plain(held)

    def _cost(self, value: Any) -> int:
        return self.kind._cost(value)

    def _wrap(self, plain: Any) -> Any:
        return plain

    def _reference(self, cell: Block) -> Reference:
        return Reference._at(Block(cell.cells, Reference, cell.address, storage=self, parent=cell))
