"""The rendered Java fixtures, and short ways to read one page."""

import re
from pathlib import Path

import pytest

from pagebind.model.diagnostics import InputError
from pagebind.read.declaration_page import print_page
from pagebind.read.layouts import read_page

FIXTURES = Path(__file__).resolve().parent.parent / "read" / "fixtures"
RELEASES = (8, 11, 17, 21, 25)


def html(release, name="Shelf"):
    return (FIXTURES / f"jdk{release}/demo/shapes/{name}.html").read_text(encoding="utf-8")


def copied(release, name="Shelf"):
    return (FIXTURES / f"copied/jdk{release}/{name}.txt").read_text(encoding="utf-8")


def declaration_page(*lines, package="demo"):
    return "\n".join(["pagebind declaration page, format 1", f"package {package}" if package else "", *lines])


def declarations(declared):
    """The lines of a class's declaration page that declare something."""
    lines = print_page(declared).splitlines()[2:]
    return [line for line in lines if line and not re.match("import|Fields|Constr|Methods|Nested", line)]


def read(content):
    return read_page(content if isinstance(content, bytes) else content.encode(), "page")


def refusal(content):
    with pytest.raises(InputError) as caught:
        read(content)
    return str(caught.value)
