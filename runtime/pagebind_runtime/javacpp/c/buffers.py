"""Python's buffers, strings and lists as pointers to numbers, with their element type and writability checked."""

from __future__ import annotations

import os
import struct
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import _cffi_backend

from ..overloads import describe
from ..pointer import Pointer
from ..primitives import Primitive
from .foreign import ffi
from .handles import Numbers, checked_location

# For each element: its C type, and the C type that holds its values which the first cannot.
_C_TYPES = {
    "void": ("char", ""),
    "bool": ("_Bool", ""),
    "int8": ("int8_t", "uint8_t"),
    "int16": ("int16_t", "uint16_t"),
    "int32": ("int32_t", "uint32_t"),
    "int64": ("int64_t", "uint64_t"),
    "float32": ("float", ""),
    "float64": ("double", ""),
    "longdouble": ("long double", ""),
    "complex64": ("float", ""),
    "complex128": ("double", ""),
}
_ELEMENT_OF_FORMAT = {
    **{code: f"int{8 * struct.calcsize(code)}" for code in "cbBhHiIlLqQnNP"},
    **{"?": "bool", "f": "float32", "d": "float64", "g": "longdouble", "Zf": "complex64", "Zd": "complex128"},
    **{"e": "int16", "u": "int16", "w": "int32"},
}
_ALSO = {"complex64": "float32", "complex128": "float64", "bool": "int8"}
_NATIVE_ORDER = "@=" + ("<" if sys.byteorder == "little" else ">!")
_TEMPORARY = (str, list, tuple, range, os.PathLike)

Converter = Callable[[Any, str], Any]


def _element_of(view: memoryview) -> str:
    element = _ELEMENT_OF_FORMAT.get(view.format.lstrip(_NATIVE_ORDER), f"the format {view.format!r}")
    return f"int{8 * view.itemsize}" if element.startswith("int") else element


@cache
def buffer(element: str, *, writes: bool, takes_text: bool = False) -> Converter:
    """The converter for parameters that point to `element`. Its result pins the memory while it lives.

    Signed and unsigned integers of one size are the same element, as in Java.
    """
    c_type = _C_TYPES[element][0]
    array_type, pointer_type = ffi.typeof(f"{c_type}[]"), ffi.typeof(f"{c_type} *")
    accepted = {element, _ALSO.get(element, element)}
    is_bytes = element in ("void", "int8")
    takes_bytes, takes_text = is_bytes and not writes, is_bytes and (takes_text or not writes)
    from_buffer, null = (
        _cffi_backend.from_buffer,
        ffi.NULL,
    )  # `ffi.from_buffer` without its parsing of keywords
    known_dtype: object = object()  # asking NumPy for a buffer's format costs as much as the call

    def convert(value: Any, where: str) -> Any:
        cls = type(value)
        if (cls is bytearray and is_bytes) or getattr(value, "dtype", None) is known_dtype:
            try:
                return from_buffer(array_type, value, writes)
            except (TypeError, ValueError, BufferError):
                pass  # `convert_other` names the cause
        if value is None:
            return null
        return value if cls is bytes and takes_bytes else convert_other(value, where)

    def convert_other(value: Any, where: str) -> Any:
        nonlocal known_dtype
        if isinstance(value, Pointer):
            numbers = value._numbers if isinstance(value, Numbers) else type(value)
            has = _ELEMENT_OF_FORMAT[numbers._element.code] if issubclass(numbers, Primitive) else None
            if has not in accepted and element != "void" and type(value) is not Pointer:
                raise TypeError(f"{where}: expected a pointer to {element}, got {describe(value)}")
            return ffi.cast(pointer_type, checked_location(value, where))
        if isinstance(value, (str, os.PathLike)) and takes_text:
            return ffi.new("char[]", encoded(value, where)) if writes else encoded(value, where)
        if isinstance(value, (list, tuple, range)) and element != "void":
            return _copy_of(value, element, writes, where)
        try:
            view = memoryview(value)
        except TypeError:
            raise TypeError(
                f"{where}: expected a buffer of {element} or a pointer, got {describe(value)}"
            ) from None
        if view.format == "O" or (element != "void" and _element_of(view) not in accepted):
            raise TypeError(f"{where}: expected a buffer of {element}, got one of {_element_of(view)}")
        if writes and view.readonly:
            raise TypeError(f"{where}: C may write to it, and this {type(value).__name__} is read-only")
        if not view.c_contiguous:
            raise ValueError(f"{where}: this {type(value).__name__} is not contiguous in C's order")
        known_dtype = getattr(value, "dtype", known_dtype)
        return from_buffer(array_type, value, writes)

    return convert


def encoded(value: str | os.PathLike[Any], where: str) -> bytes:
    data = value.encode() if isinstance(value, str) else os.fsencode(value)
    if b"\0" in data:
        raise ValueError(f"{where}: a C string cannot hold a NUL")
    return data


def _copy_of(items: Any, element: str, writes: bool, where: str) -> Any:
    if writes and type(items) is not list:
        raise TypeError(f"{where}: C may write to it, and this {type(items).__name__} is read-only")
    signed, unsigned = _C_TYPES[element]
    try:
        try:
            return ffi.new(f"{signed}[]", list(items))
        except OverflowError:
            return ffi.new(f"{unsigned or signed}[]", list(items))
    except (TypeError, OverflowError) as error:
        raise type(error)(f"{where}: {error}") from None


def copy_back(value: object, converted: Any) -> None:
    """A list gets what C wrote to its copy, as a Java array does."""
    if type(value) is list:
        is_long_double = ffi.typeof(converted).item.cname == "long double"
        value[:] = map(float, converted) if is_long_double else converted


def source(value: object, converted: object) -> object:
    """What owns the memory of an argument. A buffer is not left pinned, so that it can be resized again."""
    return converted if isinstance(value, _TEMPORARY) else value
