"""The Python values that C's pointers take, for signatures."""

from __future__ import annotations

import os
from array import array
from collections.abc import Sequence
from mmap import mmap
from typing import Any, TypeAlias, TypeVar

from ..pointer import Pointer
from ..primitives import Array, BytePointer
from .addresses import PointerPointer

P = TypeVar("P")
T = TypeVar("T")

# A result may be None. As in typeshed, `X | MaybeNone` checks the uses of an X and demands no test for None.
MaybeNone: TypeAlias = Any

# A function or a field may be called `str`.
Str: TypeAlias = str

_Writable: TypeAlias = "bytearray | memoryview | array[Any] | mmap | Array"

In: TypeAlias = "P | _Writable | Sequence[T] | None"
Out: TypeAlias = "P | _Writable | list[T] | list[int] | None"
Text: TypeAlias = "BytePointer | str | os.PathLike[str] | bytes | _Writable | Sequence[int] | None"
Readable: TypeAlias = "Pointer | str | bytes | _Writable | None"
Writable: TypeAlias = "Pointer | _Writable | None"
Pointers: TypeAlias = "P | PointerPointer | Sequence[P | str | bytes | _Writable | None] | None"
