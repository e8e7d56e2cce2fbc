"""The arguments that only `nn.functional` has, which no module reaches, against PyTorch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import penlight
from penlight.nn import functional

SHAPE = (4, 6, 5)
CALLS = {
    **{
        f"{name}-{reduction}": lambda F, x, y, z, name=name, reduction=reduction: getattr(F, name)(
            x, y, weight=z.abs(), reduction=reduction
        )
        for name in ("l1_loss", "mse_loss", "huber_loss")
        for reduction in ("none", "mean", "sum")
    },
    **{
        f"normalize-{p}-{dim}": lambda F, x, y, z, p=p, dim=dim: F.normalize(x, p, dim)
        for p in (1, 2, 2.5, -2, np.inf, -np.inf)
        for dim in (1, -1)
    },
    **{
        name: lambda F, x, y, z, name=name: getattr(F, name)(x * 1)
        for name in ("relu_", "selu_", "elu_", "celu_", "leaky_relu_", "hardtanh_", "rrelu_")
    },
    "threshold_": lambda F, x, y, z: F.threshold_(x * 1, 0.5, -2.0),
    "normalize-floor": lambda F, x, y, z: F.normalize(x, eps=2.5),
    "normalize-out": lambda F, x, y, z: F.normalize(x.detach(), out=y.detach()) * z + y,
    "count-of-differences": lambda F, x, y, z: F.pairwise_distance(x.round(), y.round(), 0, 0) * z[..., 0],
    "one-variance-a-row": lambda F, x, y, z: F.gaussian_nll_loss(x, y, z[..., 0].abs(), eps=0.5),
    "one-variance": lambda F, x, y, z: F.gaussian_nll_loss(x, y, 0.3, full=True),
    "short-vectors": lambda F, x, y, z: F.cosine_similarity(x, y[0], eps=2.5),
    "own-distance": lambda F, x, y, z: F.triplet_margin_with_distance_loss(
        x, y, z, distance_function=lambda a, b: 1 - F.cosine_similarity(a, b), swap=True
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_results_and_gradients_match_pytorch(torch, name):
    def run(library, functions):
        arrays = np.random.default_rng(0).standard_normal((3, *SHAPE))
        tensors = [library.tensor(array, requires_grad=True) for array in arrays]
        output = CALLS[name](functions, *tensors)
        output.backward(library.tensor(np.random.default_rng(1).uniform(0.5, 2, tuple(output.shape))))
        grads = (np.zeros(SHAPE) if tensor.grad is None else tensor.grad.numpy() for tensor in tensors)
        return [output.detach().numpy(), *grads]

    for found, expected in zip(run(penlight, functional), run(torch, torch.nn.functional), strict=True):
        assert_allclose(found, expected, rtol=1e-10, atol=1e-12, strict=True)
