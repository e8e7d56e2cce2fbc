"""A `forward` that hands arrays straight to its operation, which spares a small call their conversion."""

from __future__ import annotations

import ast
from dataclasses import replace

from pagebind.semantics.code import Scope
from pagebind.semantics.entries import ModuleEntry, Semantics


def forwards_directly(module: ModuleEntry, semantics: Semantics) -> bool:
    """Whether `forward` only hands its arguments to an operation, which takes arrays by itself."""
    if module.forward is None or module.children or module.forward.checks:
        return False
    match module.forward.body.tree.body:
        case [ast.Expr(ast.Call(func=ast.Name(name), args=arguments, keywords=keywords))]:
            operation = semantics.operations.get(name)
            values = [*arguments, *(keyword.value for keyword in keywords)]
            if operation is None or not all(map(_is_plain, values)):
                return False
            if not module.parameters:
                return not module.setup
            # Any operation but a formula converts its arrays anyway.
            return operation.kernel is not None and "None" not in next(iter(module.parameters.values())).text
    return False


def _is_plain(node: ast.expr) -> bool:
    match node:
        case ast.Name() | ast.Constant() | ast.Attribute(value=ast.Name("self")):
            return True
    return False


def _inputs(module: ModuleEntry) -> list[str]:
    assert module.forward
    return [p.name for p in module.forward.signature if p.annotation and p.annotation.is_tensor]


def direct_opening(module: ModuleEntry, scope: Scope) -> tuple[str, ...]:
    """The statements that cast arrays to the module's dtype, which is its first parameter's."""
    if not module.parameters:
        return ()
    first = scope.state[next(iter(module.parameters))]
    return tuple(f"{name} = like_parameter({name}, {first})" for name in _inputs(module))


def direct_scope(module: ModuleEntry, scope: Scope) -> Scope:
    """The module's state must not turn a call on arrays into a call on Tensors."""
    inputs = ", ".join(_inputs(module))
    held = (*module.parameters, *module.buffers)
    return replace(
        scope, state={**scope.state, **{name: f"like_inputs({scope.state[name]}, {inputs})" for name in held}}
    )
