"""Batches from a data set."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, MutableSequence, Sequence
from typing import Any, Generic, cast

import numpy as np

from pagebind_runtime.tensor import Tensor, wrap
from pagebind_runtime.tensor.core import native_array
from pagebind_runtime.tensor.random import Generator
from pagebind_runtime.tensor.table import ops

from .datasets import Dataset, IterableDataset, Sample, Subset, TensorDataset
from .samplers import BatchSampler, RandomSampler, SequentialSampler


def default_collate(batch: Sequence[Any]) -> Any:
    """Stack samples into tensors, keeping the tuples, lists and dicts around them. Strings stay in a list."""
    first = batch[0]
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, Tensor | np.ndarray):
        return ops.stack([ops.as_tensor(sample) for sample in batch])
    if isinstance(first, int | float | np.generic):
        return wrap(native_array(batch))
    if isinstance(first, Mapping):
        return _like(first, {key: default_collate([sample[key] for sample in batch]) for key in first})
    if not isinstance(first, Sequence):
        raise TypeError(
            f"a sample must hold tensors, arrays, numbers, strings, dicts or lists, got {type(first)}"
        )
    if any(len(sample) != len(first) for sample in batch):
        raise RuntimeError(
            "every sample in a batch must have the same length; pass a collate_fn that pads them"
        )
    fields = [default_collate(field) for field in zip(*batch, strict=True)]
    return _like(first, fields)


def _like(sample: Any, fields: dict[Any, Any] | list[Any]) -> Any:
    """`fields` in a container of the sample's own type, where there can be one. A plain tuple becomes a list."""
    if isinstance(sample, tuple):
        return type(sample)(*fields) if hasattr(sample, "_fields") else fields
    try:
        if not isinstance(sample, MutableMapping | MutableSequence):
            return type(sample)(fields)
        same = copy.copy(sample)  # its constructor may take anything, and it may have attributes
        for key, value in fields.items() if isinstance(fields, dict) else enumerate(fields):
            same[key] = value
    except TypeError:
        return fields
    return same


def _convert(sample: Any) -> Any:
    """One sample with its arrays as tensors."""
    if isinstance(sample, np.ndarray | np.number):
        return ops.as_tensor(sample)
    if isinstance(sample, Mapping):
        return _like(sample, {key: _convert(value) for key, value in sample.items()})
    if isinstance(sample, list | tuple):
        return _like(sample, [_convert(field) for field in sample])
    return sample


class DataLoader(Generic[Sample]):
    """Iterates over `dataset` in batches, in the calling process.

    The arguments about workers and pinned memory are accepted, so that PyTorch programs run, and do nothing.
    """

    def __init__(
        self,
        dataset: Dataset[Sample] | Iterable[Sample],
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Sequence[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: object = None,
        generator: Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
    ) -> None:
        if num_workers < 0:
            raise ValueError(f"num_workers must not be negative, got {num_workers}")
        if sampler is not None and shuffle:
            raise ValueError("sampler and shuffle are mutually exclusive")
        if batch_sampler is not None and (batch_size != 1 or shuffle or sampler is not None or drop_last):
            raise ValueError(
                "batch_sampler is mutually exclusive with batch_size, shuffle, sampler and drop_last"
            )
        if batch_size is None and drop_last:
            raise ValueError("drop_last needs a batch_size")
        self.dataset = cast(Any, dataset)  # Which methods it needs depends on the sampler.
        if isinstance(dataset, IterableDataset):
            if shuffle or sampler is not None or batch_sampler is not None:
                raise ValueError("an IterableDataset decides its own order: it takes no shuffle or sampler")
            sampler = dataset
        elif sampler is None:
            sampler = (
                RandomSampler(self.dataset, generator=generator)
                if shuffle
                else SequentialSampler(self.dataset)
            )
        self.batch_size = batch_size if batch_sampler is None else None
        if self.batch_size is not None:
            batch_sampler = BatchSampler(sampler, self.batch_size, drop_last)
        self.sampler: Any = sampler
        self.batch_sampler: Any = batch_sampler
        self.collate_fn = collate_fn or (_convert if batch_sampler is None else default_collate)
        self.drop_last = drop_last
        self.num_workers = num_workers
        self.generator = generator

    def __len__(self) -> int:
        return len(self.sampler if self.batch_sampler is None else self.batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        order = self.sampler if self.batch_sampler is None else self.batch_sampler
        if isinstance(self.dataset, IterableDataset):
            return map(self.collate_fn, order)
        if self.batch_sampler is None:
            return (self.collate_fn(self.dataset[index]) for index in order)
        return map(self._batch, order)

    def _batch(self, indices: Sequence[Any]) -> Any:
        dataset = self.dataset
        while type(dataset) is Subset:
            dataset, indices = dataset.dataset, [dataset.indices[index] for index in indices]
        if type(dataset) is TensorDataset and self.collate_fn is default_collate:
            return list(dataset[np.array([int(index) for index in indices])])  # all the rows in one copy
        fetch_many = getattr(dataset, "__getitems__", None)
        return self.collate_fn(fetch_many(indices) if fetch_many else [dataset[index] for index in indices])
