import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

from pagebind_runtime.compute.products import matmul
from support.native import threads

LAYOUTS = {
    "contiguous": lambda x: x,
    "transposed": lambda x: x.T.copy().T,
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "every other": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "every third": lambda x: np.repeat(x, 3, -1)[..., ::3],
}


def whole_numbers(shape, dtype, seed):
    """Their products are exact in any order, so a comparison needs no tolerance."""
    return np.random.default_rng(seed).integers(-8, 9, shape).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("rows", "depth", "columns"),
    [
        *[(1, 1, 1), (5, 7, 3), (6, 8, 16), (7, 9, 17), (13, 385, 41), (1, 100, 37), (37, 3100, 3)],
        *[(70, 70, 70), (1540, 5, 9), (3, 4, 1030), (100, 400, 170), (4, 0, 5), (0, 3, 5), (4, 3, 0)],
    ],
)
def test_every_pair_of_layouts_around_the_tile_and_block_sizes(rows, depth, columns, dtype):
    a, b = whole_numbers((rows, depth), dtype, 0), whole_numbers((depth, columns), dtype, 1)
    bias = whole_numbers(columns, dtype, 2)
    expected = np.einsum("ik,kj", a, b)
    for left in LAYOUTS.values():
        for right in LAYOUTS.values():
            np.testing.assert_array_equal(matmul(left(a), right(b)), expected, strict=True)
            np.testing.assert_array_equal(matmul(left(a), right(b), bias), expected + bias, strict=True)


@given(
    mutually_broadcastable_shapes(signature=np.matmul.signature, max_dims=2, min_side=0, max_side=18),
    st.sampled_from(list(LAYOUTS.values())),
    st.sampled_from(list(LAYOUTS.values())),
)
def test_vectors_and_batches_follow_numpy(shapes, left, right):
    a, b = (whole_numbers(shape, np.float32, seed) for seed, shape in enumerate(shapes.input_shapes))
    np.testing.assert_array_equal(matmul(left(a), right(b)), np.asarray(a @ b), strict=True)


@pytest.mark.parametrize("dtype", [np.int64, np.float16, ">f4"])
def test_other_dtypes(dtype):
    a = whole_numbers((3, 3), dtype, 0)
    np.testing.assert_array_equal(matmul(a, a, a[0]), a @ a + a[0])


def test_a_nan_reaches_only_its_row_and_column():
    a, b = np.ones((9, 20), np.float32), np.ones((20, 21), np.float32)
    a[8, 19], b[19, 20] = np.nan, np.inf
    np.testing.assert_array_equal(matmul(a, b), np.einsum("ik,kj", a, b))


@pytest.mark.parametrize("columns", [1, 8])
def test_a_long_sum_stays_accurate(columns):
    a = np.full((8, 500_000), 0.1, np.float32)
    np.testing.assert_allclose(matmul(a, np.ones_like(a[:columns]).T), 50_000, rtol=2e-5)


@pytest.mark.parametrize("shape", [(130, 500, 200), (2, 600, 900), (500, 800, 20)])
def test_thread_count_does_not_change_a_bit(shape):
    rows, depth, columns = shape
    random = np.random.default_rng(0)
    a, b = random.standard_normal((rows, depth), "f"), random.standard_normal((columns, depth), "f").T
    results = set()
    for count in (1, 2, 3, 7):
        with threads(count):
            results.add(matmul(a, b).tobytes())
    assert len(results) == 1


@pytest.mark.parametrize(("a", "b"), [((2, 3), (4, 2)), ((), (2,)), ((2,), ()), ((2, 1, 3), (3, 3, 1))])
def test_shapes_that_do_not_fit_are_refused(a, b):
    with pytest.raises(ValueError, match="shape"):
        matmul(np.ones(a), np.ones(b))


def test_a_bias_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="bias must have one element for each column"):
        matmul(np.ones((2, 3)), np.ones((3, 4)), np.ones(3))
