"""Fits the polynomials of vecmath.h and writes polynomials.h. Needs mpmath; takes about a minute."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np

HEADER = (
    Path(__file__).parent.parent / "runtime/pagebind_runtime/compute/native/include/pagebind/polynomials.h"
)
GRID_POINTS = 400
Function = Callable[[Any], Any]


@dataclass(frozen=True)
class Fit:
    """`terms` coefficients of P that minimise the largest weight(x) * |P(x) - target(x)| on an interval."""

    name: str
    meaning: str
    terms: int
    interval: tuple[float, float]
    target: Function
    weight: Function


def remez(points: list[Any], values: list[Any], weights: list[Any], powers: range) -> tuple[list[Any], Any]:
    size = len(powers) + 1
    chosen = [(2 * i + 1) * len(points) // (2 * size) for i in range(size)]
    for _ in range(30):
        rows = [[*(points[i] ** k for k in powers), (-1) ** j / weights[i]] for j, i in enumerate(chosen)]
        *coefficients, _level = mp.lu_solve(rows, [values[i] for i in chosen])
        errors = [
            w * (mp.polyval(coefficients[::-1], x) * x ** powers[0] - y)
            for x, y, w in zip(points, values, weights, strict=True)
        ]
        sizes = [abs(error) for error in errors]
        runs = groupby(range(len(points)), key=[error > 0 for error in errors].__getitem__)
        peaks = [max(run, key=sizes.__getitem__) for _, run in runs]
        while len(peaks) > size:
            peaks.pop(0 if sizes[peaks[0]] < sizes[peaks[-1]] else -1)
        if peaks == chosen or len(peaks) < size:
            break
        chosen = peaks
    return coefficients, max(sizes)


def solve(fit: Fit, dtype: Any) -> tuple[list[float], float]:
    """Rounds the coefficients; where the interval starts at 0, the rest make up for the first ones' rounding."""
    low, high = fit.interval
    points = [low + (high - low) * (1 - mp.cospi((i + 0.5) / GRID_POINTS)) / 2 for i in range(GRID_POINTS)]
    values, weights = [fit.target(x) for x in points], [abs(fit.weight(x)) for x in points]
    fixed: list[float] = []

    def residuals() -> list[Any]:
        return [y - mp.polyval(fixed[::-1] or [0], x) for x, y in zip(points, values, strict=True)]

    while len(fixed) < fit.terms:
        coefficients, _ = remez(points, residuals(), weights, range(len(fixed), fit.terms))
        count = 1 if low == 0 and len(fixed) < 4 else fit.terms
        fixed += [float(dtype(float(coefficient))) for coefficient in coefficients[:count]]
    return fixed, float(max(abs(r) * w for r, w in zip(residuals(), weights, strict=True)))


def fits(double: bool) -> list[Fit]:
    half_ln2 = 0.3467

    def scaled_erfc(u: Any) -> Any:
        a = 3 * (1 + u) / (1 - u)
        return mp.erfc(a) * mp.exp(a * a) * (1 + 2 * a)

    common = [
        Fit(
            "EXP",
            "exp(r) = 1 + r P(r)",
            11 if double else 5,
            (-half_ln2, half_ln2),
            lambda r: mp.expm1(r) / r,
            lambda r: r / mp.exp(r) if double else r / (1 if r > 0 else 0.5),
        ),
        Fit(
            "EXPM1",
            "expm1(r) = r + r^2 P(r)",
            11 if double else 5,
            (-half_ln2, half_ln2),
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r**2 / mp.expm1(r),
        ),
        Fit(
            "ERF",
            "erf(a) = -expm1(-a - a P(a))",
            24 if double else 9,
            (0, 6 if double else 4),
            lambda a: -mp.log(mp.erfc(a)) / a - 1,
            lambda a: a * mp.erfc(a) / mp.erf(a),
        ),
        Fit(
            "ERFC",
            "erfc(a) = exp(-a^2) (1 + P(u)) / (1 + 2a), u = (a - 3) / (a + 3)",
            24 if double else 10,
            (-1, 0.81 if double else 0.55),
            lambda u: scaled_erfc(u) - 1,
            lambda u: 1 / scaled_erfc(u),
        ),
    ]
    if double:
        log = Fit(
            "LOG",
            "2 atanh(s) = 2s + s z P(z), z = s^2",
            7,
            (0, 0.02944),
            lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z,
            lambda z: z / 2,
        )
        return [*common, log]

    def log_fit(name: str, terms: int, interval: tuple[float, float]) -> Fit:
        meaning = "log1p(f) = f + f^2 P(f)"
        return Fit(
            name, meaning, terms, interval, lambda f: (mp.log1p(f) - f) / f**2, lambda f: f**2 / mp.log1p(f)
        )

    tail = Fit(
        "NORMAL_TAIL",
        "normal_cdf(-a) = exp(a P(a)) / 2",
        7,
        (0, 6),
        lambda a: mp.log(2 * mp.ncdf(-a)) / a,
        lambda a: a * (mp.ncdf(-a) + 1e-6) * (1 + a),
    )
    return [*common, log_fit("LOG", 8, (-0.2929, 0.4143)), log_fit("LOG1P_UNIT", 9, (0, 1)), tail]


def table(fit: Fit, dtype: Any) -> str:
    coefficients, error = solve(fit, dtype)
    literals = [f"{dtype(value)!s}{'' if dtype is np.float64 else 'f'}," for value in coefficients]
    rows = ["    " + " ".join(literals[i : i + 4]) for i in range(0, len(literals), 4)]
    comment = f"/* {fit.meaning}, on [{fit.interval[0]}, {fit.interval[1]}]; weighted error {error:.1e} */"
    return "\n".join([comment, f"static const real {fit.name}_TERMS[] = {{", *rows, "};"])


if __name__ == "__main__":
    mp.mp.dps = 70
    doubles = [table(fit, np.float64) for fit in fits(double=True)]
    floats = [table(fit, np.float32) for fit in fits(double=False)]
    title = "/* Written by tools/fit_polynomials.py. Coefficients start with the constant term. */"
    HEADER.write_text("\n".join([title, "#if REAL_IS_DOUBLE", *doubles, "#else", *floats, "#endif", ""]))
