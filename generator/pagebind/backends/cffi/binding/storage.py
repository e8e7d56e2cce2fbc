"""Fields of structs, and variables: the pages show both as a getter and a setter."""

from __future__ import annotations

from dataclasses import replace

from pagebind.backends.cffi.binding.model import Storage, UnboundError
from pagebind.backends.cffi.binding.passing import Passings
from pagebind.backends.cffi.installed.ctype import CType, RecordMember
from pagebind.backends.cffi.pages.preset import Member, is_setter

_ABSENT = "the installed struct has no such field"


def storage_of(ctype: CType, member: Member, passings: Passings) -> Storage:
    setters = [each for each in member.methods if is_setter(each, member.owner)]
    getters = [each for each in member.methods if not is_setter(each, member.owner)]
    types = [*(each.returns for each in getters), *(each.params[-1].type for each in setters)]
    mentions = passings.mentions(types, member.owner)
    writable = bool(setters) and not ctype.const
    if ctype.kind == "array":
        whole = passings.class_pointing_to(ctype.item, mentions)
        return Storage(passings.of(ctype.item, mentions), writable, ctype.lengths, whole)
    passing = passings.of(ctype, mentions)
    if not any(each.params for each in getters):
        return Storage(passing, writable)
    if ctype.kind != "pointer" or ctype.inner.kind in ("void", "function", "array"):
        raise UnboundError("the page gives it arguments, which the installed one does not take")
    return Storage(passing, writable, indexed=passings.of(ctype.inner, mentions))


def field_storage(
    struct: CType, c_name: str, member: Member, passings: Passings
) -> tuple[RecordMember, Storage]:
    """The field `c_name`, with its offset from the start of `struct`."""
    path, brackets, within_item = c_name.partition("[]")
    found = _locate(struct, path)
    if brackets:
        if len(found.type.lengths) != 1:
            raise UnboundError(_ABSENT)
        items, inner = found.type, _locate(found.type.inner, within_item.removeprefix("."))
        if inner.bits or inner.type.kind == "array":
            raise UnboundError("it is a bit field or an array, within an array of structs that have no name")
        array = replace(items, target=inner.type, spelling=inner.type.spelling)
        storage = replace(storage_of(array, member, passings), stride=items.inner.size)
        return RecordMember(c_name, array, found.offset + inner.offset), storage
    storage = replace(storage_of(found.type, member, passings), bits=found.bits)
    assert struct.record is not None
    if storage.lengths == (1,) and not struct.record.is_union and path == struct.record.members[-1].name:
        storage = replace(storage, lengths=(0,))  # how C89 spells a flexible array
    return found, storage


def _locate(struct: CType, path: str) -> RecordMember:
    found = RecordMember("", struct, 0)
    for name in path.split("."):
        inner = found.type.record.member(name) if found.type.record and name else None
        if inner is None:
            raise UnboundError(_ABSENT)
        found = replace(inner, offset=found.offset + inner.offset)
    return found
