"""Tensor: a NumPy array that can record how it was computed."""

from .core import Parameter, Size, Tensor, wrap
from .methods import Methods

__all__ = ["Parameter", "Size", "Tensor", "wrap"]

# The operations need the class, so they can join it only now. Type checkers see Methods as its base.
for _name, _method in vars(Methods).items():
    if callable(_method) or isinstance(_method, property):
        setattr(Tensor, _name, _method)
