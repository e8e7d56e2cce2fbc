"""The handle that registering a hook returns."""

import itertools
from typing import Any, Self

_next_key = itertools.count().__next__


class RemovableHandle:
    """Adds `hook` to `hooks`, until `remove()` or the end of a `with` block."""

    def __init__(self, hooks: dict[int, Any], hook: object, prepend: bool = False) -> None:
        self._hooks = hooks
        self.id = _next_key()
        while self.id in hooks:  # unpickled hooks were numbered by another process
            self.id = _next_key()
        earlier = list(hooks) if prepend else []
        hooks[self.id] = hook
        for key in earlier:
            hooks[key] = hooks.pop(key)

    def remove(self) -> None:
        self._hooks.pop(self.id, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()
