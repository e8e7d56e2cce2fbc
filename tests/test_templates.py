"""Code is kept as code: `templates/` holds only files that need to be templates."""

import itertools
import re
from pathlib import Path

import jinja2
import pytest
from jinja2 import nodes

TEMPLATES = Path(__file__).resolve().parent.parent / "templates"
# A longer passage belongs in a real file, which the output imports or includes.
MOST_PLAIN_LINES = 25


def has_logic(text):
    """Whether its output can vary: importing macros and calling them with constants is not enough."""
    tree = jinja2.Environment().parse(text)
    imported = {node.target for node in tree.find_all(nodes.Import)}
    return any(name.ctx == "load" and name.name not in imported for name in tree.find_all(nodes.Name))


def longest_plain_passage(text):
    runs = itertools.groupby(text.splitlines(), lambda line: re.search(r"\{[{%]", line) is None)
    return max((len(list(lines)) for is_plain, lines in runs if is_plain), default=0)


@pytest.mark.parametrize(
    "name", sorted(str(path.relative_to(TEMPLATES)) for path in TEMPLATES.rglob("*") if path.is_file())
)
def test_a_template_has_logic_throughout(name):
    text = (TEMPLATES / name).read_text("utf-8")
    assert has_logic(text)
    assert longest_plain_passage(text) <= MOST_PLAIN_LINES


def test_code_under_a_header_does_not_pass_for_a_template():
    assert not has_logic('{% import "macros.j2" as py %}\n{{ py.header("Code.") }}\nx = 1\n')
    assert longest_plain_passage("{{ imports }}\n" + "x = 1\n" * 30) == 30
