"""What a selection of classes needs, found without reading any other page."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from pagebind.classify.kinds import container_kind
from pagebind.classify.members import generic_signatures
from pagebind.classify.values import TENSOR
from pagebind.cpp import class_type
from pagebind.declarations import Class, Type

_BOUND_NAMESPACES = ("torch::nn", "torch::optim")


def with_needs(roots: Iterable[Class], resolve: Callable[[Type, Class], Class | None]) -> tuple[Class, ...]:
    """The classes, their bases and the classes that their members mention, and so on, sorted by name.

    Two things keep this from reaching every page. The instances of a function template are passed over, so a
    container does not need every module that it could hold. And a class from the rest of libtorch, such as an
    archive, is included with its bases but not with all that its own members mention.
    """
    found = {cls.qualified_name: cls for cls in roots}
    pending = list(found.values())
    while pending:
        cls = pending.pop()
        for mention in dict.fromkeys(_mentions(cls)):
            needed = None if mention.name == TENSOR else resolve(mention, cls)  # the runtime has Tensor
            if needed and needed.qualified_name not in found:
                found[needed.qualified_name] = needed
                pending.append(needed)
    return tuple(found[key] for key in sorted(found))


def _mentions(cls: Class) -> Iterator[Type]:
    types = [*filter(None, [cls.extends]), *cls.interfaces]
    if not _is_foreign(cls):
        generic = generic_signatures(cls)
        types += (field.type for field in cls.fields)
        for member in (*cls.constructors, *cls.methods):
            if member.signature not in generic:
                types += (*filter(None, [member.returns]), *(param.type for param in member.params))
    while types:
        mention = types.pop()
        types += (*mention.arguments, *(mention.bound or ())[1:])
        yield Type(mention.name, package=mention.package)


def _is_foreign(cls: Class) -> bool:
    cpp = class_type(cls)
    if cpp is None or container_kind(cpp) or not cpp.name.startswith(("torch::", "std::", "caffe2::")):
        return False
    return not cpp.namespace.startswith(_BOUND_NAMESPACES)
