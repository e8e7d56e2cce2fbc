"""A C program that prints constants, sizes and fields. It shares nothing with the probes of `generate`."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagebind.backends.cffi.binding.model import Binding, Field, Function, Struct
from pagebind.backends.cffi.installed.compiler import Compiler
from pagebind.build.toolchain import Toolchain
from pagebind.model.diagnostics import InputError, Position

Answers = Mapping[str, int | float | str]

VARIANTS = (0, 1)  # a pattern and its complement, so that every sign bit is set once
_SPARE = 256  # room for the first item of a flexible array
_PRINTERS = {
    int: 'printf("%s%llu\\n", (@) < 0 ? "-" : "", (@) < 0 ? -(unsigned long long)(@) : (unsigned long long)(@));',
    float: 'printf("%a\\n", (double)(@));',
    str: 'for (size_t pagebind_i = 0; pagebind_i + 1 < sizeof(@); pagebind_i++) printf("%02x", (unsigned char)(@)[pagebind_i]); puts("");',
}


@dataclass(frozen=True)
class Sample:
    """One thing to read of a field, in C and through the package."""

    what: str
    expression: str
    type: type
    indices: tuple[int, ...]
    is_offset: bool = False


def pattern(struct: Struct, variant: int) -> bytes:
    """Bytes in which a wrong offset, width or sign reads as another value."""
    return bytes(_byte(index, variant) for index in range((struct.size or 0) + _SPARE))


def _byte(index: int, variant: int) -> int:
    return (index * 37 + index // 251 + 139) % 256 ^ (255 * variant)


def samples(struct: Struct, field: Field, variant: int) -> Iterator[Sample]:
    """Its offset, and its value; of an array, the value of the last item."""
    storage, path = field.storage, field.member.c_name
    passing = storage.passing
    indices = tuple(max(length - 1, 0) for length in storage.lengths)
    subscripts = "".join(f"[{index}]" for index in indices)
    item = path.replace("[]", subscripts) if "[]" in path else path + subscripts
    if not (storage.bits or variant):
        offset = f"__builtin_offsetof({struct.spelling}, {path.replace('[]', '[0]')})"
        yield Sample("its offset", offset, int, (), is_offset=True)
    value = f"(({struct.spelling} *)pagebind_bytes{variant})->{item}"
    if passing.form == "value":
        yield Sample("its place", f"__builtin_offsetof({struct.spelling}, {item})", int, indices)
    elif passing.ctype.kind == "pointer" and not passing.is_only_text:
        yield Sample("its value", f"(uintptr_t){value}", int, indices)
    elif passing.ctype.kind == "float":
        yield Sample("its value", value, float, indices)
    elif passing.ctype.kind == "int" and passing.cls != "bool":
        is_enum = passing.ctype.is_unsigned_enum and passing.ctype.signed and not storage.bits
        yield Sample(
            "its value", f"(int{8 * passing.ctype.size}_t){value}" if is_enum else value, int, indices
        )


def read_back(instance: Any, field: Field, sample: Sample) -> object:
    if sample.is_offset:
        return instance.offsetof(field.name)
    found = getattr(instance, field.name)(*sample.indices)
    passing = field.storage.passing
    if passing.form == "number":
        return found
    return found.address() - instance.address() * (passing.form == "value")


def ask_program(binding: Binding) -> Answers:
    """What it prints for each expression."""
    asked: dict[str, type] = {
        each.member.c_name: int if isinstance(each.value, int) else type(each.value)
        for each in binding.constants
        if not isinstance(each.value, Function)
    }
    asked |= {c_name: int for enum in binding.enums for _, c_name, _ in enum.values}
    for struct in binding.structs:
        asked |= {f"sizeof({struct.spelling})": int} if struct.size else {}
        asked |= {
            each.expression: each.type
            for field in struct.fields
            for variant in VARIANTS
            for each in samples(struct, field, variant)
        }
    size = max((struct.size or 0 for struct in binding.structs if struct.fields), default=0) + _SPARE
    data = {variant: ",".join(str(_byte(i, variant)) for i in range(size)) for variant in VARIANTS}
    lines = [
        *(
            f"static _Alignas(64) unsigned char pagebind_bytes{variant}[] = {{{listed}}};"
            for variant, listed in data.items()
        ),
        "int main(void) {",
        *(_PRINTERS[kind].replace("@", expression) for expression, kind in asked.items()),
        "}",
    ]
    printed = _output_of(binding, binding.installation.prelude + "\n".join(lines) + "\n").splitlines()
    readers: dict[type, Any] = {
        int: int,
        float: float.fromhex,
        str: lambda text: bytes.fromhex(text).decode(errors="replace"),
    }
    return {
        expression: readers[kind](line)
        for (expression, kind), line in zip(asked.items(), printed, strict=True)
    }


def _output_of(binding: Binding, text: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        compiler = Compiler(Toolchain.find(), Path(folder), binding.installation.compile_flags)
        compiled, program = Path(folder, "program.o"), Path(folder, "program")
        run = compiler.compile(text, "-w", "-O0", "-c", "-o", compiled)
        run = (
            run
            if run.returncode
            else compiler.link(
                [compiled, *binding.installation.link_flags, "-Wl,--allow-shlib-undefined"], program
            )
        )
        if run.returncode:
            raise compiler.failure(run)
        run = subprocess.run([program], capture_output=True, text=True, errors="replace")
        if run.returncode:
            raise InputError.at(
                Position("--package"),
                f"a program that uses the library fails: {run.stderr.strip() or run.returncode}",
            )
        return run.stdout
