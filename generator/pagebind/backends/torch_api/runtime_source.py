"""The runtime's public names, its routines and the members of its classes, read from its source.

Importing the runtime would need its compiled extension, which a fresh checkout builds only after binding.
"""

from __future__ import annotations

import ast
import functools
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pagebind_runtime
from pagebind.model.diagnostics import Position

Members = frozenset[str]

ROUTINES = "pagebind_runtime.torch.routines"

_ROOT = Path(pagebind_runtime.__file__).parent


@dataclass(frozen=True)
class Routine:
    """A public function or class of a module in `torch/routines/`."""

    name: str
    module: str
    operations: tuple[str, ...]
    """Its keyword-only parameters of the type `Operation`, each named after the operation to pass."""
    position: Position


@functools.cache
def routines() -> tuple[Routine, ...]:
    # By module and name, so that a function counts once however many overloads come before it.
    found = {}
    for path in sorted(_ROOT.joinpath(*ROUTINES.split(".")[1:]).glob("[a-z]*.py")):
        for item in ast.parse(path.read_bytes(), path).body:
            if isinstance(item, ast.FunctionDef | ast.ClassDef) and not item.name.startswith("_"):
                keywords = item.args.kwonlyargs if isinstance(item, ast.FunctionDef) else []
                operations = tuple(keyword.arg for keyword in keywords if _is_operation(keyword.annotation))
                position = Position(str(path), item.lineno)
                found[path, item.name] = Routine(item.name, path.stem, operations, position)
    return tuple(found.values())


def _is_operation(annotation: ast.expr | None) -> bool:
    return isinstance(annotation, ast.Name) and annotation.id == "Operation"


def javacpp(name: str) -> Members:
    """The members of a class that `pagebind_runtime.torch.pages` exports."""
    members = members_of("pagebind_runtime.torch.pages", name)
    assert members is not None, name
    return members


def public_names(module: str) -> list[str]:
    """A runtime module's `__all__`."""
    assignments = (statement for statement in parsed(module)[1] if isinstance(statement, ast.Assign))
    (names,) = (item.value for item in assignments if ast.unparse(item.targets[0]) == "__all__")
    return list(ast.literal_eval(names))


@functools.cache
def members_of(module: str, name: str) -> Members | None:
    """All that a class defines or inherits from the runtime; None if `module` has no such class."""
    package, statements = parsed(module)
    for statement in statements:
        if isinstance(statement, ast.ClassDef) and statement.name == name:
            inherited = (members_of(module, base) or () for base in _base_names(statement))
            return frozenset(_defined(statement.body)).union(*inherited)
        if isinstance(statement, ast.ImportFrom):
            source = importlib.util.resolve_name("." * statement.level + (statement.module or ""), package)
            for alias in statement.names:
                if (alias.asname or alias.name) == name:
                    return members_of(source, alias.name)
    return None


@functools.cache
def parsed(module: str) -> tuple[str, list[ast.stmt]]:
    """The package that a module's relative imports start from, and its statements."""
    top, *parts = module.split(".")
    if top == pagebind_runtime.__name__ and parts and all(part.isidentifier() for part in parts):
        stem = _ROOT.joinpath(*parts)
        for path, package in (
            (stem / "__init__.py", module),
            (stem.with_suffix(".py"), module.rpartition(".")[0]),
        ):
            if path.is_file():
                return package, ast.parse(path.read_bytes()).body
    return module, []


def _base_names(definition: ast.ClassDef) -> Iterator[str]:
    for base in definition.bases:
        yield ast.unparse(base.value if isinstance(base, ast.Subscript) else base)


def _defined(body: list[ast.stmt]) -> Iterator[str]:
    for statement in body:
        match statement:
            case ast.FunctionDef(name) | ast.AnnAssign(ast.Name(name), value=ast.expr()):
                yield name
            case ast.Assign(targets):
                yield from (
                    node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)
                )
