"""Routines: the hand-written Python that operations and modules are made of.

A body in the semantics may call any public function or class of a module here by its bare name.
"""

from collections.abc import Callable
from typing import Any

Operation = Callable[..., Any]
"""Marks a keyword-only parameter for which the generator passes the operation of that name."""
