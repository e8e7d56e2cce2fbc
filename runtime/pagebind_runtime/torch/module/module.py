"""`nn.Module`."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from pagebind_runtime.tensor import Parameter, Tensor, devices, dtypes, wrap
from pagebind_runtime.tensor.boundary import accepts_arrays, converts_outermost
from pagebind_runtime.tensor.core import native_array
from pagebind_runtime.tensor.hooks import RemovableHandle
from pagebind_runtime.tensor.kernels.copying import destination
from pagebind_runtime.tensor.limits import Lacking

from .core import Core, IncompatibleKeys
from .registry import MAY_BE_HIDDEN, Registry

_REGISTRIES = ("_parameters", "_buffers", "_modules")
_ABSENT = object()


class Module(Core):
    """The base of all layers and models. Assigning a Parameter or a module to an attribute registers it."""

    # Hooks before and after `forward`, each with whether it takes keyword arguments.
    _forward_hooks: tuple[dict[int, Any], dict[int, Any]] | None = None

    def __init__(self) -> None:
        super().__init__()
        vars(self).update({kind: Registry(self) for kind in _REGISTRIES}, _forward_hooks=None)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    else:

        @accepts_arrays
        def forward(self, *args, **kwargs):
            raise NotImplementedError(
                f'Module [{type(self).__name__}] is missing the required "forward" function'
            )

    def __call__(self, first: Any = _ABSENT, second: Any = _ABSENT, /, *rest: Any, **kwargs: Any) -> Any:
        # Packing and unpacking one or two inputs would take as long as a small kernel does.
        if self._forward_hooks is None and not (rest or kwargs or first is _ABSENT):
            return self.forward(first) if second is _ABSENT else self.forward(first, second)
        args = () if first is _ABSENT else (first,) if second is _ABSENT else (first, second, *rest)
        if self._forward_hooks is None or not any(self._forward_hooks):
            return self.forward(*args, **kwargs)
        return self._call_with_hooks(*args, **kwargs)

    @converts_outermost
    def _call_with_hooks(self, *args: Any, **kwargs: Any) -> Any:
        before, after = self._hook_tables()
        for hook, with_kwargs in list(before.values()):
            changed = hook(self, args, kwargs) if with_kwargs else hook(self, args)
            if changed is not None and with_kwargs:
                args, kwargs = changed
            elif changed is not None:
                args = changed if isinstance(changed, tuple) else (changed,)
        output = self.forward(*args, **kwargs)
        for hook, with_kwargs in list(after.values()):
            changed = hook(self, args, kwargs, output) if with_kwargs else hook(self, args, output)
            if changed is not None:
                output = changed
        return output

    def _hook_tables(self) -> tuple[dict[int, Any], dict[int, Any]]:
        if self._forward_hooks is None:
            self._forward_hooks = ({}, {})
        return self._forward_hooks

    def register_forward_pre_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args)` before `forward`. What it returns replaces the arguments."""
        return RemovableHandle(self._hook_tables()[0], (hook, with_kwargs), prepend)

    def register_forward_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args, output)` after `forward`. What it returns replaces the output."""
        return RemovableHandle(self._hook_tables()[1], (hook, with_kwargs), prepend)

    # Registration

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = vars(self)
        if name in _REGISTRIES:
            entries = dict(value)
            attributes.get(name, {}).clear()
            attributes[name] = Registry(self, entries)
        elif isinstance(value, Parameter):
            self._release(name, "_parameters")
            self.register_parameter(name, value)
        elif name in attributes.get("_parameters", ()):
            self.register_parameter(name, value)
        elif isinstance(value, Core):
            self._release(name, "_modules")
            self.add_module(name, value)
        elif name in attributes.get("_modules", ()):
            self.add_module(name, value)
        elif name in attributes.get("_buffers", ()):
            self.register_buffer(name, value, name not in self._transient_buffers)
        else:
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        if not any(name in vars(self).get(kind, ()) for kind in _REGISTRIES):
            object.__delattr__(self, name)
        self._release(name)

    def _release(self, name: str, keep: str | None = None) -> None:
        """Free `name` for another use. An entry in the registry `keep` stays, and so holds its place."""
        attributes = vars(self)
        if name not in attributes.get(keep or "", ()):
            for kind in _REGISTRIES:
                attributes.get(kind, {}).pop(name, None)
            attributes.get("_transient_buffers", set()).discard(name)
            attributes.pop(name, None)

    def _check_name(self, name: str, kind: str, what: str) -> None:
        if kind not in vars(self):
            raise AttributeError(f"cannot assign a {what} before Module.__init__() is called")
        if not isinstance(name, str):
            raise TypeError(f"a {what} name must be a string, got {type(name).__name__}")
        if not name or "." in name:
            raise KeyError(f"a {what} name cannot be empty or contain '.', got {name!r}")
        if hasattr(self, name) and name not in vars(self)[kind] and name not in MAY_BE_HIDDEN:
            raise KeyError(f"attribute {name!r} already exists")

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._check_name(name, "_parameters", "parameter")
        if param is not None and not isinstance(param, Parameter):
            raise TypeError(f"parameter {name!r} must be an nn.Parameter or None, got {type(param).__name__}")
        self._set_parameter(name, param)

    def register_buffer(
        self, name: str, tensor: Tensor | dtypes.Array | None, persistent: bool = True
    ) -> None:
        """Add state that is not trained. Unless it is `persistent`, `state_dict` leaves it out."""
        self._check_name(name, "_buffers", "buffer")
        if tensor is not None and not isinstance(tensor, Tensor):
            if not hasattr(tensor, "__array__"):
                raise TypeError(
                    f"buffer {name!r} must be a Tensor, an array or None, got {type(tensor).__name__}"
                )
            tensor = wrap(native_array(tensor))
        self._set_buffer(name, tensor, persistent)

    def add_module(self, name: str, module: Core | None) -> None:
        self._check_name(name, "_modules", "module")
        if module is not None and not isinstance(module, Core):
            raise TypeError(f"child {name!r} must be a Module or None, got {type(module).__name__}")
        self._set_child(name, module)

    register_module = add_module

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        for kind in _REGISTRIES:
            state[kind] = dict(state[kind])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        vars(self).update({kind: Registry(self, state[kind]) for kind in _REGISTRIES})

    # Traversal

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_parameters(prefix, recurse, remove_duplicate)

    def parameters(self, recurse: bool = True) -> Iterator[Tensor]:
        """Every parameter once, however many names it has."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_buffers(prefix, recurse, remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def named_children(self) -> Iterator[tuple[str, Module]]:
        return self._named_children()

    def children(self) -> Iterator[Module]:
        return (child for _, child in self.named_children())

    def named_modules(
        self, *, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        return self._named_modules(prefix, remove_duplicate)

    def modules(self) -> Iterator[Module]:
        return (module for _, module in self.named_modules())

    def get_submodule(self, target: str) -> Module:
        """The module at a dotted path such as "encoder.layers.0"."""
        module = self
        for name in target.split(".") if target else ():
            if module._modules.get(name) is None:
                raise AttributeError(f"{type(module).__name__} has no child module {name!r}")
            module = module._modules[name]
        return module

    def set_submodule(self, target: str, module: Module) -> None:
        path, _, name = target.rpartition(".")
        self.get_submodule(path).add_module(name, module)

    def get_parameter(self, target: str) -> Tensor:
        return self._get_tensor(target, "_parameters", "parameter")

    def get_buffer(self, target: str) -> Tensor:
        return self._get_tensor(target, "_buffers", "buffer")

    def _get_tensor(self, target: str, kind: str, what: str) -> Tensor:
        path, _, name = target.rpartition(".")
        owner = self.get_submodule(path)
        tensor: Tensor | None = getattr(owner, kind).get(name)
        if tensor is None:
            raise AttributeError(f"{type(owner).__name__} has no {what} {name!r}")
        return tensor

    def apply(self, fn: Callable[[Module], object]) -> Self:
        """Call `fn` on every module, children before their parent."""
        for _, child in self._named_children():
            if isinstance(child, Module):
                child.apply(fn)
            else:  # of the pages' face, whose own `apply` goes the other way
                Module.apply(child, fn)
        fn(self)
        return self

    # State

    def state_dict(self, *, prefix: str = "", keep_vars: bool = False) -> dict[str, Tensor]:
        """Parameters and persistent buffers under PyTorch's keys. They share memory with the module."""
        state = self._state().items()
        return OrderedDict((prefix + key, tensor if keep_vars else tensor.detach()) for key, tensor in state)

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> IncompatibleKeys:
        """Copy tensors or arrays in. A mismatch lists every bad key and leaves the module as it was."""
        return self._load_state(state_dict, strict)

    @property
    def training(self) -> bool:
        return self._training

    @training.setter
    def training(self, mode: bool) -> None:
        self._training = mode

    def train(self, mode: bool = True) -> Self:
        if not isinstance(mode, bool):
            raise ValueError(f"mode must be a bool, got {mode!r}")
        self._set_training(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        self._zero_grad(set_to_none)

    def to(
        self,
        *targets: Tensor | dtypes.DTypeLike | devices.DeviceLike,
        device: devices.DeviceLike = None,
        dtype: dtypes.DTypeLike | None = None,
        non_blocking: bool = False,
    ) -> Self:
        """Cast floating-point state to a dtype, or to a tensor's. The only device is the CPU."""
        device, dtype = destination(targets, device, dtype)
        devices.check_device(device)
        if dtype is not None:
            self._cast(dtype)
        return self

    def cpu(self) -> Self:
        return self

    def cuda(self, device: object = None) -> Self:
        return self.to("cuda")

    def float(self) -> Self:
        return self.to(dtypes.float32)

    def double(self) -> Self:
        return self.to(dtypes.float64)

    def half(self) -> Self:
        return self.to(dtypes.float16)

    def bfloat16(self) -> Self:
        return self.to(dtypes.bfloat16)

    # Printing

    def extra_repr(self) -> str:
        """The text between the parentheses of `repr`, before any children."""
        return ""

    def _get_name(self) -> str:
        return type(self).__name__

    def _child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        extra, children = self.extra_repr(), self._child_lines()
        if not children and "\n" not in extra:
            return f"{self._get_name()}({extra})"
        body = "\n".join([extra, *children] if extra else children)
        return f"{self._get_name()}(\n  " + body.replace("\n", "\n  ") + "\n)"


for _name in (
    *("compile", "share_memory", "to_empty"),
    *("register_backward_hook", "register_full_backward_hook", "register_full_backward_pre_hook"),
    *("register_load_state_dict_post_hook", "register_load_state_dict_pre_hook"),
    *("register_state_dict_post_hook", "register_state_dict_pre_hook"),
):
    setattr(Module, _name, Lacking(_name))
