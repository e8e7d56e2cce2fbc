"""Places a formula's faults in its semantics file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pagebind.formula.parse import FormulaError
from pagebind.model.diagnostics import InputError
from pagebind.semantics.formula import FormulaText


@contextmanager
def placing_faults(name: str, formula: FormulaText) -> Iterator[None]:
    try:
        yield
    except FormulaError as error:
        raise InputError.at(formula.line(error.line), f"formula of {name}: {error}") from None
    except RecursionError:
        raise InputError.at(formula.position, f"formula of {name}: too deeply nested") from None
