"""Reads C's types from the debugging information that the compiler writes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from pagebind.backends.cffi.installed.ctype import VOID, WORD, CType, Kind, Record, RecordMember

# DW_ATE_boolean, complex_float, float, signed, signed_char, unsigned, unsigned_char and UTF.
_ENCODINGS: dict[int, Kind] = {
    2: "bool",
    3: "complex",
    4: "float",
    5: "int",
    6: "int",
    7: "int",
    8: "int",
    16: "int",
}
_SIGNED = (5, 6)
_RECORDS = {"DW_TAG_structure_type": "struct", "DW_TAG_union_type": "union"}
_QUALIFIERS = ("DW_TAG_volatile_type", "DW_TAG_restrict_type", "DW_TAG_atomic_type")
_NUMBER_SIZES = {"bool": (1,), "int": (1, 2, 4, 8), "float": (4, 8), "complex": (8, 16)}


def types_of_locals(unit: Any, name: str) -> dict[str, CType]:
    """For each function of a compilation unit that has a variable called `name`, that variable's type."""
    reader = _Reader()
    found = {
        _name(function): reader.type_of(variable)
        for function in unit.get_top_DIE().iter_children()
        if function.tag == "DW_TAG_subprogram"
        for variable in function.iter_children()
        if _name(variable) == name
    }
    reader.fill_records()
    return found


class _Reader:
    def __init__(self) -> None:
        self._types: dict[int, CType] = {}
        # Members are read afterwards, since a struct may point to itself.
        self._unfilled: list[tuple[Record, Any]] = []

    def type_of(self, entry: Any) -> CType:
        if "DW_AT_type" not in entry.attributes:
            return VOID
        described = entry.get_DIE_from_attribute("DW_AT_type")
        if described.offset not in self._types:
            self._types[described.offset] = self._read(described)
        return self._types[described.offset]

    def fill_records(self) -> None:
        while self._unfilled:
            record, entry = self._unfilled.pop()
            record.members = [self._member(each) for each in _children(entry, "DW_TAG_member")]

    def _read(self, entry: Any) -> CType:
        name, size = _name(entry), _value(entry, "byte_size")
        if entry.tag in _RECORDS:
            record = Record(size, _RECORDS[entry.tag] == "union")
            self._unfilled.append((record, entry))
            return CType("record", f"{_RECORDS[entry.tag]} {name or '{...}'} @", size or 0, record=record)
        inner = self.type_of(entry)
        match entry.tag:
            case "DW_TAG_base_type":
                encoding = _value(entry, "encoding")
                kind = _ENCODINGS.get(encoding, "other")
                is_known = size in _NUMBER_SIZES.get(kind, ()) or name == "long double"
                return CType(kind if is_known else "other", f"{name} @", size, encoding in _SIGNED)
            case "DW_TAG_enumeration_type" if size:
                values = [_value(each, "const_value") for each in _children(entry, "DW_TAG_enumerator")]
                signed = inner.signed or all(value < 1 << (8 * size - 1) for value in values)
                return CType(
                    "int", f"enum {name or '{...}'} @", size, signed, is_unsigned_enum=not inner.signed
                )
            case "DW_TAG_typedef":
                return replace(inner, spelling=f"{name} @")
            case "DW_TAG_const_type":
                return _constant(inner)
            case "DW_TAG_pointer_type":
                binds_tighter = "@(" in inner.spelling or "@[" in inner.spelling
                return CType("pointer", inner.declare("(*@)" if binds_tighter else "*@"), WORD, target=inner)
            case "DW_TAG_array_type" if not _value(entry, "GNU_vector"):
                for bounds in reversed(_children(entry, "DW_TAG_subrange_type")):
                    length = _length(bounds)
                    spelling = inner.declare(f"@[{length or ''}]")
                    inner = CType(
                        "array", spelling, inner.size * length, const=inner.const, target=inner, length=length
                    )
                return inner
            case "DW_TAG_subroutine_type":
                params = tuple(
                    self.type_of(each).decayed() for each in _children(entry, "DW_TAG_formal_parameter")
                )
                variadic = bool(params and _children(entry, "DW_TAG_unspecified_parameters"))
                listed = ", ".join([*(param.declare() for param in params), *["..."] * variadic])
                return CType(
                    "function",
                    inner.declare(f"@({listed or 'void'})"),
                    target=inner,
                    params=params,
                    variadic=variadic,
                )
        return (
            inner
            if entry.tag in _QUALIFIERS
            else CType("other", f"{name or 'a vector or an undefined enum'} @")
        )

    def _member(self, entry: Any) -> RecordMember:
        ctype, offset = self.type_of(entry), _value(entry, "data_member_location") or 0
        if (width := _value(entry, "bit_size")) is None:
            return RecordMember(_name(entry), ctype, offset)
        if (first := _value(entry, "data_bit_offset")) is None:
            # The older form counts from the most significant bit of a unit of storage, and may wrap around.
            from_top = (_value(entry, "bit_offset") + 2**63) % 2**64 - 2**63
            first = 8 * (offset + _value(entry, "byte_size")) - from_top - width
        return RecordMember(_name(entry), ctype, first // 8, (first % 8, width))


def _constant(ctype: CType) -> CType:
    if ctype.const or ctype.kind == "function":
        return ctype
    target = _constant(ctype.inner) if ctype.kind == "array" else ctype.target
    spelling = ctype.declare("const @") if "*@" in ctype.spelling else f"const {ctype.spelling}"
    return replace(ctype, const=True, target=target, spelling=spelling)


def _length(bounds: Any) -> int:
    count, last = _value(bounds, "count"), _value(bounds, "upper_bound")
    length = count if isinstance(count, int) else last + 1 if isinstance(last, int) else 0
    return length % 2**64


def _children(entry: Any, tag: str) -> list[Any]:
    return [child for child in entry.iter_children() if child.tag == tag]


def _value(entry: Any, name: str) -> Any:
    attribute = entry.attributes.get(f"DW_AT_{name}")
    return None if attribute is None else attribute.value


def _name(entry: Any) -> str:
    return str((_value(entry, "name") or b"").decode())
