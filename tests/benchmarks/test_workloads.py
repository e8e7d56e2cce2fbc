"""The benchmark covers the specs, and compares like with like. Nothing here is timed."""

import numpy as np
import pytest

import penlight
from benchmarks import expressions, report
from benchmarks.workloads import WORKLOADS, Workload, arrays, modules
from penlight import nn


def test_every_workload_is_a_module_in_the_specs():
    assert WORKLOADS.keys() <= modules().keys()


@pytest.mark.parametrize("name", sorted(modules()))
def test_each_module_runs_and_agrees_with_its_numpy_form(name):
    workload = WORKLOADS.get(name, Workload())
    inputs = arrays(workload.inputs, 1024)
    result = getattr(nn, name)(**workload.options).eval()(*inputs)
    assert result.dtype == np.float32
    assert np.isfinite(result).all()
    if workload.numpy:
        expected = workload.numpy(*inputs)
        assert expected.dtype == np.float32
        np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-6)


def test_ratios_are_against_the_fastest_peer():
    rows = [
        {"seconds": {"penlight": 1.0, "eager": 8.0, "compile": 2.0}},
        {"seconds": {"penlight": 2.0, "eager": 1.0}},
    ]
    assert [report.mean_ratio(rows, peer) for peer in ("eager", "best", "numpy")] == pytest.approx(
        [2, 1, None]
    )


@pytest.mark.parametrize("expression", expressions.EXPRESSIONS)
def test_each_expression_gives_tensors(expression):
    result = expressions.bound(expression, penlight, 8)()
    assert isinstance(result[0] if isinstance(result, tuple) else result, penlight.Tensor)
