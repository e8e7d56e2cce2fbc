"""Batches of sequences of different lengths, padded or packed, as in torch.nn.utils.rnn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pagebind_runtime.tensor import dtypes, wrap
from pagebind_runtime.tensor.arguments import TensorOrArray
from pagebind_runtime.tensor.boundary import TensorLike, converts_arrays
from pagebind_runtime.tensor.dtypes import Array
from pagebind_runtime.tensor.table import ops

__all__ = [
    "PackedSequence",
    "pack_padded_sequence",
    "pack_sequence",
    "pad_packed_sequence",
    "pad_sequence",
    "unpack_sequence",
    "unpad_sequence",
]


class _PackedFields(NamedTuple):
    data: TensorOrArray
    batch_sizes: TensorOrArray
    sorted_indices: TensorOrArray = None
    unsorted_indices: TensorOrArray = None


class PackedSequence(_PackedFields):
    """The steps of a batch in time order, longest sequence first; `batch_sizes` counts each step's rows."""

    __slots__ = ()

    def __new__(
        cls,
        data: TensorLike,
        batch_sizes: TensorLike,
        sorted_indices: Any = None,
        unsorted_indices: Any = None,
    ) -> PackedSequence:
        if unsorted_indices is None and sorted_indices is not None:
            unsorted_indices = sorted_indices.argsort()
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(self, *args: Any, **kwargs: Any) -> PackedSequence:
        return self._replace(data=self.data.to(*args, **kwargs))

    def cpu(self) -> PackedSequence:
        return self

    def double(self) -> PackedSequence:
        return self.to(dtypes.float64)

    def float(self) -> PackedSequence:
        return self.to(dtypes.float32)


def step_sizes(packed: PackedSequence) -> list[int]:
    """`batch_sizes`, checked against the data."""
    sizes = np.asarray(packed.batch_sizes)
    is_list = sizes.ndim == 1 and sizes.size and sizes.dtype.kind == "i"
    if not is_list or sizes[-1] <= 0 or (np.diff(sizes) > 0).any() or sizes.sum() != len(packed.data):
        raise RuntimeError(
            f"batch_sizes must be positive, never rise, and add up to the {len(packed.data)} rows of data"
        )
    return list(map(int, sizes))


def _present(counts: Array, size: int) -> Array:
    """For each count, which of `size` places it reaches."""
    return np.arange(size) < counts[:, None]


@converts_arrays
def pack_padded_sequence(
    input: TensorLike,
    lengths: TensorLike | Sequence[int],
    batch_first: bool = False,
    enforce_sorted: bool = True,
) -> PackedSequence:
    """Drops the padding of a batch whose sequences have these `lengths`."""
    counts = np.asarray(lengths).astype(np.int64)
    steps = input.transpose(0, 1) if batch_first else input
    if steps.dim() < 2 or counts.shape != (steps.size(1),) or not counts.size:
        raise RuntimeError(f"lengths must hold one number for each sequence of the input {list(input.shape)}")
    if counts.min() <= 0 or counts.max() > len(steps):
        raise RuntimeError(f"lengths must be from 1 to {len(steps)}, got {counts.tolist()}")
    if enforce_sorted and (np.diff(counts) > 0).any():
        raise RuntimeError("lengths must not rise; pass enforce_sorted=False to have them sorted")
    order = np.argsort(-counts, kind="stable")
    present = _present(counts[order], int(counts.max())).T
    times, places = np.nonzero(present)
    data = steps[wrap(times), wrap(order[places])]
    return PackedSequence(data, wrap(present.sum(1)), None if enforce_sorted else wrap(order))


@converts_arrays
def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[TensorOrArray, TensorOrArray]:
    """The padded batch, in its first order, and the lengths."""
    sizes = np.array(step_sizes(sequence))
    if total_length is not None and total_length < len(sizes):
        raise ValueError(
            f"total_length must be at least the longest length, {len(sizes)}, got {total_length}"
        )
    present = _present(sizes, sizes[0])
    if sequence.unsorted_indices is None:
        order = np.arange(sizes[0])
    else:
        order = np.argsort(np.asarray(sequence.unsorted_indices))
    times, places = np.nonzero(present)
    data = sequence.data
    padded = data.new_full((total_length or len(sizes), len(order), *data.shape[1:]), padding_value)
    padded[wrap(times), wrap(order[places])] = data
    return padded.transpose(0, 1) if batch_first else padded, wrap(np.bincount(order[places]))


@converts_arrays
def pad_sequence(
    sequences: Sequence[TensorLike],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> TensorOrArray:
    """Stacks sequences, each padded to the length of the longest."""
    if padding_side not in ("left", "right"):
        raise RuntimeError(f"padding_side must be 'left' or 'right', got {padding_side!r}")
    sequences = list(sequences)
    if not sequences:
        raise RuntimeError("sequences must not be empty")
    longest = max(map(len, sequences))
    padded = []
    for sequence in sequences:
        padding = sequence.new_full((longest - len(sequence), *sequence.shape[1:]), padding_value)
        padded.append(ops.cat([sequence, padding] if padding_side == "right" else [padding, sequence]))
    return ops.stack(padded, 0 if batch_first else 1)


@converts_arrays
def unpad_sequence(
    padded_sequences: TensorLike, lengths: TensorLike | Sequence[int], batch_first: bool = False
) -> list[TensorOrArray]:
    """The sequences of a padded batch, each cut to its length."""
    sequences = padded_sequences.unbind(0 if batch_first else 1)
    counts: list[int] = np.asarray(lengths).astype(np.int64).tolist()
    return [sequence[:count] for sequence, count in zip(sequences, counts, strict=True)]


@converts_arrays
def pack_sequence(sequences: Sequence[TensorLike], enforce_sorted: bool = True) -> PackedSequence:
    """Packs a list of sequences."""
    return pack_padded_sequence(pad_sequence(sequences), list(map(len, sequences)), False, enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[TensorOrArray]:
    """The list of sequences that were packed."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))
