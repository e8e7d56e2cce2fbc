"""What every call gets from the dispatcher: the meta device, overrides, an observer, and second derivatives."""

import threading

import numpy as np
import pytest

import penlight as pl
from pagebind_runtime.tensor.dispatch.general import observing
from penlight import nn
from penlight.nn import functional as F


def test_the_meta_device_gives_shapes_and_holds_no_values():
    with pl.device("meta"):
        model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 30 * 30, 100_000))
        result = model(pl.empty(2, 3, 32, 32)).softmax(-1).sum(0, keepdim=True) + pl.arange(100_000)
    assert (result.device.type, result.shape, result.dtype) == ("meta", (1, 100_000), pl.float32)
    assert model[3].weight.is_meta
    with pytest.raises(RuntimeError, match="meta"):
        result.sum().item()
    assert pl.ones(1).is_cpu


def test_a_subclass_is_kept_and_sees_functions_methods_and_operators():
    seen = []

    class Logged(pl.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            seen.append(func)
            return super().__torch_function__(func, types, args, kwargs)

    x = pl.tensor([1.0, -2.0]).as_subclass(Logged)
    result = F.gelu(pl.cat([pl.ones(1), 2 * x]).abs())
    assert type(result) is Logged
    assert seen == [pl.Tensor.__rmul__, pl.cat, pl.Tensor.abs, F.gelu]


def test_an_object_that_is_no_tensor_can_take_a_call_over():
    class Zero:
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            return args[0] if func is pl.add else NotImplemented

    x = pl.ones(2)
    assert pl.add(x, Zero()) is x
    with pytest.raises(TypeError, match="no __torch_function__ of Zero implements mul"):
        pl.mul(x, Zero())


def test_an_observer_sees_each_outermost_call_of_its_own_thread():
    names = []

    def observer(operation, args, kwargs):
        names.append(operation.__name__)
        return operation(*args, **kwargs)

    x, layer = pl.ones(2, 3), nn.Linear(3, 3)
    with observing(observer):
        result = pl.logsumexp(layer(x) + 1, 1)
        other = threading.Thread(target=x.exp)
        other.start()
        other.join()
    assert names == ["linear", "__add__", "logsumexp"]
    assert pl.equal(result, pl.logsumexp(layer(x) + 1, 1))


@pytest.mark.parametrize("activation", [nn.Tanh, nn.GELU, nn.Softplus, nn.SiLU])
def test_the_gradient_of_a_gradient_penalty_is_its_derivative(activation):
    pl.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 5), activation(), nn.Linear(5, 1)).double()
    x, weight = pl.randn(4, 3, dtype=pl.float64, requires_grad=True), model[0].weight

    def penalty():
        (slope,) = pl.autograd.grad(model(x).sum(), x, create_graph=True)
        return ((slope.norm(2, dim=1) - 1) ** 2).mean()

    penalty().backward()
    step, ends = 1e-6 * pl.randn_like(weight), []
    for move in (step, -2 * step):
        weight.data += move
        ends.append(penalty().item())
    assert (weight.grad * step).sum().item() == pytest.approx((ends[0] - ends[1]) / 2, rel=1e-6)


def test_a_second_derivative_that_does_not_exist_raises():
    x = pl.randn(1, 1, 4, 4, requires_grad=True)
    with pytest.raises(NotImplementedError, match=r"docs/limits\.md"):
        pl.autograd.grad(nn.Conv2d(1, 1, 2)(x).square().sum(), x, create_graph=True)[0].sum().backward()


def test_threads_that_share_a_leaf_lose_no_update():
    leaf = pl.zeros(100_000, requires_grad=True)
    threads = [
        threading.Thread(target=lambda: [(leaf * 1).sum().backward() for _ in range(50)]) for _ in range(8)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert leaf.grad.unique().tolist() == [400]


def test_an_array_is_not_silently_rebound_by_an_operator_in_place():
    array = np.ones(2, np.float32)
    with pytest.raises(TypeError):
        array -= pl.ones(2)


@pytest.mark.parametrize("pad", [F.pad, pl.constant_pad_nd])
@pytest.mark.parametrize("amount", [2**62, 2**63 - 1])
def test_a_huge_pad_is_refused(pad, amount):
    with pytest.raises(RuntimeError):
        pad(pl.ones(2), (amount, amount))


@pytest.mark.parametrize("columns", [32, 264, 1000, 1032, 3000])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
def test_a_column_is_broadcast_over_rows_of_any_length(columns, dtype):
    x, column = np.arange(70.0 * columns).reshape(70, columns), np.arange(70, dtype=dtype)[:, None]
    result = pl.from_numpy(x) * pl.from_numpy(column)
    np.testing.assert_array_equal(result.numpy(), x * column)


def test_every_float16_converts_as_numpy_does():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    np.testing.assert_array_equal(pl.from_numpy(halves).float().numpy(), halves.astype(np.float32))
    finite = np.sort(halves[np.isfinite(halves)]).astype(np.float32)
    ties = (finite[1:] + finite[:-1]) / 2
    for values in (ties, np.nextafter(ties, np.inf), ties[::3]):
        np.testing.assert_array_equal(pl.from_numpy(values).half().numpy(), values.astype(np.float16))
