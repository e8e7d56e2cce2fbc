"""What a selection of classes needs, found without reading any other page."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from pagebind.classify.kinds import container_kind
from pagebind.classify.members import generic_signatures
from pagebind.model.declarations import Class, Type
from pagebind.model.profile import Profile


def with_needs(
    roots: Iterable[Class], resolve: Callable[[Type, Class], Class | None], profile: Profile
) -> tuple[Class, ...]:
    """The classes, their bases and the classes that their members mention, and so on, sorted by name.

    Two things keep this from reaching every page. The instances of a function template are passed over, so a
    container does not need every module that it could hold. And a class from outside the profile's bound
    namespaces is included with its bases but not with all that its own members mention.
    """
    found = {cls.qualified_name: cls for cls in roots}
    pending = list(found.values())
    while pending:
        cls = pending.pop()
        for mention in dict.fromkeys(_mentions(cls, profile)):
            needed = None if mention.name in profile.provided else resolve(mention, cls)
            if needed and needed.qualified_name not in found:
                found[needed.qualified_name] = needed
                pending.append(needed)
    return tuple(found[key] for key in sorted(found))


def _mentions(cls: Class, profile: Profile) -> Iterator[Type]:
    types = [*filter(None, [cls.extends]), *cls.interfaces]
    if not _is_foreign(cls, profile):
        generic = generic_signatures(cls)
        types += (field.type for field in cls.fields)
        for member in (*cls.constructors, *cls.methods):
            if member.signature not in generic:
                types += (*filter(None, [member.returns]), *(param.type for param in member.params))
    while types:
        mention = types.pop()
        types += (*mention.arguments, *(mention.bound or ())[1:])
        yield Type(mention.name, package=mention.package)


def _is_foreign(cls: Class, profile: Profile) -> bool:
    cpp = profile.spelling.class_type(cls)
    if cpp is None or not profile.bound or container_kind(cpp, profile):
        return False
    is_own = cpp.namespace.partition("::")[0] in ("std", *profile.namespaces)
    return is_own and not cpp.namespace.startswith(profile.bound)
