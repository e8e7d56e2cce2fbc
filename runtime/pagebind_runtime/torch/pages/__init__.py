"""JavaCPP's side of a generated package: pointers, value types, options and the pages' Module."""

from collections.abc import Sequence
from typing import TypeAlias

from pagebind_runtime.javacpp.dicts import StringVector
from pagebind_runtime.javacpp.options import Field, Options
from pagebind_runtime.javacpp.overloads import Overload, convert, gather, overloads
from pagebind_runtime.javacpp.pointer import ALLOCATOR, Pointer
from pagebind_runtime.javacpp.primitives import (
    STRING,
    BoolPointer,
    BytePointer,
    DoublePointer,
    Fixed,
    FloatPointer,
    IntPointer,
    LongPointer,
)
from pagebind_runtime.javacpp.printing import printed
from pagebind_runtime.javacpp.scalars import BOOLEAN, DOUBLE, FLOAT, INT, LONG
from pagebind_runtime.javacpp.sequences import Cursor, Nullable, Pair, PairVector, Reference, Vector
from pagebind_runtime.javacpp.values import Getter, Member, Optional, Sized, Struct, Tag, Tuple, Variant

from .functions import call, from_aten, is_for_table, ops
from .handles import Holder
from .layers import BuiltFrom, OptionsField, State, nn_view, table
from .module import Module
from .standard import MODULE, DoubleVector, LongArrayRef, LongVector, TensorVector
from .tensors import DEVICE, DTYPE, FIELD_TENSOR, FUNCTION, OPERAND, OPTIONAL_OPERAND, TENSOR, TensorReference

Choice: TypeAlias = str | Tag | type[Tag] | Variant
Integers: TypeAlias = int | Sequence[int] | LongPointer | LongVector
Numbers: TypeAlias = float | Sequence[float] | DoublePointer | DoubleVector
Text: TypeAlias = str | BytePointer

__all__ = [
    "ALLOCATOR",
    "BOOLEAN",
    "DEVICE",
    "DOUBLE",
    "DTYPE",
    "FIELD_TENSOR",
    "FLOAT",
    "FUNCTION",
    "INT",
    "LONG",
    "MODULE",
    "OPERAND",
    "OPTIONAL_OPERAND",
    "STRING",
    "TENSOR",
    "BoolPointer",
    "BuiltFrom",
    "BytePointer",
    "Choice",
    "Cursor",
    "DoublePointer",
    "DoubleVector",
    "Field",
    "Fixed",
    "FloatPointer",
    "Getter",
    "Holder",
    "IntPointer",
    "Integers",
    "LongArrayRef",
    "LongPointer",
    "LongVector",
    "Member",
    "Module",
    "Nullable",
    "Numbers",
    "Optional",
    "Options",
    "OptionsField",
    "Overload",
    "Pair",
    "PairVector",
    "Pointer",
    "Reference",
    "Sized",
    "State",
    "StringVector",
    "Struct",
    "Tag",
    "TensorReference",
    "TensorVector",
    "Text",
    "Tuple",
    "Variant",
    "Vector",
    "call",
    "convert",
    "from_aten",
    "gather",
    "is_for_table",
    "nn_view",
    "ops",
    "overloads",
    "printed",
    "table",
]
