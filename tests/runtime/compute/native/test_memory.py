import numpy as np
import pytest

from pagebind_runtime.compute._native import spare_bytes
from pagebind_runtime.compute.kernels import dense, empty

MIB = 2**20


@pytest.mark.parametrize("shape", [(), (0, 3), (5,), (300, 400)])
def test_empty_is_an_ordinary_array(shape):
    array = empty(shape, np.float32)
    assert (array.shape, array.dtype, array.base) == (shape, np.float32, None)
    assert array.flags.carray


def test_a_large_array_can_be_resized():
    array = empty(100_000, np.int64)
    array[:] = np.arange(100_000)
    for size in (300_000, 10):
        array.resize(size, refcheck=False)
        assert array[:10].tolist() == list(range(10))


@pytest.mark.parametrize(
    ("shape", "error"), [((-1,), ValueError), ((2**40,) * 2, ValueError), ((2**58,), MemoryError)]
)
def test_impossible_shapes_raise_as_in_numpy(shape, error):
    with pytest.raises(error):
        empty(shape, np.float32)


def test_dense_copies_only_when_it_must():
    array = np.arange(6.0).reshape(2, 3)
    assert dense(array) is array
    assert dense(array, np.float64) is array
    for odd in (array.T, array.astype(">f8"), np.broadcast_to(array[0], (2, 3))):
        assert dense(odd).flags.carray
        np.testing.assert_array_equal(dense(odd), odd.astype(float), strict=True)
    assert dense(array, np.float32).dtype == np.float32


@pytest.mark.memory
@pytest.mark.parametrize("size", [MIB, 40 * MIB])
def test_a_block_is_reused_only_after_its_last_view_is_gone(size):
    view = empty(size, np.uint8)[:]
    address = view.ctypes.data
    other = empty(size, np.uint8)
    assert other.ctypes.data != address
    del view
    assert empty(size, np.uint8).ctypes.data == address


@pytest.mark.memory
def test_spare_blocks_are_bounded():
    arrays = [empty(100 * MIB, np.uint8) for _ in range(8)]
    del arrays
    assert 100 * MIB <= spare_bytes() <= 512 * MIB
