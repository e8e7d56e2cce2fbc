"""Turns a few `[operation]` entries into files, or into an imported module, with no pages."""

import importlib
import sys
from unittest import mock

import numpy as np

import penlight
from pagebind.backends.kernels.operations import bind_operations
from pagebind.backends.torch_api import callables, format1
from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.entries import TorchSemantics
from pagebind.build import build_package
from pagebind.emit import render
from pagebind.model.api import Api
from pagebind.model.plan import Plan
from pagebind.project.locations import Locations
from pagebind.semantics.load import load_semantics
from support.specs import PROFILE


def rendered(path, package="probe"):
    semantics = load_semantics([[path]], TorchSemantics, upgrades={1: format1.upgrade})
    binding = Binding(package, False, Api((), PROFILE), semantics, semantics, {})
    with mock.patch.object(callables, "routines", tuple):  # they take operations that a probe lacks
        files = bind_operations(binding).files
    return render(Plan(package, files), Locations.find().templates)


def built(path, folder, package):
    for name, text in {"__init__.py": "", **rendered(path, package)}.items():
        (folder / package / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / package / name).write_text(text)
    build_package(folder / package, package)
    sys.path.insert(0, str(folder))
    try:
        return importlib.import_module(f"{package}._ops.{path.stem}")
    finally:
        sys.path.remove(str(folder))


def gradients(function, *arrays, upstream=None):
    """The gradient of each array, for an upstream gradient of ones unless one is given."""
    tensors = [penlight.from_numpy(array).requires_grad_() for array in arrays]
    output = function(*tensors)
    output.backward(penlight.ones_like(output) if upstream is None else penlight.from_numpy(upstream))
    return [None if tensor.grad is None else tensor.grad.numpy() for tensor in tensors]


def check_gradients(function, *arrays):
    """Compares the kernels' gradients with central differences of their own results, in float64."""
    upstream = np.random.default_rng(5).uniform(0.5, 2, np.shape(function(*arrays)))
    for array, found in zip(arrays, gradients(function, *arrays, upstream=upstream), strict=True):
        expected = np.zeros_like(array)
        for index in np.ndindex(array.shape):
            value = array[index]
            for step in (1e-6, -1e-6):
                array[index] = value + step
                expected[index] += (function(*arrays) * upstream).sum() / (2 * step)
            array[index] = value
        np.testing.assert_allclose(0 if found is None else found, expected, rtol=1e-5, atol=1e-7)
