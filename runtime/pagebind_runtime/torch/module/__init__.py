"""Modules: the core that both faces share, and `nn.Module`."""

from .core import Core
from .module import Module

__all__ = ["Core", "Module"]
