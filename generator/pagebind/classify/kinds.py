"""A class's kind, from its C++ type, its ancestors and the shape of its members."""

from __future__ import annotations

from collections.abc import Sequence

from pagebind.model.api import Kind
from pagebind.model.cpp import CppType
from pagebind.model.declarations import Class, Method
from pagebind.model.profile import Profile

_STANDARD_CONTAINERS: dict[str, Kind] = {
    "std::variant": "variant",
    "std::optional": "optional",
    "std::vector": "vector",
    "std::deque": "vector",
    "std::tuple": "tuple",
    "std::pair": "tuple",
    "std::map": "dict",
    "std::unordered_map": "dict",
}
_CONFIGURATIONS = ("Properties", "Platform")
_NATIVE_MARKS = frozenset(
    {"ByPtr", "ByPtrPtr", "ByPtrRef", "ByRef", "ByVal", "Cast", "MemberGetter", "NoException", "StdString"}
)


def container_kind(cpp: CppType | None, profile: Profile) -> Kind | None:
    """The kind of a container, or of its nested item."""
    if cpp is None or not cpp.types:
        return None
    kind = _STANDARD_CONTAINERS.get(cpp.name) or profile.containers.get(cpp.name)
    if kind and cpp.member:
        return "dict_item" if cpp.member == "Item" else None
    return kind


def kind_of(cls: Class, ancestors: Sequence[Class], missing_base: str | None, profile: Profile) -> Kind:
    lineage = (cls, *ancestors)
    cpp, *_ = types = [profile.spelling.class_type(link) for link in lineage]
    roots = [
        profile.roots[found.name]
        for found in types
        if found and not found.member and found.name in profile.roots
    ]
    if cls.form == "enum":
        return "enum"
    if missing_base == "FunctionPointer":
        return "function"
    if _is_global(lineage, missing_base):
        return "global"
    if kind := container_kind(cpp, profile):
        return kind
    if cpp and "." in cls.name and cpp.simple_name.endswith("iterator"):
        return "iterator"
    if cpp and cpp.namespace == profile.tags:
        return "tag"
    if root := next((root for root in roots if root not in ("module", "options_base")), None):
        return root
    if "module" in roots or _looks_like_module(lineage, missing_base, profile):
        return "module_base" if cpp and (cpp.arguments or cpp.name in profile.roots) else "module"
    if profile.options and _looks_like_options(cls, cpp, profile.options):
        return "options"
    if "options_base" in roots:
        return "options_base"
    return "struct" if setters(cls) else "other"


def setters(cls: Class) -> frozenset[str]:
    """The names of the data members: those with a getter and an overload that takes a `setter`."""
    getters = {method.name for method in cls.methods if not method.params}
    return frozenset(
        method.name
        for method in cls.methods
        if [param.name for param in method.params] == ["setter"] and method.name in getters
    )


def is_reference(method: Method) -> bool:
    """Whether a method has the shape of an option: no arguments, and a writable reference as its result."""
    if method.params or method.static or method.returns is None:
        return False
    if not method.annotations:  # a page's summary has none, and only a reference is a typed pointer
        return method.returns.name[:1].isupper() and method.returns.name not in ("String", "Object")
    return bool(method.annotation("ByRef")) and not (method.annotation("Const") or method.annotation("Name"))


def _is_global(lineage: Sequence[Class], missing_base: str | None) -> bool:
    """JavaCPP puts all that is in no C++ class into a class that is no pointer, as static members."""
    cls = lineage[0]
    members = (*cls.fields, *cls.methods)
    if cls.form != "class" or not members or not all(member.static for member in members):
        return False
    # Every class that stands for a C++ type descends from Pointer, and can be made from one.
    if missing_base == "Pointer" or any(member.params for member in cls.constructors):
        return False
    configurations = [
        found for link in lineage for name in _CONFIGURATIONS if (found := link.annotation(name))
    ]
    if any(cls.qualified_name in found.strings("helper") for found in configurations):
        return False  # Java code, which the global class extends
    if configurations:
        return True
    # Without the page of the class that configures it, only its functions show that they are native.
    parts = (part for method in cls.methods for part in (method, *method.params))
    marks = {annotation.name for part in parts for annotation in part.annotations}
    return missing_base is not None and not marks.isdisjoint(_NATIVE_MARKS)


def _looks_like_module(lineage: Sequence[Class], missing_base: str | None, profile: Profile) -> bool:
    """The evidence that is left when the pages of a module's bases are not among those given."""
    modules, class_type = profile.modules, profile.spelling.class_type
    if modules is None or missing_base in (None, "Pointer"):
        return False
    if missing_base == modules.base or any(link.inherited_names(modules.base) for link in lineage):
        return any(
            (cpp := class_type(link)) is None or cpp.namespace.startswith(modules.namespace)
            for link in lineage
        )
    declared = {method.name for link in lineage for method in link.methods}
    return any(is_downcast(member, modules.base) for link in lineage for member in link.constructors) or (
        any(link.annotation("Properties") or class_type(link) for link in lineage)
        and not declared.isdisjoint(modules.marks)
    )


def is_downcast(constructor: Method, base: str) -> bool:
    return [(param.type.erasure, param.name) for param in constructor.params] == [(base, "pointer")]


def _looks_like_options(cls: Class, cpp: CppType | None, word: str) -> bool:
    """C++ calls these classes options, and makes their accessors with one macro, so they are all alike."""
    if cpp is None and not (cls.extends and cls.extends.name == "Pointer"):
        return False
    members = setters(cls)
    methods = [method for method in cls.methods if method.name not in ("position", "getPointer")]
    references = [method for method in methods if is_reference(method) and method.name not in members]
    if not references:
        return False
    if word in (cpp.simple_name if cpp else cls.name):
        return any(method.annotations for method in references) or not any(m.annotations for m in methods)
    return references == methods and all(method.annotation("NoException") for method in references)
