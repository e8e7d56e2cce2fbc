import os
import subprocess
import sys
from pathlib import Path

import pytest

from pagebind.model.diagnostics import InputError
from pagebind.project import output
from pagebind.project.manifest import FILE_NAME, Manifest

BINARY = "_kernels.so"


def package(**texts):
    files = {name.replace("_", "."): text for name, text in texts.items()}
    manifest = Manifest("demo", "pytorch", "kernels", (), (), (), {}, False, {}, dict.fromkeys(files, ""))
    return files | {FILE_NAME: manifest.text()}


def write(target, files, build=None):
    output.replace_package(target, files, build, lambda path: path == Path(BINARY))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(params=["exchange", "two renames"])
def target(request, tmp_path, monkeypatch):
    if request.param == "two renames":
        monkeypatch.setattr(output, "_exchange", lambda first, second: False)
    write(
        tmp_path / "demo",
        package(a_py="old", b_py="same", c_c="int"),
        lambda staged: (staged / BINARY).touch(),
    )
    return tmp_path / "demo"


def test_only_the_generators_files_are_replaced_or_removed(target):
    (target / "notes").mkdir()
    (target / "notes" / "mine.txt").write_text("mine")
    (target / "empty").mkdir()
    (target / "link").symlink_to("notes")
    unchanged = (target / "b.py").stat()
    files = package(b_py="same", d_py="new")
    write(target, files)
    assert contents(target) == files | {"notes/mine.txt": "mine"}
    assert (target / "empty").is_dir()
    assert os.readlink(target / "link") == "notes"
    assert (target / "b.py").stat().st_mtime_ns == unchanged.st_mtime_ns
    assert os.listdir(target.parent) == ["demo"]


def test_a_file_of_the_users_is_not_overwritten(target):
    (target / "d.py").write_text("mine")
    before = contents(target)
    with pytest.raises(InputError, match=r"d\.py: pagebind did not write this"):
        write(target, package(d_py="new"))
    assert contents(target) == before


def test_a_failed_build_leaves_the_earlier_package(target):
    before = contents(target)
    with pytest.raises(ZeroDivisionError):
        write(target, package(a_py="new"), lambda staged: 1 / 0)
    assert contents(target) == before
    assert os.listdir(target.parent) == ["demo"]


def test_a_killed_run_leaves_the_earlier_package_and_the_next_run_tidies_up(target):
    before = contents(target)
    script = (
        "import os, pathlib, sys; from pagebind.project.output import replace_package;"
        "replace_package(pathlib.Path(sys.argv[1]), {'a.py': 'new'}, lambda _: os.kill(os.getpid(), 9), bool)"
    )
    assert subprocess.run([sys.executable, "-c", script, target]).returncode == -9
    assert contents(target) == before
    write(target, package(a_py="new"))
    assert os.listdir(target.parent) == ["demo"]


@pytest.mark.parametrize(("source", "kept"), [("int", True), ("long", False)])
def test_without_a_build_the_binary_stays_only_while_its_sources_do(target, source, kept):
    write(target, package(a_py="new", c_c=source))
    assert (target / BINARY).exists() == kept


def test_drift_lists_each_difference(target):
    assert output.drift(target, package(a_py="old", b_py="same", c_c="int")) == []
    lines = output.drift(target, package(a_py="new", b_py="same", d_py=""))
    assert [line.replace(f"{target}/", "") for line in lines] == [
        "changed: a.py",
        "missing: d.py",
        "changed: manifest.json",
        "stale: c.c",
    ]


@pytest.mark.parametrize(
    ("text", "cause"), [("[]", "not a manifest"), ('{"format": 9}', "format 9 is not known")]
)
def test_a_foreign_manifest_stops_the_run(target, text, cause):
    (target / FILE_NAME).write_text(text)
    with pytest.raises(InputError, match=cause):
        write(target, package(a_py="new"))
