"""The Python side of a package that is generated over the real libtorch."""

from .library import Library
from .modules import Method, NativeContainer, NativeModule
from .options import NativeOptions

__all__ = ["Library", "Method", "NativeContainer", "NativeModule", "NativeOptions"]
