import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SIZES = [
    0,
    1e-40,
    0.3,
    0.5,
    1,
    1.5,
    2.5,
    2**23 - 0.5,
    2**23 + 1,
    2**52 - 0.5,
    2**52 + 1,
    1e30,
    np.inf,
    np.nan,
]
REFERENCES = {
    "round": lambda a, b: np.rint(a),
    "floor": lambda a, b: np.floor(a),
    "sign": lambda a, b: np.nan_to_num(np.sign(a)),
    "sqrt": lambda a, b: np.sqrt(a),
    "min": lambda a, b: np.where(a < b, a, b),
    "max": lambda a, b: np.where(a > b, a, b),
    "minimum": np.minimum,
    "maximum": np.maximum,
    "copysign": np.copysign,
    "select": lambda a, b: np.where(a != b, a, 7),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_lanewise_primitives(apply, name, dtype):
    values = np.array(SIZES + [-size for size in SIZES], dtype)
    a, b = (grid.ravel() for grid in np.meshgrid(values, values))
    np.testing.assert_array_equal(apply(name, a, b), REFERENCES[name](a, b))


@pytest.mark.parametrize("nan_at", [None, 0, 1, -1])
def test_primitives_across_lanes(each_isa, dtype, nan_at):
    lanes = each_isa.lanes(1, 1, np.empty(0, dtype))
    x = np.random.default_rng(0).permutation(lanes * lanes).astype(dtype).reshape(lanes, lanes)
    if nan_at is not None:
        x[0, nan_at] = np.nan
    out = np.empty((7 + lanes, lanes), dtype)
    each_isa.rearrange(1, 1, x, out)
    pair, zipped = x[:2].ravel(), x[:2].T.reshape(2, lanes)
    reduced = [np.full(lanes, value) for value in (x[0].sum(), x[0].min(), x[0].max())]
    np.testing.assert_array_equal(out, [pair[::2], pair[1::2], *zipped, *reduced, *x.T])


def test_partial_access_touches_only_what_it_is_asked_to(each_isa, dtype):
    lanes = each_isa.lanes(1, 1, np.empty(0, dtype))
    for loaded in range(lanes + 2):
        for stored in range(lanes + 2):
            x, out = np.arange(1, loaded + 1, dtype=dtype), np.zeros(lanes + 2, dtype)
            each_isa.copy_some(1, 1, x, loaded, out, stored)
            written = [*x, *[-1] * lanes][: min(stored, lanes)]
            assert out.tolist() == written + [0] * (out.size - len(written))
