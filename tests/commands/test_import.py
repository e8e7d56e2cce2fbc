import zipfile

import pytest
from click.testing import CliRunner

from pagebind.cli import main
from pagebind.read import Pages
from support.javadoc import FIXTURES, declaration_page, html

SITE = FIXTURES / "jdk17"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "pages"


def run(out, *arguments):
    return CliRunner().invoke(main, ["import", *map(str, arguments), "--out", str(out)])


def files(out):
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_pages_give_the_declarations_of_their_source_and_no_descriptions(out):
    assert run(out, SITE).stdout == f"{out}: 10 written, 0 unchanged, 0 removed\n"
    imported, original = Pages([out]).all(), Pages([SITE]).all()
    assert imported == original
    assert [each.inherited for each in imported] == [each.inherited for each in original]
    assert b"Holds shapes" not in files(out)["demo.shapes/Shelf.txt"]
    assert "0 written, 10 unchanged" in run(out, out).stdout


def test_only_takes_what_a_class_needs_and_prune_removes_just_declaration_pages(out):
    run(out, SITE)
    (out / "notes.txt").write_text("Each file here is a\npagebind declaration page, format 1")
    assert "0 removed" in run(out, SITE, "--only", "Shelf").stdout
    result = run(out, SITE, "--only", "Shelf", "Unit", "--prune")
    assert f"removed {out}/demo.shapes/Point.txt" in result.stdout
    kept = {f"demo.shapes/{name}.txt" for name in ("Base", "Shape", "Shelf", "Shelf.Slot", "Unit")}
    assert files(out).keys() == kept | {"notes.txt"}


def test_bad_input_changes_nothing(out, tmp_path):
    run(out, SITE)
    before = files(out)
    (tmp_path / "Cut.html").write_text(html(8)[:3000])
    for arguments, cause in (([tmp_path / "Cut.html"], "cut short"), (["--only", "Shelv"], "mean Shelf?")):
        result = run(out, FIXTURES / "jdk8", *arguments, "--prune")
        assert (result.exit_code, files(out)) == (2, before)
        assert cause in result.stderr


def test_a_foreign_file_is_not_overwritten(out):
    (out / "demo.shapes").mkdir(parents=True)
    (out / "demo.shapes/Unit.txt").write_text("mine")
    result = run(out, SITE)
    assert (result.exit_code, files(out)) == (2, {"demo.shapes/Unit.txt": b"mine"})


def test_neither_an_entry_nor_a_page_chooses_the_path(out, tmp_path):
    with zipfile.ZipFile(tmp_path / "docs.jar", "w") as archive:
        archive.writestr("../../Unit.html", html(8, "Unit").replace(">demo.shapes</div>", ">../../up</div>"))
    assert run(out, tmp_path / "docs.jar").exit_code == 0
    assert files(tmp_path).keys() == {"docs.jar", "pages/Unit.txt"}


def test_names_that_differ_only_by_case_get_different_files(out, tmp_path):
    for index, name in enumerate(("kReLU", "kRelu")):
        (tmp_path / f"{index}.txt").write_text(declaration_page(f"public class {name}"))
    run(out, tmp_path / "0.txt", tmp_path / "1.txt")
    assert files(out).keys() == {"demo/kReLU.txt", "demo/kRelu-2.txt"}
    assert Pages([out]).names() == ("kReLU", "kRelu")
