import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from pagebind.cli import main

SMALL = ("--only", "ThresholdImpl", "--package", "small")


@pytest.fixture
def generate(tmp_path):
    def generate(*arguments, out=tmp_path / "out"):
        return CliRunner().invoke(
            main, ["generate", "--out", str(out), *map(str, arguments)], catch_exceptions=False
        )

    return generate


@pytest.fixture
def overlay(tmp_path):
    def overlay(text):
        (tmp_path / "specs").mkdir(exist_ok=True)
        (tmp_path / "specs" / "mine.toml").write_text(f"format = 1\n{text}")
        return tmp_path / "specs"

    return overlay


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_committed_package_is_what_the_specs_give(root, generate):
    result = generate("--check", out=root / "generated")
    assert result.exit_code == 0, result.output


def test_output_depends_on_neither_the_hash_seed_nor_the_working_directory(root, tmp_path):
    for seed, folder in (("1", root), ("2", tmp_path)):
        command = [sys.executable, "-m", "pagebind", "generate", "--no-build", "--out", tmp_path / seed]
        command += ["--only", "Transformer", "BCELoss", "SGD"]
        subprocess.run(command, check=True, cwd=folder, env=os.environ | {"PYTHONHASHSEED": seed})
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


def test_a_selection_builds_and_runs_beside_penlight(generate, tmp_path):
    assert generate(*SMALL).exit_code == 0
    script = (
        "import penlight.nn, small, small.nn;"
        "print(small.ThresholdImpl(0.5, -2).forward([0., 1.]), penlight.nn.SELU()([0.]), hasattr(small.nn, 'SELU'))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "out", text=True)
    assert output == "[-2.  1.] [0.] False\n"


def test_a_selection_brings_the_modules_that_its_classes_build(generate, tmp_path):
    assert generate("--only", "TransformerEncoderLayerImpl", "--no-build").exit_code == 0
    names = (tmp_path / "out/penlight/nn/__init__.py").read_text()
    assert all(f'"{name}"' in names for name in ("MultiheadAttention", "Linear", "LayerNorm", "Dropout"))
    assert '"Conv2d"' not in names


def test_check_writes_nothing_and_names_the_drift(generate, tmp_path):
    assert generate(*SMALL, "--check").exit_code == 1
    assert not (tmp_path / "out").exists()
    generate(*SMALL, "--no-build")
    assert generate(*SMALL, "--check").exit_code == 0
    edited = tmp_path / "out/small/nn/_activation.py"
    edited.write_text("edited")
    result = generate(*SMALL, "--check")
    assert (result.exit_code, result.stdout, edited.read_text()) == (1, f"changed: {edited}\n", "edited")


def test_all_faults_are_reported_and_the_earlier_package_stays(generate, overlay, tmp_path):
    generate(*SMALL, "--no-build")
    before = contents(tmp_path / "out")
    specs = overlay("""
[module.Threshold]
doc = "Broken."
signature = "threshold: float, value: float, inplace: bool = False"
forward = { signature = "input: Tensor", body = "treshold(input)" }
repr = "{valeu}"
""")
    result = generate(*SMALL, "--specs", specs)
    assert result.exit_code == 2
    assert result.stderr.splitlines() == [
        f"error: {specs}/mine.toml:6: unknown name 'treshold'; did you mean threshold?",
        f"error: {specs}/mine.toml:7: unknown name 'valeu'; did you mean value?",
    ]
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--only", "ThreshholdImpl"), "did you mean ThresholdImpl?"),
        (("--package", "../up"), "not a name that Python can import"),
        (("--package", "json"), "would hide the module"),
        (("--specs", "no/such/folder"), "no/such/folder: --specs needs a folder"),
        (("--pages", "no/such/page.txt"), "no/such/page.txt"),
    ],
)
def test_bad_arguments_get_one_line(generate, tmp_path, arguments, cause):
    result = generate(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()


def test_the_reference_pages_merge_with_the_declaration_pages(root, shared, generate, tmp_path):
    only = ("--only", "BCELoss", "Threshold", "SELU", "TripletMarginLoss", "KLDivLoss", "--no-build")
    assert generate(*only, "--pages", shared / "pages/text", root / "specs/pytorch/pages").exit_code == 0
    generate(*only, out=tmp_path / "plain")
    merged, plain = (
        json.loads((tmp_path / out / "penlight/manifest.json").read_text()) for out in ("out", "plain")
    )
    assert merged["files"] == plain["files"]
    assert str((shared / "pages/text/SELUImpl.txt").resolve()) in merged["inputs"]


def test_the_reference_pages_alone_borrow_just_what_they_need(shared, generate, tmp_path):
    result = generate("--pages", shared / "pages/text", "--package", "five")
    (warning,) = result.stderr.splitlines()
    assert "come from specs/pytorch/pages" in warning
    assert "SELUOptions" in warning
    assert "SELUImpl," not in warning
    script = (
        "import five;"
        "print(five.ThresholdImpl(0.5, -2), five.KLDivLossReduction().get0(), hasattr(five, 'LinearImpl'))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "out", text=True)
    assert output == "torch::nn::Threshold(threshold=0.5, value=-2) kNone() False\n"
