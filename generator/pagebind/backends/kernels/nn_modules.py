"""Plans `nn.modules`: the longer paths by which PyTorch code imports layers and their base classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pagebind.backends.torch_api.parts import Facade
from pagebind.semantics.entries import ModuleEntry

BASES = "pagebind_runtime.torch.module.bases"
_TUPLES = ("_ntuple", "_single", "_pair", "_triple", "_quadruple")
_HOMES = {
    # PyTorch's module: the families whose classes it offers, and its base classes.
    "activation": (("activation", "softmax", "attention"), ()),
    "batchnorm": (("normalization",), ("_BatchNorm", "_NormBase")),
    "conv": (("convolution",), ("_ConvNd", "_ConvTransposeNd")),
    "dropout": (("dropout",), ("_DropoutNd",)),
    "instancenorm": (("normalization",), ("_InstanceNorm",)),
    "linear": (("linear", "shape"), ()),
    "loss": (("loss", "margin", "classification"), ("_Loss",)),
    "normalization": (("normalization",), ()),
    "pooling": (("pooling",), ()),
    "rnn": (("recurrent",), ("RNNBase", "RNNCellBase")),
    "sparse": (("embedding",), ()),
    "transformer": (("transformer",), ()),
}
BASE_NAMES = tuple(name for _, bases in _HOMES.values() for name in bases)


def module_paths(modules: Sequence[ModuleEntry]) -> Iterator[Facade]:
    base = {"Module": "pagebind_runtime.torch.module"}
    containers = ("pagebind_runtime.torch.containers",)
    classes = {module.name: f".._{module.family}" for module in modules}
    yield Facade("nn.modules", "The classes of nn, by their longer paths.", classes | base, containers)
    yield Facade("nn.modules.module", "The home of Module in torch.nn.", base)
    yield Facade("nn.modules.container", "The home of containers in torch.nn.", runtime=containers)
    yield Facade(
        "nn.modules.utils", "Sizes as tuples.", dict.fromkeys(_TUPLES, "pagebind_runtime.torch.module.tuples")
    )
    for home, (families, bases) in _HOMES.items():
        members = {module.name: classes[module.name] for module in modules if module.family in families}
        if members:
            doc = f"What code imports from torch.nn.modules.{home}."
            yield Facade(f"nn.modules.{home}", doc, members | dict.fromkeys(bases, BASES))
