"""Loads a package's shim, and speaks its C interface."""

from __future__ import annotations

import builtins
import importlib
import itertools
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pagebind_runtime.tensor import dtypes


class Native:
    """A C++ tensor, options object or module, which lives at least as long as this does."""

    __slots__ = ("details", "identity", "name", "value")

    def __init__(self, value: Any, identity: int, name: str, details: tuple[Any, ...]) -> None:
        self.value = value
        self.identity = identity
        self.name = name
        self.details = details

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("libtorch's objects cannot be pickled; save a module's tensors with an OutputArchive")


class NativeTensor(Native):
    __slots__ = ()

    @property
    def version(self) -> int:
        return int(self.details[2])

    @property
    def requires_grad(self) -> bool:
        return bool(self.details[3])


class NativeRecord(Native):
    """An options object of the class `name`. Its `details` are the name and value of each field."""

    __slots__ = ()


class NativeObject(Native):
    """A module of the class `name`, or with no name of a class that the package lacks."""

    __slots__ = ()


class Callback:
    """Something that C++ calls: `answer` takes and gives what `Library.call` gives and takes."""

    def __init__(self, answer: Callable[..., Any], function: Any = None) -> None:
        self.answer = answer
        self.function = function


class Library:
    """One generated package's shim. It is loaded by the first call, and runs one call at a time."""

    def __init__(self, package: str, module_base: type) -> None:
        self.package = package
        # The class of a child whose own class the package lacks.
        self.unlisted: Any = type("Module", (module_base,), {"__slots__": (), "_library": self})
        self.lock = threading.RLock()
        self._ffi: Any = None
        self._lib: Any = None
        self._lent: dict[int, object] = {}
        self._next_loan = itertools.count(1).__next__
        self._raised: BaseException | None = None

    def find(self, name: str) -> Any:
        """A class of the package."""
        return getattr(importlib.import_module(self.package), name)

    def lend(self, held: object) -> int:
        """Keeps `held` alive until C++ returns the number."""
        loan = self._next_loan()
        self._lent[loan] = held
        return loan

    def call(self, name: str, *arguments: Any, recording: bool = False, seed: int = -1) -> Any:
        with self.lock:
            lib = self._lib or self._load()
            given = self._encode(arguments)
            answer = self._own(lib.pb_call(name.encode(), given, recording, seed))
            raised, self._raised = self._raised, None
            if raised:
                raise raised
            result, messages = self._decode(answer)
            while loan := lib.pb_returned_loan():
                self._lent.pop(loan, None)
        for message in messages:
            warnings.warn(message, stacklevel=2)
        return result

    def _load(self) -> Any:
        try:
            extension = importlib.import_module(f"{self.package}._libtorch")
        except ImportError as error:
            raise ImportError(
                f"{self.package} cannot load its libtorch shim ({error}). Generate it again, without "
                "--no-build, if it was never built or libtorch has since been moved or upgraded."
            ) from None
        self._ffi, self._lib = extension.ffi, extension.lib
        self._callback = self._ffi.callback("void(int64_t, pb_value *, pb_value *)", self._called)
        self._lib.pb_set_callback(self._callback)
        return self._lib

    def _called(self, loan: int, arguments: Any, results: Any) -> None:
        try:
            callback = self._lent[loan]
            assert isinstance(callback, Callback)
            answer = self._encode(callback.answer(*self._decode(arguments)))
        except BaseException as error:  # it cannot cross C++, so `call` raises it afterwards
            self._raised = error
            answer = self._new(self._lib.PB_ERROR)
        self._lib.pb_append(results, answer)

    def _own(self, value: Any) -> Any:
        return self._ffi.gc(value, self._lib.pb_free)

    def _new(self, kind: int, integer: int = 0, number: float = 0.0, text: str = "") -> Any:
        encoded = text.encode(errors="surrogateescape")
        return self._own(self._lib.pb_new(kind, integer, number, encoded, len(encoded)))

    def _encode(self, value: Any) -> Any:
        lib = self._lib
        match value:
            case Native():
                return value.value
            case None:
                return self._new(lib.PB_NONE)
            case bool():
                return self._new(lib.PB_BOOL, value)
            case int():
                return self._new(lib.PB_INT, value)
            case float():
                return self._new(lib.PB_FLOAT, number=value)
            case str():
                return self._new(lib.PB_TEXT, text=value)
            case np.dtype() | dtypes.dtype():
                return self._new(lib.PB_DTYPE, text=dtypes.to_numpy(value).name)
            case Callback():
                return self._new(lib.PB_FUNCTION, self.lend(value))
            case Sequence():
                items = self._new(lib.PB_LIST)
                for item in value:
                    lib.pb_append(items, self._encode(item))
                return items
        raise TypeError(f"libtorch cannot take a {type(value).__name__}")

    def _decode(self, value: Any) -> Any:
        lib = self._lib
        kind, integer, length = lib.pb_kind_of(value), lib.pb_integer(value), self._ffi.new("size_t *")
        text = self._ffi.unpack(lib.pb_text(value, length), length[0]).decode(errors="surrogateescape")
        items = tuple(self._decode(self._own(lib.pb_item(value, i))) for i in range(lib.pb_count(value)))
        match kind:
            case lib.PB_BOOL:
                return bool(integer)
            case lib.PB_INT:
                return integer
            case lib.PB_FLOAT:
                return lib.pb_number(value)
            case lib.PB_TEXT:
                return text
            case lib.PB_LIST:
                return items
            case lib.PB_TAG:
                return self.find(text)._value
            case lib.PB_DTYPE:
                return np.dtype(text)
            case lib.PB_TENSOR:
                return NativeTensor(value, integer, text, items)
            case lib.PB_OPTIONS:
                return NativeRecord(value, integer, text, items)
            case lib.PB_MODULE:
                return NativeObject(value, integer, text, items)
            case lib.PB_FUNCTION:
                return self._lent[integer]
            case lib.PB_ERROR:
                raise getattr(builtins, items[0])(text)
        return None
