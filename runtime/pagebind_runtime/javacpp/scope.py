"""JavaCPP's `PointerScope`: frees what was allocated while it was open."""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Iterator
from typing import Protocol, Self

from .memory import Block
from .overloads import OwnType, expected


class _Owner(Protocol):
    _block: Block


# For each thread that has any, its open scopes, innermost last.
OPEN: dict[int, list[PointerScope]] = {}


class PointerScope:
    """Takes the pointers that its thread allocates, or only those of `forClasses`, and releases them on closing.

    It is open from its construction on, as in Java.
    """

    def __init__(self, *forClasses: type[_Owner]) -> None:
        for cls in forClasses:
            if not (isinstance(cls, type) and issubclass(cls, OwnType)):
                raise expected("a Pointer class", cls)
        self._classes = forClasses
        self._attached: list[tuple[_Owner, Block]] = []
        self._is_extended = False
        self._open()

    def _open(self) -> None:
        self._thread = get_ident()
        OPEN.setdefault(self._thread, []).append(self)

    @staticmethod
    def getInnerScope() -> PointerScope | None:
        return next(PointerScope.getScopeIterator(), None)

    @staticmethod
    def getScopeIterator() -> Iterator[PointerScope]:
        """This thread's open scopes, innermost first."""
        return reversed(OPEN.get(get_ident(), []).copy())

    def forClasses(self) -> tuple[type[_Owner], ...]:
        return self._classes

    def _takes(self, p: object) -> bool:
        return isinstance(p, self._classes or OwnType)

    def attach(self, p: _Owner) -> Self:
        """Retains a reference to `p` until this scope closes."""
        if not isinstance(p, OwnType):
            raise expected("a Pointer", p)
        if not self._takes(p):
            names = ", ".join(cls.__name__ for cls in self._classes)
            raise ValueError(f"this scope takes {names}, and no {type(p).__name__}")
        self._attached.append((p, p._block))
        p._block.retain()
        return self

    def detach(self, p: _Owner) -> Self:
        """Releases this scope's reference to `p` now. To keep `p`, call its `retainReference` first."""
        for index, (pointer, block) in enumerate(self._attached):
            if pointer is p:
                del self._attached[index]
                block.release()
                return self
        raise ValueError(f"this {type(p).__name__} is not attached to this scope")

    def extend(self) -> Self:
        """Makes the next `close` release nothing."""
        self._is_extended = True
        return self

    def close(self) -> None:
        scopes = OPEN.get(self._thread, [])
        if self in scopes:
            scopes.remove(self)
            if not scopes:
                del OPEN[self._thread]
        is_extended, self._is_extended = self._is_extended, False
        while self._attached and not is_extended:
            self._attached.pop()[1].release()

    def deallocate(self) -> None:
        """Frees all that is attached, whoever else has retained it."""
        while self._attached:
            self._attached.pop()[1].close()

    def __enter__(self) -> Self:
        if self not in OPEN.get(self._thread, ()):
            self._open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def adopt(pointer: _Owner) -> None:
    """Attaches a new allocation to the innermost scope that takes its class."""
    for scope in PointerScope.getScopeIterator():
        if scope._takes(pointer):
            scope.attach(pointer)
            return
