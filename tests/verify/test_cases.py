"""The notation of a `verify` section, and the cases that come of it."""

import functools
import os
import signal

import numpy as np
import pytest

from pagebind.model.diagnostics import InputError
from pagebind.semantics.entries import Semantics
from pagebind.semantics.load import load_semantics
from pagebind.verify.cases import THREADING_THRESHOLD, derive_cases
from pagebind.verify.examine import Job, examine
from pagebind.verify.faces import NnFace
from pagebind.verify.oracles import Pairing
from pagebind.verify.subjects import stray_cases, subjects_of
from pagebind.verify.workers import examine_all
from support.cases import scope_of

ENTRY = """format = 2
[module.Softplus]
doc = "."
signature = "beta: float = 1.0, threshold: float = 20.0"
forward = { signature = "input: Tensor", body = "softplus(input, beta, threshold)" }
[cases.Softplus]
"""


@pytest.fixture
def subjects(tmp_path):
    def subjects(text, entry=ENTRY):
        (tmp_path / "family.toml").write_text(entry + text)
        semantics = load_semantics([[tmp_path / "family.toml"]], Semantics)
        return subjects_of(semantics, semantics)

    return subjects


def scopes(subject, seed=0):
    return [
        scope_of(subject, case) for case in derive_cases(subject, seed, functools.partial(scope_of, subject))
    ]


class AgainstItself(Pairing):
    """penlight on both sides, with `spoil` applied to our results."""

    name, same_exceptions = "torch", True

    def __init__(self, spoil=lambda result: result):
        super().__init__("penlight")
        self.ours, self.oracle = NnFace("penlight"), self.nn
        self.ours.call = lambda *arguments: spoil(self.nn.call(*arguments))

    def compare_declarations(self, subject):
        return iter(())


def test_a_signature_alone_gives_options_sizes_values_and_layouts(subjects):
    entry = ENTRY.replace("threshold: float = 20.0", "mode: Literal['a', 'b', 'c'] = 'a', flag: bool = True")
    found = scopes(subjects("", entry)[0])
    options = {item for scope in found for item in scope.arguments.options.items()}
    assert options == {("beta", 0.73), ("mode", "b"), ("mode", "c"), ("mode", "unknown"), ("flag", False)}
    inputs = [scope.arguments.positional[0] for scope in found]
    assert {0, 1, 7, 8, 9, THREADING_THRESHOLD - 1, THREADING_THRESHOLD} <= {array.size for array in inputs}
    assert {array.ndim for array in inputs} == {0, 1, 2, 3, 4}
    for test in (np.isnan, np.isinf, lambda array: array == np.float32(0.73)):
        assert any(test(array).any() for array in inputs)
    assert {(scope.case.dtype, scope.case.strided) for scope in found} == {
        (dtype, strided) for dtype in ("float32", "float64") for strided in (False, True)
    }


def test_a_seed_decides_the_data(subjects):
    (subject,) = subjects("")
    first, again, other = (scopes(subject, seed)[0].arguments.positional[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_inputs_follow_options_and_a_keyword_ties_them(subjects):
    (subject,) = subjects(
        'options = "beta=[2, 3], threshold=C"\n'
        'inputs = ["normal(int(beta), threshold)", "normal(N, 4), beta=5"]'
    )
    plain = [scope.arguments for scope in scopes(subject) if not scope.case.damage]
    assert {arguments.options.get("beta") for arguments in plain} == {None, 2, 3, 5}
    for arguments in plain:
        beta, shape = arguments.options.get("beta", 1), arguments.positional[0].shape
        assert shape[1:] == (4,) if beta == 5 else shape == (beta, arguments.options["threshold"])


def test_a_function_is_like_the_module_that_calls_it(subjects):
    _, function = subjects(
        'options = "beta=[2], threshold=[4]"\ninputs = ["positive(N)"]\n'
        '[operation.softplus]\ndoc = "."\nsignature = "input: Tensor, beta: float = 1.0"\nbody = "input"'
    )
    assert [call.text for call in function.calls] == ["positive(N)"]
    assert {name: [item.text for item in items] for name, items in function.variations.items()} == {
        "beta": ["2"]
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('options = "betta=[2]"', "Softplus has no parameter 'betta'; did you mean beta"),
        ('options = "2"', "expected name=value or name="),
        ('inputs = ["normal(N"]', "normal"),
        ('inputs = ["norml(N)"]', "unknown name 'norml'; did you mean normal"),
        ('inputs = ["normal(-1)"]', r"cannot evaluate normal\(-1\)"),
        ('inputs = ["normal(N), normal(N)"]', "every case of .* is refused"),
        ('refuses = ["beta=2.0"]', "the oracle accepts `beta=2.0`"),
        ('options = "beta=threshold, threshold=beta"', "depends on itself"),
        ('like = "Softplu"', "did you mean Softplus"),
        ('like = "Softplus"', "goes round in a circle"),
        ('gaps = [{ oracle = "torch" }]', "needs the key 'reason'"),
        ('gaps = [{ oracle = "torch", when = "emty", reason = "." }]', "did you mean empty"),
    ],
)
def test_a_fault_in_a_section_names_its_line(subjects, line, message):
    with pytest.raises(InputError, match=rf"family.toml:7: .*{message}"):
        raise InputError(*examine(subjects(line)[0], AgainstItself()).faults)


def test_cases_that_no_run_would_look_at_are_faults(tmp_path):
    path = tmp_path / "family.toml"
    path.write_text(ENTRY + 'gaps = [{ oracle = "tocrh", reason = "." }]\n[cases.Softplu]')
    assert [str(fault) for fault in stray_cases(load_semantics([[path]], Semantics), ["torch"])] == [
        f"{path}:7: oracle must be one of torch, not 'tocrh'",
        f"{path}:8: no module or operation is named 'Softplu'; did you mean Softplus?",
    ]


def test_a_declared_difference_excuses_only_what_it_names(subjects):
    (subject,) = subjects(
        'differences = [{ in = ["output", "gradient"], when = "error < 1e-3", reason = "." }]'
    )
    slight, gross = (examine(subject, AgainstItself(lambda out, by=by: out * by)) for by in (1.0001, 1.01))
    assert (slight.failures, len(slight.declared)) == ([], 1)
    assert gross.failures


def test_a_fault_only_in_long_inputs_is_found_and_shrunk(subjects):
    pairing = AgainstItself(lambda out: out * 2 if np.prod(out.shape) >= 10_000 else out)
    failure = examine(subjects("")[0], pairing).failures[0]
    assert failure.reproduction[1].endswith(("[10000]", "[10001]", "[10002]")), failure.reproduction


def test_a_crash_is_reported_with_its_case_and_the_run_goes_on(subjects):
    pairing = AgainstItself(lambda out: os.kill(os.getpid(), signal.SIGTERM) if out.shape == (33,) else out)
    results = [
        result for _, result in examine_all([Job(each, pairing, 0, None) for each in subjects("") * 3])
    ]
    assert [result.failures[0].finding.what for result in results] == ["the process ended with SIGTERM"] * 3
    assert results[0].failures[0].reproduction[1].endswith("[33]")
