"""Packed sequences on the pages' face, over those of `pagebind_runtime.torch.sequences`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from pagebind_runtime.javacpp.overloads import Overload, convert, overloads
from pagebind_runtime.javacpp.values import Getter, Member, Optional, Struct, Tuple
from pagebind_runtime.tensor import devices
from pagebind_runtime.tensor.arguments import TensorOrArray
from pagebind_runtime.tensor.boundary import TensorLike
from pagebind_runtime.tensor.limits import unsupported

from .. import sequences
from .arguments import TensorOptions
from .tensors import DTYPE, OPERAND, OPTIONAL_OPERAND


class PackedSequence(Struct):
    """The steps of a batch in time order, longest sequence first; `batch_sizes` counts each step's rows."""

    __slots__ = ()
    _constructors = overloads(
        Overload("values", data=OPERAND, batch_sizes=OPERAND),
        Overload("values", data=OPERAND, batch_sizes=OPERAND, sorted_indices=OPTIONAL_OPERAND),
        Overload(
            "values",
            data=OPERAND,
            batch_sizes=OPERAND,
            sorted_indices=OPTIONAL_OPERAND,
            unsorted_indices=OPTIONAL_OPERAND,
        ),
    )

    data = Member[TensorOrArray](OPERAND)
    batch_sizes = Member[TensorOrArray](OPERAND)
    sorted_indices = Member[TensorOrArray](OPTIONAL_OPERAND)
    unsorted_indices = Member[TensorOrArray](OPTIONAL_OPERAND)

    @classmethod
    def _pack(cls, items: Sequence[Any]) -> sequences.PackedSequence:
        return sequences.PackedSequence(*items)

    def to(self, options: Any) -> Self:
        """A sequence whose data has the dtype `options`. The only device is the CPU."""
        if isinstance(options, TensorOptions):
            devices.check_device(options.device())
            options = options._as_argument().get("dtype", "cpu")
        if isinstance(options, devices.device) or options == "cpu":
            devices.check_device(options)
            return self
        data, dtype = self.data(), convert(DTYPE, options, "to: options")
        cast = data.astype(dtype) if hasattr(data, "astype") else data.to(dtype)
        return self._wrap(self._replaced(self._cell(), 0, cast))

    def cpu(self) -> Self:
        return self

    pin_memory = cpu

    def cuda(self) -> Self:
        raise unsupported("device 'cuda' (only 'cpu' exists)")

    def is_cuda(self) -> bool:
        return False

    is_pinned = is_cuda


class TensorPair(Tuple):
    """Two tensors."""

    __slots__ = ()
    _elements = (OPERAND, OPERAND)
    get0 = Getter[TensorOrArray](0)
    get1 = Getter[TensorOrArray](1)


def pack_padded_sequence(
    input: TensorLike, lengths: TensorLike, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """Drops the padding of a batch whose sequences have these `lengths`."""
    return PackedSequence._wrap(sequences.pack_padded_sequence(input, lengths, batch_first, enforce_sorted))


def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: Any = None
) -> TensorPair:
    """The padded batch, and the length of each sequence."""
    packed = convert(PackedSequence, sequence, "sequence")
    length = total_length._cell() if isinstance(total_length, Optional) else total_length
    return TensorPair._wrap(sequences.pad_packed_sequence(packed, batch_first, padding_value, length))
