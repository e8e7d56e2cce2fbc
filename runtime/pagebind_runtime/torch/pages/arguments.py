"""The classes of the pages that exist to be arguments of Tensor's methods and of torch's functions."""

from __future__ import annotations

from typing import Any, Self

from pagebind_runtime.tensor import devices, dtypes
from pagebind_runtime.tensor.dispatch.foreign import Keywords


class _Optional:
    def __init__(self, value: Any = None) -> None:
        self._value = value

    def has_value(self) -> bool:
        return self._value is not None

    def get(self) -> Any:
        if self._value is None:
            raise RuntimeError(f"this {type(self).__name__} is empty: ask has_value() first")
        return self._value

    def _as_argument(self) -> Any:
        return self._value


class ScalarOptional(_Optional):
    """A number, or nothing."""


class StringViewOptional(_Optional):
    """A string, or nothing."""


class GeneratorOptional(_Optional):
    """A Generator, or nothing."""


class MemoryFormatOptional(_Optional):
    """A MemoryFormat, or nothing."""


class LayoutOptional(_Optional):
    """`kStrided`, or nothing."""


class MemoryFormat:
    """The orders in memory under libtorch's names."""

    Contiguous, Preserve = devices.contiguous_format, devices.preserve_format
    ChannelsLast, ChannelsLast3d = devices.channels_last, devices.channels_last_3d


kStrided = devices.strided


class TensorOptions:
    """The dtype and the device of a new tensor, and whether it requires grad. Each setter gives a changed copy."""

    def __init__(self, value: dtypes.dtype | devices.device | None = None) -> None:
        self._keywords = (
            Keywords()
            if value is None
            else Keywords({"device" if isinstance(value, devices.device) else "dtype": value})
        )

    def _with(self, name: str, value: Any, usual: Any) -> Any:
        if value is None:
            return self._keywords.get(name, usual)
        changed = type(self)()
        changed._keywords = Keywords(
            self._keywords | {name: value._as_argument() if hasattr(value, "_as_argument") else value}
        )
        return changed

    def dtype(self, dtype: Any = None) -> Any:
        return self._with("dtype", dtype, dtypes.get_default_dtype())

    def device(self, device: Any = None) -> Any:
        return self._with("device", device, devices.CPU)

    def requires_grad(self, requires_grad: Any = None) -> Any:
        return self._with("requires_grad", requires_grad, False)

    def _as_argument(self) -> Keywords:
        return self._keywords


def Slice(start_index: Any = None, stop_index: Any = None, step_index: Any = None) -> slice:
    """A Python slice. The bounds may be optionals."""
    return slice(
        *(
            bound._as_argument() if hasattr(bound, "_as_argument") else bound
            for bound in (start_index, stop_index, step_index)
        )
    )


def TensorIndex(value: Any = None) -> Any:
    """The part of an index itself: an integer, a slice, a Tensor or None, and for "..." the ellipsis."""
    return ... if isinstance(value, str) and value == "..." else value


class TensorIndexVector(list[Any]):
    """The parts of an index."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(parts)

    def push_back(self, value: Any) -> Self:
        self.append(value)
        return self
