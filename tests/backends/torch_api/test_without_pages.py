"""Modules and optimizers that have an entry, and no page or no options page."""

import copy
import importlib
from pathlib import Path

import numpy as np
import pytest

from pagebind.backends.kernels.manual.modules import modules_page
from pagebind.backends.kernels.verify.specs import verify_specs
from pagebind.backends.torch_api.pages.users import unbound_modules
from pagebind.model.diagnostics import InputError
from support.scale import import_from, renamed, write_package
from support.specs import LIBRARY, own_specs

SEMANTICS = """format = 2

[module.Widen]
doc = "Flattens, then scales and shifts."
signature = "width: int, shift: float = 0.5"
children.flatten = "Flatten(0)"
forward = { signature = "input: Tensor", body = "self.flatten(input) * width + shift" }

[optimizer.Still]
doc = "Takes no step."
signature = "lr: float = 0.1"
update = "None"
"""
PAGE = """pagebind declaration page, format 1
package org.bytedeco.pytorch
@Namespace("torch::nn") public class WidenImpl extends Module
public WidenImpl(Pointer p)
@ByVal public Tensor forward(@ByVal Tensor input)
"""
X = np.array([[1.0], [2.0]])


@pytest.fixture
def specs(tmp_path):
    def specs(page="", **inputs):
        folder = tmp_path / "specs"
        folder.mkdir(exist_ok=True)
        (folder / "mine.toml").write_text(SEMANTICS)
        if page:
            (folder / "WidenImpl.txt").write_text(page)
        return own_specs(specs=(folder,), **inputs)

    return specs


def made(specs, folder, **options):
    binding = renamed(specs.binding(""))
    package = import_from(write_package(folder, binding, **options))
    return package, binding, (Path(package.__path__[0]) / "REPORT.md").read_text()


def test_an_entry_alone_gives_a_small_package(specs, tmp_path):
    package, binding, report = made(specs(only=("Widen", "Still")), tmp_path)
    assert package.nn.Widen(3)(X).tolist() == [3.5, 6.5]
    weight = package.nn.Parameter(package.ones(1))
    assert importlib.import_module(f"{package.__name__}.optim").Still([weight]).defaults == {"lr": 0.1}
    assert (sorted(binding.selected.modules), list(binding.api)) == (["Flatten", "Widen"], [])
    assert "`nn.Flatten`, `nn.Widen`, `optim.Still`" in report
    assert "`module Widen`" not in report
    assert verify_specs(package, binding, ["Widen"]).differences == []


def test_verify_finds_a_wrong_signature(specs, tmp_path):
    package, binding, _ = made(
        specs(only=("Widen",)), tmp_path, edit=lambda text: text.replace("width", "wide")
    )
    assert verify_specs(package, binding).differences == [
        "nn.Widen: it takes (wide, shift), not (width, shift)"
    ]


def test_it_joins_the_whole_package_and_the_manual_but_not_another_only(specs):
    assert "| `Widen(width, shift=0.5)` | none |" in modules_page(specs().inputs)
    assert list(specs(only=("ReLU",)).binding("small").selected.modules) == ["ReLU"]


def test_a_module_that_the_given_pages_merely_lack_stays_out(specs):
    pages = tuple(LIBRARY.path("pages").rglob("SELU*.txt"))
    modules = specs(pages=pages).binding("loose").selected.modules
    assert {"SELU", "Widen", "Flatten"} <= modules.keys()
    assert "Conv2d" not in modules
    with pytest.raises(InputError, match="no page declares the class Conv2d"):
        specs(pages=pages, only=("Conv2d",)).binding("loose")


def test_a_page_without_options_takes_the_arguments_in_its_constructors(specs, tmp_path):
    constructors = (
        "public WidenImpl(long width)\npublic WidenImpl(long width, double shift)\npublic WidenImpl()\n"
    )
    package, binding, report = made(specs(PAGE + constructors, only=("Widen",)), tmp_path)
    first, second = package.WidenImpl(3), package.WidenImpl(2, shift=1.0)
    assert (first.forward(X).tolist(), second.forward(X).tolist()) == ([3.5, 6.5], [3.0, 5.0])
    for twin in (second.clone(), copy.deepcopy(second)):
        assert package.WidenImpl(twin).forward(X).tolist() == [3.0, 5.0]
    assert "| `WidenImpl.WidenImpl()` | it does not give width, which has no default |" in report
    assert verify_specs(package, binding, ["Widen"]).differences == []


def test_a_page_that_cannot_give_an_argument_leaves_the_module_to_nn(specs, tmp_path):
    package, binding, report = made(specs(PAGE + "public WidenImpl()", only=("Widen",)), tmp_path)
    reason = "neither an option nor a constructor of its pages gives width, which has no default"
    assert [reason in str(warning) for warning in unbound_modules(binding)] == [True]
    assert f"| `WidenImpl` | {reason} |" in report
    assert package.nn.Widen(3)(X).tolist() == [3.5, 6.5]
    assert verify_specs(package, binding, ["Widen"]).differences == []
