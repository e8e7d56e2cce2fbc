import numpy as np
import pytest

import penlight as pl
from penlight import nn

X = np.array([-1.0, 0.25, 2.0], np.float32)


def test_sequential_nests_and_takes_either_face():
    inner, outer = pl.SequentialImpl(), pl.SequentialImpl()
    inner.push_back(pl.ThresholdImpl(0.5, -2.0))
    outer.push_back("inner", inner)
    outer.push_back(pl.AnyModule(nn.PReLU()))
    assert outer.forward(input=X).tolist() == [-0.5, -0.5, 2.0]
    assert isinstance(outer.forward(X), np.ndarray)
    assert list(outer.named_children().keys()) == ["inner", "1"]
    assert outer.get(0) is outer.begin().get().ptr() is inner
    assert str(outer).startswith("torch::nn::Sequential(\n  (inner): torch::nn::Sequential(\n    (0): torch")
    assert outer.clone().size() == 2


def test_sequential_refusals():
    with pytest.raises(RuntimeError, match="empty Sequential"):
        pl.SequentialImpl().forward(X)
    with pytest.raises(IndexError):
        pl.SequentialImpl().get(0)
    with pytest.raises(RuntimeError, match="not a T_TensorTensor_T"):
        pl.SequentialImpl({"a": pl.SELUImpl()}).forwardT_TensorTensor_T(X)


def test_any_module():
    assert pl.AnyModule().is_empty()
    with pytest.raises(RuntimeError, match="empty"):
        pl.AnyModule().forward(X)
    module = pl.AnyModule(pl.ReLUImpl())
    value = module.any_forward(X)
    assert (value.getTensor().tolist(), value.try_getASMoutput()) == ([0.0, 0.25, 2.0], None)
    assert module.clone().ptr() is not module.ptr()


def test_module_list_renumbers():
    modules, first, second = pl.ModuleListImpl(), pl.SELUImpl(), pl.PReLUImpl()
    modules.push_back(second)
    modules.insert(0, first)
    assert list(modules) == [first, second]
    assert list(modules.named_parameters().keys()) == ["1.weight"]


def test_module_dict():
    first, second = pl.SELUImpl(), pl.ReLUImpl()
    modules = pl.ModuleDictImpl(pl.StringSharedModuleVector(["a", "b"], [first, first]))
    modules.update({"b": second})
    assert (list(modules.keys()), modules.get("b"), modules.pop("a")) == (["a", "b"], second, first)
    with pytest.raises(RuntimeError, match="dot"):
        modules.update({"c": first, "d.e": first})
    assert modules.size() == 1


def test_parameter_containers():
    listed, keyed = pl.ParameterListImpl(), pl.ParameterDictImpl({"a": pl.ones(2, requires_grad=True)})
    listed.append(pl.zeros(2, 3))
    listed.append(keyed.named_parameters().get(0))
    assert [tensor.requires_grad for tensor in listed] == [False, True]
    assert listed.at(1) is keyed.get("a")
    assert "(0): Parameter containing: [Float of size [2, 3]]" in str(listed)
    keyed.pop("a")
    assert keyed.empty()
