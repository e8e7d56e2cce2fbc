"""The small C++ value types: tags, variants, optionals, tuples and structs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar, overload

from .memory import Block, Cells
from .overloads import ChoiceError, Overload, Type, convert, describe, expected
from .pointer import ALLOCATOR, Pointer
from .primitives import items_of
from .scalars import LONG, PlainType

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
S_co = TypeVar("S_co", covariant=True)

DEFAULT = Overload("default")


class Value(Pointer):
    """A pointer to one plain Python value, which it owns or which lives in a field."""

    __slots__ = ()

    def _create(self, action: str, values: dict[str, Any]) -> None:
        self._own(self._default() if action == "default" else self._from_arguments(action, values))

    def _from_arguments(self, action: str, values: dict[str, Any]) -> Any:
        (plain,) = values.values()
        return plain

    def _as_argument(self) -> Any:
        return self._cell()

    def _own(self, plain: Any) -> None:
        self._point(Block.of_objects([plain], type(self)))

    def _store(self, plain: Any) -> Self:
        self._block.cells[self._index()] = plain
        return self

    def _lens(self, kind: Type, read: Callable[[Any], Any], write: Callable[[Any, Any], Any]) -> Any:
        """A live reference to a part of the value. `write(whole, part)` gives the new whole."""
        cells, index = self._block.cells, self._index()
        read(cells[index])

        def store(part: Any) -> None:
            read(cells[index])
            cells[index] = write(cells[index], part)

        address = self._block.address + index * self._block.stride
        return kind._reference(
            self._block.part(Cells.one(lambda: read(cells[index]), store), object, address)
        )

    @classmethod
    def _wrap(cls, plain: Any) -> Self:
        return cls._at(Block.of_objects([plain], cls))

    @classmethod
    def _reference(cls, cell: Block) -> Any:
        return cls._at(cell.part(cell.cells, cls))

    def _put(self, value: Any, x: Any) -> Self:
        given = [argument for argument in (value, x) if argument is not ...]
        if len(given) != 1:
            raise TypeError(f"{type(self).__name__}.put takes one argument, got {len(given)}")
        return self._store(convert(type(self), given[0], f"{type(self).__name__}.put"))

    def put(self, value: Any = ..., *, x: Any = ...) -> Self:
        """Assigns a value, or the value of another of this type."""
        return self._put(value, x)

    def _show(self) -> str:
        return f"{type(self).__name__}({self._cell()!r})"

    def __eq__(self, other: object) -> bool:
        """`==` compares values, where `equals` compares addresses."""
        if self.isNull() or (isinstance(other, Pointer) and other.isNull()):
            return Pointer.equals(self, other)
        try:
            return _same(self._plain(self), self._plain(other))
        except (TypeError, ValueError):
            return NotImplemented

    __hash__ = None  # type: ignore[assignment]


def _same(left: Any, right: Any) -> bool:
    """Equality of plain values, by which a tensor or an array equals only itself."""
    if isinstance(left, dict) and isinstance(right, dict):
        return _same(list(left.items()), list(right.items()))
    if isinstance(left, (tuple, list)) and isinstance(right, (tuple, list)):
        return len(left) == len(right) and all(map(_same, left, right))
    if hasattr(left, "shape") or hasattr(right, "shape"):
        return left is right
    return bool(left == right)


class Tag(Value):
    """An empty type that names a choice. The class, an instance and the string `_value` are all accepted."""

    __slots__ = ()
    _value: ClassVar[str]
    _constructors = (DEFAULT, ALLOCATOR)

    @classmethod
    def _default(cls) -> str:
        return cls._value

    @classmethod
    def _plain(cls, value: Any) -> str:
        named = value._cell() if isinstance(value, (Tag, Variant)) else value
        if isinstance(value, type) and issubclass(value, Tag):
            named = value._value
        if not isinstance(named, str) or named != cls._value:
            raise ChoiceError(f"expected {cls.__name__} or {cls._value!r}, got {describe(value)}")
        return cls._value

    @classmethod
    def _reference(cls, cell: Block) -> Self:
        return cls._at(cell.part([cls._value], cls))

    def _show(self) -> str:
        return f"{type(self).__name__}()"

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._value)


class Getter(Generic[T]):
    """`get0` and its kin: an instance method, and a static one that takes the container."""

    def __init__(self, index: int) -> None:
        self.index = index

    def __get__(self, instance: Any, owner: type[Variant | Tuple]) -> _Get[T]:
        def get(container: Any = instance) -> Any:
            if not isinstance(container, owner):
                raise TypeError(f"{owner.__name__}.get{self.index}: {expected(owner.__name__, container)}")
            return container._part(self.index)

        get.__name__ = get.__qualname__ = f"get{self.index}"
        return get


class _Get(Protocol[T_co]):
    def __call__(self, container: Any = ...) -> T_co: ...


class Variant(Value):
    """Holds one of `_alternatives`: at first, the first."""

    __slots__ = ()
    _alternatives: ClassVar[Sequence[Type]]
    _initial: ClassVar[Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        choices = (Overload("value", value=kind) for kind in self._alternatives)
        self._construct((*choices, DEFAULT, *self._constructors), args, kwargs)

    _constructors: ClassVar[Sequence[Overload]] = ()

    @classmethod
    def _default(cls) -> Any:
        return cls._initial

    @classmethod
    def _match(cls, value: Any) -> tuple[int, Any]:
        held = value._cell() if isinstance(value, Variant) else value
        for index, kind in enumerate(cls._alternatives):
            try:
                return index, kind._plain(held)
            except TypeError:
                continue
        names = [
            f"{kind.__name__} ({kind._value!r})"
            if isinstance(kind, type) and issubclass(kind, Tag)
            else kind._label()
            for kind in cls._alternatives
        ]
        raise ChoiceError(f"expected one of {', '.join(names)}, got {describe(held)}")

    @classmethod
    def _plain(cls, value: Any) -> Any:
        return cls._match(value)[1]

    def _part(self, index: int) -> Any:
        def read(plain: Any) -> Any:
            held = self._match(plain)[0]
            if held != index:
                has, wanted = self._alternatives[held]._label(), self._alternatives[index]._label()
                raise RuntimeError(f"this {type(self).__name__} holds {has} (get{held}), not {wanted}")
            return plain

        return self._lens(self._alternatives[index], read, lambda _, part: part)

    def index(self) -> int:
        """Which alternative is held."""
        return self._match(self)[0]

    def get(self) -> Any:
        """The alternative that is held."""
        return self._part(self.index())

    def _show(self) -> str:
        return f"{type(self).__name__}({self.get()!r})"


class Optional(Value, Generic[T]):
    """Holds a value of `_element`, or nothing. None stands for nothing."""

    __slots__ = ()
    _holds_operands: ClassVar[bool] = True
    _element: ClassVar[Type]
    _constructors: ClassVar[Sequence[Overload]] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        args = (args,) if len(args) > 1 else args  # Java's `long...`
        content = Overload("value", value=_Content(type(self)))
        self._construct((content, DEFAULT, *self._constructors), args, kwargs)

    @classmethod
    def _default(cls) -> None:
        return None

    @classmethod
    def _plain(cls, value: Any) -> Any:
        held = value._cell() if isinstance(value, Optional) else value
        return None if held is None else cls._element._plain(held)

    def has_value(self) -> bool:
        return self._cell() is not None

    def get(self) -> T:
        def read(plain: Any) -> Any:
            if plain is None:
                raise RuntimeError(f"this {type(self).__name__} is empty: ask has_value() first")
            return plain

        value: T = self._lens(self._element, read, lambda _, part: part)
        return value

    def put(self, *value: Any, **named: Any) -> Self:
        """Assigns a value, another optional, or None to empty it."""
        if named.keys() - {"value", "x"} or (value and "value" in named):
            raise TypeError(f"{type(self).__name__}.put takes one argument, named value or x")
        first = value if len(value) > 1 else value[0] if value else named.get("value", ...)
        if self.capacity() > 1 and isinstance(first, (list, tuple)):  # an array of optionals
            items = [convert(type(self), item, f"{type(self).__name__}.put") for item in first]
            for index, item in enumerate(items, self._index(0, len(items))):
                self._assign(index, item)
            return self
        return self._put(first, named.get("x", ...))

    def reset(self) -> None:
        self._store(None)

    def __bool__(self) -> bool:
        return self.has_value()


class _Content(PlainType):
    """What an optional's constructor takes. Another optional is left to the pointer cast, as in Java."""

    def __init__(self, optional: type[Optional[Any]]) -> None:
        super().__init__(optional._element._label())
        self.optional = optional

    def _plain(self, value: Any) -> Any:
        if isinstance(value, self.optional):
            raise expected(self.label, value)
        return self.optional._plain(value)


class Tuple(Value):
    """A fixed run of `_elements`. It unpacks like a Python tuple, which may stand for it."""

    __slots__ = ()
    _holds_operands: ClassVar[bool] = True  # so arrays and Tensors convert inside it, as inside a tuple
    _elements: ClassVar[Sequence[Type]]
    _constructors: ClassVar[Sequence[Overload]] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        parts = Overload("values", **{f"value{i}": kind for i, kind in enumerate(self._elements)})
        self._construct((*self._constructors, parts, DEFAULT), args, kwargs)

    def _from_arguments(self, action: str, values: dict[str, Any]) -> Any:
        return self._pack(list(values.values()))

    @classmethod
    def _pack(cls, items: Sequence[Any]) -> Any:
        return tuple(items)

    @classmethod
    def _default(cls) -> Any:
        return cls._pack([default_of(kind) for kind in cls._elements])

    @classmethod
    def _plain(cls, value: Any) -> Any:
        items = value._cell() if isinstance(value, Tuple) else value
        if not isinstance(items, (tuple, list)) or len(items) != len(cls._elements):
            raise expected(f"a {cls.__name__} or a tuple of {len(cls._elements)}", value)
        return cls._pack([kind._plain(item) for kind, item in zip(cls._elements, items, strict=True)])

    def _replaced(self, whole: Any, index: int, part: Any) -> Any:
        return self._pack([*whole[:index], part, *whole[index + 1 :]])

    def _part(self, index: int) -> Any:
        return self._lens(
            self._elements[index],
            lambda whole: whole[index],
            lambda whole, part: self._replaced(whole, index, part),
        )

    def __len__(self) -> int:
        return len(self._elements)

    def __iter__(self) -> Iterator[Any]:
        return (self._part(index) for index in range(len(self)))

    def __getitem__(self, index: int) -> Any:
        return self._part(range(len(self))[convert(LONG, index, "index")])

    def _show(self) -> str:
        return f"{type(self).__name__}{tuple(self._cell())!r}"


class Struct(Tuple):
    """A tuple whose parts have names: each is a `Member`."""

    __slots__ = ()
    _members: ClassVar[tuple[str, ...]] = ()
    _elements: ClassVar[Sequence[Type]] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._construct(self._constructors, args, kwargs)

    def _from_arguments(self, action: str, values: dict[str, Any]) -> Any:
        pairs = zip(self._members, self._elements, strict=True)
        return self._pack([values[name] if name in values else default_of(kind) for name, kind in pairs])


class Accessor(Protocol[T_co, S_co]):
    """A getter, and with an argument a setter that returns its object."""

    @overload
    def __call__(self) -> T_co: ...
    @overload
    def __call__(self, setter: Any) -> S_co: ...


class Member(Generic[T]):
    """One named part of a `Struct`."""

    def __init__(self, kind: Type) -> None:
        self.kind = kind

    def __set_name__(self, owner: type[Struct], name: str) -> None:
        self.name, self.index = name, len(owner._members)
        owner._members = (*owner._members, name)
        owner._elements = (*owner._elements, self.kind)

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: S_co, owner: type) -> Accessor[T, S_co]: ...  # type: ignore[misc]
    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return self

        def access(setter: Any = ...) -> Any:
            if setter is ...:
                return instance._part(self.index)
            plain = convert(self.kind, setter, f"{owner.__name__}.{self.name}")
            return instance._store(instance._replaced(instance._cell(), self.index, plain))

        return access


_ZEROS = {"boolean": False, "double": 0.0, "float": 0.0, "int": 0, "long": 0, "String": ""}


def default_of(kind: Type) -> Any:
    """What C++ gives a value of `kind` that nothing initialises."""
    if isinstance(kind, type) and issubclass(kind, Value):
        return kind._default()
    return _ZEROS.get(kind._label())


def listed(value: Any, what: str) -> list[Any]:
    items = items_of(value)
    if items is None:
        raise expected(what, value)
    return items


class Sized(PlainType):
    """An optional array field, whose length its class does not know."""

    def __init__(self, optional: type[Optional[Any]], array: Type) -> None:
        super().__init__(optional.__name__)
        self.optional = optional
        self.array = array

    def _plain(self, value: Any) -> Any:
        held = self.optional._plain(value)
        return None if held is None else self.array._plain(held)

    def _reference(self, cell: Block) -> Any:
        cells = cell.cells
        checked = Cells.one(lambda: cells[0], lambda value: cells.__setitem__(0, self._plain(value)))
        return self.optional._reference(cell.part(checked, object))
