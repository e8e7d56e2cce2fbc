"""Module attributes that load on first use, so that a program pays only for the families it calls."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

from pagebind_runtime.tensor.limits import missing_name


def lazy_exports(
    namespace: dict[str, Any],
    exports: Mapping[str, Sequence[str]],
    submodules: Sequence[str],
    renamed: Mapping[str, str] | None = None,
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for the module whose globals are `namespace`.

    `exports` lists names under the module that defines them, which may be relative. `renamed` has what some are
    called there.
    """
    homes = {name: module for module, names in exports.items() for name in names}
    owner, package = namespace["__name__"], namespace["__package__"]

    def public_names() -> list[str]:
        return sorted({*homes, *submodules})

    def find(name: str) -> Any:
        if name in homes:
            return getattr(import_module(homes[name], package), (renamed or {}).get(name, name))
        if name in submodules:
            return import_module(f".{name}", package)
        if name == "__all__":
            return [public for public in public_names() if not hasattr(builtins, public)]
        if name.startswith("_"):
            raise AttributeError(f"module {owner!r} has no attribute {name!r}")
        raise missing_name(f"module {owner!r}", name)

    def load(name: str) -> Any:
        namespace[name] = value = find(name)
        return value

    return load, public_names
