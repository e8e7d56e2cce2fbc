"""The pages' face over the real libtorch. `verify` compares its numbers; these test the bridge itself."""

import copy
import gc
import io
import pickle

import numpy as np
import pytest


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def printed(module):
    stream = io.StringIO()
    module.pretty_print(stream)
    return stream.getvalue()


def load_into(reference, module, torch):
    state = {name: torch.tensor(tensor.detach().numpy()) for name, tensor in module.named_parameters()}
    assert not reference.load_state_dict(state, strict=False).unexpected_keys
    return reference


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours.detach().numpy(), theirs.detach().numpy(), rtol=1e-5, atol=1e-6)


def test_every_module_of_the_pages_is_bound(lt, root):
    names = {path.stem for path in (root / "specs/pytorch/pages").rglob("*Impl.txt")}
    assert len(names) == 130 and names <= set(dir(lt))


def test_defaults_come_from_libtorch(lt):
    options = lt.TripletMarginLossOptions()
    assert (options.margin().get(), options.eps().get(), options.reduction().index()) == (1, 1e-6, 1)
    assert list(lt.MaxPool2dOptions((2, 3)).stride()) == [2, 3]
    assert lt.HardshrinkOptions().lambda_(2).lambda_().get() == 2
    assert lt.SELUOptions(3).position(2).inplace().get() is False
    assert lt.ThresholdOptions(1, 2).inplace(True).value().get() == 2


def test_options_are_live_and_printed_by_libtorch(lt):
    module = lt.ThresholdImpl(0.5, -2.0)
    module.options().value().put(7)
    assert printed(module) == "torch::nn::Threshold(threshold=0.5, value=7)"
    assert module.forward(np.array([0.0, 1.0])).tolist() == [7, 1]
    shrink = lt.HardshrinkImpl(lt.HardshrinkOptions().lambda_(2))
    assert shrink.forward(np.array([1.0, 3.0])).tolist() == [0, 3]


@pytest.mark.parametrize(("padding", "size"), [("same", 5), ("valid", 3), ((2, 2), 7)])
def test_variants(lt, padding, size):
    module = lt.Conv2dImpl(lt.Conv2dOptions(1, 2, 3).padding(padding))
    assert module.forward(normal(1, 1, 5, 5)).shape == (1, 2, size, size)


def test_what_moved_since_the_pages(lt):
    assert lt.SmoothL1LossOptions().beta().get() == 1
    assert lt.SmoothL1LossImpl(lt.SmoothL1LossOptions().beta(4)).forward(np.array([2.0]), np.zeros(1)) == 0.5
    assert not hasattr(lt.UnflattenOptions, "dimname")
    assert lt.BatchNormFuncOptions().momentum().get() == 0.1
    pool = lt.FractionalMaxPool2dImpl(lt.FractionalMaxPool2dOptions(2).output_ratio((0.5, 0.25)))
    assert pool.forward(normal(1, 1, 8, 8)).shape == (1, 1, 4, 2)


def test_gradients_reach_inputs_and_parameters(lt, torch):
    module = lt.LSTMImpl(3, 4)
    reference = load_into(torch.nn.LSTM(3, 4), module, torch)
    ours, theirs = (
        lt.tensor(normal(5, 2, 3), requires_grad=True),
        torch.tensor(normal(5, 2, 3), requires_grad=True),
    )
    for model, x in ((module, ours), (reference, theirs)):
        output, (_, cell) = model(x * 2)
        (output.sum() + (cell * cell).sum()).backward()
    assert_close(ours.grad, theirs.grad)
    for name, parameter in module.named_parameters():
        assert_close(parameter.grad, reference.get_parameter(name).grad)


def test_packed_sequences(lt, torch):
    module = lt.GRUImpl(3, 4)
    reference = load_into(torch.nn.GRU(3, 4), module, torch)
    packed, _ = module.forward_with_packed_input(
        lt.PackedSequence(lt.tensor(normal(5, 3)), lt.tensor([2, 2, 1]))
    )
    expected, _ = reference(
        torch.nn.utils.rnn.PackedSequence(torch.tensor(normal(5, 3)), torch.tensor([2, 2, 1]))
    )
    assert_close(packed.data(), expected.data)


def test_parameters_and_buffers_share_memory_with_libtorch(lt):
    linear, norm = (
        lt.LinearImpl(lt.LinearOptions(2, 1).bias(False)),
        lt.BatchNorm1dImpl(lt.BatchNormOptions(2)),
    )
    linear.weight().detach().numpy()[...] = [[1, 10]]
    assert linear.forward(np.array([[2, 3]], np.float32)).tolist() == [[32]]
    linear.bias(lt.tensor([100.0]))
    linear.weight(lt.tensor([[2.0, 0.0]]))
    assert linear.forward(np.array([[2, 3]], np.float32)).tolist() == [[104]]
    norm.forward(np.array([[0, 10], [2, 30]], np.float32))
    norm.eval()
    norm.forward(normal(4, 2))
    np.testing.assert_allclose(norm.running_mean().numpy(), [0.1, 2])


def test_casts_reach_tensors_that_options_hold(lt):
    loss = lt.BCELossImpl(lt.BCELossOptions().weight(lt.tensor([1.0, 3.0])).reduction("none"))
    loss.to(lt.float64)
    loss.options().reduction(lt.kSum)
    result = loss.forward(np.full(2, 0.5), np.ones(2))
    assert (result.dtype, result) == (np.float64, pytest.approx(4 * np.log(2)))


def test_in_place_modules_change_their_input(lt):
    relu, array = lt.ReLUImpl(lt.ReLUOptions(True)), np.array([-1.0, 9, 2, 9])
    relu.forward(array[::2])
    assert array.tolist() == [0, 9, 2, 9]
    leaf = lt.tensor([-1.0, 2.0], requires_grad=True)
    doubled = leaf * 2
    assert relu.forward(doubled) is doubled
    doubled.sum().backward()
    assert leaf.grad.tolist() == [0, 2]
    with pytest.raises(RuntimeError, match="leaf"):
        relu.forward(leaf)


def test_default_arguments_and_structs(lt):
    x, mask = normal(3, 1, 4), np.triu(np.full((3, 3), -np.inf, np.float32), 1)
    _, weights = lt.MultiheadAttentionImpl(4, 2).forward(x, x, x, attn_mask=mask)
    assert weights[0, 0].tolist() == [1, 0, 0]
    assert (
        lt.ConvTranspose1dImpl(lt.ConvTranspose1dOptions(1, 1, 3).stride(2))
        .forward(normal(1, 1, 2), [6])
        .shape[2]
        == 6
    )
    assert lt.TransformerImpl.generate_square_subsequent_mask(3).tolist() == mask.tolist()
    result = lt.AdaptiveLogSoftmaxWithLossImpl(8, 6, [2]).forward(normal(3, 8), np.array([0, 3, 5]))
    assert result.loss() == pytest.approx(-result.output().mean())


def test_sizes_may_be_given_as_varargs(lt):
    module, model = lt.ConvTranspose2dImpl(lt.ConvTranspose2dOptions(1, 1, 3).stride(2)), lt.SequentialImpl()
    model.push_back(module)
    assert module.forward(normal(1, 1, 2, 2), 6, 5).shape == (1, 1, 6, 5)
    assert model.forward(normal(1, 1, 2, 2), 5, 6).shape == (1, 1, 5, 6)


def test_callables_are_differentiated(lt, torch):
    def distance(a, b):
        return ((a - b) ** 2).sum(-1)

    module = lt.TripletMarginWithDistanceLossImpl(
        lt.TripletMarginWithDistanceLossOptions().distance_function(distance)
    )
    reference = torch.nn.TripletMarginWithDistanceLoss(distance_function=distance)
    ours, theirs = (
        [library.tensor(rows, requires_grad=True) for rows in normal(3, 6, 4)] for library in (lt, torch)
    )
    module(*ours).backward()
    reference(*theirs).backward()
    for tensor, expected in zip(ours, theirs, strict=True):
        assert_close(tensor.grad, expected.grad)


def test_an_error_in_a_callable_comes_out_as_it_is(lt):
    options = lt.TransformerEncoderLayerOptions(4, 2).dim_feedforward(4).activation(lambda x: {}["missing"])
    with pytest.raises(KeyError, match="missing"):
        lt.TransformerEncoderLayerImpl(options).forward(normal(2, 1, 4))


def test_children_are_mirrored(lt, torch):
    layer = lt.TransformerEncoderLayerOptions(4, 2).dim_feedforward(8)
    module = lt.TransformerEncoderImpl(lt.TransformerEncoderOptions(layer, 2).norm(lt.LayerNormImpl([4])))
    module.eval()
    module.named_parameters().get("layers.1.linear2.bias").detach().numpy()[0] = 5
    reference = torch.nn.TransformerEncoder(
        torch.nn.TransformerEncoderLayer(4, 2, 8), 2, torch.nn.LayerNorm(4), enable_nested_tensor=False
    )
    expected = load_into(reference, module, torch).eval()(torch.tensor(normal(3, 2, 4)))
    assert_close(module.forward(lt.tensor(normal(3, 2, 4))), expected)
    assert_close(module.clone().forward(lt.tensor(normal(3, 2, 4))), expected)
    module.unregister_module("layers")
    with pytest.raises(NotImplementedError, match="layers"):
        module.forward(normal(3, 2, 4))


def test_containers(lt):
    model, linear = lt.SequentialImpl(), lt.LinearImpl(2, 3)
    model.push_back(linear)
    model.push_back("act", lt.TanhImpl())
    np.testing.assert_allclose(model.forward(normal(4, 2)), np.tanh(linear.forward(normal(4, 2))), rtol=1e-6)
    model.forward(lt.ones(4, 2)).sum().backward()
    assert linear.weight().grad.shape == (3, 2)
    outer = lt.SequentialImpl()
    outer.push_back(model)
    with pytest.raises(NotImplementedError, match="cannot hold a torch::nn::SequentialImpl"):
        outer.forward(normal(4, 2))
    parameters = lt.ParameterListImpl()
    parameters.append(lt.ones(2))
    assert "[Float of size [2]]" in printed(parameters)


@pytest.mark.parametrize("duplicate", [lambda module: module.clone(), copy.deepcopy])
def test_a_copy_is_independent(lt, duplicate):
    module = lt.LinearImpl(2, 2)
    module.to(lt.float64)
    twin, before = duplicate(module), module.forward(normal(1, 2))
    module.weight().detach().numpy()[...] = 0
    assert twin.forward(normal(1, 2)).tolist() == before.tolist() != module.forward(normal(1, 2)).tolist()


def test_reset_may_be_repeated_and_follows_the_options(lt):
    module = lt.LinearImpl(2, 2)
    options = module.options()
    for width in (3, 4):
        options.out_features(width)
        module.reset()
        assert module.forward(normal(1, 2)).shape == (1, width) and len(module.parameters()) == 2


def test_randomness_follows_manual_seed_and_leaves_torch_alone(lt, torch):
    def draw():
        lt.manual_seed(1)
        return lt.DropoutImpl(0.5).forward(np.ones(64)).tolist()

    state = torch.get_rng_state()
    assert draw() == draw() != lt.DropoutImpl(0.5).forward(np.ones(64)).tolist()
    assert torch.equal(state, torch.get_rng_state())


def test_exceptions_and_warnings_become_pythons(lt):
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        lt.LinearImpl(2, 2).forward(normal(1, 3))
    with pytest.raises(IndexError, match="out of range"):
        lt.EmbeddingImpl(2, 2).forward(np.array([5]))
    with pytest.warns(UserWarning, match="target size"):
        lt.MSELossImpl().forward(normal(2, 1), normal(2))
    with pytest.raises(TypeError, match="OutputArchive"):
        pickle.dumps(lt.ReLUImpl())


def test_borrowed_memory_lives_as_long_as_libtorch_needs_it(lt):
    library = lt.LinearImpl._library

    def loans():
        gc.collect()
        lt.ReLUOptions()  # any call collects what C++ has returned
        return len(library._lent)

    before = loans()
    x, module = lt.ones(1, 2, requires_grad=True), lt.LinearImpl(2, 1)
    output, weight = module.forward(x), module.weight().tolist()
    del module
    assert loans() > before
    output.sum().backward()
    assert x.grad.tolist() == weight
    del output
    assert loans() == before
