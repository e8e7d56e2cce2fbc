"""Options classes. Their numbers live in a C struct, and their other fields as Python objects beside it."""

from __future__ import annotations

import ctypes
import keyword
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, Self, TypeVar, overload

from .memory import Block, Cells, allocate_bytes, check_size
from .overloads import Overload, Type, convert, expected
from .pointer import Pointer
from .primitives import POINTER_TO, Fixed
from .scalars import Scalar
from .values import default_of

R = TypeVar("R")
V = TypeVar("V")
R_co = TypeVar("R_co", covariant=True)
V_contra = TypeVar("V_contra", contravariant=True)
S_co = TypeVar("S_co", covariant=True)

_C_TYPES: dict[str, Any] = {
    "?": ctypes.c_bool,
    "b": ctypes.c_int8,
    "h": ctypes.c_int16,
    "i": ctypes.c_int32,
    "q": ctypes.c_int64,
    "f": ctypes.c_float,
    "d": ctypes.c_double,
}


class Record(ctypes.Structure):
    """The fields of one options object as plain attributes, so that a `forward` reads each in one step."""

    record_of: ClassVar[type[Options]]
    # Set on a module's own options: its buffers, where those that are also options must follow them.
    record_buffers: dict[str, Any] | None = None
    # Set on a module's second options object: the first, which holds the fields that both have.
    record_primary: Record | None = None

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def record_home(self, name: str) -> Record:
        primary = self.record_primary
        return primary if primary is not None and name in primary.record_of._fields else self

    def record_values(self) -> dict[str, Any]:
        values = {name: getattr(self.record_home(name), name) for name in self.record_of._fields}
        return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}

    def record_update(self, values: Mapping[str, Any]) -> Self:
        for name, value in values.items():
            home = self.record_home(name)
            setattr(home, name, value)
            if home.record_buffers is not None and name in home.record_buffers:
                home.record_buffers[name] = value
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        links = {name: value for name, value in vars(self).items() if name.startswith("record_")}
        return _new_record, (self.record_of,), (self.record_values(), links)

    def __setstate__(self, state: Any, /) -> None:
        self.record_update(state[0])
        vars(self).update(state[1])


def _new_record(options: type[Options]) -> Record:
    return options._record_type()()


class _Access(Protocol[R_co, V_contra, S_co]):
    @overload
    def __call__(self) -> R_co: ...
    @overload
    def __call__(self, value: V_contra) -> S_co: ...


class Field(Generic[R, V]):
    """An option. With no argument it gives a live reference `R`; with a value `V` it sets and chains.

    Its default is a value, or that of the field which it `follows`, or else the constructor must give it.
    """

    def __init__(self, kind: Type, default: Any = ..., *, follows: str = "", doc: str = "") -> None:
        self.kind = kind
        self.default = default if default is ... else kind._plain(default)
        self.follows = follows
        self.__doc__ = doc or None
        element = kind.element if isinstance(kind, Fixed) else kind
        self.scalar = element if isinstance(element, Scalar) else None

    def __set_name__(self, owner: type[Options], name: str) -> None:
        self.name = name
        owner._fields = {**owner._fields, name: self}

    @property
    def slot(self) -> str:
        """Its member of the C struct. A Python object has one too, unused, to give it an address."""
        return self.name if self.scalar is self.kind else f"slot_{self.name}"

    def c_type(self) -> Any:
        if self.scalar is None:
            return ctypes.c_int64
        c_type = _C_TYPES[self.scalar.code]
        return c_type * self.kind.length if isinstance(self.kind, Fixed) else c_type

    def reference(self, record: Record, owner: Block) -> Any:
        record = record.record_home(self.name)
        member = getattr(type(record), self.slot)
        address = ctypes.addressof(record) + member.offset
        if self.scalar is None:
            cell = Cells.one(
                lambda: getattr(record, self.name), lambda v: record.record_update({self.name: v})
            )
            return self.kind._reference(owner.part(cell, object, address))
        pointer = POINTER_TO[self.scalar]
        raw = _bytes_of(record)[member.offset : member.offset + member.size]
        return pointer._at(pointer._over(raw, address, owner))

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: S_co, owner: type) -> _Access[R, V, S_co]: ...  # type: ignore[misc]
    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return self

        def access(value: Any = ...) -> Any:
            record = instance._cell()
            if value is ...:
                return self.reference(record, instance._block)
            record.record_update({self.name: convert(self.kind, value, f"{owner.__name__}.{self.name}")})
            return instance

        access.__name__, access.__qualname__ = self.name, f"{owner.__name__}.{self.name}"
        access.__doc__ = self.__doc__
        return access

    def __set__(self, instance: object, value: object) -> None:
        raise AttributeError(f"{self.name} is a method: set it with .{self.name}(value)")


def _bytes_of(record: Record) -> memoryview:
    return memoryview((ctypes.c_char * ctypes.sizeof(record)).from_buffer(record)).cast("B")


def _as_tuple(slot: str) -> property:
    return property(
        lambda self: tuple(getattr(self, slot)[:]), lambda self, value: setattr(self, slot, value)
    )


class Options(Pointer):
    """The base of options classes."""

    __slots__ = ()
    _fields: ClassVar[Mapping[str, Field[Any, Any]]] = {}
    _constructors: ClassVar[Sequence[Overload]] = ()
    _layout: ClassVar[type[Record]]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name, field in cls._fields.items():
            if name.endswith("_") and keyword.iskeyword(name[:-1]):  # getattr(options, "lambda") works too
                setattr(cls, name[:-1], field)

    @classmethod
    def _record_type(cls) -> type[Record]:
        if "_layout" not in vars(cls):
            fields = cls._fields.values()
            members = [(field.slot, field.c_type()) for field in fields] or [("empty", ctypes.c_int8)]
            arrays = {f.name: _as_tuple(f.slot) for f in fields if f.scalar and f.scalar is not f.kind}
            cls._layout = type(cls.__name__, (Record,), {"_fields_": members, "record_of": cls, **arrays})
        return cls._layout

    @classmethod
    def _complete(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """A plain value for every field: the one given under its name, or else its default."""
        values = {
            name: convert(field.kind, given[name], f"{cls.__name__}.{name}")
            for name, field in cls._fields.items()
            if name in given and given[name] is not None
        }
        for name, field in cls._fields.items():
            if name in values:
                continue
            if field.follows:
                values[name] = field.kind._plain(values[field.follows])
            elif name in given and _takes_none(field.kind):
                values[name] = None
            else:
                values[name] = default_of(field.kind) if field.default is ... else field.default
        return values

    @classmethod
    def _record(cls, given: Mapping[str, Any]) -> Record:
        return cls._record_type()().record_update(cls._complete(given))

    def _create(self, action: str, values: dict[str, Any]) -> None:
        self._point(self._block_of(self._record(values)))

    @classmethod
    def _block_of(cls, record: Record, parent: Block | None = None) -> Block:
        address, size = ctypes.addressof(record), ctypes.sizeof(record)
        return Block([record], record.record_of, address, size, raw=_bytes_of(record), parent=parent)

    def _allocate(self, size: int) -> None:
        layout = self._record_type()
        stride = ctypes.sizeof(layout)
        raw, address = allocate_bytes(check_size(size) * stride)
        # A class without defaults gets here only when it is unpickled, and its fields are assigned next.
        defaults = {name: f.default for name, f in self._fields.items() if f.default is not ...}
        records = [layout.from_buffer(raw, index * stride).record_update(defaults) for index in range(size)]
        self._point(Block(records, type(self), address, stride, raw=raw))

    def _assign(self, index: int, plain: Any) -> None:
        self._block.cells[index].record_update(plain.record_values())

    @classmethod
    def _plain(cls, value: Any) -> Record:
        """A copy, as C++ passes options by value."""
        record = value._cell() if isinstance(value, cls) else value
        if not (isinstance(record, Record) and issubclass(record.record_of, cls)):
            raise expected(f"a {cls.__name__}", value)
        return type(record)().record_update(record.record_values())

    @classmethod
    def _wrap(cls, plain: Record) -> Self:
        return plain.record_of._at(cls._block_of(plain))  # type: ignore[return-value]

    @classmethod
    def _reference(cls, cell: Block) -> Any:
        record = cell.cells[0]
        return record.record_of._at(cls._block_of(record, cell))

    def sizeof(self) -> int:
        return super().sizeof() if not self.isNull() else ctypes.sizeof(self._record_type())

    def offsetof(self, member: str) -> int:
        """Where a field starts, in bytes."""
        field = getattr(type(self), member, None)
        if not isinstance(field, Field):
            raise ValueError(f"{type(self).__name__} has no field {member!r}")
        offset: int = getattr(self._record_type(), field.slot).offset
        return offset

    def _show(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._cell().record_values().items())
        return f"{type(self).__name__}({fields})"


def _takes_none(kind: Type) -> bool:
    try:
        kind._plain(None)
    except TypeError:
        return False
    return True
