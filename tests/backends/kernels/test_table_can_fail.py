"""`verify` finds each kind of slip in an entry of the table."""

from types import ModuleType

import pytest

import penlight
from pagebind.backends.kernels.verify.table.examine import TableExamination
from support.cases import table_families

(TANH,) = (subject for subject in table_families()["exponentials"] if subject.name == "tensor.tanh")


def library_with(tanh):
    library = ModuleType("penlight")
    library.__getattr__ = lambda name: getattr(penlight, name)
    library.tanh = lambda input, **keywords: tanh(input, **keywords)
    return library


def steeper(input, **keywords):
    result = penlight.tanh(input, **keywords)
    return result + (input - input.detach()).nan_to_num() * 1e-3 if input.requires_grad else result


def refusing_halves(input, **keywords):
    if input.dtype is penlight.bfloat16:
        raise RuntimeError("no halves")
    return penlight.tanh(input, **keywords)


SLIPS = {
    "value": (lambda input, **keywords: penlight.tanh(input, **keywords) * (1 + 1e-9), "output"),
    "dtype": (lambda input, **keywords: penlight.tanh(input, **keywords).double(), "output"),
    "layout": (
        lambda input, **keywords: penlight.tanh(input if input.is_contiguous() else -input, **keywords),
        "output",
    ),
    "out": (lambda input, out=None: penlight.tanh(input), "output"),
    "gradient": (steeper, "gradient"),
    "half": (refusing_halves, "refusal"),
}


@pytest.mark.parametrize(("tanh", "aspect"), SLIPS.values(), ids=SLIPS)
def test_a_slip_shows_against_a_sound_library(tanh, aspect):
    failures = TableExamination(TANH, library_with(tanh), penlight).run().failures
    assert aspect in {failure.finding.aspect for failure in failures}


def test_a_sound_library_passes():
    result = TableExamination(TANH, library_with(penlight.tanh), penlight).run()
    assert (result.failures, result.faults, result.cases) == ([], (), len(TANH.cases))


def test_finite_differences_show_a_gradient_that_both_sides_have_wrong():
    library = library_with(steeper)
    (failure,) = TableExamination(TANH, library, library).run().failures
    assert "finite differences" in failure.finding.theirs
