import inspect
from dataclasses import replace

import numpy as np
import pytest

from pagebind.backends.kernels.plan import plan_kernels
from pagebind.backends.torch_api.pages.users import unbound_modules
from pagebind.classify import classify
from pagebind.model.diagnostics import InputError
from support.scale import MODULE, OPTIONS, SEMANTICS, binding_of, import_from, package_of, write_package

X = np.array([[1.0], [2.0]])
SHIFT = "@ByRef @NoException(true) public DoublePointer shift()\n"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return package_of(tmp_path_factory.mktemp("scale"))


def test_a_module_is_bound_by_its_page_and_its_entry(package):
    module = package.ScaleImpl(factor=3)
    assert module.forward(self_=X).tolist() == [3.5, 6.5]
    assert isinstance(module.children().get(0), package.FlattenImpl)
    assert str(module).startswith("torch::nn::Scale(3, shift=0.5, kMean)(\n  (flatten): torch::nn::Flatten(")
    assert str(package.ScaleImpl(package.ScaleOptions(1e-7).shift(0))).startswith("torch::nn::Scale(1e-07)(")


def test_a_tuple_result_and_a_default_argument(package):
    result = package.ScaleImpl(1).forward_twice(X)
    assert isinstance(result, package.T_TensorTensor_T)
    assert [type(part) for part in result] == [np.ndarray, np.ndarray]
    assert result.get1().tolist() == [[-1.0], [-2.0]]
    assert list(inspect.signature(package.ScaleImpl.forward_twice).parameters) == ["self", "input", "negate"]
    with pytest.raises(TypeError, match="negate: expected True or False"):
        package.ScaleImpl(1).forward_twice(X, 0)


def test_the_report_lists_a_member_without_semantics(package):
    with open(f"{package.__path__[0]}/REPORT.md") as report:
        assert "| `ScaleImpl.calibrate` | it has no semantics |" in report.read()
    assert not hasattr(package.ScaleImpl, "calibrate")


def test_an_option_that_a_release_lacks_takes_its_default(tmp_path):
    package = package_of(tmp_path, options=OPTIONS.replace(SHIFT, ""))
    assert package.ScaleImpl(1).forward(X).tolist() == [1.5, 2.5]


def test_an_option_that_became_optional_falls_back_when_empty(tmp_path):
    package = package_of(tmp_path, options=OPTIONS.replace("DoublePointer shift", "DoubleOptional shift"))
    options = package.ScaleOptions(1)
    assert options.shift().get() == 0.5
    assert package.ScaleImpl(options.shift(None)).forward(X).tolist() == [1.0, 2.0]


def test_an_option_that_became_plain_takes_the_nn_default(tmp_path):
    package = package_of(tmp_path, semantics=SEMANTICS.replace("shift=0.5", "shift=None"))
    assert package.ScaleOptions(1).shift().get() == 0.0


def test_a_module_without_its_options_page_is_warned_of(tmp_path):
    (warning,) = unbound_modules(
        binding_of(tmp_path, options=OPTIONS.replace("ScaleOptions", "OtherOptions"))
    )
    assert (
        "ScaleImpl is left out, and only nn.Scale is made: its options class ScaleOptions has no page"
        in str(warning)
    )


def test_all_faults_are_reported_with_their_lines(tmp_path):
    binding = binding_of(
        tmp_path,
        options=OPTIONS + SHIFT.replace("shift", "fresh"),
        module=MODULE.replace("boolean negate", "boolean negate, long times"),
        semantics=SEMANTICS.replace("{reduction}", "{reduction:loud}"),
    )
    with pytest.raises(InputError) as error:
        plan_kernels(binding)
    style, parameter, field = map(str, error.value.diagnostics)
    assert "scale.toml:12: a print style must be one of" in style
    assert "scale.toml:15: the page's forward_twice has the parameter times" in parameter
    assert "scale.toml:18: ScaleOptions.fresh (" in field
    assert "ScaleOptions.txt:9) has no default" in field


def test_page_text_stays_text(tmp_path):
    hostile = 'a """ b \\ {{ 1 / 0 }} */ \'\'\' ); raise SystemExit("../x") #'
    semantics = SEMANTICS.replace("shift=0.5", "shift=0.5, a_b=3")
    options = OPTIONS + SHIFT.replace("shift", "a$b")
    binding = binding_of(tmp_path, options=options, semantics=semantics, page_docs=True)

    def described(declaration):
        methods = tuple(replace(method, description=hostile) for method in declaration.methods)
        return replace(declaration, description=hostile, methods=methods)

    api = classify((described(cls.declaration) for cls in binding.api), binding.api.profile)
    binding = replace(binding, api=api, pages={name: api[cls.key] for name, cls in binding.pages.items()})
    package = import_from(write_package(tmp_path, binding))
    for documented in (package.ScaleImpl, package.ScaleImpl.forward, package.ScaleOptions(1).shift):
        assert " ".join(documented.__doc__.split()) == hostile
    assert package.ScaleOptions(1).a_b().get() == 3.0
