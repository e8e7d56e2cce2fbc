"""`pagebind generate`: pages and semantics in, a built package out."""

from __future__ import annotations

import keyword
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import click

from pagebind import manifest
from pagebind.bind import bind
from pagebind.bind.binding import Backend, Binding
from pagebind.bind.libtorch import libtorch_classes, with_absent
from pagebind.bind.pages.users import without_options
from pagebind.build import PACKAGE_EXTENSION, build_package
from pagebind.build.libtorch import SHIM_EXTENSION, Libtorch, build_shim
from pagebind.commands.arguments import GreedyCommand
from pagebind.diagnostics import InputError, Position
from pagebind.emit import render
from pagebind.inputs import Inputs
from pagebind.locations import Locations
from pagebind.output import drift, replace_package

_PATH = click.Path(path_type=Path)
_IMPORTED_BY_PACKAGES = {"numpy", "cffi", "safetensors", "torch", "pagebind", "pagebind_runtime"}


@click.command("generate", cls=GreedyCommand)
@click.option(
    "--pages",
    multiple=True,
    type=_PATH,
    metavar="PATH...",
    help="Pages, folders or jars to read in place of specs/pages.",
)
@click.option("--specs", multiple=True, type=_PATH, metavar="DIR", help="Pages and semantics to lay on top.")
@click.option("--only", multiple=True, metavar="CLASS...", help="Generate these classes and what they need.")
@click.option(
    "--out", type=_PATH, metavar="DIR", help="Where the package's folder goes.  [default: generated]"
)
@click.option("--package", default="penlight", show_default=True, metavar="NAME", help="The package's name.")
@click.option(
    "--backend",
    type=click.Choice(["kernels", "libtorch"]),
    default="kernels",
    show_default=True,
    help="What computes the numbers.",
)
@click.option(
    "--libtorch", type=_PATH, metavar="DIR", help="The libtorch to bind.  [default: the torch package]"
)
@click.option("--page-docs", is_flag=True, help="Use the pages' descriptions as docstrings.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the package on disk differs.")
@click.option("--no-build", is_flag=True, help="Write the sources without compiling them.")
def command(
    pages: tuple[Path, ...],
    specs: tuple[Path, ...],
    only: tuple[str, ...],
    out: Path | None,
    package: str,
    backend: Backend,
    libtorch: Path | None,
    page_docs: bool,
    check: bool,
    no_build: bool,
) -> None:
    """Write and build the package OUT/NAME."""
    _check_name(package)
    if libtorch and backend != "libtorch":
        raise InputError.at(Position("--libtorch"), "it needs --backend libtorch")
    if backend == "libtorch" and package == "penlight" and out is None:
        raise InputError.at(
            Position("--backend libtorch"), "it would replace penlight: give --package or --out"
        )
    inputs = Inputs(Locations.find(), pages, specs, only)
    target = (out or inputs.locations.default_out) / package
    binding = inputs.binding(package, backend, page_docs=page_docs)
    if backend == "libtorch":
        binding = _fitted(binding, libtorch)
    if borrowed := inputs.borrowed:
        message = f"--pages lacks {len(borrowed)} classes that it needs, so they come from specs/pages"
        click.echo(f"warning: {message}: {', '.join(borrowed)}", err=True)
    for warning in without_options(binding):
        # The extra pages were not asked for, so the report is enough for them.
        if not Path(warning.position.file).is_relative_to(inputs.locations.specs / "extra"):
            click.echo(f"warning: {warning}", err=True)
    files = render(bind(binding), inputs.locations.templates)
    files[manifest.FILE_NAME] = _manifest(inputs, binding, files).text()
    if check:
        differences = drift(target, files)
        click.echo("\n".join(differences) or f"{target} is up to date")
        sys.exit(bool(differences))
    build = None if no_build else _builder(binding, libtorch)
    replace_package(
        target, files, build, is_binary=lambda path: str(path) in (PACKAGE_EXTENSION, SHIM_EXTENSION)
    )
    done = "Wrote" if no_build else "Wrote and built"
    click.echo(
        f"{done} {target}: {_module_count(binding)} modules; {target / 'REPORT.md'} lists what is left out"
    )


def _fitted(binding: Binding, folder: Path | None) -> Binding:
    """Leaves out the classes that libtorch lacks, with a warning for each that the semantics did not foresee."""
    try:
        libtorch = Libtorch.find(folder)
    except InputError:
        return binding  # the sources can be written without it, and a build will say what is missing
    for kind in ("module", "options"):  # a module takes its options with it
        classes = libtorch_classes(binding, kind)
        lacking = {name: classes[name] for name in libtorch.lacking(classes)}
        for name, position in lacking.items():
            click.echo(f"warning: {position}: this libtorch has no {name}, so it is left out", err=True)
        binding = with_absent(binding, lacking)
    return binding


def _builder(binding: Binding, folder: Path | None) -> Callable[[Path], object]:
    if binding.backend == "kernels":
        return lambda staged: build_package(staged, binding.package)
    libtorch = Libtorch.find(folder)
    return lambda staged: build_shim(staged, binding.package, libtorch)


def _module_count(binding: Binding) -> int:
    return len(binding.pages if binding.backend == "kernels" else libtorch_classes(binding, "module"))


def _check_name(package: str) -> None:
    if not (package.isascii() and package.isidentifier()) or keyword.iskeyword(package):
        raise InputError.at(Position("--package"), f"{package!r} is not a name that Python can import")
    if package in sys.stdlib_module_names or package in _IMPORTED_BY_PACKAGES:
        raise InputError.at(Position("--package"), f"{package!r} would hide the module of that name")


def _manifest(inputs: Inputs, binding: Binding, files: Mapping[str, str]) -> manifest.Manifest:
    label = inputs.locations.label
    # Line endings are left out, so that a checkout that converts them shows no drift.
    contents = {label(path): path.read_bytes().replace(b"\r\n", b"\n") for path in inputs.files}
    return manifest.Manifest(
        package=binding.package,
        backend=binding.backend,
        pages=tuple(map(label, inputs.pages)),
        specs=tuple(map(label, inputs.specs)),
        only=inputs.only,
        inputs={name: manifest.digest(contents[name]) for name in sorted(contents)},
        files={name: manifest.digest(text.encode()) for name, text in files.items()},
    )
