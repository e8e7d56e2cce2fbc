"""Imports point one way."""

import ast
import subprocess
import sys

import pytest

STAGES = ["read", "classify", "backends", "emit", "build"]
HEAVY = {"pagebind", "jinja2", "bs4", "lxml", "click", "torch"}


def imported(folder):
    paths = sorted(folder.rglob("*.py"))
    assert paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("folder", ["runtime/pagebind_runtime", "generated/penlight"])
def test_the_package_and_runtime_import_neither_the_generator_nor_the_package_by_name(root, folder):
    assert [item for item in imported(root / folder) if item[1].split(".")[0] in {*HEAVY, "penlight"}] == []


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_data_types_and_no_other_stage(root, stage):
    others = tuple(f"pagebind.{other}." for other in [*STAGES, "commands", "verify"] if other != stage)
    found = imported(root / "generator/pagebind" / stage)
    assert [item for item in found if f"{item[1]}.".startswith(others)] == []


def test_generating_does_not_import_what_it_has_yet_to_compile():
    script = "import sys, pagebind.commands.generate; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert [name for name in done.stdout.split() if name.startswith("pagebind_runtime.")] == []


def test_a_first_call_loads_one_family_and_nothing_heavy():
    script = "import sys, numpy; from penlight import nn; nn.SELU()(numpy.ones(3)); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert HEAVY.isdisjoint(modules)
    assert [name for name in modules if name.startswith(("penlight.nn._", "penlight._pages."))] == [
        "penlight.nn._activation"
    ]
