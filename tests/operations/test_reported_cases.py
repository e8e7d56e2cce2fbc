"""Situations that users of PyTorch and its peers reported, with the values that PyTorch 2.13.0 gives."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import penlight
from penlight import nn

CASES = json.loads(Path(__file__).with_name("numeric.json").read_text())


def array(described):
    return np.array(described["data"], object).astype(described["dtype"])


def module_of(case):
    options = {
        key: array(value) if isinstance(value, dict) else value for key, value in case["options"].items()
    }
    return getattr(nn, case["module"])(**options)


@pytest.mark.filterwarnings("ignore:.*broadcasting them is probably a mistake")
@pytest.mark.parametrize("layout", [np.array, lambda array: np.array(array, order="F")], ids=["C", "F"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, layout):
    arrays = [layout(array(described)) for described in case["inputs"]]
    if case.get("error"):
        with pytest.raises((ValueError, RuntimeError, IndexError)):
            module_of(case)(*arrays)
        return
    assert_allclose(module_of(case)(*arrays), array(case["output"]), rtol=1e-5, strict=True)
    if "grad" in case:
        first, *others = map(penlight.from_numpy, arrays)
        module_of(case)(first.requires_grad_(), *others).sum().backward()
        assert_allclose(first.grad.numpy(), array(case["grad"]), rtol=1e-5, strict=True)
