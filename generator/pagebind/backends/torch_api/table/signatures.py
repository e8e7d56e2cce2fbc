"""An operation's signature: read from the runtime's function, or from its entry."""

from __future__ import annotations

import ast
import importlib.util
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from pagebind.backends.torch_api.runtime_source import parsed
from pagebind.backends.torch_api.table.entries import TensorEntry
from pagebind.model.diagnostics import InputError, suggestion
from pagebind.model.plan import Import
from pagebind.semantics.signature import Kind
from pagebind.semantics.unparse import unparse

_SHADOWED = ("bool", "complex", "float", "int", "type")
_ENTRY_TYPES = (
    Import("pagebind_runtime.tensor.core", "Tensor"),
    *(Import("pagebind_runtime.tensor.promotion", name) for name in ("Number", "Operand")),
    *(Import("pagebind_runtime.tensor.arguments", name) for name in ("Device", "DType", "Sizes")),
    *(Import("collections.abc", name) for name in ("Callable", "Iterable", "Sequence")),
    *(Import("typing", name) for name in ("Any", "Literal")),
)


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: str = ""
    kind: Kind = "positional"


@dataclass(frozen=True)
class Overload:
    parameters: tuple[Parameter, ...]
    returns: str

    @property
    def names(self) -> list[str]:
        return [
            parameter.name for parameter in self.parameters if parameter.kind in ("positional", "keyword")
        ]

    def with_out(self) -> Overload:
        out = Parameter("out", "Tensor | None" if self.returns == "Tensor" else "Any", "None", "keyword")
        rest = [parameter for parameter in self.parameters if parameter.kind == "kwargs"]
        return replace(self, parameters=(*self.parameters[: len(self.parameters) - len(rest)], out, *rest))

    def with_first(self, name: str, annotation: str) -> Overload:
        return replace(self, parameters=(Parameter(name, annotation), *self.parameters[1:]))

    def spelled(self, shadowed: Container[str] = ()) -> str:
        """From the opening parenthesis on. A builtin whose name is among `shadowed` is spelled in full."""
        parts: list[str] = []
        for parameter in self.parameters:
            if parameter.kind == "keyword" and not any(part.startswith("*") for part in parts):
                parts.append("*")
            stars = {"args": "*", "kwargs": "**"}.get(parameter.kind, "")
            annotation = f": {_unshadowed(parameter.annotation, shadowed)}" if parameter.annotation else ""
            parts.append(
                f"{stars}{parameter.name}{annotation}{f' = {parameter.default}' if parameter.default else ''}"
            )
        return f"({', '.join(parts)}) -> {_unshadowed(self.returns, shadowed)}"


def _unshadowed(annotation: str, shadowed: Container[str]) -> str:
    if not any(name in shadowed and name in annotation for name in _SHADOWED):
        return annotation
    tree = ast.parse(annotation, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in _SHADOWED and node.id in shadowed:
            node.id = f"builtins.{node.id}"
    return unparse(tree)


@dataclass(frozen=True)
class Described:
    """What a caller sees of a function."""

    actual: Overload
    overloads: tuple[Overload, ...]
    """What type checkers are told: `actual` alone, or the function's own overloads."""
    doc: str
    imports: tuple[Import, ...]
    """All that the annotations may name."""


def described(entry: TensorEntry, function: str = "") -> Described:
    """Of the entry's own function, or of another `function` of the same module."""
    if entry.source is None:
        return _from_entry(entry)
    module, name = entry.source[0], function or entry.source[1]
    package, statements = parsed(module)
    functions = [item for item in statements if isinstance(item, ast.FunctionDef)]
    definitions = [item for item in functions if item.name == name]
    if not definitions:
        known = [item.name for item in functions]
        raise InputError.at(entry.position, f"{module} has no function {name}{suggestion(name, known)}")
    *overloads, actual = map(_from_definition, definitions)
    doc = entry.doc or ast.get_docstring(definitions[-1]) or ""
    return Described(
        actual, (*overloads,) or (actual,), doc, (*_ENTRY_TYPES[:1], *_names_in(module, package, statements))
    )


def _from_entry(entry: TensorEntry) -> Described:
    renamed = {"Tensor": "Operand", "float": "Number"} if entry.elementwise else {}
    parameters = []
    for parameter in entry.signature:
        if parameter.annotation is None:
            raise InputError.at(entry.signature.position, f"{parameter.name} needs a type")
        annotation = " | ".join(renamed.get(part, part) for part in parameter.annotation.alternatives)
        parameters.append(
            Parameter(
                parameter.name,
                annotation,
                unparse(parameter.default.tree) if parameter.default else "",
                parameter.kind,
            )
        )
    text = (
        entry.elementwise.formula.text.strip() if entry.elementwise else entry.body.text if entry.body else ""
    )
    doc = entry.doc or ("" if "\n" in text else f"`{text.removeprefix('output = ')}`")
    overload = Overload(tuple(parameters), entry.returns.text)
    return Described(overload, (overload,), doc, _ENTRY_TYPES)


def _from_definition(definition: ast.FunctionDef) -> Overload:
    def parameter(node: ast.arg, default: ast.expr | None, kind: Kind) -> Parameter:
        is_literal = default is not None and not any(isinstance(part, ast.Name) for part in ast.walk(default))
        shown = "" if default is None else unparse(default) if is_literal else "..."
        return Parameter(node.arg, unparse(node.annotation) if node.annotation else "", shown, kind)

    arguments = definition.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    parameters = [parameter(*pair, "positional") for pair in zip(positional, defaults, strict=True)]
    parameters += [parameter(arguments.vararg, None, "args")] if arguments.vararg else []
    parameters += [
        parameter(*pair, "keyword") for pair in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    ]
    parameters += [parameter(arguments.kwarg, None, "kwargs")] if arguments.kwarg else []
    return Overload(tuple(parameters), unparse(definition.returns) if definition.returns else "None")


def _names_in(module: str, package: str, statements: list[ast.stmt]) -> Iterator[Import]:
    """What a module imports, and the types that it defines. Names of types start with a capital or are modules."""
    for statement in statements:
        match statement:
            case ast.ImportFrom(source, names, level) if source != "__future__":
                home = importlib.util.resolve_name("." * level + (source or ""), package)
                types = (
                    alias
                    for alias in names
                    if (alias.asname or alias.name)[0].isupper() or (level and not source)
                )
                yield from (Import(home, alias.name, alias.asname or "") for alias in types)
            case ast.ClassDef(name) | ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) if name[
                0
            ].isupper():
                yield Import(module, name)
