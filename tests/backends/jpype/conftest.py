"""A small Java library, compiled and documented once, and ways to use a package as a program would."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from pagebind.cli import main

JAVA = Path(__file__).parent / "java"


@pytest.fixture(scope="session")
def pagebind():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def python():
    """A JVM starts only once in a process, so each program gets its own."""

    def python(out, *arguments, **variables):
        environment = os.environ | {"PYTHONPATH": str(out), "MYPYPATH": str(out)} | variables
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=out, env=environment, capture_output=True, text=True, timeout=300)

    return python


@pytest.fixture(scope="session")
def mypy(python, needs):
    """The errors in some files and in all the stubs that they use, as `file:line`."""

    def mypy(out, *paths):
        needs("mypy")
        run = python(out, "-m", "mypy", "--strict", "--config-file=", *paths)
        assert run.returncode in (0, 1), run.stdout + run.stderr
        return dict(re.findall(r"^(\S+:\d+): error: (.*)", run.stdout, re.MULTILINE))

    return mypy


@pytest.fixture(scope="session")
def library(installed, needs, tmp_path_factory):
    needs("jpype")
    javac, javadoc = (installed(tool, "default-jdk-headless") for tool in ("javac", "javadoc"))
    folder = tmp_path_factory.mktemp("java")
    shop, units = (sorted((JAVA / name).rglob("*.java")) for name in ("shop", "units"))
    for command in (
        [javac, "-d", "units", *units],
        [javac, "-d", "shop", "-cp", "units", *shop],
        [javadoc, "-d", "pages", "-cp", "units", "-quiet", "-Xdoclint:none", *shop],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    jars = {
        name: Path(shutil.make_archive(folder / name, "zip", folder / name)).rename(folder / f"{name}.jar")
        for name in ("shop", "units", "pages")
    }
    return SimpleNamespace(**jars)


@pytest.fixture(scope="session")
def out(pagebind, library, tmp_path_factory):
    """The folder that holds the package `shop`."""
    out = tmp_path_factory.mktemp("out")
    result = pagebind(
        "generate", "--pages", library.pages, "--classpath", library.shop, library.units, "--out", out
    )
    assert (result.exit_code, result.stderr) == (0, "")
    return out
