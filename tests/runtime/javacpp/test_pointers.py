import copy
import pickle

import numpy as np
import pytest

import penlight as pl


def test_position_moves_the_pointer_and_leaves_the_address():
    options = pl.TripletMarginLossOptions(3)
    address = options.address()
    assert options.position(2) is options
    assert (options.address(), options.position(), options.limit(), options.capacity()) == (address, 2, 3, 3)
    options.margin(7)
    assert [options.position(i).margin().get() for i in range(3)] == [1.0, 1.0, 7.0]


def test_get_pointer_is_an_alias_with_a_moved_address():
    options = pl.TripletMarginLossOptions(3)
    second = options.getPointer(1)
    assert (second.address(), second.capacity()) == (options.address() + options.sizeof(), 2)
    second.swap(True)
    assert options.position(1).swap().get() is True
    assert second.getPointer(-1).address() == options.address()


def test_scalar_fields_live_in_the_struct():
    options = pl.TripletMarginLossOptions().margin(3)
    assert options.eps().address() == options.address() + options.offsetof("eps")
    assert np.frombuffer(options.asByteBuffer(), np.float64, 3).tolist() == [3.0, 2.0, 1e-6]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda p: p.position(3),
        lambda p: p.position(-1),
        lambda p: p.position(2).margin(),
        lambda p: p.getPointer(3),
        lambda p: p.getPointer(2).margin(),
        lambda p: p.capacity(3),
        lambda p: p.limit(3),
        lambda p: p.margin().get(1),
        lambda p: p.margin().put(-1, 0.0),
        lambda p: p.margin().put([1.0, 2.0]),
        lambda p: p.margin().capacity(2),
        lambda p: p.put(pl.TripletMarginLossOptions(3)),
    ],
)
def test_out_of_range_raises(misuse):
    options = pl.TripletMarginLossOptions(2)
    with pytest.raises(IndexError):
        misuse(options)
    assert options.position(0).p().get() == 2.0


@pytest.mark.parametrize("cls", ["KLDivLossOptions", "LossReduction", "SELUImpl", "DoublePointer", "kSum"])
def test_cast_to_an_unrelated_type_raises(cls):
    with pytest.raises(TypeError):
        getattr(pl, cls)(pl.Pointer(pl.TripletMarginLossOptions()))


def test_cast_is_an_alias_and_closing_it_closes_the_owner():
    options = pl.TripletMarginLossOptions()
    margin, reduction = options.margin(), options.reduction()
    with pl.TripletMarginLossOptions(pl.Pointer(options)) as alias:
        alias.margin(4)
        assert alias.equals(options)
        assert margin.get() == 4.0
    assert options.isNull()
    assert options.address() == 0
    for use in (options.margin, margin.get, reduction.get1):
        with pytest.raises(RuntimeError, match="closed"):
            use()


def test_closing_a_field_reference_does_nothing():
    options = pl.TripletMarginLossOptions()
    margin = options.margin()
    margin.close()
    options.reduction().close()
    assert (margin.get(), options.reduction().index()) == (1.0, 1)


def test_a_reference_outlives_its_owner_s_name():
    assert pl.TripletMarginLossOptions().margin(5).margin().get() == 5.0


def test_set_null_leaves_aliases():
    options = pl.SELUOptions(True)
    alias = pl.SELUOptions(options)
    options.setNull()
    assert alias.inplace().get() is True
    assert pl.Pointer().isNull()
    with pytest.raises(RuntimeError, match="null"):
        options.inplace()


@pytest.mark.parametrize("byte", [0, 0xFF])
def test_raw_writes_cannot_reach_variants_or_tensors(byte):
    options = pl.CrossEntropyLossOptions().weight(np.ones(2)).reduction("sum")
    pl.BytePointer(options).fill(byte)
    assert options.ignore_index().get() == (-1 if byte else 0)
    assert options.reduction() == pl.kSum
    assert options.weight().tolist() == [1.0, 1.0]
    with pytest.raises(TypeError, match="no raw bytes"):
        options.reduction().zero()


def test_put_copies_values():
    source, target = pl.KLDivLossOptions("sum").log_target(True), pl.KLDivLossOptions()
    assert target.put(source) is target
    source.reduction("none")
    assert (target.reduction().index(), target.log_target().get()) == (2, True)
    with pytest.raises(TypeError, match="expected a KLDivLossOptions"):
        target.put(pl.SELUOptions())


@pytest.mark.parametrize(("size", "error"), [(-1, ValueError), (2**40, MemoryError), (2**70, ValueError)])
def test_impossible_sizes(size, error):
    with pytest.raises(error):
        pl.TripletMarginLossOptions(size)


def test_typed_pointers():
    assert list(pl.LongPointer(2)) == [0, 0]
    assert list(pl.LongPointer(3, 4)) == list(pl.LongPointer([3, 4])) == [3, 4]
    assert list(pl.DoublePointer(2).put(1, 0.5)) == [0.0, 0.5]
    assert pl.BytePointer("größe").getString() == "größe"
    with pytest.raises(TypeError, match="an integer"):
        pl.LongPointer(1).put(0.5)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_are_independent(duplicate):
    options = pl.CrossEntropyLossOptions(2).position(1).weight([1.0, 2.0]).ignore_index(3).reduction("sum")
    twin = duplicate(options)
    assert repr(twin) == repr(options)
    twin.ignore_index(4)
    assert (options.ignore_index().get(), twin.position(0).ignore_index().get()) == (3, -100)
    assert duplicate(pl.LossReduction(pl.kSum())) == "sum"
    assert list(duplicate(pl.LongPointer(3, 4))) == [3, 4]


def test_a_cast_counts_in_the_new_elements():
    longs = pl.LongPointer([1, 2, 3, 4]).limit(3).position(1)
    as_bytes = longs.getPointer(pl.BytePointer)
    assert (as_bytes.position(), as_bytes.limit(), as_bytes.capacity()) == (8, 24, 32)
    assert (as_bytes.address(), as_bytes.get()) == (longs.address(), 2)
    back = as_bytes.getPointer(pl.LongPointer, 1)
    assert (back.position(), back.limit(), back.capacity(), back.get()) == (1, 2, 3, 3)
    assert longs.getPointer(pl.IntPointer).capacity() == 8
    with pytest.raises(IndexError):
        as_bytes.get(24)
    longs.close()
    assert as_bytes.isNull()


def test_a_plain_pointer_counts_bytes():
    longs = pl.LongPointer([1, 2, 3, 4]).position(1)
    for plain in (pl.Pointer(), pl.Pointer(longs), pl.Pointer(pl.SELUOptions())):
        assert plain.sizeof() == 1
    assert pl.Pointer(longs).getPointer(1).address() == longs.address() + 1
    assert list(pl.LongPointer(pl.Pointer(longs))) == [2, 3, 4]
    scaled = longs.getPointer(pl.Pointer)
    assert (scaled.position(), scaled.capacity()) == (8, 32)
    assert list(scaled.getPointer(pl.LongPointer)) == [2, 3, 4]


def test_a_limit_of_zero_stands_for_one_element():
    longs = pl.LongPointer([1, 2, 3, 4])
    longs.limit(0).zero()
    assert longs.position(2).fill(0xFF).asBuffer().tolist() == [-1]
    assert list(longs.position(0).limit(4)) == [0, 2, -1, 4]
    assert list(pl.LongPointer(2).put(longs.position(1).limit(0))) == [2, 0]
    assert len(pl.LongPointer(0).zero().asByteBuffer()) == 0


def test_put_string_ends_the_text():
    text = pl.BytePointer("abcdef").putString("xy")
    assert text.limit(6).getString() == "xy"
