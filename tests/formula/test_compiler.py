"""The C that a formula becomes, and what is said about a formula that is wrong."""

import re

import pytest

from pagebind.model.diagnostics import InputError
from support.formulas import rendered

FIRST_LINE = 6


@pytest.fixture
def compiled(tmp_path):
    def compile_formula(formula, signature="x: Tensor", keys=""):
        path = tmp_path / "probe.toml"
        entry = f'[operation.f]\ndoc = "F."\nsignature = "{signature}"\nformula = """\n{formula}\n"""\n{keys}'
        path.write_text(f"format = 2\n{entry}")
        source = rendered(path)["_c/probe_formulas.c"]
        return {text.partition("(")[0]: text for text in source.split("KERNEL int ")[1:]}

    return compile_formula


def test_a_common_subexpression_is_computed_once(compiled):
    kernels = compiled("output = exp(x * x) / (1 + exp(x * x))")
    assert [text.count("v_exp(") for text in kernels.values()] == [1, 1]


def test_scalar_work_is_done_before_the_loop(compiled):
    before, loop = compiled("output = x * exp(a / 3)", "x: Tensor, a: float")["f_forward"].split("for (", 1)
    assert "exp(a / 3.0)" in before
    assert "exp" not in loop


def test_a_gradient_nobody_needs_costs_a_branch(compiled):
    always, on_request = compiled(
        "output = x * log(y)\ngrad_x = grad\ngrad_y = exp(y)", "x: Tensor, y: Tensor"
    )["f_backward"].split("if (grad_y)")
    assert "v_exp" in on_request
    assert "v_exp" not in always


def test_backward_reads_the_output_when_that_is_enough(compiled):
    backward = compiled("output = tanh(x)")["f_backward"]
    assert "const real *output" in backward
    assert "v_tanh" not in backward


def test_each_outcome_of_the_tests_is_one_kernel(compiled):
    formula = """
y = x if w is None else x * w
if mode == 'cube' and not flag:
    y = y ** 3
if w is not None and flag:
    y = y * 1
output = y"""
    kernels = compiled(formula, "x: Tensor, w: Tensor | None, mode: Literal['plain', 'cube'], flag: bool")
    assert len([name for name in kernels if name.endswith("_forward")]) == 4


def test_a_constant_order_needs_no_variants(compiled):
    assert list(compiled("output = norm(x, 2)")) == ["f_forward", "f_backward"]


@pytest.mark.parametrize(
    ("formula", "line", "message"),
    [
        ("y = x\noutput = epx(y)", 2, "unknown function 'epx'; did you mean exp?"),
        ("output = alpah * x", 1, "unknown name 'alpah'; did you mean alpha?"),
        ("y = x\noutput = (x +", 2, "never closed"),
        ("output = exp(x, x)", 1, "exp takes 1 argument(s), not 2"),
        ("output = x % 2", 1, "cannot use the operator"),
        ("output = __import__('os').getcwd()", 1, "a formula cannot hold"),
        ("for y in x:\n    output = y", 1, "expected `name = expression`"),
        ("return x", 1, "cannot `return`"),
        ("if x > 0:\n    output = x", 1, "use `where`"),
        ("output = x * w", 1, "w may be None"),
        ("output = x * mode", 1, "only an `if` can test it"),
        ("output = x if mode == 'c' else -x", 1, "lists no 'c' for mode"),
        ("output = x * sum(alpha)", 1, "does not vary along one"),
        ("assert x > 0\noutput = x", 1, "needs a message"),
        ("assert alpha > 0, 'no'\noutput = x", 1, "put a test of options in `checks`"),
        ("if alpha > 0:\n    output = x", 0, "must assign 'output' on every path"),
        ("output = x\noutput = output * grad", 0, "only a stated gradient"),
        ("output = x\ngrad_xx = grad", 2, "grad_xx is never used; did you mean grad_x?"),
        ("output = x" + " + x" * 2000, 0, "too deeply nested"),
        (
            "output = x\n" + "".join(f"if alpha > {n}:\n    output += {n}\n" for n in range(9)),
            0,
            "over 64 kernels",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_names_its_line(compiled, formula, line, message):
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        compiled(formula, "x: Tensor, w: Tensor | None, alpha: float, mode: Literal['a', 'b']")
    assert raised.value.diagnostics[0].position.line == FIRST_LINE - 1 + line


@pytest.mark.parametrize(
    ("signature", "keys", "message"),
    [
        ("x: float", "", "first Tensor"),
        ("x: Tensor", 'shapes = { xx = "same" }', "no Tensor of the signature; did you mean x?"),
        ("x: Tensor, reduction: str", "", "reduction must be typed as a Literal"),
        ("x: Tensor, dim: int", "", "dim needs a reduction"),
        ("x: Tensor, keepdim: bool", "", "one value a row"),
        ("x: Tensor, grad: Tensor", "", "has the name of a gradient"),
        ("x: Tensor", 'body = "x"', "either a formula or a body"),
    ],
)
def test_keys_that_do_not_fit_are_refused(compiled, signature, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        compiled("output = x", signature, keys)
