"""Java's overload resolution, over Python values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from .memory import Block

EXACT, CONVERTED, CAST = 0, 1, 2


class Converter(Protocol):
    """A type of the pages. Pointer classes are their own types; the others are PlainTypes.

    Behind the pages' face every value is plain: a number, a string, a tuple, None, a Tensor or a module.
    """

    def _label(self) -> str:
        """The type's name in messages."""

    def _plain(self, value: Any) -> Any:
        """`value` as a plain value; raises TypeError or ValueError, saying "expected ...", if it is none."""

    def _cost(self, value: Any) -> int:
        """How far an accepted `value` is from this type. The nearest overload wins."""

    def _wrap(self, plain: Any) -> Any:
        """What a method that returns this type by value gives."""

    def _reference(self, cell: Block) -> Any:
        """What a method that returns this type by reference gives: a live view of `cell`."""


class OwnType:
    """A class that is the `Converter` of its instances."""

    __slots__ = ()

    @classmethod
    def _label(cls) -> str:
        return cls.__name__

    @classmethod
    def _plain(cls, value: Any) -> Any:
        if not isinstance(value, cls):
            raise expected(f"a {cls.__name__}", value)
        return value

    @classmethod
    def _cost(cls, value: Any) -> int:
        return EXACT if isinstance(value, cls) else CONVERTED

    @classmethod
    def _wrap(cls, plain: Any) -> Any:
        return plain

    @classmethod
    def _reference(cls, cell: Block) -> Any:
        return cls._wrap(cell.cells[0])


Type: TypeAlias = Converter | type[OwnType]


class ChoiceError(TypeError, ValueError):
    """None of the accepted alternatives: a wrong type when spelled as a tag, a wrong value as a string."""


class CastError(TypeError):
    """A pointer to an unrelated type."""


def describe(value: object) -> str:
    if value is None or isinstance(value, (bool, int, float, str)):
        return repr(value)
    return value.__name__ if isinstance(value, type) else type(value).__name__


def expected(what: str, value: object) -> TypeError:
    return TypeError(f"expected {what}, got {describe(value)}")


def convert(kind: Type, value: Any, where: str) -> Any:
    """`value` as a plain value of `kind`, or an error that starts with `where`."""
    try:
        return kind._plain(value)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{where}: {error}") from None


class Overload:
    """One parameter list. `action` tells the caller what to do with the arguments."""

    __slots__ = ("action", "parameters", "targets")

    def __init__(self, action: str, targets: Mapping[str, str] | None = None, /, **parameters: Type) -> None:
        self.action = action
        self.targets = targets or {}  # the field that a parameter sets, where their names differ
        self.parameters = parameters

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any] | None:
        names = list(self.parameters)
        if len(args) > len(names) or kwargs.keys() != set(names[len(args) :]):
            return None
        return dict(zip(names, args, strict=False)) | dict(kwargs)

    def __str__(self) -> str:
        return f"({', '.join(f'{kind._label()} {name}' for name, kind in self.parameters.items())})"


def overloads(*plans: Overload) -> Sequence[Overload]:
    """A class's constructors, typed so that a subclass may have any number."""
    return plans


def resolve(
    owner: str, candidates: Sequence[Overload], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """The action of the best overload, and its plain arguments by target. Ties go to the first."""
    matches: list[tuple[int, str, dict[str, Any]]] = []
    refusals: list[Exception] = []
    for overload in candidates:
        given = overload.bind(args, kwargs)
        if given is None:
            continue
        try:
            plain = {
                overload.targets.get(name, name): convert(kind, given[name], f"{owner}: {name}")
                for name, kind in overload.parameters.items()
            }
        except (TypeError, ValueError) as error:
            refusals.append(error)
            continue
        cost = sum(kind._cost(given[name]) for name, kind in overload.parameters.items())
        matches.append((cost, overload.action, plain))
    if matches:
        return min(matches, key=lambda match: match[0])[1:]
    # A value of the right type that is out of range says more than the list of overloads.
    precise = refusals if len(refusals) == 1 else [e for e in refusals if not isinstance(e, TypeError)]
    if precise:
        raise precise[0]
    given_text = ", ".join([*map(describe, args), *(f"{k}={describe(v)}" for k, v in kwargs.items())])
    failure = ChoiceError if any(isinstance(error, ChoiceError) for error in refusals) else TypeError
    # `(Pointer p)` is among the overloads, so say why it refused a pointer.
    cast = "".join(
        f", but {str(error).rpartition(': ')[2]}" for error in refusals if isinstance(error, CastError)
    )
    raise failure(f"{owner} cannot take ({given_text}); it accepts {', '.join(map(str, candidates))}{cast}")


def gather(first: Any, more: tuple[Any, ...]) -> Any:
    """The value of a parameter that Java also takes as `long...`."""
    return (first, *more) if more else first
