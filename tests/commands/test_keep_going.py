"""`--keep-going` warns of each unreadable page and does the rest."""

import json
import shutil

import pytest
from click.testing import CliRunner

from pagebind.cli import main
from support.javadoc import FIXTURES, html

WHOLE = FIXTURES / "jdk17"
READABLE = ["Broken", "Note", "Point", "Shape", "Shelf", "Shelf.Slot", "Solid", "Tag"]


@pytest.fixture
def damaged(tmp_path):
    site = shutil.copytree(WHOLE, tmp_path / "site")
    (site / "demo/shapes/Base.html").write_text(html(17, "Base")[:4000])
    (site / "demo/shapes/Unit.html").write_text("")
    return site


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def kept_going(*arguments):
    assert run(*arguments).exit_code == 2
    result = run(*arguments, "--keep-going")
    assert result.exit_code == 0, result.output
    base, unit, *_ = result.stderr.splitlines()
    assert base.startswith("warning: ") and "Base.html" in base and "cut short" in base
    assert unit.endswith("Unit.html: the file is empty; the page is left out")
    return result.stdout


def test_parse(damaged):
    assert [
        each["name"] for each in json.loads(kept_going("parse", damaged, "--json"))["classes"]
    ] == READABLE


def test_import_prunes_no_page_of_a_class_that_it_could_not_read(damaged, tmp_path):
    out = tmp_path / "out"
    run("import", WHOLE, "--out", out)
    (damaged / "demo/shapes/Tag.html").unlink()
    kept_going("import", damaged, "--out", out, "--prune")
    assert {path.stem for path in out.rglob("*.txt")} == {*READABLE, "Base", "Unit"} - {"Tag"}


def test_diff_takes_no_unreadable_class_for_removed_or_added(damaged):
    unchanged = run("diff", WHOLE, WHOLE).stdout
    assert kept_going("diff", WHOLE, damaged) == kept_going("diff", damaged, WHOLE) == unchanged


def test_nothing_readable_is_still_an_error(damaged):
    result = run("parse", damaged / "demo/shapes/Base.html", "--keep-going")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.endswith("no class pages: none could be read\n")
