"""The semantics serve the published releases as they are."""

import io

import numpy as np
import pytest

import penlight as pl
from pagebind.backends.kernels.verify.specs import verify_specs
from pagebind.build import build_package
from pagebind.classify import classify
from pagebind.read import Pages
from support.scale import import_from, write_package
from support.specs import PROFILE, own_specs


@pytest.fixture(scope="module", params=["1.10.2", "1.12.1"])
def release(request, root, jar_classes, tmp_path_factory):
    """What `generate --pages JAR` does, without reading the jar once more."""
    name = "release_" + request.param.replace(".", "_")
    inputs = own_specs()
    vars(inputs)["api"] = classify(
        [*jar_classes(request.param), *Pages([root / "specs/pytorch/extra"]).all()], PROFILE
    )
    binding = inputs.binding(name)
    folder = write_package(tmp_path_factory.mktemp(name), binding)
    build_package(folder, name)
    return import_from(folder), binding


def test_it_has_all_that_its_pages_declare(release):
    package, binding = release
    assert verify_specs(package, binding).differences == []
    assert [
        cls.name
        for cls in binding.api.of_kind("module")
        if "::nn::" in cls.cpp_name and not hasattr(package, cls.name)
    ] == []


def test_it_computes_what_penlight_does(release):
    old, _ = release
    rows = np.random.default_rng(0).normal(size=(3, 2, 4, 4))

    def results(package):
        pl.manual_seed(0)
        triplet = package.TripletMarginLossOptions().margin(3).reduction(package.kSum())
        return [
            package.TripletMarginLossImpl(triplet).forward(*rows),
            package.GELUImpl().forward(rows),
            package.Conv2dImpl(package.Conv2dOptions(2, 3, 3).padding("same")).forward(rows),
            package.LSTMImpl(4, 3).forward(rows[0]).get0(),
            package.MultiheadAttentionImpl(4, 2).forward(*rows).get1(),
            package.TransformerImpl(package.TransformerOptions(4, 2, 1, 1)).forward(*rows[:2]),
        ]

    for got, wanted in zip(results(old), results(pl), strict=True):
        np.testing.assert_array_equal(got, wanted)


def test_former_names_and_holders(release):
    old, _ = release
    assert isinstance(old.BCELossOptions().reduction(), old.loss_reduction_t)
    holder, stream = old.Threshold(old.ThresholdImpl(0.5, -2.0)), io.StringIO()
    holder.access().pretty_print(stream)
    assert stream.getvalue() == "torch::nn::Threshold(threshold=0.5, value=-2)"
    model = old.Sequential()
    model.get().push_back(old.AnyModule(holder))
    assert model.forward(np.zeros(1)).tolist() == [-2.0]
    assert old.Threshold(None).is_empty()
    with pytest.raises(TypeError):
        old.Threshold(old.SELUImpl())
