"""What a module is on either face: parameters, buffers, children and a mode."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pagebind_runtime.tensor import Tensor
from pagebind_runtime.tensor.boundary import converts_outermost
from pagebind_runtime.tensor.core import native_array
from pagebind_runtime.tensor.dtypes import Array, DTypeLike, NumpyDType, is_float, to_numpy
from pagebind_runtime.tensor.graph import mark_changed


class IncompatibleKeys(NamedTuple):
    """What `load_state_dict(strict=False)` passed over."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not (self.missing_keys or self.unexpected_keys):
            return "<All keys matched successfully>"
        return f"IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"


def _join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Core:
    """Every name here is private, so that each face can spell the public ones its own way.

    A registered name may hold None, which reserves it: a bias that is turned off, say.
    """

    _parameters: dict[str, Tensor | None]
    _buffers: dict[str, Tensor | None]
    _modules: dict[str, Any]
    _transient_buffers: set[str]  # left out of the state dict
    _training: bool

    forward: Callable[..., Any]
    train: Callable[..., Any]

    def __init__(self) -> None:
        vars(self).update(_parameters={}, _buffers={}, _modules={}, _transient_buffers=set(), _training=True)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # The first definition may be in a mixin that is no module, and so was never wrapped.
        forward = next((vars(base)["forward"] for base in cls.__mro__ if "forward" in vars(base)), None)
        if isinstance(forward, FunctionType) and not getattr(forward, "_accepts_arrays", False):
            cls.forward = converts_outermost(forward)

    if TYPE_CHECKING:
        # Each face defines it.
        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    def _set_parameter(self, name: str, tensor: Tensor | None) -> None:
        self._parameters[name] = tensor

    def _set_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        self._buffers[name] = tensor
        if persistent:
            self._transient_buffers.discard(name)
        else:
            self._transient_buffers.add(name)

    def _set_child(self, name: str, module: Core | None) -> None:
        self._modules[name] = module

    def _named_children(self) -> Iterator[tuple[str, Any]]:
        seen = set()
        for name, child in list(self._modules.items()):
            if child is not None and id(child._modules) not in seen:
                seen.add(id(child._modules))
                yield name, child

    def _named_modules(self, prefix: str = "", remove_duplicate: bool = True) -> Iterator[tuple[str, Any]]:
        """This module and all below it, parents first."""
        seen = set()
        stack: list[tuple[str, Core]] = [(prefix, self)]
        while stack:
            path, module = stack.pop()
            # Two aliases of one module are two objects over the same dicts.
            if remove_duplicate and id(module._modules) in seen:
                continue
            seen.add(id(module._modules))
            yield path, module
            children = reversed(module._modules.items())
            stack += [(_join(path, name), child) for name, child in children if child is not None]

    def _named_tensors(
        self, kind: str, prefix: str, recurse: bool, remove_duplicate: bool
    ) -> Iterator[tuple[str, Tensor]]:
        seen = set()
        for path, module in self._named_modules(prefix, remove_duplicate) if recurse else [(prefix, self)]:
            for name, tensor in list(getattr(module, kind).items()):
                if tensor is not None and not (remove_duplicate and id(tensor) in seen):
                    seen.add(id(tensor))
                    yield _join(path, name), tensor

    def _named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_tensors("_parameters", prefix, recurse, remove_duplicate)

    def _named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_tensors("_buffers", prefix, recurse, remove_duplicate)

    def _input_dtype(self) -> NumpyDType | None:
        """What floating-point arrays are cast to: the dtype of the first such parameter, or else buffer."""
        dtype = self._first_floating("_parameters")
        return self._first_floating("_buffers") if dtype is None else dtype

    def _first_floating(self, kind: str) -> NumpyDType | None:
        tensors: dict[str, Tensor | None] = getattr(self, kind)
        for tensor in tensors.values():
            if tensor is not None and tensor.is_floating_point():
                return tensor._data.dtype
        children: Iterable[Core | None] = self._modules.values()
        for child in children:
            if child is not None and (dtype := child._first_floating(kind)) is not None:
                return dtype
        return None

    def _set_training(self, mode: bool) -> None:
        self._training = mode
        for _, child in self._named_children():
            child.train(mode)  # the public method, which a subclass may override

    def _zero_grad(self, set_to_none: bool = True) -> None:
        for _, parameter in self._named_parameters():
            clear_grad(parameter, set_to_none)

    def _cast(self, dtype: DTypeLike) -> None:
        """Convert floating-point parameters, their gradients and buffers. Parameters stay the same objects."""
        target = to_numpy(dtype)
        if not is_float(target):
            raise TypeError(f"a module can be cast only to a floating point dtype, got {target}")
        for _, parameter in self._named_parameters():
            if parameter.is_floating_point() and parameter._data.dtype != target:
                parameter.data = parameter.data.to(target)
                if parameter._grad is not None:
                    parameter._grad.data = parameter._grad.data.to(target)
        # A buffer may be the caller's own tensor, such as a loss's weight, so it is replaced and not changed.
        cast = {
            tensor: tensor.data.to(target)
            for _, tensor in self._named_buffers()
            if tensor.is_floating_point() and tensor._data.dtype != target
        }
        for _, module in self._named_modules():
            for name, tensor in list(module._buffers.items()):
                if tensor in cast:
                    module._set_buffer(name, cast[tensor], name not in module._transient_buffers)

    def _state(self) -> dict[str, Tensor]:
        """The live parameters and persistent buffers under PyTorch's keys. A tied one has several keys."""
        return {
            _join(path, name): tensor
            for path, module in self._named_modules(remove_duplicate=False)
            for name, tensor in (*module._parameters.items(), *module._buffers.items())
            if tensor is not None and name not in module._transient_buffers
        }

    def _load_state(self, state: Mapping[str, Any], strict: bool = True) -> IncompatibleKeys:
        """Copy `state` into this module: all of it, or after an error none."""
        if not isinstance(state, Mapping):
            raise TypeError(f"state_dict must be a mapping from names to tensors, got {type(state).__name__}")
        own = self._state()
        sources: dict[Tensor, Array] = {}
        faults = []
        for key, tensor in own.items():
            if key in state:
                try:
                    sources[tensor] = _fit(state[key], tensor._data)
                except (TypeError, ValueError) as fault:
                    faults.append(f"{fault} for {key}")
        given = {tensor for key, tensor in own.items() if key in state}
        # Checkpoints older than the batch counter lack it, and PyTorch loads them too.
        missing = [
            key
            for key, tensor in own.items()
            if tensor not in given and not key.endswith("num_batches_tracked")
        ]
        unexpected = [key for key in state if key not in own]
        for label, keys in (("Unexpected", unexpected), ("Missing", missing)):
            if strict and keys:
                faults.insert(0, f"{label} key(s) in state_dict: " + ", ".join(f'"{key}"' for key in keys))
        if faults:
            heading = f"Error(s) in loading state_dict for {type(self).__name__}, which is unchanged:"
            raise RuntimeError("\n\t".join([heading, *faults]))
        _copy_all(sources)
        return IncompatibleKeys(missing, unexpected)


def _fit(value: Any, target: Array) -> Array:
    if not hasattr(value, "__array__"):
        raise TypeError(f"expected a tensor or an array, got {type(value).__name__}")
    array = value._data if isinstance(value, Tensor) else native_array(value)
    if target.ndim == 0 and array.shape == (1,):
        array = array.reshape(())
    if array.shape != target.shape:
        raise ValueError(f"size mismatch ({list(array.shape)} given, {list(target.shape)} in the model)")
    return array


@np.errstate(all="ignore")
def _copy_all(sources: dict[Tensor, Array]) -> None:
    # A state dict of this very module with its keys exchanged must be read before it is overwritten.
    def owner(array: Array) -> int:
        return id(array if array.base is None else array.base)

    written = {owner(tensor._data) for tensor in sources}
    safe = {tensor: array.copy() if owner(array) in written else array for tensor, array in sources.items()}
    for tensor, array in safe.items():
        if tensor._data.flags.writeable:
            np.copyto(tensor._data, array, casting="unsafe")
        else:  # an expanded buffer
            tensor.data = array.astype(tensor._data.dtype)
        mark_changed(tensor)


def clear_grad(parameter: Tensor, set_to_none: bool) -> None:
    if set_to_none:
        parameter._grad = None
    elif parameter._grad is not None:
        parameter._grad._data.fill(0)
        mark_changed(parameter._grad)
