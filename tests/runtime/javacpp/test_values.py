import numpy as np
import pytest

import penlight as pl


@pytest.mark.parametrize("spell", [pl.kSum, pl.kSum(), "sum", pl.LossReduction(pl.kSum())])
def test_every_spelling_of_a_tag(spell):
    assert isinstance(pl.TripletMarginLossOptions().reduction(spell).reduction().get2(), pl.kSum)
    assert pl.KLDivLossOptions(spell).reduction().index() == 2


def test_variant_getters():
    variant = pl.KLDivLossReduction()
    assert isinstance(variant.get0(), pl.kNone)
    assert variant.put(pl.kBatchMean()) is variant
    assert isinstance(pl.KLDivLossReduction.get1(container=variant), pl.kBatchMean)
    with pytest.raises(RuntimeError, match="holds kBatchMean"):
        variant.get0()
    with pytest.raises(TypeError):
        pl.LossReduction.get1(variant)
    assert isinstance(pl.KLDivLossOptions().reduction().get3(), pl.kMean)


@pytest.mark.parametrize("put", [pl.LossReduction, pl.LossReduction().put, pl.BCELossOptions().reduction])
@pytest.mark.parametrize("value", [pl.kBatchMean(), "batchmean"])
def test_variant_says_what_it_accepts(put, value):
    with pytest.raises(TypeError, match=r"kNone.*kMean.*kSum"):
        put(value)


def test_array_alternative_is_live_until_replaced():
    padding = pl.Conv2dPadding().put(2)
    sizes = padding.get0()
    sizes.put(1, 5)
    assert list(padding.get0()) == [2, 5]
    padding.put("same")
    with pytest.raises(RuntimeError, match="holds kSame"):
        sizes.put(0, 1)
    with pytest.raises(ValueError, match="sequence of 2"):
        padding.put((1, 2, 3))


def test_overloads_resolve_as_in_java():
    assert pl.SELUOptions(True).inplace().get() is True
    assert (pl.SELUOptions(1).capacity(), pl.SELUOptions(1).inplace().get()) == (1, False)
    assert pl.DropoutOptions(1).p().get() == 1.0
    assert pl.ThresholdOptions(value=2, threshold=1).value().get() == 2.0
    with pytest.raises(TypeError, match="long size"):
        pl.TripletMarginLossOptions(True)
    with pytest.raises(TypeError, match="value: expected a number, got 'x'"):
        pl.ThresholdOptions(1, "x")


@pytest.mark.parametrize(("field", "value"), [("swap", 1), ("margin", True), ("margin", "1"), ("p", None)])
def test_a_wrong_value_names_the_option(field, value):
    with pytest.raises(TypeError, match=f"TripletMarginLossOptions.{field}: expected"):
        getattr(pl.TripletMarginLossOptions(), field)(value)


def test_keyword_option():
    assert getattr(pl.HardshrinkOptions(lambda_=2), "lambda")().get() == 2.0


def test_optional_field():
    options = pl.EmbeddingOptions(4, 2)
    assert not options.max_norm().has_value()
    with pytest.raises(RuntimeError, match="empty"):
        options.max_norm().get()
    options.max_norm().put(2)
    assert options.max_norm().get() == 2.0
    assert options.padding_idx(pl.LongOptional(1)).padding_idx().get() == 1
    assert not options.max_norm(None).max_norm().has_value()


def test_tensor_field():
    options = pl.BCELossOptions()
    weight = options.weight()
    assert not weight.defined()
    weight.put(np.array([1.0, 2.0]))
    assert (options.weight() * 2).tolist() == [2.0, 4.0]
    assert not options.weight(pl.Tensor()).weight().defined()


def test_vector():
    assert list(pl.LongVector(2)) == [0, 0]
    vector = pl.LongVector(1, 2).push_back(3).put(0, 9)
    assert (vector.get(), vector.size(), vector[-1], str(vector)) == ([9, 2, 3], 3, 3, "[9, 2, 3]")
    vector.erase(vector.insert(vector.begin(), 7).increment())
    assert list(vector) == [7, 2, 3]
    with pytest.raises(IndexError):
        vector.get(-1)
    with pytest.raises(ValueError, match="another container"):
        vector.erase(pl.LongVector(1).begin())


def test_vector_field_is_live_and_copied_in():
    shape = pl.LongVector([3])
    options = pl.LayerNormOptions(shape)
    options.normalized_shape().push_back(4)
    assert (list(options.normalized_shape()), list(shape)) == ([3, 4], [3])


def test_tuple_and_struct_unpack():
    first, second = pl.ones(1), pl.zeros(1)
    output, (h, c) = pl.T_TensorT_TensorTensor_T_T(first, (first, second))
    assert (output is first, h is first, c is second) == (True, True, True)
    result = pl.ASMoutput(first, 2).loss(3)
    assert (result.output() is first, result.loss(), list(result)[1]) == (True, 3.0, 3.0)


def test_ordered_dict():
    tensors, one = pl.StringTensorDict("Weight"), pl.ones(1)
    assert tensors.insert("a", one) is one
    tensors.insert(pl.BytePointer("b"), pl.zeros(1))
    assert [key for key, _ in tensors] == list(dict(tensors)) == ["a", "b"]
    assert (tensors.get(1).key().getString(), tensors.find("c")) == ("b", None)
    assert tensors.pairs().second(0) is one
    cursor, steps = tensors.begin(), 0
    while not cursor.equals(tensors.end()):
        cursor, steps = cursor.increment(), steps + 1
    assert steps == 2
    with pytest.raises(RuntimeError, match="Weight 'a' already defined"):
        tensors.insert("a", one)
    with pytest.raises(KeyError):
        tensors.get("c")
