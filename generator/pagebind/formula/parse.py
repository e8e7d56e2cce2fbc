"""Reads a formula's syntax tree into a graph. Nothing here runs it as Python."""

from __future__ import annotations

import ast
import copy
import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pagebind.formula.graph import Graph, Level, Node
from pagebind.formula.primitives import CONSTANTS, FUNCTIONS, LIBRARY, PRIMITIVES, REDUCTIONS
from pagebind.model.diagnostics import suggestion

_OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.Pow: "pow"},
    **{ast.USub: "negate", ast.Not: "not", ast.And: "and", ast.Or: "or"},
    **{ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater", ast.GtE: "greater_equal"},
    **{ast.Eq: "equal", ast.NotEq: "not_equal"},
}
_CHECK_ERRORS = ("RuntimeError", "ValueError")


class FormulaError(Exception):
    """A fault at a line of the formula, counted from 1; 0 stands for all of it."""

    def __init__(self, message: str, where: ast.AST | None = None) -> None:
        super().__init__(message)
        self.line: int = getattr(where, "lineno", 0)


class UndecidedError(Exception):
    """The formula branches on a test that has no assumed answer yet."""

    def __init__(self, test: ast.expr) -> None:
        self.test = test


@dataclass(frozen=True)
class Argument:
    """An argument of the operation, as its formula sees it."""

    name: str
    level: Level | None
    """None for one that can only be tested, such as a string."""
    optional: bool = False
    choices: tuple[object, ...] = ()
    differentiable: bool = True
    may_be_number: bool = False
    """An `if` may compare this tensor with a constant, which holds only where a number was given."""


@dataclass(frozen=True)
class ElementCheck:
    condition: Node
    error: str
    message: str


@functools.cache
def _library() -> dict[str, ast.FunctionDef]:
    return {item.name: item for item in ast.parse(LIBRARY).body if isinstance(item, ast.FunctionDef)}


Scope = dict[str, Node | Argument]


@dataclass
class Reader:
    """Follows one path through a formula: the one that `assumed` answers to its tests select."""

    graph: Graph
    assumed: Mapping[str, bool] = field(default_factory=dict)
    checks: list[ElementCheck] = field(default_factory=list)

    def run(self, statements: Iterable[ast.stmt], scope: Scope) -> Node | None:
        """Assigns into `scope`, and gives what a library function returns."""
        for statement in statements:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    self._assign(name, value, scope)
                case ast.AugAssign(target=ast.Name(id=name) as target, op=op, value=value):
                    self._assign(name, ast.copy_location(ast.BinOp(target, op, value), statement), scope)
                case ast.If(test=test, body=body, orelse=orelse):
                    if returned := self.run(body if self.holds(test, scope) else orelse, scope):
                        return returned
                case ast.Assert():
                    self._check(statement, scope)
                case ast.Return(value=ast.expr() as value):
                    return self.value(value, scope)
                case _:
                    raise FormulaError("expected `name = expression`, `if` or `assert`", statement)
        return None

    def _assign(self, name: str, value: ast.expr, scope: Scope) -> None:
        scope[name] = node = self.value(value, scope)
        self.graph.names.setdefault(node, name)

    def _check(self, statement: ast.Assert, scope: Scope) -> None:
        condition = self.graph.condition(self.value(statement.test, scope))
        if condition.level is Level.SCALAR:
            raise FormulaError("`assert` tests tensors; put a test of options in `checks`", statement)
        match statement.msg:
            case ast.Constant(value=str(message)):
                self.checks.append(ElementCheck(condition, "RuntimeError", message))
            case ast.Call(ast.Name(error), [ast.Constant(value=str(message))], []) if error in _CHECK_ERRORS:
                self.checks.append(ElementCheck(condition, error, message))
            case _:
                raise FormulaError('`assert` needs a message: "text" or ValueError("text")', statement)

    def value(self, tree: ast.expr, scope: Scope) -> Node:
        match tree:
            case ast.Constant(value=int() | float() as number) if abs(number) < 2**1023:
                return self.graph.constant(number)
            case ast.Name():
                return self._named(tree, scope)
            case ast.UnaryOp(op=op, operand=operand):
                return self._operator(op, tree, self.value(operand, scope))
            case ast.BinOp(left=left, op=op, right=right):
                return self._operator(op, tree, self.value(left, scope), self.value(right, scope))
            case ast.BoolOp(op=op, values=values):
                return self._joined(_OPERATORS[type(op)], [self.value(value, scope) for value in values])
            case ast.Compare(left=left, ops=ops, comparators=comparators):
                sides = [self.value(side, scope) for side in (left, *comparators)]
                pairs = zip(ops, sides, sides[1:], strict=False)
                return self._joined("and", [self._operator(op, tree, a, b) for op, a, b in pairs])
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self.value(body if self.holds(test, scope) else orelse, scope)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(name, [self.value(argument, scope) for argument in arguments], tree)
        raise FormulaError(f"a formula cannot hold `{ast.unparse(tree)[:60]}`", tree)

    def _operator(self, op: ast.AST, tree: ast.expr, *arguments: Node) -> Node:
        if type(op) not in _OPERATORS:
            raise FormulaError(f"a formula cannot use the operator of `{ast.unparse(tree)[:60]}`", tree)
        return self.graph.apply(_OPERATORS[type(op)], *arguments)

    def _joined(self, op: str, conditions: Sequence[Node]) -> Node:
        return functools.reduce(functools.partial(self.graph.apply, op), conditions)

    def _lookup(self, name: ast.Name, scope: Scope) -> Node | Argument:
        if name.id in scope:
            return scope[name.id]
        if name.id in CONSTANTS:
            return self.graph.constant(CONSTANTS[name.id])
        if name.id == "width":
            return self.graph.input("width", Level.SCALAR)
        raise FormulaError(f"unknown name {name.id!r}{suggestion(name.id, [*scope, *CONSTANTS])}", name)

    def _named(self, name: ast.Name, scope: Scope) -> Node:
        found = self._lookup(name, scope)
        if isinstance(found, Node):
            return found
        if found.level is None:
            raise FormulaError(f"{found.name} is no number or tensor; only an `if` can test it", name)
        if found.optional and self.assumed.get(f"{found.name} is None", True):
            raise FormulaError(f"{found.name} may be None; use it under `if {found.name} is not None`", name)
        return self.graph.input(found.name, found.level)

    def _call(self, name: str, arguments: list[Node], call: ast.expr) -> Node:
        function = _library().get(name)
        if function is None and name not in FUNCTIONS:
            raise FormulaError(
                f"unknown function {name!r}{suggestion(name, [*FUNCTIONS, *_library()])}", call
            )
        expected = len(function.args.args if function else PRIMITIVES[name].takes)
        if len(arguments) != expected:
            raise FormulaError(f"{name} takes {expected} argument(s), not {len(arguments)}", call)
        if name in REDUCTIONS and arguments[0].level is not Level.ELEMENT:
            raise FormulaError(f"{name} reduces a row, but its argument does not vary along one", call)
        if name == "with_slope" and arguments[1].level and not arguments[0].level:
            raise FormulaError("the value given to with_slope must depend on a tensor", call)
        if function is None:
            return self.graph.apply(name, *arguments)
        names = [parameter.arg for parameter in function.args.args]
        try:
            returned = self.run(function.body, dict(zip(names, arguments, strict=True)))
        except FormulaError as error:
            raise FormulaError(f"in {name}: {error}", call) from None
        assert returned is not None
        return returned

    def holds(self, test: ast.expr, scope: Scope) -> bool:
        """Each test of an option doubles the paths, so its spellings are first brought to one form."""
        match test:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return not self.holds(operand, scope)
            case ast.BoolOp(op=op, values=values):
                answers = (self.holds(value, scope) for value in values)
                return all(answers) if isinstance(op, ast.And) else any(answers)
            case ast.Compare(left=left, ops=[ast.IsNot() | ast.NotEq() as op], comparators=right):
                opposite = ast.Compare(left, [ast.Is() if isinstance(op, ast.IsNot) else ast.Eq()], right)
                return not self.holds(ast.copy_location(opposite, test), scope)
        respelled = self._over_arguments(test, scope)
        if respelled is None:
            known = self.graph.condition(self.value(test, scope)).value
            if known is None:
                raise FormulaError(
                    "`if` tests options as they were given; use `where` for other values", test
                )
            return bool(known)
        if (text := ast.unparse(respelled)) not in self.assumed:
            raise UndecidedError(respelled)
        return self.assumed[text]

    def _over_arguments(self, test: ast.expr, scope: Scope) -> ast.expr | None:
        """`option` or `option <op> literal` in the names of the operation's arguments, if `test` is that."""
        test = copy.deepcopy(test)
        subject, others = (test.left, test.comparators) if isinstance(test, ast.Compare) else (test, [])
        if not isinstance(subject, ast.Name) or len(others) > 1:
            return None
        found = self._lookup(subject, scope)
        if not found.name or found.name == "width":
            return None
        subject.id = found.name
        if ast.unparse(test) == f"{found.name} is None":
            return test
        if found.level not in (None, Level.SCALAR) and not (
            others and isinstance(found, Argument) and found.may_be_number
        ):
            return None
        for other in others:
            if isinstance(other, ast.Constant) and isinstance(other.value, str):
                if not isinstance(found, Argument) or other.value not in found.choices:
                    raise FormulaError(f"the signature lists no {other.value!r} for {found.name}", other)
            elif ast.unparse(other).lstrip("-") != "inf" and not _is_number(other):
                return None
        is_comparison = not isinstance(test, ast.Compare) or type(test.ops[0]) in _OPERATORS
        return test if is_comparison else None


def _is_number(tree: ast.expr) -> bool:
    if isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.USub):
        tree = tree.operand
    return isinstance(tree, ast.Constant) and isinstance(tree.value, int | float)
