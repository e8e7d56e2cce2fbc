"""How `verify` builds and calls the modules of one library."""

from __future__ import annotations

import functools
import importlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from pagebind.semantics.signature import Signature
from pagebind.semantics.verification import Aspect
from pagebind.verify.arguments import Arguments, Case
from pagebind.verify.makers import Array, Deferred, map_leaves
from pagebind.verify.subjects import Subject

Label: TypeAlias = tuple[Aspect, str]


class InexpressibleError(Exception):
    """This face has no way to say what the case says, as with an option that only the other face has."""


class Face(ABC):
    """One library, as `verify` drives it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.library: Any = importlib.import_module(name)

    @abstractmethod
    def has(self, subject: Subject) -> bool: ...

    @abstractmethod
    def construct(self, subject: Subject, case: Case, options: Mapping[str, Any]) -> Any:
        """The module, in the case's dtype and mode."""

    @abstractmethod
    def describe(self, module: Any) -> dict[Label, str]:
        """What a module says of itself."""

    @abstractmethod
    def call(self, subject: Subject, case: Case, module: Any, arguments: Arguments) -> Any: ...

    @abstractmethod
    def resolve(self, deferred: Deferred) -> Any: ...

    @abstractmethod
    def parameters(self, module: Any) -> dict[str, Any]: ...

    @abstractmethod
    def buffers(self, module: Any) -> dict[str, Any]: ...

    def parts(self, result: Any) -> list[Any] | None:
        """The items of a result that holds several."""
        return list(result) if isinstance(result, tuple | list) else None

    def seed(self, seed: int) -> None:
        self.library.manual_seed(seed)

    def tensor(self, array: Array) -> Any:
        return self.library.from_numpy(array)

    def array(self, tensor: Any) -> Array:
        if getattr(tensor, "is_sparse", False):
            tensor = tensor.to_dense()
        return np.array(tensor.detach().numpy())


class NnFace(Face):
    """The `nn` of a package or of its oracle: the same code drives both."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._nn: Any = importlib.import_module(f"{name}.nn")
        self._functional: Any = importlib.import_module(f"{name}.nn.functional")

    def find(self, subject: Subject) -> Any:
        return getattr(self._nn if subject.is_module else self._functional, subject.name, None)

    def has(self, subject: Subject) -> bool:
        return self.find(subject) is not None

    def construct(self, subject: Subject, case: Case, options: Mapping[str, Any]) -> Any:
        dtype, keywords = getattr(self.library, case.dtype), dict(options)
        if "dtype" in subject.options and case.dtype != "float32":
            keywords["dtype"] = dtype
            for value in options.values():
                if isinstance(value, self._nn.Module):
                    value.to(dtype)
        args = keywords.pop("args", ())
        module = _called(self.find(subject), subject.entry.signature, case, args, keywords)
        if "dtype" not in subject.options:
            module.to(dtype)
        return module if case.training else module.eval()

    def describe(self, module: Any) -> dict[Label, str]:
        # Parameter containers print dtypes, which start with the library's name.
        return {("printing", "repr"): re.sub(r"(?<=containing: \[)\w+\.", "", repr(module))}

    def call(self, subject: Subject, case: Case, module: Any, arguments: Arguments) -> Any:
        function = module if subject.is_module else self.find(subject)
        if arguments.method != "forward":
            function = getattr(module, arguments.method)
        signature = subject.signature_of(arguments.method)
        return _called(function, signature, case, arguments.positional, arguments.keywords)

    def resolve(self, deferred: Deferred) -> Any:
        found = functools.reduce(getattr, deferred.path[1:], self._nn)
        return found if deferred.args is None else found(*deferred.args, **deferred.kwargs)

    def parameters(self, module: Any) -> dict[str, Any]:
        return dict(module.named_parameters())

    def buffers(self, module: Any) -> dict[str, Any]:
        return dict(module.named_buffers())

    def compute(self, deferred: Deferred) -> Any:
        """The arrays that a deferred call gives, to be the inputs of another."""
        return map_leaves(lambda leaf: self.resolve(leaf) if isinstance(leaf, Deferred) else leaf, deferred)


def _called(
    function: Callable[..., Any],
    signature: Signature,
    case: Case,
    args: tuple[Any, ...],
    keywords: Mapping[str, Any],
) -> Any:
    """Calling by position and by name checks the parameters of a builtin, which has no signature to read."""
    positional, named = list(args), dict(keywords)
    parameters = [parameter for parameter in signature if parameter.kind == "positional"]
    if case.style == "keywords" and len(args) <= len(parameters):
        positional, named = [], {**dict(zip(signature.names, args, strict=False)), **named}
    elif case.style == "positional":
        for parameter in parameters[len(args) :]:
            if parameter.name == "device":
                break  # the oracle's RNN and GRU hide a parameter before it
            if parameter.name in named:
                positional.append(named.pop(parameter.name))
            elif parameter.default and not parameter.default.names:
                positional.append(eval(parameter.default.text, {"__builtins__": {}}))
            else:
                break
    return function(*positional, **named)
