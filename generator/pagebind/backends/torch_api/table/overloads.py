"""Matches the pages' overloads of a method with the parameters of the function that computes it."""

from __future__ import annotations

from collections.abc import Sequence

from pagebind.backends.torch_api.table.signatures import Overload
from pagebind.model.declarations import Method

_LACKING = {
    "Dimname": "dimensions have no names",
    "Sym": "sizes are never symbolic",
    "TypeMeta": "a dtype is a ScalarType",
    "Backend": "there is only the CPU",
}


def lacking_type(method: Method) -> str:
    """Why an overload cannot be called, if that is for one of its types."""
    names = [parameter.type.name.rpartition(".")[2] for parameter in method.params]
    return next(
        (reason for start, reason in _LACKING.items() for name in names if name.startswith(start)), ""
    )


def _is_in_order(method: Method, function: Overload) -> bool:
    """Whether its arguments are the function's own by position. A name that the function lacks is a synonym."""
    positional = [parameter.name for parameter in function.parameters if parameter.kind == "positional"][1:]
    if any(parameter.kind == "args" for parameter in function.parameters):
        return (
            not any(parameter.kind == "kwargs" for parameter in function.parameters)
            or len(method.params) <= 1
        )
    pairs = zip(method.params, positional, strict=False)
    fits = all(parameter.name == name or parameter.name not in function.names for parameter, name in pairs)
    return fits and len(method.params) <= len(positional)


def _by_name(method: Method, function: Overload) -> list[str] | None:
    """The function's name for each parameter, or None if it has no place for one."""
    positional = [parameter.name for parameter in function.parameters if parameter.kind == "positional"][1:]
    has_options = any(parameter.kind == "kwargs" for parameter in function.parameters)
    names = []
    for place, parameter in enumerate(method.params):
        if parameter.name in function.names or (has_options and place >= len(positional)):
            names.append(parameter.name)
        elif place < len(positional):
            names.append(positional[place])
        else:
            return None
    return names if len({*names}) == len(names) else None


def is_bound(method: Method, function: Overload) -> bool:
    return _is_in_order(method, function) or _by_name(method, function) is not None


def out_of_order(methods: Sequence[Method], function: Overload) -> tuple[str, ...]:
    """The overloads that the dispatcher must respell with keywords, as `Traits.overloads` lists them."""
    listed = []
    for method in methods:
        if (
            not lacking_type(method)
            and not _is_in_order(method, function)
            and (names := _by_name(method, function))
        ):
            types = [parameter.type.erasure.rpartition(".")[2] for parameter in method.params]
            listed.append(", ".join(map(" ".join, zip(types, names, strict=True))))
    return tuple(dict.fromkeys(listed))
