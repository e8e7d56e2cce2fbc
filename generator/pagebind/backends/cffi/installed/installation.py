"""Finds which of the listed headers and libraries are installed, and the flags that reach them."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pagebind.backends.cffi.installed.compiler import Compiler, first_error
from pagebind.backends.cffi.installed.headers import Names
from pagebind.backends.cffi.pages.settings import Listed, Settings
from pagebind.build.cache import digest
from pagebind.model.diagnostics import Diagnostic, InputError, Position, raise_if_any
from pagebind.model.settings import words_of
from pagebind.model.wording import some_of

# JavaCPP compiles as C++, where headers find these declared already.
_STANDARD = ("stddef.h", "stdint.h", "stdio.h", "stdlib.h")
_DEFINE = re.compile(r"[A-Za-z_]\w*(?:[ (](?!.*/\*)[ -\[\]-~]*)?", re.ASCII)
_HEADER = re.compile(r'[^<>"\\\x00-\x1f]+')
_LINK = re.compile(r"/[^\x00-\x1f]+|[\w:][\w.+-]*")
_NOT_FOUND = re.compile(r"'?(.+?)(?:: No such file or directory|' file not found.*)")
_CPP_ERROR = re.compile(
    r"\b(?:class|namespace|template|using|typename)\b|before string constant|'::?'|'&'|C\+\+"
)
_ADVICE = "install its development package, or give --pkg-config, --header or --link"


@dataclass(frozen=True)
class Skipped:
    """A header or a library that is listed, and left out."""

    kind: str
    listed: Listed
    reason: str
    detail: str = ""


@dataclass(frozen=True)
class Installation:
    defines: tuple[str, ...]
    headers: tuple[str, ...]
    compile_flags: tuple[str, ...]
    search_flags: tuple[str, ...]
    """What pkg-config gives the linker, and the folders in which to look for libraries."""
    libraries: tuple[tuple[Listed, Path | None], ...]
    """Each with the file that the linker takes for it."""
    names: Names
    fingerprint: str
    """A hash of all that the headers say."""
    skipped: tuple[Skipped, ...]

    @property
    def prelude(self) -> str:
        return _prelude(self.defines, self.headers)

    @property
    def link_flags(self) -> tuple[str, ...]:
        # One library may need another without saying so, and must be found at run time where it was now.
        searched = [*self.search_flags, *words_of("LDFLAGS")]
        folders = [flag[2:] for flag in searched if flag.startswith("-L")]
        folders += os.environ.get("LIBRARY_PATH", "").split(os.pathsep)
        folders += (str(Path(each.text).parent) for each, _ in self.libraries if each.text.startswith("/"))
        paths = dict.fromkeys(os.path.abspath(folder) for folder in folders if folder)
        return (
            "-Wl,--no-as-needed",
            *(_link_flag(each.text) for each, _ in self.libraries),
            *self.search_flags,
            "-lm",
            *(word for path in paths for word in ("-Xlinker", f"-rpath={path}")),
        )


def find_installation(
    settings: Settings, packages: Sequence[str], compiler: Compiler, place: Position
) -> Installation:
    _check_texts(settings)
    if not settings.headers:
        raise InputError.at(place, "the pages list no header for this system; give --header")
    compile_flags, search_flags = _flags(settings, packages)
    compiler = replace(compiler, flags=compile_flags)
    defines, headers, skipped = _usable_headers(compiler, settings)
    libraries, absent = _usable_libraries(compiler, search_flags, settings.links)
    if not headers and any(each.reason == "C++" for each in skipped):
        raise InputError.at(place, "the library's headers are C++, and only C is bound")
    if not headers or (absent and not libraries):
        raise InputError.at(place, _not_installed([*skipped * (not headers), *absent * (not libraries)]))
    text = compiler.compile(_prelude(defines, headers), "-E", "-dD").stdout
    return Installation(
        defines=tuple(defines),
        headers=tuple(headers),
        compile_flags=compile_flags,
        search_flags=search_flags,
        libraries=tuple(libraries),
        names=Names.read(text),
        fingerprint=digest(text.replace(str(compiler.folder), "")),
        skipped=(*skipped, *absent),
    )


def _not_installed(skipped: Sequence[Skipped]) -> str:
    if broken := next((each for each in skipped if each.reason != "not installed"), None):
        return f"the {broken.kind} {broken.listed.text} cannot be used: {broken.detail}"
    lacking = {
        kind: [each.listed.text for each in skipped if each.kind == kind] for kind in ("header", "library")
    }
    causes = " and ".join(f"no {kind} {some_of(names)}" for kind, names in lacking.items() if names)
    return f"the library is not installed: there is {causes}; {_ADVICE}"


def _check_texts(settings: Settings) -> None:
    """These go into C and onto command lines."""
    groups = (
        ("macro definition", _DEFINE, settings.defines),
        ("header", _HEADER, settings.headers),
        ("library", _LINK, settings.links),
    )
    raise_if_any(
        Diagnostic(each.position, f"{each.text!r} cannot be a {what}")
        for what, pattern, listed in groups
        for each in listed
        if not pattern.fullmatch(each.text)
    )


def _flags(settings: Settings, packages: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    for package in packages:
        if _pkg_config(package, "--exists") is None:
            cause = f"pkg-config has no package {package!r}; PKG_CONFIG_PATH adds to its folders"
            raise InputError.at(
                Position("--pkg-config"),
                cause if shutil.which("pkg-config") else "pkg-config is not installed",
            )
    guesses = ((each.text, f"lib{each.text}") for each in settings.links if not each.text.startswith("/"))
    known = (
        next((name for name in names if _pkg_config(name, "--exists") is not None), None) for names in guesses
    )
    found = dict.fromkeys([*packages, *filter(None, known)])
    beside = (str(Path(each.text).parent) for each in settings.headers if each.text.startswith("/"))
    include = (
        f"-I{folder}" for folder in (*dict.fromkeys(beside), *settings.include_folders) if _is_folder(folder)
    )
    search = (f"-L{folder}" for folder in settings.link_folders if _is_folder(folder))
    return (
        (*(flag for name in found for flag in _pkg_config(name, "--cflags") or ()), *include),
        (*(flag for name in found for flag in _pkg_config(name, "--libs") or ()), *search),
    )


def _is_folder(path: str) -> bool:
    return os.path.isabs(path) and os.path.isdir(path)


def _pkg_config(name: str, option: str) -> list[str] | None:
    if not shutil.which("pkg-config"):
        return None
    run = subprocess.run(["pkg-config", option, "--", name], capture_output=True, text=True)
    return None if run.returncode else shlex.split(run.stdout)


def _prelude(defines: Sequence[str], headers: Sequence[str]) -> str:
    lines = ["#ifndef _GNU_SOURCE", "#define _GNU_SOURCE", "#endif", *(f"#define {each}" for each in defines)]
    return "".join(
        f"{line}\n" for line in (*lines, *(f"#include <{each}>" for each in (*_STANDARD, *headers)))
    )


def _first_error(
    compiler: Compiler, defines: Sequence[str], headers: Sequence[str]
) -> tuple[int, str] | None:
    """The first header that does not compile, by its index, and why."""
    run = compiler.compile(_prelude(defines, headers), "-fsyntax-only", "-w", "-Wfatal-errors")
    if not run.returncode:
        return None
    first = _prelude(defines, ()).count("\n") + 1
    line, error = first_error(run.stderr) or (0, "")
    if not 0 <= line - first < len(headers):
        raise compiler.failure(run)
    return line - first, error


def _usable_headers(compiler: Compiler, settings: Settings) -> tuple[list[str], list[str], list[Skipped]]:
    """The defines and the headers that compile together, and the headers that do not."""
    defines = [each.text for each in settings.defines]
    headers = {each.text: each for each in settings.headers}
    order = list(headers)
    skipped: dict[str, Skipped] = {}
    postponed: set[str] = set()
    incurable: set[str] = set()
    while failure := _first_error(compiler, defines, order):
        index, error = failure
        reason = _header_fault(order[index], error)
        if re.search(r"'(bool|true|false)'", error) and "stdbool.h" not in order[: index + 1]:
            order.insert(index, "stdbool.h")  # C++ has these without it
            continue
        if reason != "not installed" and error not in incurable:
            # A define may choose C++'s types, or hide a header to put that of another preset in its place.
            fewer = ([each for each in defines if each != dropped] for dropped in defines)
            cure = next(
                (each for each in fewer if not _first_error(compiler, each, order[: index + 1])), None
            )
            if cure is not None:
                defines = cure
                continue
            incurable.add(error)
        name = order.pop(index)
        if reason == "not valid C here" and name not in postponed and index < len(order):
            postponed.add(name)  # it may need one that is listed later
            order.append(name)
        elif name in headers:
            skipped[name] = Skipped("header", headers[name], reason, error)
        else:
            raise InputError.at(Position(name), error)
    return defines, (order if headers.keys() & order else []), list(skipped.values())


def _header_fault(name: str, error: str) -> str:
    missing = _NOT_FOUND.fullmatch(error)
    if missing and missing[1] == name:
        return "not installed"
    # Only C++'s own headers have no suffix.
    is_cpp = "." not in missing[1] if missing else _CPP_ERROR.search(error)
    return "C++" if is_cpp or name.endswith((".hpp", ".hh", ".hxx")) else "not valid C here"


def _usable_libraries(
    compiler: Compiler, flags: Sequence[str], listed: Sequence[Listed]
) -> tuple[list[tuple[Listed, Path | None]], list[Skipped]]:
    folders = [flag for flag in flags if flag.startswith("-L")]
    found, skipped = [], []
    for each in listed:
        run = compiler.link(
            ["-shared", "-Wl,--trace", *folders, _link_flag(each.text)], compiler.folder / "empty.so"
        )
        if run.returncode:
            skipped.append(Skipped("library", each, "not installed"))
        else:
            name = re.search(rf"[^\s(]*/lib{re.escape(each.text)}\.so\b", run.stdout)
            found.append((each, Path(name[0]) if name else None))
    return found, skipped


def _link_flag(name: str) -> str:
    return name if name.startswith("/") else f"-l{name}"
