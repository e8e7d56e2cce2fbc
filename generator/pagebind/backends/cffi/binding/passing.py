"""Decides how each C type is passed. The pages say only which class stands for it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pagebind.backends.cffi.binding.model import Parameter, Passing, Signature, UnboundError
from pagebind.backends.cffi.binding.names import parameter_scope
from pagebind.backends.cffi.installed.ctype import CType, Record
from pagebind.backends.cffi.pages.preset import Preset
from pagebind.classify.presets import NUMBER_POINTERS
from pagebind.model.declarations import Class, Method, Type

# For each element, the classes that can point to it. The first is taken where the pages have none of them.
_POINTERS = {
    "bool": ("BoolPointer", "BooleanPointer"),
    "int8": ("BytePointer", "BoolPointer", "BooleanPointer"),
    "int16": ("ShortPointer", "CharPointer"),
    "int32": ("IntPointer",),
    "int64": ("LongPointer", "SizeTPointer", "CLongPointer"),
    "float32": ("FloatPointer",),
    "float64": ("DoublePointer",),
    "complex64": ("FloatPointer",),
    "complex128": ("DoublePointer",),
    "longdouble": ("Pointer",),
    "void": ("Pointer", *NUMBER_POINTERS),
}


@dataclass(frozen=True)
class Known:
    """A class of the pages that can be bound, and what the headers have under its name."""

    name: str
    page: Class
    spelling: str = ""
    ctype: CType | None = None

    @property
    def record(self) -> Record | None:
        return self.ctype.record if self.ctype else None


@dataclass(frozen=True)
class Mentions:
    """The Java types that all overloads have in one place."""

    names: frozenset[str]
    classes: tuple[Known, ...]


class Passings:
    def __init__(self, preset: Preset, known: Mapping[str, Known]) -> None:
        self._preset, self._known = preset, known
        self._by_record = {each.record: each for each in reversed(list(known.values())) if each.record}
        typedefs = {
            each.name: each.ctype
            for each in known.values()
            if each.ctype and preset.role(each.page) == "callback"
        }
        pointed = {
            name: ctype.inner if ctype.kind == "pointer" else ctype for name, ctype in typedefs.items()
        }
        self.function_types = {name: ctype for name, ctype in pointed.items() if self._can_call_back(ctype)}
        """For each class of function pointers, its typedef's type, or else that of its first use."""

    def mentions(self, types: Iterable[Type | None], user: Class) -> Mentions:
        stated = [each for each in types if each]
        pages = filter(None, (self._preset.resolve(each, user) for each in stated))
        classes = (self._known.get(page.qualified_name) for page in pages)
        return Mentions(frozenset(each.name for each in stated), tuple(filter(None, classes)))

    def signature(self, function: CType, overloads: Sequence[Method], user: Class) -> Signature:
        """Only the `overloads` that fit give names and classes."""
        fitting = [each for each in overloads if fits(each, function)]
        scope, params = parameter_scope(), []
        for index, ctype in enumerate(function.params):
            name = scope.claim(fitting[0].params[index].name if fitting else f"arg{index}")
            mentions = self.mentions((each.params[index].type for each in fitting), user)
            params.append(Parameter(name, self.of(ctype, mentions)))
        result = self.of(function.inner, self.mentions((each.returns for each in fitting), user))
        return Signature(result, tuple(params), function.variadic)

    def of(self, ctype: CType, mentions: Mentions) -> Passing:
        match ctype.kind:
            case "void":
                return Passing("void", ctype)
            case "bool" | "int":
                is_flag = ctype.kind == "bool" or "boolean" in mentions.names
                enum = self._first(mentions, "enum")
                return Passing("number", ctype, "bool" if is_flag else enum.name if enum else "")
            case "float" | "complex":
                return Passing("number", ctype)
            case "record":
                stated = next((each for each in mentions.classes if each.record is ctype.record), None)
                known = stated or (self._by_record.get(ctype.record) if ctype.record else None)
                if known is None or not ctype.size:
                    raise UnboundError(f"it holds or passes a {ctype.declare()}, for which no class is bound")
                return Passing("value", ctype, known.name, spelling=known.spelling)
            case "pointer":
                return self._pointer(ctype, mentions)
        raise UnboundError(f"cffi cannot pass {ctype.declare()}")

    def class_pointing_to(self, item: CType, mentions: Mentions) -> str:
        passing = self._pointer(CType("pointer", "", target=item), mentions)
        return "PointerPointer" if passing.form == "refs" else passing.cls

    def _pointer(self, ctype: CType, mentions: Mentions) -> Passing:
        target = ctype.inner.item
        if target.kind == "function":
            known = self._first(mentions, "callback")
            if known and self._can_call_back(target) and self._agrees(known, target):
                return Passing("function", ctype, known.name)
            return Passing("data", ctype, "Pointer", "void")
        if target.kind == "pointer":
            is_untyped = mentions.names == {"Pointer"} and target.inner.kind != "void"
            if not is_untyped:
                pointed = Mentions(mentions.names - {"PointerPointer", "String"}, mentions.classes)
                item = self._pointer(target, pointed)
                cls = "PointerPointer" if item.form == "refs" else item.cls
                return Passing("refs", ctype, cls, item.element, item.writes)
        elif known := self._struct(target, mentions):
            return Passing("ref", ctype, known.name, writes=not target.const)
        element = _element_of(ctype.inner)
        cls = next((name for name in _POINTERS[element] if name in mentions.names), _POINTERS[element][0])
        is_text = "String" in mentions.names and element in ("int8", "void")
        is_only_text = is_text and mentions.names == {"String"}
        return Passing("data", ctype, cls, element, not target.const, is_text, is_only_text)

    def _struct(self, target: CType, mentions: Mentions) -> Known | None:
        """The class for `target`. Where the pages have a pointer of JavaCPP's own, a pointer needs none."""
        stated = [each for each in mentions.classes if self._preset.role(each.page) in ("struct", "opaque")]
        if target.record is None:
            is_number = target.kind not in ("void", "other")
            return next((each for each in stated if not (is_number and each.record)), None)
        if same := next((each for each in stated if each.record is target.record), None):
            return same
        if shapeless := next((each for each in stated if each.record is None), None):
            return shapeless
        is_plain = not stated and not mentions.names.isdisjoint(_POINTERS["void"])
        return None if is_plain else self._by_record.get(target.record)

    def _first(self, mentions: Mentions, role: str) -> Known | None:
        return next((each for each in mentions.classes if self._preset.role(each.page) == role), None)

    def _agrees(self, known: Known, function: CType) -> bool:
        """JavaCPP shares a class among function types that look alike in Java."""
        first = self.function_types.setdefault(known.name, function)
        return _calling_shape(first) == _calling_shape(function)

    def _can_call_back(self, function: CType) -> bool:
        return function.kind == "function" and all(
            each.kind == "void"
            or (_libffi_passes(each) and (not each.record or each.record in self._by_record))
            for each in (function.inner, *function.params)
        )


def fits(overload: Method, function: CType) -> bool:
    extra = len(overload.params) - len(function.params)
    return extra == 0 or (extra > 0 and function.variadic)


def _libffi_passes(ctype: CType) -> bool:
    """Of structs, it passes only those that C would lay out in the same way from their members' types."""
    if ctype.record is None:
        return ctype.kind in ("bool", "int", "float", "pointer")
    end = 0
    for member in ctype.record.members:
        is_natural = member.offset == end + -end % _alignment(member.type)
        if member.bits or not (is_natural and member.type.size and _libffi_passes(member.type.item)):
            return False
        end = member.offset + member.type.size
    return bool(end) and not ctype.record.is_union and ctype.size == end + -end % _alignment(ctype)


def _alignment(ctype: CType) -> int:
    record = ctype.item.record
    return (
        max((_alignment(each.type) for each in record.members), default=1) if record else ctype.item.size or 1
    )


def _calling_shape(function: CType) -> list[object]:
    return [(each.kind, each.size, each.record) for each in (function.inner, *function.params)]


def _element_of(target: CType) -> str:
    item = target.item
    is_pair = target.lengths == (2,) and item.kind == "float"  # how C89 spells a complex number
    element = (
        f"complex{16 * item.size}"
        if is_pair
        else "bool"
        if item.kind == "bool"
        else f"{item.kind}{8 * item.size}"
    )
    return element if element in _POINTERS else "longdouble" if item.kind == "float" else "void"
