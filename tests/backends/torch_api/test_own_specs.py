"""The rules that the committed specs keep. The loader refuses macros and statements in format 2."""

import ast
import tomllib

import pytest

from pagebind.backends.kernels.backend import Kernels
from pagebind.backends.torch_api.specs import Specs
from pagebind.backends.torch_api.table.stub import signatures_stub
from pagebind.project.inputs import Inputs
from pagebind.project.locations import Locations
from pagebind.verify.subjects import stray_cases
from support.specs import LIBRARY, own_specs

FILES = sorted(LIBRARY.folder.glob("*/**/*.toml"))
SPECS = own_specs()


@pytest.mark.parametrize("path", FILES, ids=LIBRARY.label)
def test_a_file_is_format_2_and_fits_120_columns(path):
    text = path.read_text()
    tables = tomllib.loads(text)
    assert tables.pop("format") == 2
    assert "$" not in text
    assert [number for number, line in enumerate(text.splitlines(), 1) if len(line) > 120] == []
    assert {section == "cases" for section in tables} == {path.parent.name == "cases"}


def test_a_body_is_one_expression():
    semantics = SPECS.semantics
    code = [
        (entry.name, code)
        for entries in (semantics.operations, semantics.modules, semantics.optimizers)
        for entry in entries.values()
        for code in entry.code()
        if code is not getattr(entry, "prepare", None)
    ]
    assert len(code) > 1000
    assert [name for name, item in code if list(map(type, item.tree.body)) != [ast.Expr]] == []


def test_all_cases_are_of_an_entry_and_an_oracle():
    assert len(SPECS.semantics.cases) > 100
    assert list(stray_cases(SPECS.semantics, Kernels.oracles)) == []


def test_generating_does_not_depend_on_the_cases():
    assert Specs(SPECS.inputs).semantics.cases == {}
    sources = Kernels().plan(own_specs(only=("ReLU",)).inputs, "small").sources
    assert "cases" not in {path.parent.name for path in sources}


def test_the_runtimes_stub_of_the_table_is_current(root):
    stub = root / "runtime/pagebind_runtime/tensor/signatures.pyi"
    assert stub.read_text() == signatures_stub(Inputs(Locations.find())), "run `make references`"
