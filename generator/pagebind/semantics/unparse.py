"""Python source for a syntax tree, the same under every Python version."""

from __future__ import annotations

import ast
import typing

from pagebind.model.literals import escape, quote

_Tree = typing.TypeVar("_Tree")


class _Strings(ast.NodeTransformer):
    """Spells strings itself: `ast.unparse` quotes them differently from one version to the next."""

    def __init__(self, mark: str) -> None:
        self._mark = mark

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Name(quote(node.value, self._mark)) if isinstance(node.value, str) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(
                args=[ast.GeneratorExp() as only], keywords=[]
            ):  # it needs no parentheses of its own
                node.args = [ast.Name(ast.unparse(only)[1:-1])]
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        if all(isinstance(part, ast.Constant) for part in node.values):
            text = "".join(str(typing.cast(ast.Constant, part).value) for part in node.values)
            return ast.Name(quote(text, self._mark))
        return ast.Name(f"f{self._mark}{self._fields(node)}{self._mark}")

    def _fields(self, node: ast.JoinedStr) -> str:
        text = ""
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                conversion = f"!{chr(part.conversion)}" if part.conversion >= 0 else ""
                spec = part.format_spec
                layout = f":{self._fields(spec)}" if isinstance(spec, ast.JoinedStr) else ""
                value = ast.unparse(_Strings("'").visit(part.value))
                text += f"{{{value}{conversion}{layout}}}"
            elif isinstance(part, ast.Constant):
                text += escape(str(part.value), self._mark).replace("{", "{{").replace("}", "}}")
        return text


def clone(tree: _Tree) -> _Tree:
    """A copy for a transformer to change. `copy.deepcopy` would be most of the generator's time."""
    if isinstance(tree, list):
        return typing.cast(_Tree, [clone(item) for item in tree])
    if not isinstance(tree, ast.AST):
        return tree
    copy = type(tree).__new__(type(tree))
    vars(copy).update(
        {name: clone(value) if name in tree._fields else value for name, value in vars(tree).items()}
    )
    return copy


def unparse(node: ast.AST) -> str:
    return ast.unparse(_Strings('"').visit(clone(node)))
