"""What is read from the files that the compiler and the linker write."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pagebind.backends.cffi.installed.ctype import CType
from pagebind.backends.cffi.installed.dwarf import types_of_locals


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def local_types(library: Path, source: str, name: str) -> dict[str, CType]:
    """The type of the variable `name` in each function that was compiled from `source`."""
    with _opened(library) as elf:
        for unit in elf.get_dwarf_info().iter_CUs():
            if unit.get_top_DIE().get_full_path().endswith(source):
                return types_of_locals(unit, name)
    return {}


def constants(compiled: Path) -> dict[str, bytes]:
    """The bytes of each variable that an object file defines."""
    with _opened(compiled) as elf:
        defined = [each for each in _symbols(elf, ".symtab") if isinstance(each["st_shndx"], int)]
        data = {index: elf.get_section(index).data() for index in {each["st_shndx"] for each in defined}}
        return {
            each.name: data[each["st_shndx"]][each["st_value"] : each["st_value"] + each["st_size"]]
            for each in defined
        }


def exports(library: Path) -> set[str]:
    with _opened(library) as elf:
        return {each.name for each in _symbols(elf, ".dynsym") if each["st_shndx"] != "SHN_UNDEF"}


def imports(compiled: Path) -> set[str]:
    with _opened(compiled) as elf:
        return {each.name for each in _symbols(elf, ".symtab") if each["st_shndx"] == "SHN_UNDEF"}


def users_of(compiled: Path, missing: Collection[str]) -> dict[str, str]:
    """Each function that leads to a missing symbol, with that symbol. Each must have a section of its own."""
    with _opened(compiled) as elf:
        symbols = _symbols(elf, ".symtab")
        users: dict[int | str, list[int]] = {}
        for table in elf.iter_sections("SHT_RELA"):
            if table.name.startswith((".rela.text", ".rela.data", ".rela.rodata")):
                for relocation in table.iter_relocations():
                    symbol = symbols[relocation["r_info_sym"]]
                    used = symbol.name if symbol["st_shndx"] == "SHN_UNDEF" else symbol["st_shndx"]
                    users.setdefault(used, []).append(table["sh_info"])
    lacks: dict[int | str, str] = {name: name for name in sorted(missing)}
    pending = list(lacks)
    for used in pending:
        for section in users.get(used, ()):
            if section not in lacks:
                lacks[section] = lacks[used]
                pending.append(section)
    return {each.name: lacks[each["st_shndx"]] for each in symbols if each["st_shndx"] in lacks}


def _symbols(elf: Any, table: str) -> list[Any]:
    return list(elf.get_section_by_name(table).iter_symbols())


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    # The other back ends need not wait for this import.
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as file:
        yield ELFFile(file)
