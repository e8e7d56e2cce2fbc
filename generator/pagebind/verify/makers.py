"""The functions with which a `verify` section makes its inputs."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Values = Literal["plain", "wide", "edges", "huge", "infinite", "nan"]

# Where activations bend or clamp, and where exp overflows or underflows in either dtype.
_EDGES = (0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 3.0, -3.0, 6.0, 20.0, 1e-20, -1e-20, 1e-40)
_HUGE = (30.0, -30.0, 89.0, -89.0, 104.0, -104.0, 710.0, -746.0, 1e4, -1e4)
_PROBABILITY_EDGES = (0.0, 1.0, 0.5, 1e-20, 1 - 2.0**-24)


class Fixed(np.ndarray[Any, Any]):
    """A floating-point input that gets no gradient."""


@dataclass(frozen=True)
class Deferred:
    """`nn.ReLU()` or `F.gelu`: something that each side must take from its own library."""

    path: tuple[str, ...]
    args: tuple[Any, ...] | None = None
    kwargs: Mapping[str, Any] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Deferred:
        if name.startswith("_"):
            raise AttributeError(name)
        return Deferred((*self.path, name))

    def __call__(self, *args: Any, **kwargs: Any) -> Deferred:
        return Deferred(self.path, args, kwargs)


def map_leaves(convert: Callable[[Any], Any], value: Any) -> Any:
    """Applies `convert` inside tuples, lists, dicts and the arguments of deferred calls."""
    if isinstance(value, tuple | list):
        return (list if isinstance(value, list) else tuple)(map_leaves(convert, item) for item in value)
    if isinstance(value, dict):
        return {key: map_leaves(convert, item) for key, item in value.items()}
    if isinstance(value, Deferred) and value.args is not None:
        value = Deferred(value.path, map_leaves(convert, value.args), map_leaves(convert, value.kwargs))
    return convert(value)


def arrays_in(value: Any) -> list[Array]:
    leaves: list[Any] = []
    map_leaves(leaves.append, value)
    return [leaf for leaf in leaves if isinstance(leaf, np.ndarray)]


def holds_deferred(value: Any) -> bool:
    leaves: list[Any] = []
    map_leaves(leaves.append, value)
    return any(isinstance(leaf, Deferred) and leaf.args is not None for leaf in leaves)


def generator(*key: object) -> np.random.Generator:
    """Each value has a stream of its own, so that changing one leaves the others as they were."""
    return np.random.Generator(np.random.PCG64(zlib.crc32(repr(key).encode())))


class Makers:
    """Every public method is a function of the notation."""

    def __init__(self, random: np.random.Generator, values: Values, kinks: Sequence[float]) -> None:
        self._random = random
        self._values = values
        self._kinks = kinks

    def _sprinkle(self, array: Array, specials: Sequence[float], count: int) -> Array:
        places = self._random.permutation(array.size)[:count]
        array.reshape(-1)[places] = np.resize(self._random.permutation(specials), len(places))
        return array

    def normal(self, *shape: int) -> Array:
        """Any real numbers. Only these take the special values of a case."""
        array = self._random.standard_normal(shape)
        match self._values:
            case "wide":
                array *= 12
            case "edges":
                self._sprinkle(array, (*_EDGES, *self._kinks), (3 * array.size + 3) // 4)
            case "huge":
                self._sprinkle(array, _HUGE, (array.size + 1) // 2)
                array *= self.uniform(1, 1.001, *shape)
            case "infinite":
                self._sprinkle(array, (np.inf, -np.inf), 2)
            case "nan":
                self._sprinkle(array, (np.nan,), 1)
        return array

    def uniform(self, low: float, high: float, *shape: int) -> Array:
        return np.asarray(low + (high - low) * self._random.random(shape))

    def positive(self, *shape: int) -> Array:
        return self.uniform(0.2, 3, *shape)

    def weights(self, *shape: int) -> Array:
        return self.fixed(self.positive(*shape))

    def probabilities(self, *shape: int) -> Array:
        array = self.uniform(0.02, 0.98, *shape)
        is_edge = self._values == "edges"
        return self._sprinkle(array, _PROBABILITY_EDGES, (3 * array.size + 3) // 4) if is_edge else array

    def distribution(self, *shape: int, dim: int = -1) -> Array:
        array = self.positive(*shape)
        return np.asarray(array / array.sum(dim, keepdims=True))

    def log_distribution(self, *shape: int, dim: int = -1) -> Array:
        return np.asarray(np.log(self.distribution(*shape, dim=dim)))

    def signs(self, *shape: int) -> Array:
        return self.fixed(np.where(self.mask(*shape), 1.0, -1.0))

    def integers(self, low: int, high: int, *shape: int) -> Array:
        return np.asarray(np.floor(self.uniform(low, max(low, high), *shape)), np.int64)

    def classes(self, count: int, *shape: int, also: int | None = None) -> Array:
        array = self.integers(0, count, *shape)
        return array if also is None else self._sprinkle(array, (also,), (array.size + 2) // 4)

    def label_sets(self, *shape: int) -> Array:
        """Rows of distinct classes, each ended by -1 unless it is full."""
        labels = np.argsort(self._random.random(shape), axis=-1)
        ends = self.integers(0, shape[-1] + 1, *shape[:-1], 1)
        return np.where(np.arange(shape[-1]) == ends, -1, labels)

    def mask(self, *shape: int) -> Array:
        return np.asarray(self._random.random(shape) < 0.5)

    def padding_mask(self, *shape: int) -> Array:
        """True where a position is hidden; the first of each row never is."""
        return np.asarray(self.mask(*shape) & (np.arange(shape[-1]) > 0))

    def causal_mask(self, rows: int, columns: int) -> Array:
        return np.triu(np.ones((rows, columns), bool), 1)

    def lengths(self, longest: int, count: int) -> Array:
        """Descending, from `longest` down to at least 1."""
        array = np.sort(self.integers(1, longest + 1, count))[::-1].copy()
        array[:1] = longest
        return array

    def offsets(self, total: int, count: int, closed: bool = False) -> Array:
        """Ascending from 0. With `closed`, `total` follows."""
        array = np.sort(self.integers(0, total + 1, count))
        array[:1] = 0
        return np.append(array, total) if closed else array

    def array(self, values: Any) -> Array:
        return np.array(values)

    def fixed(self, array: Array) -> Array:
        return np.asarray(array).view(Fixed)


MAKER_NAMES = frozenset(name for name in vars(Makers) if not name.startswith("_"))
