"""The closed set of operations that formulas are made of: one gradient rule and one C spelling each."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Primitive:
    takes: str
    """One letter an argument: `n` for a number, `c` for a condition."""
    vector: str
    """C over SIMD vectors."""
    scalar: str
    """C over doubles, for work that is hoisted out of the loops."""
    gradients: tuple[str | None, ...] = ()
    """A formula for each argument's gradient, over the arguments `a`, `b`, `c`, the result `y` and its
    gradient `g`. None, or no entry, means that the gradient stops here."""
    gives_condition: bool = False
    precedence: int = 0
    """How tightly an operator binds; 0 for a spelling that brings its own brackets."""
    cost: int = 1
    """Roughly, instructions a vector."""
    fold: Callable[..., float] | None = None
    """The value for constant arguments."""


def _operator(
    sign: str, precedence: int, fold: Callable[..., float], *gradients: str, cost: int = 1
) -> Primitive:
    spelling = f"{{0}} {sign} {{1}}"
    return Primitive("nn", spelling, spelling, gradients, precedence=precedence, cost=cost, fold=fold)


def _function(name: str, gradient: str | None, cost: int, scalar: str = "") -> Primitive:
    fold = getattr(math, name) if name in ("sqrt", "floor") else None
    return Primitive("n", f"v_{name}({{0}})", scalar or f"{name}({{0}})", (gradient,), cost=cost, fold=fold)


def _comparison(name: str, sign: str) -> Primitive:
    spellings = f"v_{name}({{0}}, {{1}})", f"(({{0}}) {sign} ({{1}}))"
    return Primitive("nn", *spellings, gives_condition=True, fold=getattr(operator, name))


def _extreme(name: str, wins: str, loses: str) -> Primitive:
    """NaN wins from either side and a tie shares the gradient."""
    share = "where(a {} b, 0, where(a == b, g / 2, g))"
    scalar = f"(isnan({{0}}) || ({{0}}) {wins} ({{1}}) ? ({{0}}) : ({{1}}))"
    return Primitive(
        "nn", f"v_{name}({{0}}, {{1}})", scalar, (share.format(loses), share.format(wins)), cost=3
    )


PRIMITIVES = {
    "add": _operator("+", 1, operator.add, "g", "g"),
    "subtract": _operator("-", 1, operator.sub, "g", "-g"),
    "multiply": _operator("*", 2, operator.mul, "g * b", "g * a"),
    "divide": _operator("/", 2, operator.truediv, "g / b", "-(g / b * y)", cost=6),
    "negate": Primitive("n", "-{0}", "-{0}", ("-g",), precedence=3, fold=operator.neg),
    "fma": Primitive("nnn", "v_fma({0}, {1}, {2})", "fma({0}, {1}, {2})", ("g * b", "g * a", "g")),
    "abs": _function("abs", "g * sign(a)", 1, "fabs({0})"),
    "sign": _function("sign", None, 3, "(double)((({0}) > 0) - (({0}) < 0))"),
    "floor": _function("floor", None, 1),
    "sqrt": _function("sqrt", "g / (2 * y)", 8),
    "exp": _function("exp", "g * y", 16),
    "expm1": _function("expm1", "g * exp(a)", 20),
    "log": _function("log", "g / a", 24),
    "log1p": _function("log1p", "g / (1 + a)", 28),
    "log1p_unit": _function("log1p_unit", "g / (1 + a)", 12, "log1p({0})"),
    "tanh": _function("tanh", "g * (1 - y * y)", 24),
    "sigmoid": _function("sigmoid", "g * (1 - y) * y", 24, "(1 / (1 + exp(-({0}))))"),
    "erf": _function("erf", "g * (2 / sqrt(pi)) * exp(-(a * a))", 30),
    "erfc": _function("erfc", "g * (-2 / sqrt(pi)) * exp(-(a * a))", 40),
    "normal_cdf": _function(
        "normal_cdf", "g * (1 / sqrt(2 * pi)) * exp(-0.5 * a * a)", 28, "(0.5 * erfc(-({0}) * sqrt(0.5)))"
    ),
    "pow": Primitive(
        "nn",
        "v_pow({0}, {1})",
        "pow({0}, {1})",
        ("where(b != 0, g * (b * pow(a, b - 1)), 0)", "where(a != 0 or b < 0, g * (y * log(a)), 0)"),
        cost=60,
        fold=math.pow,
    ),
    "minimum": _extreme("minimum", "<", ">"),
    "maximum": _extreme("maximum", ">", "<"),
    "clamp_min": Primitive(
        "nn",
        "v_max({1}, {0})",
        "(({0}) < ({1}) ? ({1}) : ({0}))",
        ("where(a >= b, g, 0)", "where(a < b, g, 0)"),
    ),
    "clamp_max": Primitive(
        "nn",
        "v_min({1}, {0})",
        "(({0}) > ({1}) ? ({1}) : ({0}))",
        ("where(a <= b, g, 0)", "where(a > b, g, 0)"),
    ),
    "less": _comparison("lt", "<"),
    "less_equal": _comparison("le", "<="),
    "greater": _comparison("gt", ">"),
    "greater_equal": _comparison("ge", ">="),
    "equal": _comparison("eq", "=="),
    "not_equal": _comparison("ne", "!="),
    "and": Primitive("cc", "m_and({0}, {1})", "({0} && {1})", gives_condition=True, fold=min),
    "or": Primitive("cc", "m_or({0}, {1})", "({0} || {1})", gives_condition=True, fold=max),
    "not": Primitive("c", "m_not({0})", "(!{0})", gives_condition=True, fold=operator.not_),
    "where": Primitive(
        "cnn", "v_select({0}, {1}, {2})", "({0} ? {1} : {2})", (None, "where(a, g, 0)", "where(a, 0, g)")
    ),
    # What `where(a, b, 0)` becomes: one AND in place of a blend.
    "keep": Primitive("cn", "v_keep({0}, {1})", "({0} ? {1} : 0.0)", (None, "where(a, g, 0)")),
    # These two only steer the gradient: their value is their first argument.
    "detach": Primitive("n", "", ""),
    "with_slope": Primitive("nnn", "", "", (None, "g * c", None)),
    # Reductions of a row. Their spellings join two partial results.
    "sum": Primitive("n", "{0} + ({1})", "{0} + v_sum({1})", ("g",)),
    "amax": Primitive(
        "n", "v_maximum({0}, {1})", "fold_maximum({0}, {1})", ("where(a == y, g / sum(a == y), 0)",), cost=3
    ),
    "amin": Primitive(
        "n", "v_minimum({0}, {1})", "fold_minimum({0}, {1})", ("where(a == y, g / sum(a == y), 0)",), cost=3
    ),
}

REDUCTIONS = {"sum": 0.0, "amax": -math.inf, "amin": math.inf}
"""Each reduction's value for an empty row."""

GRADIENT_MARKS = ("detach", "with_slope")

FUNCTIONS = (
    *("abs", "sign", "floor", "sqrt", "exp", "expm1", "log", "log1p", "tanh", "sigmoid", "erf", "erfc"),
    *("log1p_unit", "normal_cdf"),
    *("pow", "fma", "minimum", "maximum", "clamp_min", "clamp_max", "where", *GRADIENT_MARKS, *REDUCTIONS),
)
"""The primitives that a formula calls by name; the rest are its operators."""

CONSTANTS = {"pi": math.pi, "inf": math.inf}

LIBRARY = """
def clamp(x, low, high):
    return clamp_max(clamp_min(x, low), high)

def isnan(x):
    return x != x

def log_sigmoid(x):
    return with_slope(clamp_max(x, 0) - log1p_unit(exp(-abs(x))), x, sigmoid(-x))

def softplus(x):
    return with_slope(clamp_min(x, 0) + log1p_unit(exp(-abs(x))), x, sigmoid(x))

def xlogy(x, y):
    return where(x == 0 and not isnan(y), 0, x * log(y))

def mean(x):
    return sum(x) / width

def norm(x, p):
    if p == 2:
        length = sqrt(sum(x * x))
        return with_slope(length, x, x * where(length == 0, 0, 1 / length))
    if p == 1:
        return sum(abs(x))
    if p == 0:
        return with_slope(sum(x != 0), x, 0)
    if p == inf:
        return clamp_min(amax(abs(x)), 0)
    if p == -inf:
        return amin(abs(x))
    power = pow(abs(x), p)
    length = pow(sum(power), 1 / p)
    return with_slope(length, x, where(x == 0, 0, power / x) * where(length == 0, 0, pow(length, 1 - p)))
"""
"""Functions that every formula may call, written in the formula language."""
