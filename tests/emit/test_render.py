import ast

import pytest
from hypothesis import given, strategies as st

from pagebind.emit import docstring, render
from pagebind.emit.tidy import tidy
from pagebind.model.plan import Plan, PlannedFile


@pytest.mark.parametrize("path", ["x.py", "sub/__init__.py", "build/x.pyi"])
def test_imports_are_pruned_merged_and_ordered(path):
    text = """from .b import unused, kept as kept
from pagebind_runtime.tensor import wrap
import numpy as np
from pagebind_runtime.tensor import Tensor
import os
import math
x = wrap(np.ones(1)), Tensor, math.pi
"""
    assert tidy({path: text})[path].splitlines()[:7] == [
        "import math",
        "",
        "import numpy as np",
        "",
        "from pagebind_runtime.tensor import Tensor, wrap",
        "",
        "from .b import kept as kept",
    ]


def test_settings_around_the_temporary_folder_change_nothing(tmp_path, monkeypatch):
    (tmp_path / "ruff.toml").write_text("line-length = 20\nformat.quote-style = 'single'\n")
    (tmp_path / ".ignore").write_text("*\n")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert tidy({"x.py": "a_name = call( 'some text','and more' )"}) == {
        "x.py": 'a_name = call("some text", "and more")\n'
    }


def test_invalid_python_names_its_file():
    with pytest.raises(AssertionError, match=r"broken\.py"):
        tidy({"fine.py": "x = 1\n", "broken.py": "def f(:\n"})


def test_a_source_file_is_copied_as_it_is(tmp_path):
    text = "import os\nx = '{{ not_a_template }}'\n"
    (tmp_path / "real.py").write_text(text)
    assert render(Plan("p", (PlannedFile("copy.py", source=tmp_path / "real.py"),)), tmp_path) == {
        "copy.py": text
    }


@given(st.lists(st.sampled_from(['"""', '"', "\\", "\n", " ", "\x00", "é", "{{ x }}", "word"])).map("".join))
def test_a_docstring_holds_any_text_as_text(text):
    (function,) = ast.parse(f"def f():\n    {docstring(text, 4)}\n").body
    assert len(function.body) == 1
    assert ast.get_docstring(function).split() == text.split()
