"""Tensors beside NumPy, DLPack and pickle."""

import copy
import math
import pickle

import numpy as np
import pytest

import penlight as pl
from pagebind_runtime.tensor import Parameter


def test_memory_is_shared_with_numpy():
    array = np.zeros((2, 3))[:, ::2]
    tensor = pl.from_numpy(array)
    tensor += 1
    tensor.numpy()[0, 0] = 5
    np.asarray(tensor)[1, 1] = 7
    pl.tensor(array).zero_()
    assert array.tolist() == [[5, 1], [1, 7]]


def test_memory_is_shared_with_pytorch_both_ways(torch):
    ours, theirs = pl.zeros(2, 3), torch.zeros(2, 3)
    torch.from_dlpack(ours.t()).add_(1)
    pl.from_dlpack(theirs).add_(2)
    assert (ours.sum().item(), theirs.sum().item()) == (6, 12)


def test_an_array_operand_takes_the_tensors_dtype_on_either_side():
    x, array = pl.ones(2, requires_grad=True), np.array([2.0, 3.0])
    results = [array * x, x - array, np.float64(2) * x, array @ x, x.maximum(array.astype(">f8"))]
    assert {result.dtype for result in results} == {pl.float32}
    results[0].sum().backward()
    assert x.grad.tolist() == [2, 3]


def test_functions_give_arrays_for_arrays():
    array = np.array([[1.0, 3.0], [4.0, 2.0]])
    values, indices = pl.max(array, 1)
    assert [type(result) for result in (values, indices, pl.cat([array, array]))] == [np.ndarray] * 3
    assert indices.tolist() == [1, 0]


def test_data_that_is_not_numbers_is_refused():
    for data in (["a"], [None]):
        with pytest.raises(TypeError, match="expected booleans, or numbers"):
            pl.tensor(data)


def test_what_we_lack_points_to_the_limits():
    with pytest.raises(AttributeError, match=r"'to_sparse'; docs/limits\.md"):
        pl.zeros(1).to_sparse()
    for attempt in (lambda: pl.zeros(1, device="cuda"), lambda: pl.zeros(1).to("mps"), pl.zeros(1).cuda):
        with pytest.raises(NotImplementedError, match=r"docs/limits\.md"):
            attempt()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_copies_keep_class_and_flags_but_no_gradient(duplicate):
    weight = Parameter(pl.ones(2))
    (weight * 3).sum().backward()
    first, second, dtype, shape = duplicate([weight, weight, weight.dtype, weight.shape])
    first.detach().zero_()
    assert first is second and type(first) is Parameter and dtype is pl.float32 and shape.numel() == 2
    assert (first.requires_grad, first.grad, weight.tolist()) == (True, None, [1, 1])
    with pytest.raises(RuntimeError, match="detach"):
        duplicate(weight * 2)


def test_a_tensor_from_read_only_buffers_is_writable():
    buffers = []
    data = pickle.dumps(pl.ones(3), 5, buffer_callback=buffers.append)
    assert pickle.loads(data, buffers=[bytes(each) for each in buffers]).add_(1).tolist() == [2, 2, 2]


def test_javacpp_items():
    x = pl.tensor([300.7], dtype=pl.float64)
    assert (x.item_double(), x.item_float()) == (300.7, float(np.float32(300.7)))
    assert (x.item_long(), x.item_int(), x.item_short(), x.item_bool()) == (300, 300, 300, True)
    assert (x.defined(), x.sizes(), x.scalar_type()) == (True, (1,), pl.float64)
    for narrow in (x.item_byte, x.item_char):
        with pytest.raises(RuntimeError, match="overflow"):
            narrow()


def test_the_default_dtype_and_print_options_can_change():
    pl.set_default_dtype(pl.float64)
    pl.set_printoptions(precision=2)
    try:
        assert (pl.arange(2) / 3).dtype == pl.tensor(1.0).dtype == pl.float64
        assert repr(Parameter(pl.tensor(1 / 3))) == "Parameter containing:\ntensor(0.33, requires_grad=True)"
    finally:
        pl.set_default_dtype(pl.float32)
        pl.set_printoptions(precision=4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_erf_is_accurate_everywhere(dtype):
    x = np.concatenate([np.linspace(-7, 7, 20_001), np.geomspace(1e-30, 1, 2000)]).astype(dtype)
    expected = [math.erf(value) for value in x.tolist()]
    np.testing.assert_allclose(pl.erf(x), expected, rtol=3 * np.finfo(dtype).eps)


def test_a_long_sum_across_rows_stays_accurate():
    np.testing.assert_allclose(pl.full((1_000_000, 2), 0.1).mean(0), 0.1, rtol=1e-6)


def test_from_dlpack_takes_a_capsule_and_can_copy():
    array = np.ones(2)
    shared, copied = pl.from_dlpack(array.__dlpack__()), pl.from_dlpack(array, copy=True, device="cpu")
    array += 1
    assert (shared.tolist(), copied.tolist()) == ([2, 2], [1, 1])


def test_a_list_takes_the_promotion_of_its_items_types():
    lists = [0.5, np.float64(1)], [np.float32(1), 0.5], [np.float16(1), 1], [np.int64(1), np.float32(1)]
    assert [pl.tensor(items).dtype for items in lists] == [pl.float64, pl.float32, pl.float16, pl.float32]


def test_an_array_of_uint8_is_a_mask_and_one_number_is_a_position():
    x = pl.tensor([10, 20, 30])
    assert (x[np.array([1, 0, 1], np.uint8)].tolist(), x[np.uint8(1)].tolist()) == ([10, 30], 20)
