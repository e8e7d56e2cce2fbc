"""Modules that libtorch computes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pagebind_runtime.javacpp.options import Record
from pagebind_runtime.javacpp.overloads import Overload, resolve
from pagebind_runtime.tensor.boundary import converts_arrays

from ..pages.module import Module
from ..pages.tensors import OPERAND
from .exchange import Exchange, Twin
from .library import Library, NativeObject


class _Native(Module):
    __slots__ = ()
    _library: ClassVar[Library]

    def _native(self, exchange: Exchange) -> NativeObject:
        """The C++ module, up to date."""
        raise NotImplementedError

    def _call(self, method: str, required: int, *arguments: Any) -> Any:
        """Calls a method. Trailing Nones after the first `required` arguments are left to C++'s defaults."""
        count = len(arguments)
        while count > required and arguments[count - 1] is None:
            count -= 1
        return self._run(f"{method}/{count}", *arguments[:count])

    def _call_overloaded(
        self, overloads: Sequence[Overload], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Any:
        if len(args) > 1 and all(type(size) is int for size in args[1:]):  # Java's `long...`
            args = (args[0], args[1:])
            overloads = [each for each in overloads if OPERAND not in list(each.parameters.values())[1:]]
        function, values = resolve(type(self).__name__, overloads, args, kwargs)
        return self._run(function, *values.values())

    @classmethod
    def _call_static(cls, function: str, *arguments: Any) -> Any:
        with Exchange(cls._library) as exchange:
            return exchange.result(exchange.call(function, *exchange.operand(arguments)))

    @converts_arrays
    def _run(self, function: str, *arguments: Any) -> Any:
        self._check()
        with Exchange(self._library) as exchange:
            return exchange.result(
                exchange.call(function, self._native(exchange), *exchange.operand(arguments))
            )

    def _describe(self) -> str:
        with Exchange(self._library) as exchange:
            return str(self._library.call("module.pretty_print", self._native(exchange)))


class NativeModule(_Native):
    """A module that has a C++ twin for as long as it lives."""

    __slots__ = ()
    _twin: Twin

    def _build(self, action: str, values: dict[str, Any]) -> None:
        with Exchange(self._library) as exchange:
            exchange.adopt(self, exchange.call(action, *exchange.stored(list(values.values()))))

    def _rebuild(self) -> None:
        with Exchange(self._library) as exchange:
            native = self._native(exchange)
            if native.name:
                exchange.call("module.reset", native)
                exchange.adopt(self, native)

    def reset(self) -> None:
        """Makes the parameters, buffers and children anew from the options, in the dtype that they had."""
        dtype = self._actual()._input_dtype()
        super().reset()
        if dtype is not None:
            self._cast(dtype)

    def _native(self, exchange: Exchange) -> NativeObject:
        exchange.synchronise(self)
        return self._twin.native

    def _hold(self, name: str, plain: Any) -> None:
        """Keeps a data member that is no parameter, buffer or child."""
        if not isinstance(plain, Record):
            self._attributes[name] = plain
            return
        held = vars(self).setdefault("_other_options", {}).setdefault(name, plain)
        held.record_update(plain.record_values())  # references to it stay live across reset()
        vars(self).setdefault("_options", held)


class NativeContainer(_Native):
    """Its items are Python's to change, so a C++ container is filled with them for each call."""

    __slots__ = ()
    _empty: ClassVar[str]  # the shim's function that makes one

    def _native(self, exchange: Exchange) -> NativeObject:
        native: NativeObject = self._library.call(self._empty)
        items = exchange.stored([*self._modules.items(), *self._parameters.items()])
        self._library.call("module.fill", native, items)
        return native
