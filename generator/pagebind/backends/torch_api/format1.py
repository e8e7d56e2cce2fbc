"""Format 1 of the semantics: all that it has and format 2 lacks. Only PyTorch's specs were ever written in it."""

from __future__ import annotations

import ast
import string
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pagebind.backends.torch_api.runtime_source import ROUTINES, routines
from pagebind.model.diagnostics import suggestion
from pagebind.semantics.code import Assignments, Code
from pagebind.semantics.definitions import Definition

_PAGES = "archives containers functions handles layers module optimizers packed public standard tensors"
_MOVED = {
    **{f"javacpp.{name}": f"torch.pages.{name}" for name in _PAGES.split()},
    **{name: f"torch.{name}" for name in ("containers", "data", "distributions", "libtorch", "module")},
    **{name: f"torch.{name}" for name in ("namespace", "optim", "sequences")},
}
"""Modules of the runtime that had classes, each with its new name. Those within them moved along."""


class Statements(Code):
    """Assignments, `if`, `for`, `return` and calls. A final expression is the result."""

    statements = (ast.Assign, ast.Expr, ast.For, ast.If, ast.Return)


def upgrade(written: Definition) -> Iterator[Definition]:
    if written.section == "template":
        _check_template(written)
        return
    if unknown := sorted(written.table.keys() & {"abstract", "extends", "ranks"}):
        raise written.fault(unknown[0], f"{unknown[0]} needs `format = 2`")
    for name, table in _repetitions(written):
        if written.section in ("module", "operation") and "verify" in table:
            yield _cases(replace(written, name=name), table.pop("verify"))
        if written.section == "operation" and table.pop("takes_integers", False):
            table["integers"] = "method"
        if written.section == "class" and isinstance(table.get("runtime"), str):
            table["runtime"] = _moved(table["runtime"])
        yield replace(written, name=name, table=table, stand_ins={Code: Statements, Assignments: Statements})


def _check_template(written: Definition) -> None:
    """It listed routines, which the runtime's source now tells. One that is not there cannot be called."""
    known = {routine.name for routine in routines()}
    provides = written.table.get("provides")
    if not isinstance(provides, list):
        raise written.fault("provides", "provides must be a list of routines")
    for name in map(str, provides):
        if name not in known:
            raise written.fault(
                "provides", f"no module of {ROUTINES} defines {name}{suggestion(name, known)}"
            )


def _cases(entry: Definition, verify: object) -> Definition:
    if not isinstance(verify, dict):
        raise entry.fault("verify", "verify must be a table")
    return replace(entry, section="cases", table=verify, key=(*entry.key, "verify"))


def _moved(runtime: str) -> str:
    package, _, path = runtime.partition(".")
    module, _, name = path.rpartition(".")
    if module == "javacpp":
        return f"{package}.torch.pages.{name}"
    for old, new in _MOVED.items():
        if f"{module}.".startswith(f"{old}."):
            return f"{package}.{new}{path.removeprefix(old)}"
    return runtime


def _repetitions(written: Definition) -> Iterator[tuple[str, dict[str, Any]]]:
    """An entry once for each row of its `each`, with `$variable` filled in."""
    table = dict(written.table)
    rows = table.pop("each", None)
    if rows is None:
        yield written.name, table
        return
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
        raise written.fault("each", "each must be a list of tables, as in [{ d = 1 }, { d = 2 }]")
    for row in rows:
        try:
            yield str(_fill(written.name, row)), _fill(table, row)
        except (KeyError, ValueError) as error:
            raise written.fault("each", f"cannot fill a $variable from the row {row}: {error}") from None


def _fill(value: Any, row: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {_fill(key, row): _fill(item, row) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, row) for item in value]
    if not isinstance(value, str):
        return value
    # A lone variable keeps its TOML type, so that a row can give a number, a flag or a list.
    if value.startswith("$") and value[1:] in row:
        return row[value[1:]]
    return string.Template(value).substitute(row)
