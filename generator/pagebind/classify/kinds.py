"""A class's kind, from its C++ type, its ancestors and the shape of its members."""

from __future__ import annotations

from collections.abc import Sequence

from pagebind.api import CppType, Kind
from pagebind.cpp import class_type
from pagebind.declarations import Class, Method

TAG_NAMESPACE = "torch::enumtype"

_TEMPLATES: dict[str, Kind] = {
    "std::variant": "variant",
    "std::optional": "optional",
    "std::vector": "vector",
    "std::deque": "vector",
    "torch::ArrayRef": "vector",
    "std::tuple": "tuple",
    "std::pair": "tuple",
    "torch::OrderedDict": "dict",
    "std::map": "dict",
    "std::unordered_map": "dict",
}
_ROOTS: dict[str, Kind] = {
    "torch::nn::ModuleHolder": "holder",
    "torch::optim::Optimizer": "optimizer",
    "torch::optim::OptimizerParamState": "optimizer_state",
    "torch::optim::OptimizerCloneableParamState": "optimizer_state",
}
_MODULE_ROOTS = ("torch::nn::Module", "torch::nn::Cloneable")
_OPTIONS_ROOTS = ("torch::optim::OptimizerOptions", "torch::optim::OptimizerCloneableOptions")


def container_kind(cpp: CppType | None) -> Kind | None:
    """The kind of a standard container, or of its nested item or iterator."""
    if cpp is None or cpp.name not in _TEMPLATES or not cpp.types:
        return None
    if not cpp.member:
        return _TEMPLATES[cpp.name]
    return "dict_item" if cpp.member == "Item" else None


def kind_of(cls: Class, ancestors: Sequence[Class], missing_base: str | None) -> Kind:
    cpp = class_type(cls)
    roots = [found.name for link in (cls, *ancestors) if (found := class_type(link)) and not found.member]
    if cls.form == "enum":
        return "enum"
    if missing_base == "FunctionPointer":
        return "function"
    if kind := container_kind(cpp):
        return kind
    if cpp and "." in cls.name and cpp.simple_name.endswith("iterator"):
        return "iterator"
    if cpp and cpp.namespace == TAG_NAMESPACE:
        return "tag"
    if kind := next((_ROOTS[root] for root in roots if root in _ROOTS), None):
        return kind
    if any(root in _MODULE_ROOTS for root in roots) or _looks_like_module((cls, *ancestors), missing_base):
        return "module_base" if cpp and (cpp.arguments or cpp.name in _MODULE_ROOTS) else "module"
    if _looks_like_options(cls, cpp):
        return "options"
    if any(root in _OPTIONS_ROOTS for root in roots):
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


def _looks_like_module(lineage: Sequence[Class], missing_base: str | None) -> bool:
    """The evidence that is left when the pages of a module's bases are not among those given."""
    if missing_base in (None, "Pointer"):
        return False
    if missing_base == "Module" or any(link.inherited_names("Module") for link in lineage):
        return any(
            (cpp := class_type(link)) is None or cpp.namespace.startswith("torch::nn") for link in lineage
        )
    declared = {method.name for link in lineage for method in link.methods}
    return any(is_downcast(member) for link in lineage for member in link.constructors) or (
        any(link.annotation("Properties") or class_type(link) for link in lineage)
        and bool(declared & {"forward", "pretty_print"})
    )


def is_downcast(constructor: Method) -> bool:
    return [(param.type.erasure, param.name) for param in constructor.params] == [("Module", "pointer")]


def _looks_like_options(cls: Class, cpp: CppType | None) -> bool:
    """C++ calls these classes options, and makes their accessors with one macro, so they are all alike."""
    if cpp is None and not (cls.extends and cls.extends.name == "Pointer"):
        return False
    members = setters(cls)
    methods = [method for method in cls.methods if method.name not in ("position", "getPointer")]
    references = [method for method in methods if is_reference(method) and method.name not in members]
    if not references:
        return False
    if "Options" in (cpp.simple_name if cpp else cls.name):
        return any(method.annotations for method in references) or not any(m.annotations for m in methods)
    return references == methods and all(method.annotation("NoException") for method in references)
