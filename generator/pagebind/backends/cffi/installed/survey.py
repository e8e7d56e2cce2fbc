"""Asks the compiler and the linker about all the names of the pages, in a few batches."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pagebind.backends.cffi.installed import elf
from pagebind.backends.cffi.installed.compiler import PROBE, Compiler
from pagebind.backends.cffi.installed.ctype import CType
from pagebind.backends.cffi.installed.installation import Installation, Skipped
from pagebind.model.diagnostics import InputError, Position

_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([^'\s]+)")
_VARIABLE = "pagebind_type"


@dataclass(frozen=True)
class Question:
    """What is the type of `text`? It is a type itself, something that has an address, or any value."""

    about: Literal["type", "address", "value"]
    text: str
    definition: str = ""
    """C on one line that defines `text`, where the headers do not."""

    def line(self, number: int) -> str:
        target = f"&({self.text})" if self.about == "address" else "0"
        pointer = f"{self.text if self.about == 'type' else f'__typeof__({self.text})'} *volatile {_VARIABLE} = {target};"
        use = f" volatile __auto_type pagebind_value = ({self.text});" * (self.about == "value")
        return f"{self.definition} void pagebind_{number}(void) {{ {pointer}{use} }}"


class Survey:
    def __init__(self, installation: Installation, compiler: Compiler, questions: Iterable[Question]) -> None:
        self._compiler = replace(compiler, flags=installation.compile_flags)
        self.installation = installation
        self.failures: dict[Question, str] = {}
        self.types: dict[Question, CType] = {}
        self._ask({f"pagebind_{number}": each for number, each in enumerate(dict.fromkeys(questions))})

    def _ask(self, questions: Mapping[str, Question]) -> None:
        compiler = self._compiler
        compiled, linked = compiler.folder / "types.o", compiler.folder / "types.so"
        lines = {each: each.line(number) for number, each in enumerate(questions.values())}
        flags = ("-O0", "-g", "-gno-split-dwarf", "-ffunction-sections", "-fdata-sections")
        errors = compiler.sift(self.installation.prelude, lines, compiled, *flags)
        self.failures = {each: f"the compiler says: {error}" for each, error in errors.items()}
        if not elf.is_elf(compiled):
            message = f"it compiles for {compiler.toolchain.target}; binding a C library needs a system that uses ELF, such as Linux"
            raise InputError.at(Position(compiler.toolchain.command[0]), message)
        self._skip_cpp_libraries(compiled)
        reporting = ("-Wl,-z,defs", "-Wl,--warn-unresolved-symbols")
        run = compiler.link(["-shared", *reporting, compiled, *self.installation.link_flags], linked)
        if run.returncode:
            raise compiler.failure(run)
        missing = set(_UNDEFINED.findall(run.stderr))
        for function, symbol in (elf.users_of(compiled, missing) if missing else {}).items():
            if question := questions.get(function):
                self.failures[question] = (
                    f"the library does not export {'it' if symbol == question.text else symbol}"
                )
        for function, pointer in elf.local_types(linked, PROBE, _VARIABLE).items():
            if questions[function] not in self.failures:
                self.types[questions[function]] = pointer.inner
        if len(self.types) + len(self.failures) < len(questions):
            message = (
                "the probes have no debugging information; take what strips it out of CFLAGS and LDFLAGS"
            )
            raise InputError.at(Position(compiler.toolchain.command[0]), message)

    def _skip_cpp_libraries(self, compiled: Path) -> None:
        """A library is C++ if it has C++'s symbols, and none that the pages lead to."""
        libraries = self.installation.libraries
        if len(libraries) < 2:
            return
        wanted = elf.imports(compiled)
        offered = {each: elf.exports(path) for each, path in libraries if path and elf.is_elf(path)}
        cpp = [
            each
            for each, names in offered.items()
            if wanted.isdisjoint(names) and 2 * sum(name.startswith("_Z") for name in names) > len(names)
        ]
        self.installation = replace(
            self.installation,
            libraries=tuple(pair for pair in libraries if pair[0] not in cpp),
            skipped=(*self.installation.skipped, *(Skipped("library", each, "C++") for each in cpp)),
        )

    def literals(self, names: Iterable[str]) -> dict[str, int | float | bytes]:
        """The values of those that are numbers or strings known at compile time."""
        asked = {name: ctype for name in names if (ctype := self.types.get(Question("value", name)))}
        forms = {name: form for name, ctype in asked.items() if (form := _literal_form(ctype))}
        symbols = {name: f"pagebind_{number}" for number, name in enumerate(forms)}
        lines = {
            name: f"const {form[0].replace('@', symbols[name])} = {name};" for name, form in forms.items()
        }
        compiled = self._compiler.folder / "literals.o"
        errors = self._compiler.sift(self.installation.prelude, lines, compiled)
        data = elf.constants(compiled)
        return {
            name: struct.unpack(code, data[symbols[name]])[0] if code else data[symbols[name]][:-1]
            for name, (_, code) in forms.items()
            if name not in errors
        }


def _literal_form(ctype: CType) -> tuple[str, str] | None:
    """How to store a value of this type, and the format in which `struct` reads it."""
    if ctype.kind in ("int", "bool"):
        return ("long long @", "q") if ctype.signed else ("unsigned long long @", "Q")
    if ctype.kind == "float":
        return "double @", "d"
    is_text = ctype.kind == "array" and ctype.inner.kind == "int" and ctype.inner.size == 1
    return ("char @[]", "") if is_text else None
