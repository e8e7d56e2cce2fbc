"""Reduces the imports at the top of a rendered Python file to those that it uses, in the linter's order."""

from __future__ import annotations

import ast
import itertools
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable

_FIRST_PARTY = "pagebind_runtime"
_Import = ast.Import | ast.ImportFrom


def parse(text: str, path: str) -> ast.Module:
    try:
        return ast.parse(text, path)
    except SyntaxError as error:
        line = text.splitlines()[(error.lineno or 1) - 1]
        raise AssertionError(f"a template wrote invalid Python in {path}: {error.msg}: {line}") from None


def tidy_imports(text: str, path: str) -> str:
    """Tidies the header and `if TYPE_CHECKING:`. `import name as name` is a re-export, and always stays."""
    body = parse(text, path).body
    used = _used_names(body)
    blocks = [
        node.body for node in body if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    ]
    lines = text.split("\n")
    for block in reversed([body, *blocks]):
        onward = itertools.dropwhile(lambda node: not isinstance(node, _Import), block)
        if run := list(itertools.takewhile(lambda node: isinstance(node, _Import), onward)):
            margin = " " * run[0].col_offset
            kept = textwrap.indent(_sorted_block(run, used) or ("pass" if margin else ""), margin)
            lines[run[0].lineno - 1 : run[-1].end_lineno] = [kept] if margin else [kept, ""]
    return "\n".join(lines)


def _sorted_block(run: list[ast.stmt], used: set[str]) -> str:
    wanted: dict[tuple[bool, str], set[tuple[str, str]]] = defaultdict(set)
    for node in run:
        assert isinstance(node, _Import)
        source = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            bound = alias.asname or alias.name.partition(".")[0]
            if bound in used or alias.name == alias.asname or source == "__future__":
                wanted[bool(source), source or alias.name].add((alias.name, alias.asname or ""))
    ordered = sorted(wanted, key=lambda key: (_section(key[1]), key[0], _module_order(key[1])))
    sections = itertools.groupby(ordered, key=lambda key: _section(key[1]))
    return "\n\n".join("\n".join(_statement(*key, wanted[key]) for key in keys) for _, keys in sections)


def _used_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The global names that are read. A parameter hides its name in the function's body."""
    used: set[str] = set()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load):
                used.add(node.id)
        elif isinstance(node, ast.FunctionDef):
            used |= _used_names(node.body) - {item.arg for item in (*node.args.args, *node.args.kwonlyargs)}
            pending += filter(None, [node.args, node.returns, *node.decorator_list])
        elif isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "__all__":
            used.update(ast.literal_eval(node.value))
        else:
            pending += ast.iter_child_nodes(node)
    return used


def _section(module: str) -> int:
    top = module.partition(".")[0]
    tests = (
        top == "__future__",
        top in sys.stdlib_module_names,
        top not in ("", _FIRST_PARTY),
        bool(top),
        True,
    )
    return tests.index(True)


def _natural(name: str) -> list[str]:
    return [part.zfill(8) if part.isdigit() else part for part in re.findall(r"\d+|.", name)]


def _module_order(module: str) -> tuple[int, list[str]]:
    name = module.lstrip(".")
    return len(name) - len(module), _natural(name.lower())


def _name_order(name: str) -> tuple[int, list[str], str]:
    kind = 0 if len(name) > 1 and name.isupper() else 1 if name[0].isupper() else 2
    return kind, _natural(name.lower()), name


def _statement(is_from: bool, module: str, names: set[tuple[str, str]]) -> str:
    ordered = sorted(names, key=lambda pair: (_name_order(pair[0]), pair[1]))
    spelled = [f"{name} as {alias}" if alias else name for name, alias in ordered]
    if is_from:
        return f"from {module} import {', '.join(spelled)}"
    return "\n".join(f"import {name}" for name in spelled)
