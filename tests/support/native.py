"""Builds small packages of hand-written kernels."""

import importlib
import multiprocessing
import sys
import warnings
from contextlib import contextmanager

from pagebind.build import build_package
from pagebind.build.toolchain import Toolchain
from pagebind_runtime.compute import kernels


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


def in_child(function):
    """What `function` returns in a forked child. A child that hangs fails the test."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(function()))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # forking with threads
        child.start()
    sender.close()
    try:
        assert receiver.poll(120), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()
