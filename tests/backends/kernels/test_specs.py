import pytest

import penlight
from pagebind.backends.kernels.verify.specs import verify_specs
from pagebind.model.diagnostics import InputError
from support.scale import binding_of, import_from, renamed, write_package
from support.specs import own_specs


@pytest.fixture(scope="module")
def binding(tmp_path_factory):
    return binding_of(tmp_path_factory.mktemp("scale"))


def test_penlight_has_all_of_its_pages():
    findings = verify_specs(penlight, own_specs().binding("penlight"))
    assert findings.differences == []
    assert findings.counts["module", "left out"] == 0
    assert findings.counts["module", "classes"] >= 130
    assert [name for name in findings.refused if ".forward(" in name] == []


def test_a_faithful_package_passes(binding, tmp_path):
    findings = verify_specs(import_from(write_package(tmp_path, renamed(binding))), binding, ["Scale"])
    assert (findings.differences, findings.refused) == ([], [])
    assert findings.counts["module", "left out"] == 1


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("ScaleImpl(Module)", "ScaleImpl(cpp.Pointer)", "ScaleImpl: it does not derive from Module"),
        ('"ScaleOptions"', '"Other"', "ScaleOptions: it is neither in the package nor in REPORT.md"),
        ("factor=cpp.DOUBLE", "factor=cpp.BOOLEAN", "ScaleImpl.ScaleImpl(double): called by position"),
        ("lambda_=cpp.DOUBLE", "lambd=cpp.DOUBLE", "ScaleOptions(double): its option lambda is 0.0"),
        (
            "options_=ScaleOptions",
            "options=ScaleOptions",
            "(ScaleOptions): called with its parameters' names",
        ),
        ("negate: bool = True", "negate: bool", "forward_twice(Tensor): called by position"),
        ("T_TensorTensor_T._wrap(", "(", "it returns a tuple, not a T_TensorTensor_T"),
        ("    shift = cpp", "    offset = cpp", "ScaleOptions.shift(): raised AttributeError"),
        ("cpp.DOUBLE, 0.5", "cpp.DOUBLE, 0.25", "its default is 0.25, where the semantics say 0.5"),
        ("(kNone, kMean, kSum)", "(kNone, kSum, kMean)", "LossReduction: get1 raises after put(kMean)"),
        (", cpp.ALLOCATOR", "", "FlattenOptions.FlattenOptions(long): raised TypeError"),
        ("self._absent[", "self._absent_[", "ScaleImpl.forward(Tensor): called by position"),
        ("`ScaleImpl.calibrate`", "", "ScaleImpl.calibrate(): "),
    ],
)
def test_each_kind_of_damage_is_found(binding, tmp_path, old, new, difference):
    folder = write_package(tmp_path, renamed(binding), lambda text: text.replace(old, new))
    only = ["ScaleImpl", "FlattenImpl", "LossReduction"]
    assert any(difference in line for line in verify_specs(import_from(folder), binding, only).differences)


def test_an_unknown_class_is_an_error(binding):
    with pytest.raises(InputError, match="did you mean ScaleImpl"):
        verify_specs(penlight, binding, ["ScaleImp"])
