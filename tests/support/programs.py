"""The one-line programs of tests/runtime/tensor/operations, which run under either library.

A line that starts with `!` must raise. The value of any other is its last expression.
  lib      the library          a, b   3x4      c  2x3x4     v, w  4      m  4x5      q  4x4      s  0-d
  p  3x4 in (0, 1)              ties  3x4 with repeats and zeros         odd  infinities, NaN and zeros
  i, j  3x4 int64 (j positive)  mask  3x4 bool     idx  3x2 int64 below 3      rows  int64 [2, 0, 2]
  x  a copy of a, and z  3x4 zeros: both may be written to
"""

import ast
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent.parent / "runtime" / "tensor" / "operations"


def lines_of(path):
    return [line for line in path.read_text().splitlines() if line and not line.startswith("#")]


CASES = [line for path in sorted(FOLDER.glob("*.txt")) for line in lines_of(path)]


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


INPUTS = _inputs()


def run(case, lib, dtype):
    """The case's value and its inputs' gradients, as plain data."""
    scope = {
        name: lib.tensor(array.astype(dtype), requires_grad=True)
        if array.dtype.kind == "f"
        else lib.tensor(array)
        for name, array in INPUTS.items()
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
