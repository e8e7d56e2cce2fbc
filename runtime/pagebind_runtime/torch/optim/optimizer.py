"""`optim.Optimizer`."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, TypeAlias

from pagebind_runtime.tensor import Tensor
from pagebind_runtime.tensor.limits import unsupported

from ..module.core import clear_grad
from .rule import Closure, Rule, State, check_parameters
from .state_dict import pack, unpack

Params: TypeAlias = Iterable[Tensor] | Iterable[dict[str, Any]] | Iterable[tuple[str, Tensor]]


class Optimizer:
    """The base of optimizers. `params` lists tensors, or groups: dicts of "params" and their own options."""

    _rule: ClassVar[type[Rule] | None] = None

    def __init__(self, params: Params, defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor) or hasattr(params, "parameters"):
            raise TypeError(
                "params must be an iterable of Tensors or of dicts, such as model.parameters(); "
                f"got a {type(params).__name__}"
            )
        self.defaults = defaults
        self.state: State = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        listed: list[Any] = list(params)
        if not listed:
            raise ValueError("the optimizer got an empty parameter list")
        for group in listed if isinstance(listed[0], dict) else [{"params": listed}]:
            self.add_param_group(group)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Train more parameters. The options that the group lacks are added to it from `defaults`."""
        if not isinstance(param_group, dict):
            raise TypeError(f"param_group must be a dict, got {type(param_group).__name__}")
        given = param_group["params"]
        if isinstance(given, set):
            raise TypeError("parameters must be in a list, not a set, whose order changes between runs")
        listed = [given] if isinstance(given, Tensor) else list(given)
        params = [item[1] if isinstance(item, tuple) else item for item in listed]
        check_parameters(params, (group["params"] for group in self.param_groups))
        if len(set(params)) < len(params):
            warnings.warn("a parameter appears twice in one group, and will be stepped twice", stacklevel=3)
        if listed and all(isinstance(item, tuple) for item in listed):
            param_group["param_names"] = [name for name, _ in listed]
        param_group["params"] = params
        for name, default in self.defaults.items():
            param_group.setdefault(name, default)
        self.param_groups.append(param_group)

    def step(self, closure: Closure | None = None) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define step")

    def zero_grad(self, set_to_none: bool = True) -> None:
        for group in self.param_groups:
            for param in group["params"]:
                clear_grad(param, set_to_none)

    def state_dict(self) -> dict[str, Any]:
        """The options and the live state, in PyTorch's layout."""
        return pack(self.param_groups, self.state)

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Copy options and state in: all of them, or after an error none."""
        self.param_groups, state = unpack(state_dict, self.param_groups, self._rule)
        self.state = defaultdict(dict, state)

    def __repr__(self) -> str:
        groups = [
            f"Parameter Group {number}\n"
            + "".join(f"    {name}: {group[name]}\n" for name in sorted(group) if name != "params")
            for number, group in enumerate(self.param_groups)
        ]
        return f"{type(self).__name__} (\n" + "\n".join(groups) + ")"


class RuleOptimizer(Optimizer):
    """The base of the generated optimizers. Their arguments that choose among PyTorch's kernels do nothing."""

    _rule: ClassVar[type[Rule]]

    def __init__(self, params: Params, defaults: dict[str, Any]) -> None:
        if defaults.get("differentiable"):
            raise unsupported("differentiable=True")
        self._rule.check(defaults)
        super().__init__(params, defaults)

    def step(self, closure: Closure | None = None) -> Any:
        """Update every parameter that has a gradient. `closure` computes the loss first, which is returned."""
        return self._rule.step(self.param_groups, self.state, closure)
