"""Runs the kernels that are generated from formulas: arguments in, a result and its backward out."""

from .call import formula
from .launch import Backward, Kernel

__all__ = ["Backward", "Kernel", "formula"]
