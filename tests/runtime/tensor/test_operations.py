"""Runs every line of operations.txt under both libraries."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

import penlight
from pagebind_runtime.tensor.methods import Methods
from pagebind_runtime.torch import namespace

TEXT = Path(__file__).with_name("operations.txt").read_text()
CASES = [line for line in TEXT.splitlines() if line and not line.startswith("#")]


def _inputs():
    random = np.random.default_rng(0)
    shapes = {"a": (3, 4), "b": (3, 4), "c": (2, 3, 4), "v": 4, "w": 4, "m": (4, 5), "q": (4, 4), "s": ()}
    return {name: np.asarray(random.standard_normal(shape)) for name, shape in shapes.items()} | {
        "p": random.uniform(0.1, 0.9, (3, 4)),
        "ties": np.array([[3.0, 0, 3, -1], [0, 1, 0, 1], [-2, 5, 3, -2]]),
        "odd": np.array([np.inf, -np.inf, 0.0, np.nan, -0.0, 1.5, -2.0]),
        "i": random.integers(-3, 4, (3, 4)),
        "j": random.integers(1, 5, (3, 4)),
        "mask": np.array([[1, 0, 0, 1], [0, 0, 1, 0], [1, 1, 0, 1]], bool),
        "idx": np.array([[2, 0], [1, 1], [0, 2]]),
        "rows": np.array([2, 0, 2]),
    }


Inputs = _inputs()


def run(case, lib, dtype):
    """The case's value and its inputs' gradients, as plain data."""
    scope = {
        name: lib.tensor(array.astype(dtype), requires_grad=True)
        if array.dtype.kind == "f"
        else lib.tensor(array)
        for name, array in Inputs.items()
    }
    leaves = dict(scope)
    scope.update(lib=lib, x=scope["a"].clone(), z=lib.zeros_like(scope["a"]))
    *statements, last = ast.parse(case).body
    if not isinstance(last, ast.Expr):
        statements, last = [*statements, last], ast.parse("None").body[0]
    exec(compile(ast.Module(statements, []), case, "exec"), scope)
    tensors = []
    value = plain(eval(compile(ast.Expression(last.value), case, "eval"), scope), lib, tensors)
    recorded = [tensor for tensor in tensors if tensor.requires_grad]
    if recorded:
        # Unequal weights, so that a gradient in the wrong place shows.
        random = np.random.default_rng(1)
        weights = [lib.tensor(random.uniform(0.5, 2, tuple(each.shape))).to(each.dtype) for each in recorded]
        sum((each * weight).sum() for each, weight in zip(recorded, weights, strict=True)).backward()
    return value, [(name, plain(leaf.grad, lib, [])) for name, leaf in leaves.items()]


def plain(value, lib, tensors):
    if isinstance(value, lib.Tensor):
        tensors.append(value)
        return value.detach().numpy().copy(), value.requires_grad
    if isinstance(value, tuple | list):
        return [plain(item, lib, tensors) for item in value]
    return str(value).replace("penlight.", "torch.") if isinstance(value, lib.dtype | str) else value


def assert_same(ours, theirs, tolerance):
    if isinstance(theirs, tuple | list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, tolerance)
    elif isinstance(theirs, np.ndarray | float):
        tolerance = max(tolerance, 8 * np.finfo(theirs.dtype).eps) if is_float_array(theirs) else tolerance
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance / 10, strict=True)
    else:
        assert (type(ours), ours) == (type(theirs), theirs)


def is_float_array(value):
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
def test_matches_pytorch(case, torch):
    if case.startswith("!"):
        with pytest.raises((RuntimeError, ValueError, TypeError, IndexError, AttributeError)) as expected:
            run(case[1:], torch, np.float32)
        kind = RuntimeError if isinstance(expected.value, RuntimeError) else expected.type
        with pytest.raises(kind):
            run(case[1:], penlight, np.float32)
        return
    for dtype, tolerance in ((np.float32, 1e-5), (np.float64, 1e-12)):
        if "repr(" in case and dtype is np.float64:
            continue  # the dtype is then printed, and its longer name moves a line break
        assert_same(run(case, penlight, dtype), run(case, torch, dtype), tolerance)


# These have state or are not PyTorch's, and have tests of their own.
FUNCTIONS_ELSEWHERE = """
    Generator default_generator enable_grad get_rng_state inference_mode initial_seed load manual_seed no_grad save
    seed set_default_dtype set_grad_enabled set_printoptions set_rng_state dtype
"""
METHODS_ELSEWHERE = """
    cuda defined item_bool item_byte item_char item_double item_float item_int item_long item_short register_hook
    put retain_grad scalar_type sizes
"""


def test_the_list_names_everything():
    functions = set(re.findall(r"\blib\.(\w+)", TEXT)) | set(FUNCTIONS_ELSEWHERE.split())
    methods = set(re.findall(r"(?<!lib)\.(\w+)", TEXT)) | set(METHODS_ELSEWHERE.split())
    assert set(namespace.__all__) - functions == set()
    assert {name for name in vars(Methods) if not name.startswith("_")} - methods == set()
