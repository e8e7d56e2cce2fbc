"""The presets of four real libraries, where the pages and the libraries are both there."""

import importlib
import runpy
import sys

import pytest

from support.c_library import pagebind

# For each library, its name for pkg-config, and a selection that keeps a large one quick.
LIBRARIES = {
    "lz4": ("liblz4", ()),
    "fftw": ("fftw3f", ()),
    "hdf5": ("hdf5", ()),
    "gsl": (
        "gsl",
        (
            "GSL_*",
            "gsl_s[efo]*",
            "gsl_stats_mean",
            "gsl_integration_*",
            "gsl_complex_*",
            "gsl_rng_*",
            "gsl_blas_d*",
        ),
    ),
}


@pytest.fixture(scope="module", params=LIBRARIES)
def package(request, shared, needs_program, tmp_path_factory):
    name, (known_as, only) = request.param, LIBRARIES[request.param]
    needs_program("pkg-config", "--exists", known_as)
    jar, out = next((shared / "pages/presets").glob(f"{name}-*.jar")), tmp_path_factory.mktemp(name)
    result = pagebind(
        "generate",
        "--pages",
        jar,
        "--out",
        out,
        "--package",
        f"bound_{name}",
        "--page-docs",
        *(["--only", *only] if only else []),
    )
    assert result.exit_code == 0, result.output
    sys.path.append(str(out))
    return importlib.import_module(f"bound_{name}")


def test_the_shared_programs_run(package, shared):
    prefix = package.__name__.removeprefix("bound_") + "_"
    programs = [
        program
        for name, program in runpy.run_path(shared / "cases/presets.py").items()
        if name.startswith(prefix)
    ]
    assert len(programs) >= 3
    for program in programs:
        program(package)


def test_verify_agrees(package):
    result = pagebind("verify", "--package", package.__name__)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("package", ["lz4"], indirect=True)
def test_the_example_and_the_pages_descriptions(package, root, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "lz4", package)
    runpy.run_path(root / "examples/lz4_frames.py", run_name="__main__")
    assert "round trip: True" in capsys.readouterr().out
    declaration, description = package.LZ4_compressBound.__doc__.split("\n\n", 1)
    assert (declaration, "maximum size" in description) == ("`int LZ4_compressBound(int inputSize)`", True)
