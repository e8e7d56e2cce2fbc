"""diff, import --prune, generate and verify, on a release that changes as the later real ones did."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from pagebind.cli import main
from support.releases import PACKAGE, page, variant, write

CLASSES = (
    *("SmoothL1LossImpl", "SoftplusImpl", "BatchNorm1dImpl", "SELUImpl"),
    *("GridSampleFuncOptions", "kBicubic"),
)

USES_THE_CHANGES = """
import numpy as np
import upgraded as pl

loss = pl.SmoothL1LossImpl()
inputs = np.array([0.5]), np.zeros(1)
assert loss.forward(*inputs) == 0.125
loss.options().beta().put(2.0)
assert loss.forward(*inputs) == 0.0625
loss.options().beta(None)
assert not loss.options().beta().has_value() and loss.forward(*inputs) == 0.125

norm = pl.BatchNorm1dImpl(pl.BatchNormOptions(1))
assert norm.options().momentum().get() == 0.1
norm.forward(np.array([[0.0], [20.0]]))
assert norm.running_mean().tolist() == [1]

assert pl.GridSampleFuncOptions().mode("bicubic").mode().index() == 2
assert pl.SoftplusOptions().gain().get() == 3 and pl.SoftplusOptions().beta().get() == 1
assert not hasattr(pl, "SELUImpl")
"""


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def python(folder, *arguments):
    """A fresh process, since each generation replaces the package."""
    path = os.pathsep.join([str(folder), *sys.path])
    result = subprocess.run(
        [sys.executable, *arguments], env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


def edit(release, name, old, new):
    path = release / PACKAGE / f"{name}.txt"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def next_release(old, new):
    shutil.copytree(old, new)
    for path in new.rglob("*.txt"):
        path.write_text(re.sub(r"c10::(variant|optional|nullopt|get)", r"std::\1", path.read_text()))
    for path in new.rglob("SELU*"):
        path.unlink()
    edit(new, "SmoothL1LossOptions", "DoublePointer beta()", "DoubleOptional beta()")
    edit(new, "BatchNormOptions", "DoubleOptional momentum()", "DoublePointer momentum()")
    edit(new, "SoftplusOptions", "threshold()\n", "threshold()\n@ByRef public DoublePointer gain()\n")
    namesake = '@Namespace("torch::jit") public class Module extends Pointer'
    return write(
        new,
        [
            variant("GridSampleMode", "kBilinear", "kNearest", "kBicubic", namespace="std"),
            page(namesake, "public void compile()", package=f"{PACKAGE}.jit"),
        ],
    )


@pytest.fixture
def releases(root, tmp_path):
    pages = tmp_path / "pages"
    assert run("import", root / "specs/pytorch/pages", "--only", *CLASSES, "--out", pages).exit_code == 0
    return pages, next_release(pages, tmp_path / "next")


def test_diff_lists_just_what_changed(releases):
    result = run("diff", *releases, "--json")
    changes = json.loads(result.stdout)["changes"]
    assert result.exit_code == 1
    assert {(each["change"], each["class"], each["name"], each["breaking"]) for each in changes} == {
        ("changed", "SmoothL1LossOptions", "beta", True),
        ("changed", "BatchNormOptions", "momentum", True),
        ("added", "SoftplusOptions", "gain", False),
        ("added", "GridSampleMode", "kBicubic", False),
        ("added", "Module", "Module", False),
        *(("removed", name, name, True) for name in ("SELUImpl", "SELUImplCloneable", "SELUOptions")),
    }


def test_upgrading(releases, tmp_path):
    (pages, release), out = releases, tmp_path / "out"
    generate = ("generate", "--pages", pages, "--out", out, "--package", "upgraded")
    assert run(*generate).exit_code == 0

    assert run("import", release, "--out", pages, "--prune").exit_code == 0
    assert run("diff", pages, release).stdout == "No changes.\n"

    refused = run(*generate)
    assert refused.exit_code == 2
    assert re.fullmatch(r"error: \S+\.toml:\d+: SoftplusOptions\.gain .* has no default.*\n", refused.stderr)
    python(out, "-c", "import upgraded; assert upgraded.SELUImpl().forward([0.0]) == 0")

    entry = '[options."torch::nn::SoftplusOptions"]\ndefaults = "beta=1.0, threshold=20.0, gain=3.0"\n'
    specs = write(tmp_path / "specs", [("activation.toml", f"format = 1\n{entry}")])
    assert run(*generate, "--specs", specs).exit_code == 0
    python(out, "-m", "pagebind", "verify", "--package", "upgraded")
    python(out, "-c", USES_THE_CHANGES)
    assert "the option gain" in (out / "upgraded" / "REPORT.md").read_text()
