"""Modules whose pages differ most from torch.nn compute what their `nn` twins do."""

import pickle

import numpy as np
import pytest

import penlight as pl
from penlight import nn

ROWS = np.random.default_rng(0).normal(size=(3, 5, 2, 4)).astype(np.float32)


def twin(impl, module):
    module.load_state_dict({**impl.named_parameters(), **impl.named_buffers()})
    impl.eval()
    return module.eval()


def test_a_transformer_is_made_of_impls():
    options = pl.TransformerOptions(4, 2, 2, 1).dim_feedforward(8).activation(pl.kGELU)
    impl = pickle.loads(pickle.dumps(pl.TransformerImpl(options)))
    module = twin(impl, nn.Transformer(4, 2, 2, 1, 8, activation="gelu"))
    mask = pl.TransformerImpl.generate_square_subsequent_mask(5).numpy()
    got = impl.forward(ROWS[0], ROWS[1], pl.Tensor(), mask)
    np.testing.assert_array_equal(got, module(ROWS[0], ROWS[1], tgt_mask=mask))
    assert all(isinstance(child, pl.Module) for child in impl.modules())
    assert not pl.TransformerEncoderImpl(impl.encoder().ptr()).isNull()


def test_an_encoder_from_its_layer_s_options():
    layer = pl.TransformerEncoderLayerOptions(4, 2).dim_feedforward(8).activation(lambda x: x * x)
    options = pl.TransformerEncoderOptions(layer, 2)
    options.norm().put(pl.AnyModule(pl.LayerNormImpl([4])))
    impl = pl.TransformerEncoderImpl(options)
    nn_layer = nn.TransformerEncoderLayer(4, 2, 8, activation=lambda x: x * x)
    module = twin(impl, nn.TransformerEncoder(nn_layer, 2, nn.LayerNorm(4)))
    np.testing.assert_array_equal(impl.forward(ROWS[0]), module(ROWS[0]))


def test_lstm_state_and_both_options_objects():
    impl = pl.LSTMImpl(pl.LSTMOptions(4, 3).num_layers(2))
    module = twin(impl, nn.LSTM(4, 3, 2))
    _, state = impl.forward(ROWS[0])
    result = impl.forward(ROWS[1], pl.T_TensorTensor_TOptional(state))
    output, (_, cell) = module(ROWS[1], tuple(state))
    np.testing.assert_array_equal(result.get0(), output)
    np.testing.assert_array_equal(result.get1().get1(), cell)
    assert impl.options_base().mode() == pl.kLSTM
    impl.options_base().batch_first(True)
    assert impl.options().batch_first().get()
    assert impl.forward(ROWS[0]).get1().get0().shape == (2, 5, 3)


def test_packed_input():
    impl = pl.GRUImpl(4, 3)
    packed, state = impl.forward_with_packed_input(pl.pack_padded_sequence(ROWS[0], [2, 5], False, False))
    assert packed.batch_sizes().tolist() == [2, 2, 1, 1, 1]
    padded = pl.pad_packed_sequence(packed).get0()
    np.testing.assert_allclose(padded[:2, 0], impl.forward(ROWS[0]).get0()[:2, 0], atol=1e-6)
    np.testing.assert_array_equal(state[0, 0], padded[1, 0])


def test_a_struct_result():
    impl = pl.AdaptiveLogSoftmaxWithLossImpl(4, 6, pl.LongVector([3]))
    result = impl.forward(ROWS[0, :, 0], np.arange(5))
    assert result.loss() == pytest.approx(-result.output().mean())
    assert (list(impl.cutoffs()), impl.head_size()) == ([3, 6], 4)


def test_a_stride_follows_the_kernel_size():
    options = pl.MaxPool2dOptions(pl.LongPointer(2, 3))
    assert list(options.stride()) == [2, 3]
    options.stride().put(1, 1)
    values, indices = pl.MaxPool2dImpl(options).forward_with_indices(ROWS)
    assert values.shape == indices.shape == (3, 5, 1, 2)


def test_sizes_that_may_be_unset():
    options = pl.AdaptiveAvgPool2dOptions((None, 3))
    options.output_size().position(1).put(2)
    assert pl.AdaptiveAvgPool2dImpl(options).forward(ROWS).shape == (3, 5, 2, 2)


def test_a_convolution_keeps_its_detail_options():
    impl = pl.ConvTranspose2dImpl(pl.ConvTranspose2dOptions(5, 2, 3).stride(2))
    assert isinstance(impl.options(), pl.DetailConv2dOptions)
    assert impl.options().transposed().get()
    assert impl.forward(ROWS, 6, 10).shape == impl.forward(ROWS, output_size=[6, 10]).shape == (3, 2, 6, 10)
    same = pl.Conv2dImpl(input_channels=5, output_channels=2, kernel_size=3)
    same.options().padding().put(pl.kSame())
    assert same.forward(ROWS).shape == (3, 2, 2, 4)


def test_named_dimensions_are_refused():
    with pytest.raises(NotImplementedError, match="named dimensions"):
        pl.UnflattenImpl("C", [("H", 2), ("W", 2)])
