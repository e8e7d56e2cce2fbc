"""The closed set of operations that formulas are made of: one gradient rule each, and its spellings."""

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
    whole: str = ""
    """C over vectors of integers, if it has a meaning there."""
    composed: str = ""
    """A call of the table's operation, where that is not the primitive's own name with the same arguments."""


def _operator(
    name: str,
    sign: str,
    precedence: int,
    fold: Callable[..., float],
    *gradients: str,
    whole: str,
    cost: int = 1,
) -> Primitive:
    spelling = f"{{0}} {sign} {{1}}"
    return Primitive(
        "nn", spelling, spelling, gradients, False, precedence, cost, fold, whole, f"{name}({{0}}, {{1}})"
    )


def _function(
    name: str, gradient: str | None, cost: int, scalar: str = "", whole: str = "", composed: str = ""
) -> Primitive:
    fold = getattr(math, name) if name in ("sqrt", "floor", "log") else None
    spellings = f"v_{name}({{0}})", scalar or f"{name}({{0}})"
    return Primitive("n", *spellings, (gradient,), cost=cost, fold=fold, whole=whole, composed=composed)


def _by_lane(function: str, *gradients: str | None, composed: str = "") -> Primitive:
    """A function of doubles, from the C library or special.h, that has no vector form."""
    arguments = ", ".join(f"{{{place}}}" for place in range(len(gradients)))
    vector = f"by_lane{'s' * (len(gradients) - 1)}({function}, {arguments}, v_zero(), m_set(false))"
    call = composed if "(" in composed or not composed else f"{composed}({arguments})"
    return Primitive(
        "n" * len(gradients), vector, f"{function}({arguments})", gradients, cost=400, composed=call
    )


def _of_integers(whole: str, cost: int = 1) -> Primitive:
    return Primitive("n" * whole.count("{"), "", "", cost=cost, whole=whole)


def _comparison(name: str, sign: str) -> Primitive:
    scalar = f"(({{0}}) {sign} ({{1}}))"
    fold, composed = getattr(operator, name), f"{name}({{0}}, {{1}})"
    return Primitive(
        "nn",
        f"v_{composed}",
        scalar,
        gives_condition=True,
        fold=fold,
        whole=f"z_{composed}",
        composed=composed,
    )


def _logic(name: str, sign: str, fold: Callable[..., float]) -> Primitive:
    vector, composed = f"m_{name}({{0}}, {{1}})", f"logical_{name}({{0}}, {{1}})"
    return Primitive(
        "cc",
        vector,
        f"({{0}} {sign} {{1}})",
        gives_condition=True,
        fold=fold,
        whole=vector,
        composed=composed,
    )


def _extreme(name: str, wins: str, loses: str) -> Primitive:
    """NaN wins from either side and a tie shares the gradient."""
    share = "where(a {} b, 0, where(a == b, g / 2, g))"
    scalar = f"(isnan({{0}}) || ({{0}}) {wins} ({{1}}) ? ({{0}}) : ({{1}}))"
    shares = (share.format(loses), share.format(wins))
    return Primitive(
        "nn", f"v_{name}({{0}}, {{1}})", scalar, shares, cost=3, whole=f"z_{name[:3]}({{0}}, {{1}})"
    )


def _row_extreme(name: str, of_two: str) -> Primitive:
    spellings = f"v_{of_two}({{0}}, {{1}})", f"fold_{of_two}({{0}}, {{1}})"
    return Primitive(
        "n", *spellings, ("where(a == y, g / sum(a == y), 0)",), cost=3, composed=f"{name}({{0}}, -1, True)"
    )


_GAMMA_DENSITY = "exp((a - 1) * log(b) - b - lgamma(a))"

PRIMITIVES = {
    "add": _operator("add", "+", 1, operator.add, "g", "g", whole="z_add({0}, {1})"),
    "subtract": _operator("sub", "-", 1, operator.sub, "g", "-g", whole="z_subtract({0}, {1})"),
    "multiply": _operator("mul", "*", 2, operator.mul, "g * b", "g * a", whole="z_multiply({0}, {1})"),
    "divide": _operator("div", "/", 2, operator.truediv, "g / b", "-(g / b * y)", whole="", cost=6),
    "negate": Primitive(
        "n",
        "-{0}",
        "-{0}",
        ("-g",),
        precedence=3,
        fold=operator.neg,
        whole="z_negate({0})",
        composed="neg({0})",
    ),
    "fma": Primitive(
        "nnn",
        "v_fma({0}, {1}, {2})",
        "fma({0}, {1}, {2})",
        ("g * b", "g * a", "g"),
        whole="z_add(z_multiply({0}, {1}), {2})",
        composed="addcmul({2}, {0}, {1})",
    ),
    "abs": _function("abs", "g * sign(a)", 1, "fabs({0})", "z_abs({0})"),
    "sign": _function("sign", None, 3, "(double)((({0}) > 0) - (({0}) < 0))", "z_sign({0})"),
    "copysign": Primitive(
        "nn", "v_copysign({0}, {1})", "copysign({0}, {1})", ("g * sign(a) * copysign(1, b)", None)
    ),
    "floor": _function("floor", None, 1, whole="({0})"),
    "round": _function("round", None, 1, "nearbyint({0})", "({0})"),
    "trunc": _function("trunc", None, 3, whole="({0})"),
    "fmod": Primitive(
        "nn",
        "v_fmod({0}, {1})",
        "fmod({0}, {1})",
        ("g", "-g * trunc(a / b)"),
        cost=16,
        whole="z_fmod({0}, {1})",
    ),
    "sqrt": _function("sqrt", "g / (2 * y)", 8),
    "hypot": Primitive("nn", "v_hypot({0}, {1})", "hypot({0}, {1})", ("g * (a / y)", "g * (b / y)"), cost=14),
    "exp": _function("exp", "g * y", 16),
    "exp2": _function("exp2", "g * y * log(2)", 20),
    "expm1": _function("expm1", "g * exp(a)", 20),
    "log": _function("log", "g / a", 24),
    "log2": _function("log2", "g / (a * log(2))", 24),
    "log10": _function("log10", "g / (a * log(10))", 30),
    "log1p": _function("log1p", "g / (1 + a)", 28),
    "log1p_unit": _function("log1p_unit", "g / (1 + a)", 12, "log1p({0})", composed="log1p({0})"),
    "sin": _function("sin", "g * cos(a)", 28),
    "cos": _function("cos", "-g * sin(a)", 28),
    "tan": _function("tan", "g * (1 + y * y)", 34),
    "atan": _function("atan", "g / (1 + a * a)", 32),
    "atan2": Primitive(
        "nn",
        "v_atan2({0}, {1})",
        "atan2({0}, {1})",
        tuple(f"where(a * a + b * b == 0, 0, g * {side} / (a * a + b * b))" for side in ("b", "-a")),
        cost=40,
    ),
    "tanh": _function("tanh", "g * (1 - y * y)", 24),
    "sigmoid": _function("sigmoid", "g * (1 - y) * y", 24, "(1 / (1 + exp(-({0}))))"),
    "erf": _function("erf", "g * (2 / sqrt(pi)) * exp(-(a * a))", 30),
    "erfc": _function("erfc", "g * (-2 / sqrt(pi)) * exp(-(a * a))", 40),
    "normal_cdf": _function(
        "normal_cdf",
        "g * (1 / sqrt(2 * pi)) * exp(-0.5 * a * a)",
        28,
        "(0.5 * erfc(-({0}) * sqrt(0.5)))",
        composed="special_ndtr({0})",
    ),
    "pow": Primitive(
        "nn",
        "v_pow({0}, {1})",
        "pow({0}, {1})",
        ("where(b != 0, g * (b * pow(a, b - 1)), 0)", "where(a != 0 or b < 0, g * (y * log(a)), 0)"),
        cost=60,
        fold=math.pow,
        whole="z_pow({0}, {1})",
    ),
    "lgamma": _by_lane("log_gamma", "g * polygamma(0, a)"),
    "polygamma": _by_lane(
        "polygamma", None, "g * polygamma(a + 1, b)", composed="digamma_derivative({1}, {0})"
    ),
    "zeta": _by_lane("hurwitz_zeta", "g * nan", "-g * a * zeta(a + 1, b)", composed="special_zeta"),
    "igamma": _by_lane("lower_gamma", "g * nan", f"g * {_GAMMA_DENSITY}"),
    "igammac": _by_lane("upper_gamma", "g * nan", f"-g * {_GAMMA_DENSITY}"),
    "erfinv": _by_lane("erfinv", "g * (sqrt(pi) / 2) * exp(y * y)"),
    "erfcx": _by_lane("erfcx", "g * (2 * a * y - 2 / sqrt(pi))", composed="special_erfcx"),
    "ndtri": _by_lane("ndtri", "g * sqrt(2 * pi) * exp(0.5 * y * y)", composed="special_ndtri"),
    "i0e": _by_lane("bessel_i0e", "g * (i1e(a) - sign(a) * y)", composed="special_i0e"),
    "i1e": _by_lane(
        "bessel_i1e", "g * where(a == 0, 0.5, i0e(a) - y * (sign(a) + 1 / a))", composed="special_i1e"
    ),
    "k0e": _by_lane("bessel_k0e", "g * (y - k1e(a))", composed="special_scaled_modified_bessel_k0"),
    "k1e": _by_lane("bessel_k1e", "g * (y - k0e(a) - y / a)", composed="special_scaled_modified_bessel_k1"),
    "j0": _by_lane("j0", "-g * j1(a)", composed="special_bessel_j0"),
    "j1": _by_lane("j1", "g * where(a == 0, 0.5, j0(a) - y / a)", composed="special_bessel_j1"),
    "y0": _by_lane("y0", "-g * y1(a)", composed="special_bessel_y0"),
    "y1": _by_lane("y1", "g * (y0(a) - y / a)", composed="special_bessel_y1"),
    "minimum": _extreme("minimum", "<", ">"),
    "maximum": _extreme("maximum", ">", "<"),
    "clamp_min": Primitive(
        "nn",
        "v_max({1}, {0})",
        "(({0}) < ({1}) ? ({1}) : ({0}))",
        ("where(a >= b, g, 0)", "where(a < b, g, 0)"),
        whole="z_max({0}, {1})",
    ),
    "clamp_max": Primitive(
        "nn",
        "v_min({1}, {0})",
        "(({0}) > ({1}) ? ({1}) : ({0}))",
        ("where(a <= b, g, 0)", "where(a > b, g, 0)"),
        whole="z_min({0}, {1})",
    ),
    "bit_and": _of_integers("({0} & {1})"),
    "bit_or": _of_integers("({0} | {1})"),
    "bit_xor": _of_integers("({0} ^ {1})"),
    "shift_left": _of_integers("z_shift_left({0}, {1})"),
    "shift_right": _of_integers("z_shift_right({0}, {1})"),
    "quotient": _of_integers("z_quotient({0}, {1})", 60),
    "gcd": _of_integers("z_gcd({0}, {1})", 400),
    "less": _comparison("lt", "<"),
    "less_equal": _comparison("le", "<="),
    "greater": _comparison("gt", ">"),
    "greater_equal": _comparison("ge", ">="),
    "equal": _comparison("eq", "=="),
    "not_equal": _comparison("ne", "!="),
    "and": _logic("and", "&&", min),
    "or": _logic("or", "||", max),
    "not": Primitive(
        "c",
        "m_not({0})",
        "(!{0})",
        gives_condition=True,
        fold=operator.not_,
        whole="m_not({0})",
        composed="logical_not({0})",
    ),
    "where": Primitive(
        "cnn",
        "v_select({0}, {1}, {2})",
        "({0} ? {1} : {2})",
        (None, "where(a, g, 0)", "where(a, 0, g)"),
        whole="z_select({0}, {1}, {2})",
    ),
    # What `where(a, b, 0)` becomes: one AND in place of a blend.
    "keep": Primitive(
        "cn",
        "v_keep({0}, {1})",
        "({0} ? {1} : 0.0)",
        (None, "where(a, g, 0)"),
        whole="({0} & {1})",
        composed="where({0}, {1}, number(0.0))",
    ),
    # These two only steer the gradient: their value is their first argument.
    "detach": Primitive("n", "", ""),
    "with_slope": Primitive("nnn", "", "", (None, "g * c", None)),
    # Reductions of a row. Their spellings join two partial results.
    "sum": Primitive("n", "{0} + ({1})", "{0} + v_sum({1})", ("g",), composed="sum({0}, -1, True)"),
    "amax": _row_extreme("amax", "maximum"),
    "amin": _row_extreme("amin", "minimum"),
}

REDUCTIONS = {"sum": 0.0, "amax": -math.inf, "amin": math.inf}
"""Each reduction's value for an empty row."""

GRADIENT_MARKS = ("detach", "with_slope")

_OPERATORS = (
    *("add", "subtract", "multiply", "divide", "negate", "and", "or", "not", "keep"),
    *("less", "less_equal", "greater", "greater_equal", "equal", "not_equal"),
)
FUNCTIONS = tuple(name for name in PRIMITIVES if name not in _OPERATORS)
"""The primitives that a formula calls by name; the rest are its operators."""

CONSTANTS = {"pi": math.pi, "inf": math.inf, "nan": math.nan}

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
