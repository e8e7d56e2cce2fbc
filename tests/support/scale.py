"""A made-up module that needs no kernels, as pages and semantics that a test can change and generate."""

import importlib
import itertools
import sys
from dataclasses import replace

from pagebind.backends.kernels.plan import plan_kernels
from pagebind.emit import render
from pagebind.project.locations import Locations
from support.specs import own_specs

OPTIONS = """pagebind declaration page, format 1
package org.bytedeco.pytorch
@Namespace("torch::nn") public class ScaleOptions extends Pointer
public ScaleOptions(Pointer p)
public ScaleOptions(double lambda)
@ByRef @NoException(true) public DoublePointer lambda()
@ByRef @NoException(true) public DoublePointer shift()
@ByRef @NoException(true) public LossReduction reduction()
"""

MODULE = """pagebind declaration page, format 1
package org.bytedeco.pytorch
@Namespace("torch::nn") public class ScaleImpl extends Module
public ScaleImpl(Pointer p)
public ScaleImpl(Module pointer)
public ScaleImpl(double factor)
public ScaleImpl(@Const @ByRef ScaleOptions options_)
@ByVal public Tensor forward(@ByVal Tensor self)
@ByVal public T_TensorTensor_T forward_twice(@ByVal Tensor input, @Cast("bool") boolean negate)
@ByVal public T_TensorTensor_T forward_twice(@ByVal Tensor input)
public void pretty_print(@Cast("std::ostream*") @ByRef Pointer stream)
public void calibrate()
@ByRef public ScaleOptions options()
public ScaleImpl options(ScaleOptions setter)
"""

SEMANTICS = """format = 2

[module.Scale]
doc = "Scales and shifts."
signature = "factor: float, shift: float = 0.0, reduction: str = 'none', power: int = 1"
children.flatten = "Flatten(start_dim=0)"
forward.signature = "input: Tensor"
forward.body = "self.flatten(input) ** power * factor + shift"

[module.Scale.pages]
options.factor = "lambda_"
print = ["torch::nn::Scale({factor}", { when = "shift != 0", text = ", shift={shift}, {reduction}" }, ")"]
methods.forward_twice.signature = "input: Tensor, negate: bool = True"
methods.forward_twice.returns = "tuple[Tensor, Tensor]"
methods.forward_twice.body = "self.forward(input), -input if negate else input"

[options."torch::nn::ScaleOptions"]
defaults = "lambda_, shift=0.5, reduction='mean'"
"""

_NUMBERS = itertools.count()


def binding_of(folder, *, options=OPTIONS, module=MODULE, semantics=SEMANTICS, page_docs=False):
    name = f"scale{next(_NUMBERS)}"
    specs = folder / f"{name}_specs"
    specs.mkdir()
    for file, text in {"ScaleOptions.txt": options, "ScaleImpl.txt": module, "scale.toml": semantics}.items():
        (specs / file).write_text(text)
    return own_specs(specs=(specs,), only=("ScaleImpl",), page_docs=page_docs).binding(name)


def write_package(folder, binding, edit=lambda text: text):
    """Renders the package into `folder`, with `edit` applied to each file, and returns its own folder."""
    for path, text in render(plan_kernels(binding), Locations.find().templates).items():
        file = folder / binding.package / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(edit(text), encoding="utf-8")
    return folder / binding.package


def import_from(folder):
    sys.path.insert(0, str(folder.parent))
    try:
        return importlib.import_module(folder.name)
    finally:
        sys.path.remove(str(folder.parent))


def package_of(folder, **sources):
    return import_from(write_package(folder, binding_of(folder, **sources)))


def renamed(binding):
    """The same binding for a package of another name, so that both can be imported."""
    return replace(binding, package=f"scale{next(_NUMBERS)}")
