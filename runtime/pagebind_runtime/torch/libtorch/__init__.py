"""The Python side of a package that is generated over the real libtorch."""

from .library import Library
from .modules import NativeContainer, NativeModule
from .options import NativeOptions

__all__ = ["Library", "NativeContainer", "NativeModule", "NativeOptions"]
