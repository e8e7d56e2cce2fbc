import importlib
import sys

import pytest

from support.c_library import install, pagebind, write_pages


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return install(tmp_path_factory.mktemp("lib"))


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    return write_pages(tmp_path_factory.mktemp("pages"))


@pytest.fixture(scope="session")
def generated(tmp_path_factory, installed, pages):
    """The folder of the built package, and the result of the command."""
    out = tmp_path_factory.mktemp("out")
    result = pagebind("generate", "--pages", pages, "--out", out, env=installed)
    assert result.exit_code == 0, result.output
    sys.path.append(str(out))
    return out / "shapes", result


@pytest.fixture(scope="session")
def sh(generated):
    return importlib.import_module("shapes")
