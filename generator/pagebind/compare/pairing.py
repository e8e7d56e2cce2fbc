"""Decides which class of the new release each class of the old one became."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from pagebind.model.api import Api, Class


def pair_classes(old: Api, new: Api) -> dict[str, Class]:
    """The successor of each old class that has one, by the old key. The surest evidence is used first."""
    successors: dict[str, Class] = {}

    def pair(identity: Callable[[Class], Hashable], needs_no_package: bool = False) -> None:
        taken = {cls.key for cls in successors.values()}
        before = _unique((cls for cls in old if cls.key not in successors), identity)
        after = _unique((cls for cls in new if cls.key not in taken), identity)
        for key in before.keys() & after.keys():
            if not (needs_no_package and before[key].declaration.package and after[key].declaration.package):
                successors[before[key].key] = after[key]

    pair(lambda cls: (cls.key, cls.cpp_name))
    pair(lambda cls: cls.cpp and (cls.name, cls.cpp_name))
    pair(lambda cls: cls.key)
    pair(lambda cls: cls.name, needs_no_package=True)  # text copied from a browser may name no package
    pair(lambda cls: cls.cpp_name)
    return successors


def _unique(classes: Iterable[Class], identity: Callable[[Class], Hashable]) -> dict[Hashable, Class]:
    groups = defaultdict(list)
    for cls in classes:
        groups[identity(cls)].append(cls)
    return {key: group[0] for key, group in groups.items() if key and len(group) == 1}
