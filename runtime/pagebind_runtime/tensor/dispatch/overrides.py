"""`__torch_function__`, by which a class takes over the operations that its instances are given to."""

from __future__ import annotations

from _thread import _local
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from ..boundary import map_nested
from ..core import Tensor

_Subclass = TypeVar("_Subclass", bound=Tensor)


class _State(_local):
    disabled = 0


_state = _State()


class DisableTorchFunctionSubclass:
    """In a `with` block, instances of Tensor's subclasses are plain tensors."""

    def __enter__(self) -> None:
        _state.disabled += 1

    def __exit__(self, *exception: object) -> None:
        _state.disabled -= 1


def is_overrider(kind: type) -> bool:
    # The method of another library's tensor is for that library's functions, and would call ours again.
    is_ours = kind is not Tensor if issubclass(kind, Tensor) else not hasattr(kind, "__dlpack__")
    return is_ours and getattr(kind, "__torch_function__", None) is not None


def overriders_among(values: Iterable[Any]) -> list[Any]:
    """One value of each class that overrides, from left to right, but a subclass before its base."""
    found: list[Any] = []
    for value in () if _state.disabled else values:
        if is_overrider(type(value)) and all(type(other) is not type(value) for other in found):
            bases = (place for place, other in enumerate(found) if isinstance(value, type(other)))
            found.insert(next(bases, len(found)), value)
    return found


def call(
    function: Callable[..., Any], overriders: Sequence[Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    kinds = tuple(map(type, overriders))
    for overrider in overriders:
        result = overrider.__torch_function__(function, kinds, args, kwargs)
        if result is not NotImplemented:
            return result
    if function.__name__.startswith("__"):
        return NotImplemented
    names = ", ".join(kind.__name__ for kind in kinds)
    raise TypeError(f"no __torch_function__ of {names} implements {function.__name__}")


def default_override(
    cls: type[Tensor],
    func: Callable[..., Any],
    types: Sequence[type],
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
) -> Any:
    """Computes as for plain tensors, and makes the results instances of `cls`."""
    if not all(issubclass(cls, kind) for kind in types):
        return NotImplemented
    with DisableTorchFunctionSubclass():
        result = func(*args, **kwargs or {})
        return map_nested(
            lambda value: (
                value.as_subclass(cls) if isinstance(value, Tensor) and not isinstance(value, cls) else value
            ),
            result,
        )


def recast(tensor: Tensor, cls: type[_Subclass]) -> _Subclass:
    """An instance of `cls` in place of `tensor`, which nothing else has seen."""
    instance = Tensor.__new__(cls)
    instance._become(tensor)
    instance._is_meta = tensor._is_meta
    return instance
