import ast

import pytest
from hypothesis import given, strategies as st

from pagebind.model.diagnostics import InputError, Position
from pagebind.model.literals import quote
from pagebind.semantics.code import Code, Expression, Scope, Text

HERE = Position("family.toml", 7)
SCOPE = Scope(
    values={"threshold": "self.threshold", "bias": "self.bias is not None", "input": "input"},
    functions={"threshold": "ops.threshold"},
    state={"weight": 'self._parameters["weight"]'},
)


def test_a_call_prefers_the_operation_and_a_value_the_option():
    code = Code.from_toml("threshold(input, threshold) * self.weight", HERE)
    assert code.lines(SCOPE, returns=True) == (
        'return ops.threshold(input, self.threshold) * self._parameters["weight"]',
    )


def test_a_respelled_name_keeps_its_precedence():
    assert Expression.from_toml("1 + bias", HERE).render(SCOPE) == "1 + (self.bias is not None)"


@pytest.mark.parametrize(
    ("text", "negated"),
    [("input > 0", "not input > 0"), ("input in (1, 2)", "input not in (1, 2)"), ("not input", "input")],
)
def test_negation_still_refuses_nan(text, negated):
    assert Expression.from_toml(text, HERE).render(SCOPE, negated=True) == negated


def test_text_becomes_an_f_string_that_every_python_reads():
    text = Text.from_toml("""say "{threshold:g}" {{}}{', on' if bias else ''}""", HERE)
    assert (
        text.render(SCOPE)
        == r'''f"say \"{self.threshold:g}\" {{}}{', on' if self.bias is not None else ''}"'''
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("inptu", "unknown name 'inptu'; did you mean input?"),
        ("self.weigth", "the module has no self.weigth; did you mean weight?"),
    ],
)
def test_names_are_checked(text, cause):
    with pytest.raises(InputError) as caught:
        Code.from_toml(text, HERE).lines(SCOPE)
    assert str(caught.value).startswith(f"family.toml:7: {cause}")


@given(st.text())
def test_quoted_text_is_only_text(text):
    assert ast.literal_eval(quote(text)) == text
