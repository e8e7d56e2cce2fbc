"""Packed sequences, which `verify` does not derive, against PyTorch."""

import numpy as np
import pytest

import penlight
from penlight import nn
from penlight.nn.utils import rnn

LENGTHS = [2, 5, 1, 3, 5]
PADDED = np.random.default_rng(0).normal(size=(6, 5, 3))


def flattened(result):
    return (
        [leaf for item in result for leaf in flattened(item)]
        if isinstance(result, tuple | list)
        else [result]
    )


def assert_same(ours, theirs):
    for mine, expected in zip(flattened(ours), flattened(theirs), strict=True):
        np.testing.assert_allclose(
            mine.detach().numpy(), expected.detach().numpy(), rtol=1e-9, atol=1e-12, strict=True
        )


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize(
    ("name", "options"), [("RNN", {}), ("GRU", {}), ("LSTM", {}), ("LSTM", {"proj_size": 2})]
)
def test_packed_batches_give_pytorchs_outputs_states_and_gradients(torch, name, options, bidirectional):
    weights = getattr(torch.nn, name)(3, 4, 2, bidirectional=bidirectional, **options).double().state_dict()
    widths = [options.get("proj_size", 4), 4][: 1 + (name == "LSTM")]
    starts = [np.random.default_rng(width).normal(size=(2 + 2 * bidirectional, 5, width)) for width in widths]

    def run(library):
        layer = getattr(library.nn, name)(3, 4, 2, bidirectional=bidirectional, **options).double()
        layer.load_state_dict({key: library.tensor(value.numpy()) for key, value in weights.items()})
        x, *state = (library.tensor(array, requires_grad=True) for array in (PADDED, *starts))
        packed = library.nn.utils.rnn.pack_padded_sequence(x, LENGTHS, enforce_sorted=False)
        output, last = layer(packed, tuple(state) if name == "LSTM" else state[0])
        padded, lengths = library.nn.utils.rnn.pad_packed_sequence(output, batch_first=True, total_length=7)
        sum((part**2).sum() for part in flattened([padded, last])).backward()
        return padded, lengths, last, [leaf.grad for leaf in (x, *state, *layer.parameters())]

    assert_same(run(penlight), run(torch))


def test_lists_of_sequences_as_in_pytorch(torch):
    def run(library):
        tools = library.nn.utils.rnn
        sequences = [library.tensor(PADDED[:length, 0]) for length in (4, 2, 1)]
        packed = tools.pack_sequence(sequences)
        left = tools.pad_sequence(sequences, batch_first=True, padding_value=7, padding_side="left")
        return packed.data, packed.batch_sizes, left, tools.unpack_sequence(packed)

    assert_same(run(penlight), run(torch))


def test_packing_changes_nothing_for_a_sequence_and_arrays_stay_arrays():
    layer = nn.GRU(3, 4, bidirectional=True).double()
    output, last = layer(rnn.pack_padded_sequence(PADDED, LENGTHS, enforce_sorted=False))
    for column, sequence in enumerate(rnn.unpack_sequence(output)):
        alone, alone_last = layer(PADDED[: LENGTHS[column], column])
        assert type(sequence) is np.ndarray
        np.testing.assert_allclose(sequence, alone)
        np.testing.assert_allclose(last[:, column], alone_last)


@pytest.mark.parametrize(
    ("lengths", "cause"),
    [
        ([2, 5, 1, 3, 5], "must not rise"),
        ([7, 1, 1, 1, 1], "from 1 to 6"),
        ([1, 1, 1, 1, 0], "from 1 to 6"),
        ([1], "one number for each"),
    ],
)
def test_bad_lengths_are_refused(lengths, cause):
    with pytest.raises(RuntimeError, match=cause):
        rnn.pack_padded_sequence(PADDED, lengths)


def test_batch_sizes_that_do_not_fit_the_data_are_refused():
    with pytest.raises(RuntimeError, match="add up to the 5 rows"):
        nn.RNN(3, 4)(rnn.PackedSequence(PADDED[0], np.array([4, 4])))


def test_a_recurrent_layer_names_its_mode():
    layers = nn.RNN(2, 3), nn.RNN(2, 3, nonlinearity="relu"), nn.LSTM(2, 3), nn.GRU(2, 3)
    assert [layer.mode for layer in layers] == ["RNN_TANH", "RNN_RELU", "LSTM", "GRU"]
