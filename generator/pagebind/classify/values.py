"""What a Java type with its annotations holds: see `api.Value`."""

from __future__ import annotations

from dataclasses import replace

from pagebind.classify.index import Index
from pagebind.classify.kinds import container_kind
from pagebind.model.api import Form, Value
from pagebind.model.cpp import CppType, bare
from pagebind.model.declarations import Annotated, Class, Type

_JAVA_SCALARS = {
    "void": "void",
    "boolean": "bool",
    "byte": "int8_t",
    "short": "int16_t",
    "int": "int",
    "long": "int64_t",
    "float": "float",
    "double": "double",
    "String": "std::string",
    "BoolPointer": "bool",
    "BooleanPointer": "bool",
    "BytePointer": "std::string",
    "ShortPointer": "int16_t",
    "IntPointer": "int",
    "LongPointer": "int64_t",
    "SizeTPointer": "size_t",
    "FloatPointer": "float",
    "DoublePointer": "double",
}
_INTEGERS = ("int", "long", "long long", "short", "unsigned", "unsigned int", "size_t", "std::size_t")
_FORMS: dict[str, Form] = {
    **dict.fromkeys(_INTEGERS, "int"),
    **{f"{sign}int{bits}_t": "int" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **dict.fromkeys(("std::string", "std::string_view", "char"), "string"),
    "void": "void",
    "bool": "bool",
    "float": "float",
    "double": "float",
    "std::ostream": "stream",
    "std::function": "function",
}
_CONTAINERS: dict[str | None, Form] = {
    "variant": "variant",
    "optional": "optional",
    "vector": "vector",
    "tuple": "tuple",
    "dict": "dict",
    "dict_item": "tuple",
}
_SMART_POINTERS = ("std::shared_ptr", "std::unique_ptr")
_INT64 = CppType("int64_t")


class Values:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._profile = profile = index.profile
        self._cpp_names = {**_JAVA_SCALARS, **profile.provided}
        self._provided = {cpp: name for name, cpp in profile.provided.items()}
        self._forms: dict[str, Form] = {**_FORMS, **profile.forms}
        self._known: dict[CppType, Value] = {}

    def of_mention(self, mention: Type, annotated: Annotated, user: Class) -> Value:
        """The value of a parameter or a result, as the class `user` declares it."""
        cls = self._index.resolve(mention, user)
        value = self._of_java(mention.name, cls)
        adapted = annotated.annotation("StdVector") and value.form != "vector"
        if mention.dimensions or mention.varargs or adapted:
            return Value("vector", mention.name, cls=value.cls, items=(value,))
        if cast := self._profile.spelling.cast_type(annotated):
            value = replace(_refined(value, self.of_cpp(cast)), name=value.name, cls=value.cls)
        return value

    def of_cpp(self, cpp: CppType) -> Value:
        if cpp not in self._known:
            self._known[cpp] = self._describe(bare(cpp))
        return self._known[cpp]

    def _of_java(self, name: str, cls: Class | None) -> Value:
        key = cls.qualified_name if cls else None
        if name in self._cpp_names:
            value = self.of_cpp(CppType(self._cpp_names[name]))
        elif cls is None:
            # JavaCPP nests a library's enums in its global class, whose name is in lower case.
            value = Value("enum" if "." in name and name[0].islower() and name[0] != "_" else "opaque")
        elif cls.form == "enum":
            value = Value("enum")
        elif cls.extends and cls.extends.name == "FunctionPointer":
            value = Value("function")
        else:
            cpp = self._index.cpp(cls)
            value = self.of_cpp(cpp) if cpp else Value("object")
        return replace(value, name=name, cls=key)

    def _describe(self, cpp: CppType) -> Value:
        if cpp.name in _SMART_POINTERS and cpp.types and not cpp.member:
            return self.of_cpp(cpp.types[0])
        cls = self._index.by_cpp(cpp)
        value = Value("object", cls.name, cpp, cls.qualified_name) if cls else Value("opaque", cpp=cpp)
        if form := _CONTAINERS.get(container_kind(cpp, self._profile)):
            types = cpp.types[:1] if form in ("optional", "vector") else cpp.types
            return replace(value, form=form, items=tuple(map(self.of_cpp, types)))
        if cpp.member:
            return value
        if cpp.name in self._profile.arrays and cpp.arguments:
            length, item = cpp.arguments[0], cpp.types[0] if cpp.types else _INT64
            if self._profile.arrays[cpp.name] == "optional":
                item = CppType("std::optional", (item,))
            if isinstance(length, int):
                return replace(value, form="array", items=(self.of_cpp(item),), length=length)
        if cpp.namespace == self._profile.tags:
            return replace(value, form="tag", name=value.name or cpp.simple_name)
        if cpp.name in self._forms:
            return replace(value, form=self._forms[cpp.name], name=self._provided.get(cpp.name, ""))
        return value


def _refined(declared: Value, cast: Value) -> Value:
    """The value that a cast describes. Where it names an alias, the Java type says what that is."""
    if cast.form == "opaque":
        if declared.form == "opaque":
            return cast
        # An alias inside a class template has that template's dimension, whatever class Java reuses for it.
        sizes = [size for size in cast.cpp.arguments if isinstance(size, int)] if cast.cpp else []
        if declared.form == "array" and len(sizes) == 1:
            return replace(declared, cpp=cast.cpp, length=sizes[0])
        return declared
    if cast.form == declared.form and len(cast.items) == len(declared.items):
        return replace(cast, items=tuple(map(_refined, declared.items, cast.items)))
    return cast
