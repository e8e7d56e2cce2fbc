"""Spells graphs as C declarations, each in the outermost loop where its value is known."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pagebind.formula.graph import Level, Node, walk
from pagebind.formula.parse import FormulaError
from pagebind.formula.primitives import PRIMITIVES

_RESERVED = frozenset(
    """asm auto bool break case char const continue default do double else enum extern false float for goto if
    inline int long register restrict return short signed sizeof static struct switch true typedef typeof union
    unsigned void volatile while errno linux unix int64_t real vec mask
    begin end first i left row rows span stop streams sum sums total width
    sums_add sums_total sums_zero
    wholes by_lane by_lanes log_gamma polygamma hurwitz_zeta lower_gamma upper_gamma erfinv erfcx ndtri
    atan atan2 copysign cos erf erfc exp exp2 expm1 fabs floor fma fmod hypot isnan j0 j1 log log10 log1p log2
    nearbyint pow sin sqrt tan tanh trunc y0 y1""".split()  # noqa: SIM905
)
_LONGEST_EXPRESSION = 64


@dataclass(frozen=True)
class Let:
    type: str
    name: str
    value: str


class Names:
    """Hands out C identifiers that are free in one kernel."""

    def __init__(self) -> None:
        self._taken = set(_RESERVED)

    def fresh(self, hint: str, suffix: str = "") -> str:
        # Capitals and these prefixes belong to the headers' macros and functions.
        stem = (
            f"{hint}_"
            if not suffix and hint.startswith(("v_", "m_", "r_", "z_", "pb_", "fold_", "bessel_"))
            else hint
        )
        stem = stem.lower()
        name, count = stem + suffix, 1
        while name in self._taken:
            count += 1
            name = f"{stem}{count}{suffix}"
        self._taken.add(name)
        return name


def literal(value: float) -> str:
    if math.isfinite(value):
        return repr(value)
    return "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"


@dataclass(frozen=True)
class _Text:
    text: str
    precedence: int = 0

    def within(self, precedence: int, *, first: bool) -> str:
        """Floating-point arithmetic is not associative, so only a first operand may drop its brackets."""
        loose = 0 < self.precedence < precedence + (not first)
        return f"({self.text})" if precedence and loose else self.text


class Block:
    """A run of declarations at one level. `outer` spells what it takes from outside."""

    def __init__(
        self,
        level: Level,
        names: Names,
        hints: Mapping[Node, str],
        outer: Callable[[Node], str | None],
        is_whole: bool = False,
    ) -> None:
        self._is_whole = is_whole
        self._level = level
        self._names = names
        self._hints = hints
        self._outer = outer
        self._declared: dict[Node, str] = {}
        self._lets: list[Let] = []

    def nested(self) -> Block:
        return Block(self._level, self._names, self._hints, self._known, self._is_whole)

    def _known(self, node: Node) -> str | None:
        return self._declared.get(node) or self._outer(node)

    def fresh(self, node: Node, suffix: str = "") -> str:
        hint = node.name or self._hints.get(node) or ("test" if node.is_condition else "term")
        return self._names.fresh(hint, suffix or ("_s", "_r", "_i")[self._level])

    def take(self) -> tuple[Let, ...]:
        """The declarations made since the last call."""
        lets, self._lets = tuple(self._lets), []
        return lets

    def expressions(self, roots: Sequence[Node], declare: Iterable[Node] = ()) -> list[str]:
        """C for each root. What is used twice, has a name or is listed in `declare` gets a variable."""
        kept = list(declare)
        nodes = walk([*kept, *roots], lambda node: self._known(node) is not None)
        uses = Counter([*roots, *(argument for node in nodes for argument in node.arguments)])
        inlined: dict[Node, _Text] = {}

        def spelled(node: Node) -> _Text:
            if node in inlined:
                return inlined[node]
            known = self._known(node)
            assert known is not None
            return _Text(known, 3 if known.startswith("-") else 0)

        for node in nodes:
            primitive = PRIMITIVES[node.op]
            operands = [
                spelled(argument).within(primitive.precedence, first=index == 0 and node.op != "negate")
                for index, argument in enumerate(node.arguments)
            ]
            spelling = (
                primitive.scalar
                if not self._level
                else primitive.whole
                if self._is_whole
                else primitive.vector
            )
            if not spelling:
                kind = "integers: add a branch `if integral:`" if self._is_whole else "floats or options"
                raise FormulaError(f"{node.op} cannot be computed on {kind}")
            text = spelling.format(*operands)
            is_named = node in self._hints and node not in roots
            if uses[node] > 1 or node in kept or is_named or len(text) > _LONGEST_EXPRESSION:
                self._declared[node] = self.fresh(node)
                types = ("wholes" if self._is_whole else "vec", "mask") if self._level else ("double", "int")
                self._lets.append(Let(types[node.is_condition], self._declared[node], text))
            else:
                inlined[node] = _Text(text, primitive.precedence)
        return [spelled(root).text for root in roots]
