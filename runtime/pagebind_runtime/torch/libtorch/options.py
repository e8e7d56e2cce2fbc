"""Options whose constructors and defaults are libtorch's own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from pagebind_runtime.javacpp.options import Field, Options, Record
from pagebind_runtime.javacpp.scalars import PlainType

from .exchange import ORIGIN, Exchange
from .library import Library


class _Opaque(PlainType):
    def _plain(self, value: Any) -> Any:
        return value


class NativeOptions(Options):
    __slots__ = ()
    _library: ClassVar[Library]
    # What a plain field reads as, where libtorch has made it optional and it is empty.
    _when_empty: ClassVar[Mapping[str, Any]] = {}

    _origin = Field[Any, Any](_Opaque("Origin"))  # a field, so that it goes with every copy

    def _create(self, action: str, values: dict[str, Any]) -> None:
        self._point(self._block_of(self._constructed(action, *values.values())))

    def _allocate(self, size: int) -> None:
        super()._allocate(size)
        defaults = [overload.action for overload in self._constructors if not overload.parameters]
        for action in defaults:  # a class that has none is allocated only by a copy, which assigns next
            values = self._constructed(action).record_values()
            for index in range(size):
                self._block.cells[index].record_update(values)

    def _constructed(self, function: str, *arguments: Any) -> Record:
        with Exchange(self._library) as exchange:
            record: Record = exchange.plain(self._library.call(function, *exchange.stored(arguments)))
        return record

    def _show(self) -> str:
        values = self._cell().record_values()
        del values[ORIGIN]
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in values.items())})"
