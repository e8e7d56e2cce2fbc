"""Plans `pretty_print` from `pages.print`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from pagebind.backends.torch_api.pages.plans import PrintPiece
from pagebind.backends.torch_api.pages.scopes import ModuleScopes
from pagebind.semantics.code import Expression, Scope, Text
from pagebind.semantics.pages import PrintedIf
from pagebind.semantics.unparse import unparse

_STYLES = ("bare", "int", "list", "tag")


def print_pieces(scopes: ModuleScopes, scope: Scope) -> tuple[PrintPiece, ...]:
    """Nothing for a module that libtorch prints by its name."""
    pieces = scopes.module.pages.pieces
    if pieces:
        planned = (_piece(piece, scopes, scope) for piece in pieces)
        return tuple(
            piece for piece in planned if piece.when != "False"
        )  # as a row of format 1's `each` may say
    lineage = scopes.catalog.binding.api.lineage(scopes.page)
    own = (member for cls in lineage if cls.bases or cls is scopes.page for member in cls.methods)
    prints = any(member.name == "pretty_print" for member in own)
    return (PrintPiece(f"torch::nn::{scopes.module.name}()", ()),) if prints else ()


def _piece(piece: Text | PrintedIf, scopes: ModuleScopes, scope: Scope) -> PrintPiece:
    respelling = scopes.catalog.respelling
    text, when = (
        (piece.text, respelling.expression(piece.when, scope))
        if isinstance(piece, PrintedIf)
        else (piece, "")
    )
    parts, values = [], []
    for part in _parts(text):
        if not isinstance(part, ast.FormattedValue):
            parts.append(str(ast.literal_eval(part)).replace("{", "{{").replace("}", "}}"))
            continue
        style = _style(part, scopes)
        if style not in ("", *_STYLES):
            scopes.catalog.fault(
                text.position, f"a print style must be one of {', '.join(_STYLES)}, not {style!r}"
            )
        parts.append(f"{{:{style}}}" if style else "{}")
        values.append(respelling.expression(Expression.from_toml(unparse(part.value), text.position), scope))
    return PrintPiece("".join(parts), tuple(values), when)


def _parts(text: Text) -> Iterator[ast.expr]:
    match text.tree.body:
        case [ast.Expr(ast.JoinedStr(values))]:
            yield from values


def _style(part: ast.FormattedValue, scopes: ModuleScopes) -> str:
    """The style that is asked for, or else the one that suits the field's C++ type."""
    if isinstance(part.format_spec, ast.JoinedStr):
        return "".join(str(item.value) for item in part.format_spec.values if isinstance(item, ast.Constant))
    value = scopes.fields.get(part.value.id) if isinstance(part.value, ast.Name) else None
    if value and value.form == "optional":
        value = value.items[0]
    return {"vector": "list", "variant": "tag"}.get(value.form, "") if value else ""
