"""Function pointers in both directions, and the way of an exception from a callback to the caller."""

from __future__ import annotations

import sys
import weakref
from _thread import get_ident
from collections.abc import Callable, Sequence
from typing import Any, Protocol, Self

from ..memory import NULL, Block
from ..overloads import describe
from ..pointer import Pointer
from ..scope import OPEN
from .foreign import address_of, ffi, memory_at, root_of
from .handles import Handle, checked_location

# Exceptions of callbacks that no call has raised yet, by thread. None stands for the library's own threads.
failures: dict[int | None, BaseException] = {}

# C may call a callback at any later time, so its few bytes of machine code are never freed.
_TRAMPOLINES: list[Any] = []
# The callbacks that were given to a function, which cannot tell us when it has done with them.
_GIVEN: dict[object, Any] = {}
_SIGNATURES: dict[type, Signature] = {}


def reraise() -> None:
    failure = failures.pop(get_ident(), None) or failures.pop(None, None)
    if failure is not None:
        raise failure


class Passed(Protocol):
    """A parameter or result. See `kinds`."""

    def to_c(self, value: Any, where: str) -> tuple[Any, object]: ...
    def from_c(self, raw: Any) -> Any: ...


class Signature:
    """`c_type` is for `api`, an FFI that knows the structs that it passes by value."""

    def __init__(self, c_type: str, result: Passed | None, *params: Passed, api: Any = ffi) -> None:
        self.api = api
        self.c_type = api.typeof(c_type)
        self.result = result
        self.params = params


class FunctionPointer(Handle):
    """A pointer to a function. Give the constructor a callable, or override `call` as in Java."""

    __slots__ = ()

    @classmethod
    def _describe(cls) -> Signature:
        raise TypeError(f"{cls.__name__} has no signature: use one of the library's classes that extend it")

    def __init__(self, p: Callable[..., Any] | Pointer | None = None) -> None:
        if p is None and _is_overridden(type(self)):
            p = self.call
        if p is None or isinstance(p, Pointer):
            super().__init__(p)
        elif callable(p):
            self._wrap_callable(p)
            if OPEN:
                self._join_scope()
        else:
            raise TypeError(f"{type(self).__name__}: expected a callable or a Pointer, got {describe(p)}")

    def _wrap_callable(self, function: Callable[..., Any]) -> Self:
        block = Block((), type(self), 0, 1, storage=function)
        signature = _signature(type(self))
        run = _runner(weakref.ref(block), type(self).__name__, signature)
        _TRAMPOLINES.append(signature.api.callback(signature.c_type, run, onerror=_record))
        block.address = address_of(_TRAMPOLINES[-1])
        block.cells = block.raw = memory_at(block.address, 1).toreadonly()
        self._point(block)
        return self

    def _call(self, *args: Any) -> Any:
        signature, name = _signature(type(self)), type(self).__name__
        if len(args) != len(signature.params):
            raise TypeError(f"{name} takes {len(signature.params)} arguments, got {len(args)}")
        function = signature.api.cast(signature.c_type, checked_location(self, name))
        pairs = enumerate(zip(signature.params, args, strict=True), 1)
        converted = [kind.to_c(value, f"{name}: argument {i}") for i, (kind, value) in pairs]
        raw = function(*(each for each, _ in converted))
        for _, owner in converted:
            if isinstance(owner, Afterwards):
                owner.finish()
        reraise()
        return None if signature.result is None else signature.result.from_c(raw)

    call: Callable[..., Any] = _call

    def __call__(self, *args: Any) -> Any:
        return self.call(*args)


class Afterwards:
    """The owner of an argument that is a copy, which `finish` hands back to the original."""

    def __init__(self, finish: Callable[[], None]) -> None:
        self.finish = finish


def _signature(cls: type[FunctionPointer]) -> Signature:
    if cls not in _SIGNATURES:
        _SIGNATURES[cls] = cls._describe()
    return _SIGNATURES[cls]


def _is_overridden(cls: type[FunctionPointer]) -> bool:
    """Whether `call` is a user's: a generated class defines it together with `_describe`."""
    return "_describe" not in vars(next(base for base in cls.__mro__ if "call" in vars(base)))


def _runner(reference: weakref.ref[Block], name: str, signature: Signature) -> Callable[..., Any]:
    readers: Sequence[Callable[[Any], Any]] = [kind.from_c for kind in signature.params]
    result, where = signature.result, f"the result of a {name}"

    def run(*args: Any) -> Any:
        if failures and get_ident() in failures:
            raise _Skipped
        block = reference()
        function: Any = None if block is None else block.storage
        try:
            if block is None or function is None:
                raise RuntimeError(f"C called a {name} that was closed, or whose struct is gone")
            value = function(*[read(raw) for read, raw in zip(readers, args, strict=True)])
            if result is None:
                return None
            raw, owner = result.to_c(value, where)
            if owner is not None:  # such as the memory that an allocator hands out
                block.held = block.held or {}
                block.held[raw] = owner
            return raw
        except BaseException as error:
            failures.setdefault(get_ident() if sys._getframe().f_back else None, error)
            raise _Skipped from None

    return run


class _Skipped(Exception):
    """Has cffi give C a result of zeros."""


def _record(cls: type[BaseException], error: BaseException, traceback: object) -> None:
    if cls is not _Skipped:  # cffi could not convert the result
        failures.setdefault(get_ident(), error)


def as_function_pointer(value: Any, cls: type[FunctionPointer], where: str) -> Pointer:
    if isinstance(value, FunctionPointer):
        if value._block is NULL and _is_overridden(type(value)):  # its constructor did not call ours
            value._wrap_callable(value.call)
        if isinstance(value, cls) or _signature(type(value)).c_type == _signature(cls).c_type:
            return value
    elif type(value) is Pointer:
        return value
    elif callable(value):
        return cls._at(NULL)._wrap_callable(value)
    raise TypeError(f"{where}: expected a callable or a {cls.__name__}, got {describe(value)}")


def callback(value: Any, cls: type[FunctionPointer], where: str) -> int:
    """The address for a function's argument. It stays valid for good, or until the pointer is closed."""
    if value is None:
        return 0
    if isinstance(value, Pointer):
        given = as_function_pointer(value, cls, where)
        address = checked_location(given, where)
        _GIVEN.setdefault(address, root_of(given._block))
        return address
    # Each mention of a method makes a new object.
    is_method = hasattr(value, "__self__") and hasattr(value, "__name__")
    key = (
        (cls, id(value.__self__), id(getattr(value, "__func__", None)), value.__name__)
        if is_method
        else (cls, id(value))
    )
    if key not in _GIVEN:
        _GIVEN[key] = as_function_pointer(value, cls, where)
    return int(_GIVEN[key].address())
