"""A small C library with its pages, and short ways to run `pagebind` on them."""

import re
import subprocess
from pathlib import Path

from click.testing import CliRunner

from pagebind.build.toolchain import Toolchain
from pagebind.cli import main

SHAPES = Path(__file__).resolve().parent.parent / "backends" / "cffi" / "shapes"
_FIRST_LINE = "pagebind declaration page, format 1\n"


def write_pages(folder, *replacements):
    """The pages of the library, one in each file, after replacing each `(old, new)`."""
    text = (SHAPES / "pages.txt").read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    for page in text.split(_FIRST_LINE)[1:]:
        package, name = re.search(r"package (\S+).*?\b(?:class|enum) ([\w.]+)", page, re.DOTALL).groups()
        (folder / package).mkdir(parents=True, exist_ok=True)
        (folder / package / f"{name}.txt").write_text(_FIRST_LINE + page)
    return folder


def install(prefix):
    """Builds the library in `prefix`, and gives the environment in which the compiler finds it."""
    command = [*Toolchain.find().command, "-shared", "-fPIC", "-pthread", SHAPES / "shapes.c"]
    subprocess.run([*command, "-o", prefix / "libshapes.so"], check=True)
    return {"CPATH": str(SHAPES), "LIBRARY_PATH": str(prefix)}


def pagebind(*arguments, env=None):
    return CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
