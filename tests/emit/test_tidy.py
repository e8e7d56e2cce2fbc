import ast

from hypothesis import given, strategies as st

from pagebind.emit import docstring
from pagebind.emit.imports import tidy_imports
from pagebind.emit.layout import WIDTH, lay_out


def test_imports_are_pruned_merged_and_ordered():
    text = """from .b import unused, kept as kept
from pagebind_runtime.tensor import wrap
import numpy as np
from pagebind_runtime.tensor import Tensor
import os
import math
x = wrap(np.ones(1)), Tensor, math.pi
"""
    assert tidy_imports(text, "x.py").splitlines()[:8] == [
        "import math",
        "",
        "import numpy as np",
        "",
        "from pagebind_runtime.tensor import Tensor, wrap",
        "",
        "from .b import kept as kept",
        "",
    ]


def test_definitions_get_their_blank_lines():
    text = (
        "x = 1\n# why\n@dec\nclass A:\n    y = 1\n    def f(self): ...\n\n\n\n    def g(self): ...\nz = 2\n"
    )
    assert lay_out(text, "x.py") == (
        "x = 1\n\n\n# why\n@dec\nclass A:\n    y = 1\n\n    def f(self): ...\n\n    def g(self): ...\n\n\nz = 2\n"
    )


ATOMS = st.sampled_from(["a_rather_long_name", '"text, with ) and # in it"', "1.5", "()"])
FORMS = ["call({})", "[{}]", "({},)", "table[{},]", "[(x, {}) for x, y in z]", "f(lambda p, q: ({}), 2)"]
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), st.lists(inner, min_size=1).map(", ".join)),
)


@given(EXPRESSIONS)
def test_wrapping_keeps_the_meaning(expression):
    line = f"a_variable_with_a_name_that_is_long_enough_to_need_wrapping = {expression}\n"
    assert ast.dump(ast.parse(lay_out(line, "x.py"))) == ast.dump(ast.parse(line))


def test_a_long_signature_fits():
    parameters = ", ".join(f"argument_{number}: tuple[int, int] = (1, 2)" for number in range(9))
    lines = lay_out(f"def f({parameters}) -> None:\n    pass\n", "x.py").splitlines()
    assert len(lines) == 12
    assert max(map(len, lines)) <= WIDTH


@given(st.lists(st.sampled_from(['"""', '"', "\\", "\n", " ", "\x00", "é", "{{ x }}", "word"])).map("".join))
def test_a_docstring_holds_any_text_as_text(text):
    (function,) = ast.parse(f"def f():\n    {docstring(text, 4)}\n").body
    assert len(function.body) == 1
    assert ast.get_docstring(function).split() == text.split()


def test_a_parameter_does_not_keep_the_import_that_it_hides():
    text = "from a import init, Hint\ndef f(init: Hint): return init\n"
    assert tidy_imports(text, "x.py").startswith("from a import Hint\n")
