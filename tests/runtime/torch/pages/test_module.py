import copy
import io
import pickle

import numpy as np
import pytest

import penlight as pl
from penlight import nn

X = np.array([-1.0, 0.25, 2.0], np.float32)


class Net(pl.Module):
    def __init__(self):
        self.scale = self.register_parameter("scale", pl.full((3,), 2.0))
        self.register_buffer("count", pl.zeros(1))
        self.cut = self.register_module("cut", pl.ThresholdImpl(0.5, -2.0))
        self.act = self.register_module("act", nn.PReLU())

    def forward(self, x):
        assert isinstance(x, pl.Tensor)
        return self.act(self.cut.forward(x)) * self.scale


def printed(module):
    stream = io.StringIO()
    module.pretty_print(stream)
    return stream.getvalue()


def test_a_subclass_mixes_both_faces():
    net = Net()
    assert net.forward(X).tolist() == [-1.0, -1.0, 4.0]
    net(pl.tensor(X)).sum().backward()
    assert net.scale.grad.tolist() == [-0.5, -0.5, 2.0]
    assert list(net.named_parameters().keys()) == ["scale", "act.weight"]
    assert net.parameters(False).size() == net.buffers().size() == 1
    assert list(net.named_modules("net").keys()) == ["net", "net.cut", "net.act"]
    assert list(net.modules(False)) == list(net.children()) == [net.cut, net.act]
    assert net.eval() is None
    assert not (net.is_training() or net.cut.is_training() or net.act.training)
    net.zero_grad()
    assert net.scale.grad is None


def test_an_nn_module_holds_an_impl():
    model = nn.Sequential(pl.PReLUImpl(), nn.ReLU()).double().eval()
    assert list(model.state_dict()) == ["0.weight"]
    assert (model(X).dtype, model[0].is_training()) == (np.float64, False)


def test_options_are_copied_in_and_live_afterwards():
    options = pl.ThresholdOptions(0.5, -2.0)
    module = pl.ThresholdImpl(options)
    options.value(9)
    assert module.forward(X).tolist() == [-2.0, -2.0, 2.0]
    value = module.options().value()
    value.put(7)
    assert module.forward(X).tolist() == [7.0, 7.0, 2.0]
    assert module.options(options) is module
    assert value.get() == 9.0


def test_a_weight_option_is_also_a_buffer():
    loss, half = pl.BCELossImpl(), np.full(2, 0.5, np.float32)
    plain = loss.forward(half, half)
    loss.options().weight().put([2.0, 2.0])
    for _ in range(2):
        assert list(loss.named_buffers().keys()) == ["weight"]
        assert loss.forward(half, half) == pytest.approx(2 * plain)
        loss.reset()
    loss.to(pl.kDouble, False)
    assert loss.options().weight().dtype is pl.float64
    twin = loss.clone()
    twin.options().weight(None)
    assert (twin.buffers().size(), loss.buffers().size()) == (0, 1)


def test_reset_keeps_the_dtype():
    module = pl.PReLUImpl()
    module.to(pl.kDouble)
    module.options().num_parameters(3).init(0.5)
    module.reset()
    assert (module.weight().tolist(), module.weight().dtype) == ([0.5] * 3, pl.float64)


def test_data_members():
    first, second = pl.LinearImpl(2, 1), pl.LinearImpl(pl.LinearOptions(2, 1).bias(False))
    assert not second.bias().defined()
    assert second.weight(first.weight()).weight() is first.parameters().get(0)
    first.weight().put(pl.tensor([[1.0, 2.0]]))
    assert second.forward(np.ones(2)).tolist() == [3.0]
    assert first.bias(np.zeros(1, np.float32)).named_parameters().get("bias").requires_grad


def test_arrays_convert_inside_the_pages_tuples():
    class Swap(pl.Module):
        def forward(self, pair):
            assert isinstance(pair.get0(), pl.Tensor)
            return pl.T_TensorTensor_T(pair.get1() + 1, pair.get0())

    assert [type(part) for part in Swap()(pl.T_TensorTensor_T(X, X))] == [np.ndarray, np.ndarray]


def test_casts():
    module = pl.ThresholdImpl(0.5, -2.0)
    base = pl.Module(module)
    assert printed(base) == "torch::nn::Threshold(threshold=0.5, value=-2)"
    assert base.name() == "torch::nn::ThresholdImpl"
    assert isinstance(base.clone(), pl.ThresholdImpl)
    alias = pl.ThresholdImpl(base)
    alias.eval()
    assert alias.equals(module)
    assert not module.is_training()
    assert pl.SELUImpl(base).isNull()
    assert pl.SELUImpl(nn.SELU()).isNull()
    with pytest.raises(RuntimeError, match="null"):
        pl.SELUImpl(base).forward(X)
    alias.close()
    for use in (lambda: module.forward(X), module.parameters, module.options, base.name, module.reset):
        with pytest.raises(RuntimeError, match="closed"):
            use()


def test_an_array_of_modules():
    modules = pl.Module(2)
    modules.position(1).eval()
    assert [modules.position(0).getPointer(i).is_training() for i in range(2)] == [True, False]
    with pytest.raises(IndexError):
        modules.position(2).is_training()


@pytest.mark.parametrize("release", [pl.Module.close, pl.Module.setNull, lambda m: pl.Pointer(m).close()])
def test_a_parent_keeps_a_child_that_is_released(release):
    model, child = pl.SequentialImpl(), pl.ThresholdImpl(0.5, -2.0)
    model.push_back(child)
    release(child)
    assert child.isNull()
    assert model.forward(X).tolist() == [-2.0, -2.0, 2.0]


@pytest.mark.parametrize(("name", "cause"), [("", "empty"), ("a.b", "dot"), ("scale", "already defined")])
def test_names_are_checked(name, cause):
    with pytest.raises(RuntimeError, match=cause):
        Net().register_module(name, pl.SELUImpl())


def test_unregister_and_cycles():
    net = Net()
    with pytest.raises(RuntimeError, match="itself"):
        net.cut.register_module("up", net)
    net.unregister_module("cut")
    with pytest.raises(RuntimeError, match="No Module with name"):
        net.unregister_module("cut")


def test_apply_and_shift_left():
    net, names, modules = Net(), [], []
    net.apply(modules.append)
    net.apply(lambda name, _: names.append(name))
    assert (names, modules) == (["", "cut", "act"], [net, net.cut, net.act])
    assert net.shiftLeft(io.StringIO()).getvalue() == (
        "Net(\n  (cut): torch::nn::Threshold(threshold=0.5, value=-2)\n  (act): PReLU(num_parameters=1)\n)"
    )


@pytest.mark.parametrize(
    "duplicate", [pl.Module.clone, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_are_independent_and_keep_ties(duplicate):
    net = Net()
    net.register_parameter("tied", net.scale)
    twin = duplicate(net)
    twin.cut.options().value(0)
    assert twin.parameters().size() == 2
    assert twin.parameters().get(0) is twin.scale is not net.scale
    assert (twin.forward(X).tolist(), net.forward(X).tolist()) == ([0.0, 0.0, 4.0], [-1.0, -1.0, 4.0])


def test_archives(tmp_path):
    net, path = Net(), tmp_path / "net.pt"
    net.scale.data.fill_(5)
    archive = pl.OutputArchive()
    net.save(archive)
    net.scale.data.fill_(6)
    archive.save_to(path)
    assert set(pl.load(path)) == {"scale", "count", "act.weight"}
    loaded, nested, weight = pl.InputArchive(), pl.InputArchive(), pl.Tensor()
    loaded.load_from(str(path))
    net.load(loaded)
    assert net.scale.tolist() == [5.0] * 3
    loaded.read("act", nested)
    assert nested.try_read("weight", weight)
    assert weight.tolist() == [0.25]
    with pytest.raises(RuntimeError, match="Missing"):
        pl.PReLUImpl().load(loaded)


def test_only_the_cpu():
    pl.SELUImpl().to(pl.Device("cpu"), False)
    with pytest.raises(Exception, match="only 'cpu'"):
        pl.SELUImpl().to(pl.Device(pl.kCUDA), pl.kFloat, False)


def test_free_functions_take_options():
    scores, labels = np.log([[0.5, 0.5], [0.25, 0.75]]), np.array([0, 0])
    options = pl.NLLLossOptions().reduction(pl.kSum).weight(np.array([2.0, 1.0]))
    assert pl.nll_loss(scores, labels) == pytest.approx(np.log(8) / 2)
    assert not isinstance(loss := pl.nll_loss(scores, labels, options), pl.Tensor)
    assert loss == pytest.approx(2 * np.log(8))
    assert pl.hardshrink(X, pl.HardshrinkOptions(1.5)).tolist() == [0.0, 0.0, 2.0]
    with pytest.raises(TypeError, match="NLLLossOptions"):
        pl.nll_loss(scores, labels, pl.SELUOptions())
