"""The classify stage: from declarations to the API, by JavaCPP's conventions and a library's profile."""

from __future__ import annotations

from collections.abc import Iterable

from pagebind.classify.index import Index
from pagebind.classify.kinds import kind_of
from pagebind.classify.members import Members, fields_of
from pagebind.classify.needs import with_needs
from pagebind.classify.values import Values
from pagebind.model import declarations as java
from pagebind.model.api import Api, Class, Kind, Value
from pagebind.model.profile import Profile

__all__ = ["classify", "with_needs"]


def classify(declarations: Iterable[java.Class], profile: Profile) -> Api:
    """The API of any set of classes. A type whose page is not among them is opaque, not an error."""
    index = Index(declarations, profile)
    values = Values(index)
    identifiers = index.identifiers()
    ancestry = {cls.qualified_name: index.ancestors(cls) for cls in index.classes}
    kinds = {
        cls.qualified_name: kind_of(cls, *ancestry[cls.qualified_name], profile) for cls in index.classes
    }

    def classified(cls: java.Class) -> Class:
        key = cls.qualified_name
        ancestors, missing_base = ancestry[key]
        members = Members(cls, kinds, values, profile)
        items = _items(kinds[key], [cls, *ancestors], index, values)
        if kinds[key] in ("variant", "tuple"):
            items = members.named_items(items)
        methods = tuple(members.classify(method, items) for method in cls.methods)
        return Class(
            declaration=cls,
            identifier=identifiers[key],
            kind=kinds[key],
            cpp=index.cpp(cls),
            bases=tuple(ancestor.qualified_name for ancestor in ancestors),
            missing_base=missing_base,
            constructors=tuple(members.classify(constructor, items) for constructor in cls.constructors),
            methods=methods,
            fields=fields_of(methods),
            items=items,
        )

    return Api(tuple(map(classified, index.classes)), profile)


def _items(kind: Kind, lineage: list[java.Class], index: Index, values: Values) -> tuple[Value, ...]:
    if kind == "holder":
        held = (cpp.types for link in lineage if (cpp := index.cpp(link)) and cpp.types)
        return tuple(map(values.of_cpp, next(held, ())[:1]))
    cpp = index.cpp(lineage[0])
    return values.of_cpp(cpp).items if cpp else ()
