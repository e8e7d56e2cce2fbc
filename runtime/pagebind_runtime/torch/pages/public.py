"""The names of the pages' face that every generated package has, whichever pages it was made from."""

from pagebind_runtime.javacpp.dicts import StringVector
from pagebind_runtime.javacpp.pointer import Pointer
from pagebind_runtime.javacpp.primitives import (
    BoolPointer,
    BytePointer,
    DoublePointer,
    FloatPointer,
    IntPointer,
    LongPointer,
    ShortPointer,
)
from pagebind_runtime.javacpp.scope import PointerScope

from .archives import InputArchive, OutputArchive
from .handles import AnyModule, AnyModuleVector, AnyValue, StringAnyModuleDict
from .module import Module
from .packed import pack_padded_sequence, pad_packed_sequence
from .standard import (
    DeviceOptional,
    DoubleVector,
    LongArrayRef,
    LongVector,
    SharedModuleVector,
    StringSharedModuleDict,
    StringSharedModuleDictItem,
    StringSharedModuleVector,
    StringTensorDict,
    StringTensorDictItem,
    TensorVector,
)
from .tensors import (
    Device,
    NoGradGuard,
    Scalar,
    ScalarType,
    kBool,
    kByte,
    kChar,
    kCPU,
    kCUDA,
    kDouble,
    kFloat,
    kHalf,
    kInt,
    kLong,
    kShort,
)

__all__ = [
    "AnyModule",
    "AnyModuleVector",
    "AnyValue",
    "BoolPointer",
    "BytePointer",
    "Device",
    "DeviceOptional",
    "DoublePointer",
    "DoubleVector",
    "FloatPointer",
    "InputArchive",
    "IntPointer",
    "LongArrayRef",
    "LongPointer",
    "LongVector",
    "Module",
    "NoGradGuard",
    "OutputArchive",
    "Pointer",
    "PointerScope",
    "Scalar",
    "ScalarType",
    "SharedModuleVector",
    "ShortPointer",
    "StringAnyModuleDict",
    "StringSharedModuleDict",
    "StringSharedModuleDictItem",
    "StringSharedModuleVector",
    "StringTensorDict",
    "StringTensorDictItem",
    "StringVector",
    "TensorVector",
    "kBool",
    "kByte",
    "kCPU",
    "kCUDA",
    "kChar",
    "kDouble",
    "kFloat",
    "kHalf",
    "kInt",
    "kLong",
    "kShort",
    "pack_padded_sequence",
    "pad_packed_sequence",
]
