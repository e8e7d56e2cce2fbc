"""Semantics of format 1 still load."""

import pytest

from pagebind.backends.torch_api import format1
from pagebind.backends.torch_api.entries import TorchSemantics
from pagebind.backends.torch_api.runtime_source import members_of
from pagebind.model.diagnostics import InputError
from pagebind.semantics.code import Scope
from pagebind.semantics.load import load_semantics

TIMES = '''[module."Times$n"]
each = [{ n = 2, tried = ["normal(N)"] }, { n = 3, tried = [] }]
doc = "Costs $$$n."
signature = "by: int"
prepare = """
if by < 0:
    by = -by
"""
forward.signature = "input: Tensor"
forward.body = """
for _ in range(by):
    input = input * $n
input
"""
verify.inputs = "$tried"
'''


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "old.toml"
        path.write_text(f"format = 1\n{text}")
        return load_semantics([[path]], TorchSemantics, upgrades={1: format1.upgrade})

    return load


def test_macros_statements_and_verify_keys(load):
    semantics = load(TIMES)
    module = semantics.modules["Times3"]
    assert (list(semantics.modules), module.doc) == (["Times2", "Times3"], "Costs $3.")
    assert module.prepare.assigned == {"by"}
    scope = Scope({"by": "self.by", "input": "input"}, {"range": "range"})
    assert module.forward.body.lines(scope, returns=True) == (
        "for _ in range(self.by):",
        "    input = input * 3",
        "return input",
    )
    (call,) = semantics.cases["Times2"].inputs
    assert (call.text, call.position.line, semantics.cases["Times3"].inputs) == ("normal(N)", 16, ())


def test_a_body_cannot_assign_to_an_option(load):
    body = load(TIMES.replace("input = input", "by = input")).modules["Times2"].forward.body
    with pytest.raises(InputError, match=r"old\.toml:11: cannot assign to the option 'by'"):
        body.lines(Scope({"by": "self.by", "input": "input"}, {"range": "range"}))


def test_a_template_entry_is_accepted(load):
    assert load('[template.dropout]\nprovides = ["drop"]\nkernels = ["dropout"]\nuses = ["linear"]') == load(
        ""
    )


@pytest.mark.parametrize(
    "old",
    [
        "javacpp.module.Module",
        "javacpp.Module",
        "javacpp.standard.LongVector",
        "javacpp.dicts.StringVector",
        "module.bases.RNNBase",
        "sequences.PackedSequence",
    ],
)
def test_a_runtime_class_is_found_under_its_former_name(load, old):
    module, _, name = (
        load(f'[class.C]\nruntime = "pagebind_runtime.{old}"').classes["C"].runtime.rpartition(".")
    )
    assert name == old.rpartition(".")[2]
    assert members_of(module, name) is not None


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (TIMES + 'repr = "$m"', ":3: cannot fill"),
        (TIMES.replace("Times$n", "Times"), ":2: module Times is already defined"),
        (TIMES + "verify.imputs = []", ":17: unknown key 'imputs' in module.Times.n.verify"),
        (TIMES + "ranks = [1]", ":17: ranks needs `format = 2`"),
        (TIMES.replace("for _ in range(by)", "while by"), ":11: a body cannot hold While"),
        ('[template.mine]\nprovides = ["dorp"]', ":3: no module of .* defines dorp; did you mean drop"),
    ],
)
def test_faults_name_their_line(load, text, fault):
    with pytest.raises(InputError, match=f"old.toml{fault}"):
        load(text)
