"""Real libraries, as Debian ships them with their Javadoc."""

import os
import shutil

import pytest

DOC = os.environ.get("PAGEBIND_DEBIAN_DOC", "/usr/share/doc")


@pytest.fixture
def generate(installed, needs, pagebind, tmp_path):
    def generate(name):
        needs("jpype")
        installed("java", "default-jre-headless")
        pages = installed(f"{DOC}/lib{name}-java/api", f"lib{name}-java-doc")
        jar = installed(f"/usr/share/java/{name}.jar", f"lib{name}-java")
        assert pagebind("generate", "--pages", pages, "--classpath", jar, "--out", tmp_path).exit_code == 0

    return generate


@pytest.mark.parametrize(("name", "package"), [("jsoup", "jsoup"), ("commons-lang3", "lang3")])
def test_it_verifies_and_has_no_mypy_error(generate, python, mypy, tmp_path, name, package):
    generate(name)
    run = python(tmp_path, "-m", "pagebind", "verify", "--package", package)
    assert (run.returncode, "not checked" in run.stdout) == (0, False), run.stdout
    assert mypy(tmp_path, package) == {}


def test_the_example_runs_and_passes_mypy(generate, root, python, mypy, tmp_path):
    generate("jsoup")
    example = shutil.copy(root / "examples/jsoup_links.py", tmp_path)
    assert python(tmp_path, example).stdout.splitlines() == [
        "Field notes",
        "birds: https://example.org/birds",
        "bees: https://example.org/notes/bees.html",
        "16 nodes, 5 deep",
        "See the birds and the bees.",
    ]
    assert mypy(tmp_path, example) == {}
