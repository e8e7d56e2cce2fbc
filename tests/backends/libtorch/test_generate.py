import importlib
import io
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from pagebind.backends.libtorch import build as builder
from pagebind.backends.libtorch.plan import plan_libtorch
from pagebind.cli import main
from pagebind.emit import render
from pagebind.model.diagnostics import InputError
from pagebind.project.locations import Locations
from pagebind.project.output import replace_package
from support.releases import page, write
from support.specs import own_specs


def generate(out, *arguments):
    common = ["generate", "--backend", "libtorch", "--package", "bound", "--out", out]
    return CliRunner().invoke(main, [str(argument) for argument in (*common, *arguments)])


def test_modules_need_no_semantics(libtorch_package, tmp_path, monkeypatch):
    inputs = own_specs()
    binding = inputs.binding("no_semantics")
    bare = replace(binding.semantics, modules={}, operations={}, options={})
    files = render(
        plan_libtorch(replace(binding, semantics=bare, selected=bare, pages={})), Locations.find().templates
    )

    def build(staged):
        builder.build_shim(staged, "no_semantics", builder.Libtorch.find())

    replace_package(tmp_path / "no_semantics", files, build, is_binary=lambda path: False)
    monkeypatch.syspath_prepend(tmp_path)
    module, stream = importlib.import_module("no_semantics").LeakyReLUImpl(), io.StringIO()
    module.pretty_print(stream)
    assert stream.getvalue() == "torch::nn::LeakyReLU(negative_slope=0.01)"
    assert module.forward(np.array([-100.0])).tolist() == [-1]


def test_sources_are_written_without_libtorch_and_say_what_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "find_spec", lambda name: None)
    arguments = ("--only", "UnflattenImpl", "HardswishImpl")
    assert generate(tmp_path, *arguments, "--no-build").exit_code == 0
    assert generate(tmp_path, *arguments, "--check").exit_code == 0
    report = (tmp_path / "bound" / "REPORT.md").read_text()
    assert "| `HardswishImpl` | only Python PyTorch has Hardswish |" in report
    assert "| `UnflattenOptions.dimname` | named dimensions were removed |" in report
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match="without --no-build"):
        importlib.import_module("bound").UnflattenImpl(0, [1])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Hardswish", "only Python PyTorch has Hardswish"),
        ("Adam", "only torch::nn"),
        ("Bare", "only the pages'"),
    ],
)
def test_a_selection_that_binds_nothing_is_refused(tmp_path, monkeypatch, name, cause):
    monkeypatch.setattr(builder, "find_spec", lambda name: None)
    entry = "doc = '.'\nforward = { signature = 'input: Tensor', body = 'input' }"
    write(tmp_path / "specs", [("mine.toml", f"format = 2\n[module.Bare]\n{entry}")])
    result = generate(tmp_path, "--specs", tmp_path / "specs", "--only", name, "--no-build")
    assert (result.exit_code, result.stderr.count("\n"), (tmp_path / "bound").exists()) == (2, 1, False)
    assert "nothing can be bound" in result.stderr and cause in result.stderr


def test_without_libtorch_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "find_spec", lambda name: None)
    for arguments in ((), ("--libtorch", tmp_path)):
        result = generate(tmp_path, "--only", "SELUImpl", *arguments)
        assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
        assert "pip install torch" in result.stderr
    assert not (tmp_path / "bound").exists()


def test_without_a_compiler_the_error_says_what_to_install(torch, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", str(tmp_path / "absent"))
    result = generate(tmp_path, "--only", "SELUImpl")
    assert result.exit_code == 2 and "install g++ or clang++" in result.stderr


def test_a_class_that_libtorch_lacks_is_left_out_with_a_warning(torch, tmp_path):
    heading = '@Namespace("torch::nn") public class SnakeImpl extends Module'
    specs = write(
        tmp_path / "specs", [page(heading, "public SnakeImpl()", "public Tensor forward(Tensor input)")]
    )
    result = generate(tmp_path, "--specs", specs, "--no-build")
    assert (result.exit_code, result.stderr.count("\n")) == (0, 1)
    assert "| `SnakeImpl` | this libtorch lacks it |" in (tmp_path / "bound" / "REPORT.md").read_text()
    assert "SnakeImpl.txt:3: this libtorch has no torch::nn::SnakeImpl" in result.stderr


def test_a_misspelt_member_in_the_semantics_is_an_error(tmp_path):
    entry = '[libtorch."torch::nn::SELUOptions".members]\ninplase = { absent = true, reason = "gone" }\n'
    specs = write(tmp_path / "specs", [("moved.toml", f"format = 2\n{entry}")])
    result = generate(tmp_path, "--specs", specs, "--only", "SELUImpl", "--no-build")
    assert "moved.toml:3: SELUOptions has no member inplase; did you mean inplace?" in result.stderr


def test_page_text_does_not_become_cpp(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "find_spec", lambda name: None)
    members = (
        "public OddImpl()",
        "public Tensor forward(Tensor input)",
        '@Name("size(); smuggled") public Tensor measure()',
        'public Tensor take(@Cast("int>(); smuggled<") long count)',
    )
    specs = write(
        tmp_path / "specs", [page('@Namespace("torch::nn") public class OddImpl extends Module', *members)]
    )
    assert generate(tmp_path, "--specs", specs, "--only", "OddImpl", "--no-build").exit_code == 0
    unit = (tmp_path / "bound" / "_shim" / "unit0.cpp").read_text()
    assert "OddImpl.take/1" in unit and "smuggled" not in unit


def test_a_compiler_error_names_its_line(torch, tmp_path):
    source = tmp_path / "unit0.cpp"
    source.write_text("struct Options {};\nint size(Options options) { return options.dimname(); }\n")
    with pytest.raises(InputError, match=r"unit0.cpp:2: .*dimname.*\[libtorch\]"):
        builder.Compiler.find().output(".o", (source.read_text(),), ["-c", str(source)], source.name)
