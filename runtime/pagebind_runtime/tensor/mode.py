"""Whether operations are recorded. Each thread has its own setting."""

from __future__ import annotations

import functools
from _thread import _local
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast, overload

from pagebind_runtime.compute.kernels import native

_Function = TypeVar("_Function", bound=Callable[..., Any])
_GENERATOR_FLAG = 0x20  # inspect.CO_GENERATOR, without importing inspect


class _State(_local):
    in_forward = False  # inside a user-written forward

    def __init__(self) -> None:
        self.outer: list[bool] = []


state = _State()

is_grad_enabled = native.is_recording
set_recording = native.set_recording


class _Mode:
    """A context manager and a decorator, with or without parentheses."""

    _recording: bool

    @overload
    def __new__(cls, mode: bool = ...) -> _Mode: ...
    @overload
    def __new__(cls, mode: _Function) -> _Function: ...  # type: ignore[misc]
    def __new__(cls, mode: Any = True) -> Any:
        return cls()(mode) if callable(mode) else super().__new__(cls)

    def __enter__(self) -> None:
        state.outer.append(set_recording(self._recording))

    def __exit__(self, *exception: object) -> None:
        set_recording(state.outer.pop())

    def __call__(self, function: _Function) -> _Function:
        recording = self._recording

        def call(*args: Any, **kwargs: Any) -> Any:
            return run_with(recording, function, *args, **kwargs)

        def iterate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            # The mode holds while the generator runs, not while its consumer does.
            generator = function(*args, **kwargs)
            resume, value = generator.send, None
            while True:
                try:
                    item = run_with(recording, resume, value)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, value = generator.send, (yield item)
                except BaseException as error:
                    resume, value = generator.throw, error

        code = getattr(function, "__code__", None)
        wrapper = iterate if code and code.co_flags & _GENERATOR_FLAG else call
        return cast(_Function, functools.wraps(function)(wrapper))


def run_with(recording: bool, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    outer = set_recording(recording)
    try:
        return function(*args, **kwargs)
    finally:
        set_recording(outer)


class no_grad(_Mode):
    """Record nothing inside a `with` block or a decorated function."""

    _recording = False


class enable_grad(_Mode):
    """Record again inside `no_grad`."""

    _recording = True


class inference_mode(_Mode):
    """The same as `no_grad`, unless `mode` is false."""

    def __new__(cls, mode: Any = True) -> Any:
        instance = super().__new__(cls, mode)
        if not callable(mode):
            instance._recording = not mode
        return instance


class set_grad_enabled(_Mode):
    """Turn recording on or off: from now on when called, or for a `with` block or a decorated function."""

    def __init__(self, mode: bool) -> None:
        self._recording = bool(mode)
        self._before = set_recording(mode)

    def __enter__(self) -> None:
        set_recording(self._before)
        super().__enter__()

    def __call__(self, function: _Function) -> _Function:
        set_recording(self._before)
        return super().__call__(function)
