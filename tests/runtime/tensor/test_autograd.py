import gc
import threading
import tracemalloc
import weakref

import numpy as np
import pytest

import penlight as pl
from pagebind_runtime.tensor.autograd import record, record_many
from pagebind_runtime.torch import autograd as autograd


def leaf(*values):
    return pl.tensor(values, dtype=pl.float64, requires_grad=True)


def test_gradients_accumulate_across_uses_and_passes():
    x = leaf(1, 2)
    for _ in range(2):
        (x * x + x).sum().backward()
    assert x.grad.tolist() == [6, 10]


def test_the_graph_is_freed_unless_retained():
    x = leaf(1, 2)
    hidden = x * 3
    memory = weakref.ref(hidden._data)
    loss = (hidden * hidden).sum()
    del hidden
    loss.backward(retain_graph=True)
    assert memory() is not None
    loss.backward()
    assert memory() is None
    with pytest.raises(RuntimeError, match="second time"):
        loss.backward()
    assert x.grad.tolist() == [36, 72]


def test_a_view_made_once_serves_many_passes():
    x = leaf(1, 2)
    view = x[1:].t()
    for _ in range(3):
        (view * 2).sum().backward()
    assert x.grad.tolist() == [0, 6]


@pytest.mark.parametrize("runs_backward", [True, False])
def test_a_deep_graph_runs_and_is_dropped_without_recursion(runs_backward):
    x = y = leaf(1)
    for _ in range(20_000):
        y = (y * x)[:]
    if runs_backward:
        y.backward()
        assert x.grad.item() == 20_001
    memory = weakref.ref(x)
    del x, y
    assert memory() is None


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.add_(1),
        lambda t: t[0].zero_(),
        lambda t: t.detach().mul_(2),
        lambda t: t.view(1, 2).t().relu_(),
        lambda t: t.__setitem__(t > 0, 0),
        lambda t: t.split(1)[1].normal_(),
        lambda t: pl.add(t.detach(), 1, out=t.detach()),
    ],
)
@pytest.mark.parametrize("saved", ["input", "output"])
def test_changing_a_saved_tensor_fails_the_pass_and_changes_no_leaf(change, saved):
    x, other = leaf(1, 2), leaf(3)
    hidden = x + 0
    output = hidden.sin() if saved == "input" else hidden.exp()
    loss = output.sum() + other.sum()
    change(hidden if saved == "input" else output)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    assert x.grad is None and other.grad is None


def test_a_tensor_that_backward_does_not_read_may_change():
    x = leaf(1, 2)
    loss = (x * 2).sum()
    with pl.no_grad():
        x -= 1
    loss.backward()
    assert x.grad.tolist() == [2, 2]


def test_leaves_never_share_a_gradient_with_each_other_or_the_caller():
    x, y, seed = leaf(1, 2), leaf(3, 4), pl.ones(2, dtype=pl.float64)
    (x + y).backward(seed)
    x.grad.zero_()
    y.grad.mul_(3)
    assert (x.grad.tolist(), y.grad.tolist(), seed.tolist()) == ([0, 0], [3, 3], [1, 1])


def test_an_array_that_an_operation_keeps_is_not_adopted_or_added_to():
    x, kept = leaf(1, 2), np.ones(2)
    sum(record(x._data.copy(), (x,), lambda grad, _: (kept[:],)) for _ in range(3)).sum().backward()
    assert (x.grad.tolist(), kept.tolist()) == ([3, 3], [1, 1])


def test_backward_allocates_only_the_gradient():
    x = pl.ones(500, 500, requires_grad=True)
    loss = (x.view(-1) * 2).sum()
    tracemalloc.start()
    loss.backward()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * x._data.nbytes
    assert x.grad.is_contiguous()


def test_an_output_that_no_gradient_reaches_gets_none():
    x, seen = leaf(1), []
    outputs = record_many(
        [x._data + 1, x._data + 2], (x,), lambda grads, _: (seen.extend(grads) or grads[1],)
    )
    outputs[1].backward()
    assert seen[0] is None and x.grad.item() == 1


def test_a_pass_that_reaches_no_leaf_raises():
    x = leaf(1)
    loss = x * 2
    x.requires_grad = False
    with pytest.raises(RuntimeError, match="no leaf"):
        loss.backward()


def test_modes_nest_decorate_and_survive_errors():
    @pl.no_grad()
    def called():
        return pl.is_grad_enabled()

    @pl.no_grad
    def generated():
        yield (yield pl.is_grad_enabled())

    generator = generated()
    assert (called(), next(generator), pl.is_grad_enabled(), generator.send(7)) == (False, False, True, 7)
    with pytest.raises(KeyError), pl.inference_mode():
        with pl.enable_grad():
            assert (leaf(1) * 2).requires_grad
        assert not (leaf(1) * 2).requires_grad
        raise KeyError
    with pl.set_grad_enabled(False):
        assert not pl.is_grad_enabled()
    assert pl.is_grad_enabled()


def test_each_thread_has_its_own_mode():
    seen = []
    with pl.no_grad():
        thread = threading.Thread(target=lambda: seen.append(pl.is_grad_enabled()))
        thread.start()
        thread.join()
    assert seen == [True]


def test_hooks_see_and_replace_gradients():
    x = leaf(1, 2)
    hidden = x * 2
    hidden.retain_grad()
    hidden.retain_grad()
    x.register_hook(lambda grad: grad * 10)
    x.register_hook(lambda grad: grad * 0).remove()
    (hidden * hidden).sum().backward()
    assert (hidden.grad.tolist(), x.grad.tolist()) == ([4, 8], [80, 160])


def test_grad_returns_gradients_without_storing_them():
    x, unused = leaf(1, 2), leaf(0)
    hidden = x * x
    (for_hidden,) = autograd.grad((hidden * 3).sum(), hidden)
    for_x, for_unused = autograd.grad(hidden.sum(), [x, unused], allow_unused=True)
    assert (for_hidden.tolist(), for_x.tolist(), for_unused, x.grad) == ([3, 3], [2, 4], None, None)


def test_a_function_supplies_its_own_gradient():
    class Scale(autograd.Function):
        @staticmethod
        def forward(ctx, input, factor):
            ctx.save_for_backward(input)
            ctx.factor = factor
            return input.round()

        @staticmethod
        def backward(ctx, grad):
            return grad * ctx.saved_tensors[0] * ctx.factor, None

    x = leaf(1.25, 2.75)
    y = Scale.apply(x, 4)
    y.sum().backward()
    assert (y.tolist(), x.grad.tolist()) == ([1, 3], [5, 11])


def test_a_training_step_leaves_no_cycles():
    x = leaf(1, 2)
    gc.collect()
    gc.disable()
    try:
        (x[:1].exp() * x).relu_().sum().backward()
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_threads_that_share_a_leaf_lose_no_update():
    shared = pl.zeros(200_000, requires_grad=True)

    def train():
        for _ in range(50):
            shared.sum().backward()

    threads = [threading.Thread(target=train) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (shared.grad == 400).all()


def test_a_retained_gradient_is_that_of_the_newest_value_after_every_hook():
    hidden = leaf(1, 2) * 1
    hidden.retain_grad()
    hidden[:1].mul_(2)
    hidden.mul_(3)
    hidden.register_hook(lambda grad: grad * 5)
    hidden.sum().backward()
    assert hidden.grad.tolist() == [5, 5]


class Triple(autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.mark_dirty(x)
        return x.mul_(3)

    @staticmethod
    def backward(ctx, grad):
        return grad * 3


def test_a_function_may_write_into_its_input_or_a_view():
    x = leaf(1, 2)
    hidden = x * 1
    assert Triple.apply(hidden) is hidden
    Triple.apply(hidden[1:])
    hidden.sum().backward()
    assert (hidden.tolist(), x.grad.tolist()) == ([3, 18], [3, 9])
    with pytest.raises(RuntimeError, match="leaf"):
        Triple.apply(x)


def test_a_function_may_ask_for_none_in_place_of_zeros():
    class Fork(autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.set_materialize_grads(False)
            return x * 2, x * 3

        @staticmethod
        def backward(ctx, first, second):
            assert second is None
            return first * 2

    x = leaf(1, 2)
    Fork.apply(x)[0].sum().backward()
    assert x.grad.tolist() == [2, 2]
