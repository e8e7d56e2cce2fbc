"""The classes that PyTorch code names in `isinstance` to pick a family of layers, and the base of losses."""

from __future__ import annotations

from pagebind_runtime.tensor.arguments import legacy_reduction

from .module import Module


class _NormBase(Module):
    """A batch or instance normalisation."""


class _BatchNorm(_NormBase):
    """A batch normalisation of any dimension."""


class _InstanceNorm(_NormBase):
    """An instance normalisation of any dimension."""


class _ConvNd(Module):
    """A convolution of any dimension, transposed or not."""


class _ConvTransposeNd(_ConvNd):
    """A transposed convolution of any dimension."""


class _DropoutNd(Module):
    """A dropout of any kind."""


class RNNBase(Module):
    """An RNN, LSTM or GRU."""


class RNNCellBase(Module):
    """One step of an RNN, LSTM or GRU."""


class _Loss(Module):
    """A loss, which keeps its `reduction`."""

    def __init__(
        self, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
    ) -> None:
        super().__init__()
        self.reduction = legacy_reduction(size_average, reduce, reduction)
