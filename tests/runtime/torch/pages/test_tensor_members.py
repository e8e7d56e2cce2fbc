"""Tensor as a JavaCPP program spells it."""

import pytest

import penlight as pl
from penlight import LongOptional, Scalar, Slice, TensorIndex, TensorIndexVector, TensorOptions


def matrix():
    return pl.arange(Scalar(6), TensorOptions(pl.kFloat)).reshape(2, 3)


def test_a_scalar_and_a_positional_alpha():
    assert matrix().add(Scalar(1)).sum().item_float() == 21
    assert matrix().add(Scalar(1), Scalar(2)).get(0).tolist() == [2, 3, 4]
    assert pl.sub(matrix(), matrix(), Scalar(2)).get(1).tolist() == [-3, -4, -5]


def test_sizes_and_strides():
    sizes = matrix().t().sizes()
    assert (sizes.size(), sizes.get(0), list(matrix().t().strides())) == (2, 3, [1, 3])


def test_a_data_pointer_shares_the_memory_and_keeps_it_alive():
    row = matrix().get(1)
    pointer = row.data_ptr_float()
    pointer.put(1, 9.0)
    assert row.tolist() == [3, 9, 5]
    del row
    assert pointer.get(2) == 5
    with pytest.raises(RuntimeError, match="expected a tensor of int64"):
        matrix().data_ptr_long()


def test_options_make_a_tensor():
    made = pl.zeros([2], TensorOptions().dtype(pl.kDouble).requires_grad(True))
    assert (made.scalar_type(), made.requires_grad) == (pl.kDouble, True)
    assert pl.ones([1], made.options()).dtype is pl.float64


def test_indexing():
    index = TensorIndexVector(TensorIndex(1), TensorIndex(Slice(LongOptional(1))))
    assert matrix().index(index).tolist() == [4, 5]


def test_an_item_that_does_not_fit_is_refused():
    with pytest.raises(RuntimeError, match="overflow"):
        pl.tensor(300).item_byte()


def test_the_report_gives_a_reason_for_what_is_left_out(root):
    report = (root / "generated/penlight/REPORT.md").read_text()
    assert "`to_sparse`" in report
    with pytest.raises(AttributeError, match=r"docs/limits\.md"):
        matrix().to_sparse()
