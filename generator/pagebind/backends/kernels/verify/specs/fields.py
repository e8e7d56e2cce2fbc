"""Checks option fields and variants' alternatives by what they hold after each call."""

from __future__ import annotations

import ast
from typing import Any

from pagebind.backends.kernels.verify.specs.findings import DifferenceError, expect
from pagebind.backends.kernels.verify.specs.members import plain, same
from pagebind.backends.kernels.verify.specs.samples import Samples, member_of
from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.entries import cpp_names
from pagebind.backends.torch_api.pages.names import field_name
from pagebind.model.api import Class, Field


def check_field(cls: Class, field: Field, samples: Samples, binding: Binding) -> None:
    options = samples.instance(cls, defaults=True)
    access = member_of(options, field.name)
    _check_default(cls, field, options, binding)
    reference = access()
    wanted = getattr(samples.package, field.type.name, None)
    if field.value.form == "array" and field.value.items[0].form == "optional":
        wanted = samples.package.LongOptional  # the oldest pages say LongPointer, which cannot hold "unset"
    expect(not isinstance(wanted, type) or isinstance(reference, wanted), f"it is not a {field.type.name}")
    others = [other.name for other in cls.fields if other is not field]
    before = [plain(member_of(options, name)()) for name in others]
    for size, store in ((3, access), (4, reference.put)):
        value = samples.of(field.value, size)
        result = store(value)
        expect(store is not access or result is options, "setting it does not return the options")
        for view in (reference, access()):
            expect(
                same(plain(view), plain(value)), f"after {plain(value)!r} was stored it holds {plain(view)!r}"
            )
    expect(
        before == [plain(member_of(options, name)()) for name in others], "setting it changes another field"
    )


def _check_default(cls: Class, field: Field, options: Any, binding: Binding) -> None:
    """`options` came from the shortest constructor, so it has the defaults of all fields that that lacks."""
    entries = (
        entry
        for entry in binding.semantics.options.values()
        if cls.cpp_name in map(binding.api.normalise, cpp_names(entry))
    )
    listed = next((entry.defaults.get(field_name(field.name)) for entry in entries), None)
    given = min(
        (each.params for each in cls.constructors if each.role in ("default", "values")), key=len, default=()
    )
    if listed is None or listed.default is None or field.name in [param.name for param in given]:
        return
    if listed.default.text in [field_name(other.name) for other in cls.fields]:
        wanted = plain(getattr(options, listed.default.text)())
    elif listed.default.names:
        return
    else:
        (statement,) = listed.default.tree.body
        assert isinstance(statement, ast.Expr)
        wanted = plain(eval_constant(statement.value))
    held = plain(member_of(options, field.name)())
    is_plain_here = wanted is None and field.value.form in ("bool", "int", "float")
    expect(
        is_plain_here or same(held, wanted), f"its default is {held!r}, where the semantics say {wanted!r}"
    )


def eval_constant(node: ast.expr) -> Any:
    """A literal, or a quotient of two, such as RReLU's 1 / 8."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        return eval_constant(node.left) / eval_constant(node.right)
    return ast.literal_eval(node)


def check_alternatives(cls: Class, python: Any, samples: Samples) -> None:
    expect(python().index() == 0, "a new one does not hold the first alternative")
    expect(not hasattr(python, f"get{len(cls.items)}"), "it has more alternatives than the page")
    for index, item in enumerate(cls.items):
        value = samples.of(item)
        variant = python().put(value)
        for other in range(len(cls.items)):
            for getter in (getattr(variant, f"get{other}"), _static(python, other, variant)):
                try:
                    held = getter()
                except RuntimeError:
                    expect(other != index, f"get{index} raises after put({item})")
                else:
                    expect(other == index, f"get{other} does not raise after put({item})")
                    expect(same(plain(held), plain(value)), f"get{index} does not give what was put")
    own = {item.cls for item in cls.items}
    for tag in samples.api.of_kind("tag"):
        if tag.key not in own and (foreign := samples.python_class(tag)):
            try:
                python().put(foreign())
            except TypeError:
                continue
            raise DifferenceError(f"it accepts {tag.name}, which is not one of its alternatives")


def _static(python: Any, index: int, variant: Any) -> Any:
    return lambda: getattr(python, f"get{index}")(container=variant)
