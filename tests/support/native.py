"""Builds small packages of hand-written kernels."""

import importlib
import sys
from contextlib import contextmanager

from pagebind.build import build_package
from pagebind.build.toolchain import Toolchain
from pagebind_runtime import kernels


def make_package(parent, name, **units):
    (parent / name / "_c").mkdir(parents=True, exist_ok=True)
    (parent / name / "__init__.py").touch()
    for unit, text in units.items():
        (parent / name / "_c" / f"{unit}.c").write_text(text)
    # A toolchain of its own leaves the runtime's extension, which this process has loaded, alone.
    return build_package(parent / name, name, Toolchain.find())


def load_unit(parent, name, unit):
    sys.path.insert(0, str(parent))
    importlib.invalidate_caches()
    try:
        return kernels.load(f"{name}._ops", unit)
    finally:
        sys.path.remove(str(parent))


@contextmanager
def threads(count):
    before = kernels.get_num_threads()
    kernels.set_num_threads(count)
    try:
        yield
    finally:
        kernels.set_num_threads(before)
