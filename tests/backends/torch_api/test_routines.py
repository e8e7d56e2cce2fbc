"""Bodies call the runtime's routines with no declaration."""

from dataclasses import replace

import pytest

from pagebind.backends.torch_api import callables
from pagebind.backends.torch_api.callables import Callables
from pagebind.backends.torch_api.runtime_source import routines
from pagebind.model.diagnostics import Position
from pagebind.semantics.code import Expression, Scope
from support.specs import own_specs

SEMANTICS = own_specs().semantics
HANDED = "relu=activation_ops.relu, gelu=activation_ops.gelu"


def spelled(text):
    scope = Scope(functions=Callables(SEMANTICS).functions()).with_locals(["x"])
    return Expression.from_toml(text, Position("mine.toml")).render(scope)


def faults(tmp_path, text):
    (tmp_path / "mine.toml").write_text(f"format = 2\n{text}")
    return [str(fault) for fault in Callables(own_specs(specs=(tmp_path,)).semantics).faults()]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("apply_linear(x, x, None)", "affine_routines.apply_linear(x, x, None)"),
        ("activation_function(x)", f"transformer_routines.activation_function(x, {HANDED})"),
        (
            "activation_function(x, relu=x)",
            "transformer_routines.activation_function(x, relu=x, gelu=activation_ops.gelu)",
        ),
        ("activation_function", f"functools.partial(transformer_routines.activation_function, {HANDED})"),
    ],
)
def test_a_routine_is_handed_the_operations_that_it_names(body, expected):
    assert spelled(body) == expected


def test_only_keeps_the_operations_that_routines_are_handed():
    operations = own_specs(only=("GRUCell",)).binding("small").selected.operations
    assert "gru_state" in operations
    assert "gelu" not in operations


def test_an_operation_cannot_take_the_name_of_a_routine(tmp_path):
    (fault,) = faults(tmp_path, '[operation.drop]\ndoc = "Mine."\nsignature = "x: Tensor"\nbody = "x"')
    assert "mine.toml:2" in fault
    assert "the name of a routine in pagebind_runtime.torch.routines.dropout" in fault


def test_a_routine_needs_a_name_of_its_own_and_operations_that_exist(monkeypatch):
    twin = replace(routines()[0], module="twin", operations=("rellu",))
    monkeypatch.setattr(callables, "routines", lambda: (*routines(), twin))
    repeated, unknown = map(str, Callables(SEMANTICS).faults())
    assert f"the routine {twin.name} is already defined at" in repeated
    assert "takes the operation 'rellu', which no entry defines" in unknown
