"""What the packages of C libraries use. Their modules import this as `_c`."""

from typing import Never

from ..pointer import Pointer
from ..primitives import (
    BoolPointer,
    BytePointer,
    DoublePointer,
    FloatPointer,
    IntPointer,
    LongPointer,
    ShortPointer,
)
from ..scope import PointerScope
from .addresses import PointerPointer, array_address, fill, pointers
from .arguments import Enum, by_value, call_variadic, handle, member
from .buffers import buffer, copy_back, source
from .callbacks import FunctionPointer, Signature, callback, failures, reraise
from .fields import AnyField, AnyVariable, Array, ArrayField, ArrayVariable, Field, Indexed, Variable
from .foreign import keep, pointer, string, text
from .handles import BooleanPointer, CharPointer, CLongPointer, Handle, Numbers, SizeTPointer, Struct, new
from .hints import In, MaybeNone, Out, Pointers, Readable, Str, Text, Writable
from .kinds import Bits, Data, Function, Number, Ref, Refs, String, Value
from .loading import exports, functions, shapes

__all__ = [
    "AnyField",
    "AnyVariable",
    "Array",
    "ArrayField",
    "ArrayVariable",
    "Bits",
    "BoolPointer",
    "BooleanPointer",
    "BytePointer",
    "CLongPointer",
    "CharPointer",
    "Data",
    "DoublePointer",
    "Enum",
    "Field",
    "FloatPointer",
    "Function",
    "FunctionPointer",
    "Handle",
    "In",
    "Indexed",
    "IntPointer",
    "LongPointer",
    "MaybeNone",
    "Never",
    "Number",
    "Numbers",
    "Out",
    "Pointer",
    "PointerPointer",
    "PointerScope",
    "Pointers",
    "Readable",
    "Ref",
    "Refs",
    "ShortPointer",
    "Signature",
    "SizeTPointer",
    "Str",
    "String",
    "Struct",
    "Text",
    "Value",
    "Variable",
    "Writable",
    "array_address",
    "buffer",
    "by_value",
    "call_variadic",
    "callback",
    "copy_back",
    "exports",
    "failures",
    "fill",
    "functions",
    "handle",
    "keep",
    "member",
    "new",
    "pointer",
    "pointers",
    "reraise",
    "shapes",
    "source",
    "string",
    "text",
]
