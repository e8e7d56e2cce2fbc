"""The driver gives the same bits whatever the arrays' layout, position and thread count."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import penlight
from penlight.nn import functional as F
from support.formulas import gradients


def normal(*shape, dtype="f", seed=0):
    return np.asarray(np.random.default_rng(seed).standard_normal(shape), dtype)


def unaligned(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


LAYOUTS = {
    "strided": lambda array: np.repeat(array, 3, -1)[..., ::3],
    "sliced": lambda array: np.concatenate([array, array], -1)[..., : array.shape[-1]],
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "transposed": lambda array: array.copy("F"),
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": unaligned,
    "read_only": read_only,
}
SHAPES = [
    (1,),
    (7,),
    (8,),
    (9,),
    (3, 5),
    (0, 4),
    (4, 0),
    (1025,),
    (2, 3, 700),
    (2, 5000),
    (600, 129),
    (901, 40),
]


@pytest.fixture
def threads():
    before = penlight.get_num_threads()
    yield penlight.set_num_threads
    penlight.set_num_threads(before)


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_no_result(layout, dtype):
    for shape in SHAPES:
        x, y = normal(*shape, dtype=dtype), normal(*shape, dtype=dtype, seed=1)
        a, b = LAYOUTS[layout](x), LAYOUTS[layout](y)
        assert_array_equal(F.selu(a), F.selu(x), strict=True)
        assert_array_equal(F.mse_loss(a, y, reduction="none"), (x - y) ** 2, strict=True)
        assert_array_equal(F.mse_loss(x, b), F.mse_loss(x, y), strict=True)
        assert_array_equal(F.pairwise_distance(a, b), F.pairwise_distance(x, y), strict=True)
        assert_array_equal(F.normalize(a, dim=0), F.normalize(x, dim=0), strict=True)
        if layout != "read_only":
            assert F.selu(a, inplace=True) is a
            assert_array_equal(a, F.selu(x))


@pytest.mark.parametrize("layout", sorted(LAYOUTS.keys() - {"swapped"}))
def test_layout_changes_no_gradient(layout):
    x, slopes, upstream = normal(5, 3, 211), normal(3, seed=1), normal(5, 3, 211, seed=2)
    found = gradients(F.prelu, LAYOUTS[layout](x), slopes, upstream=LAYOUTS[layout](upstream))
    assert_array_equal(found[0], np.where(x > 0, upstream, upstream * slopes[:, None]))
    assert_allclose(found[1], (np.minimum(x, 0) * upstream).sum((0, 2), np.float64), rtol=1e-6)


def test_a_transposed_input_passes_its_layout_on():
    x = normal(2, 3, 4, 5).transpose(0, 3, 1, 2)
    assert F.relu(x).strides == x.strides


def test_a_result_does_not_depend_on_its_position():
    x = normal(100)
    whole = F.mish(x)
    for start in range(17):
        assert_array_equal(F.mish(x[start : start * 3]), whole[start : start * 3])
    assert_array_equal(F.mish(x[5]), np.asarray(whole[5]), strict=True)


@pytest.mark.parametrize("other", [(), (1,), (32,), (70, 1), (3, 1, 32), (70, 32), (3, 70, 1)])
@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_broadcasting_forward_and_backward(other, reduction):
    x, y = normal(3, 70, 32, dtype="d"), normal(*other, dtype="d", seed=1)
    losses, scale = np.exp(y) * (y - x), x.size if reduction == "mean" else 1

    def divergence(x, y):
        return F.kl_div(x, y, reduction=reduction, log_target=True)

    assert_allclose(divergence(x, y), losses.mean() if reduction == "mean" else losses)
    axes = tuple(axis for axis, size in enumerate((1,) * (3 - y.ndim) + other) if size == 1)
    assert_allclose(gradients(divergence, x, y)[1], (losses + np.exp(y)).sum(axes).reshape(other) / scale)
    assert_allclose(F.pairwise_distance(x, y, eps=0), np.linalg.norm(x - y, axis=-1))


@pytest.mark.parametrize("length", [3, 4, 8, 12, 16, 40, 64, 1024, 2048])
@pytest.mark.parametrize("rows", [1, 3, 301])
def test_a_row_that_repeats_across_blocks(length, rows):
    x, y = normal(rows, length), normal(length, seed=1)
    assert_array_equal(
        F.hinge_embedding_loss(y, np.ones_like(x), reduction="none"), np.broadcast_to(y, x.shape)
    )
    assert_array_equal(F.cosine_similarity(x, y), F.cosine_similarity(x, np.tile(y, (rows, 1))))


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "i2", "i4", "i8", ">i8", "u8", "f2", "f8", ">f8"])
def test_other_arguments_take_the_dtype_of_the_first(dtype):
    x, labels = normal(1500), normal(1500, seed=1) > 0
    assert_array_equal(F.mse_loss(x, labels.astype(dtype)), F.mse_loss(x, labels.astype("f")), strict=True)


def test_no_result_depends_on_the_thread_count(threads):
    x, y, z = (normal(2347, 129, seed=seed) for seed in range(3))

    def results():
        slopes = gradients(F.prelu, x, y[0])[1]
        return [F.smooth_l1_loss(x, y), F.triplet_margin_loss(x, y, z), F.l1_loss(x.astype("d"), y), slopes]

    threads(1)
    alone = results()
    for count in (2, 3, 7):
        threads(count)
        for found, expected in zip(results(), alone, strict=True):
            assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize(
    "operation", [lambda x, y: F.l1_loss(x, y, reduction="none"), F.pairwise_distance, F.mse_loss]
)
def test_an_input_large_enough_to_be_prefetched_gives_the_results_of_its_parts(operation):
    x, y = normal(2, 4099, 131, dtype="d"), normal(2, 4099, 131, dtype="d", seed=1)  # just over 8 MB
    whole, parts = operation(x, y), np.stack(list(map(operation, x, y)))
    if whole.ndim:
        assert_array_equal(whole, parts)
    else:
        assert_allclose(whole, parts.mean(), 1e-14)


def test_long_sums_stay_accurate():
    tenths, zeros = (np.broadcast_to(np.float32(value), 41_943_040) for value in (0.1, 0))
    assert F.l1_loss(tenths, zeros) == pytest.approx(0.1, rel=1e-6)
    row = slice(4_000_000)
    assert F.pairwise_distance(tenths[row], zeros[row], p=1, eps=0) == pytest.approx(400_000, rel=3e-6)


def test_a_reduced_loss_allocates_nothing_that_grows_with_its_input():
    script = """
import resource, numpy as np
from penlight.nn import functional as F
def run(rows):
    x, y = np.broadcast_to(np.float32(0.25), (rows, 128)), np.broadcast_to(np.ones(128, ">f8"), (rows, 128))
    F.binary_cross_entropy(x, y, y[0]), F.triplet_margin_loss(x, y, x)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
small = run(1024)
print(run(262144) / small)
"""
    growth = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert float(growth) < 1.05


def test_calls_keep_no_references():
    x, tensor = normal(64), penlight.ones(64)
    watched = (x, tensor, tensor._data)
    before = list(map(sys.getrefcount, watched))
    for _ in range(50):
        F.selu(x), F.selu(x, inplace=True), F.mse_loss(tensor, x), F.mse_loss(x, x.astype("d"))
        with pytest.raises(RuntimeError):
            F.binary_cross_entropy(x, tensor)
    assert list(map(sys.getrefcount, watched)) == before


@pytest.mark.parametrize("seed", range(8))
def test_random_mixes_of_layout_and_broadcasting(seed):
    random = np.random.default_rng(seed)

    def operand(shape):
        shape = [size if random.random() < 0.75 else 1 for size in shape][random.integers(2) :]
        order = random.permutation(len(shape)) if random.random() < 0.5 else np.arange(len(shape))
        array = random.standard_normal([shape[axis] for axis in order]).transpose(np.argsort(order))
        return (
            LAYOUTS[random.choice(["strided", "sliced", "reversed"])](array)
            if random.random() < 0.3
            else array
        )

    for _ in range(25):
        shape = random.choice([0, 1, 2, 3, 5, 8, 32, 40], random.integers(2, 5), p=[0.02, *[0.14] * 7])
        x, y = operand(shape), operand(shape)
        whole = [array.copy() for array in np.broadcast_arrays(x, y)]
        dim = int(random.integers(whole[0].ndim))
        for function in (
            lambda x, y: F.kl_div(x, y, reduction="none", log_target=True),
            lambda x, y: F.kl_div(x, y, reduction="sum", log_target=True),
            lambda x, y, dim=dim: F.cosine_similarity(x, y, dim),
        ):
            assert_allclose(function(x, y), function(*whole), rtol=1e-11, strict=True)
            for found, full in zip(gradients(function, x, y), gradients(function, *whole), strict=True):
                summed = penlight.from_numpy(full).sum_to_size(found.shape).numpy()
                assert_allclose(found, summed, rtol=1e-10, atol=1e-10)
