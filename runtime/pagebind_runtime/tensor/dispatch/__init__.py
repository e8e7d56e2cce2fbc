"""The one path that every call of an operation takes.

native/operation.c sends a call on plain Tensors straight to its function. `general` takes any other.
"""

from .forms import copy_of, copying, in_place, method, operation, operator, reshaping

__all__ = ["copy_of", "copying", "in_place", "method", "operation", "operator", "reshaping"]
