"""libtorch as the oracle: the same pages, generated over the real library."""

from __future__ import annotations

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from pagebind.backends.kernels.verify.pages_face import PagesFace, option_values
from pagebind.backends.kernels.verify.specs.samples import NoSampleError, Samples
from pagebind.backends.libtorch.surface import Surface
from pagebind.backends.torch_api.binding import Binding
from pagebind.model.api import Class
from pagebind.project.inputs import Inputs
from pagebind.verify.findings import Failure, Finding, Result
from pagebind.verify.oracles import Pairing
from pagebind.verify.subjects import Subject


def build_oracle(inputs: Inputs, package: str) -> str:
    """Generates the libtorch back end and makes it importable. Only its first build is slow."""
    name, folder = f"{package}_over_libtorch", tempfile.mkdtemp(prefix="pagebind-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    arguments = ["generate", "--backend", "libtorch", "--package", name, "--out", folder]
    # Over the standard pages one shim serves every package, however few classes each has.
    only = inputs.only if inputs.pages else ()
    for flag, values in (("--pages", inputs.pages), ("--specs", inputs.specs), ("--only", only)):
        arguments += [f"{flag}={value}" for value in values]
    run = subprocess.run(
        [sys.executable, "-m", "pagebind", *arguments], stdout=subprocess.DEVNULL, check=False
    )
    if run.returncode:
        sys.exit(2)  # it has said why
    sys.path.append(folder)
    return name


class LibtorchPairing(Pairing):
    name = "libtorch"
    same_exceptions = False

    def __init__(self, binding: Binding, oracle_package: str) -> None:
        super().__init__(binding.package)
        # Read when libtorch loads. Its idle threads spin, and would take the cores from ours.
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
        self._binding = binding
        self._absent = Surface(binding.api, binding.semantics.libtorch).absent
        self.ours = PagesFace(binding.package, binding, self.nn)
        self.oracle = PagesFace(oracle_package, binding, self.nn)

    def why_absent(self, subject: Subject) -> str | None:
        if (page := self._binding.pages.get(subject.name)) is None:
            return "it has no page"
        undeclared = None if hasattr(self.oracle.library, page.identifier) else "this libtorch lacks it"
        return self._absent.get(page.key, undeclared)

    def compare_declarations(self, subject: Subject) -> Iterator[Finding]:
        if options := self._binding.api.options_of(self._binding.pages[subject.name]):
            yield from self._compare_defaults(options) or ()

    def compare_the_rest(self) -> list[Result]:
        """The options of functions, which no module's case builds."""
        api = self._binding.api
        taken = {options.key for page in self._binding.pages.values() if (options := api.options_of(page))}
        result = Result("other options")
        for options in api.of_kind("options"):
            if options.key not in taken and (findings := self._compare_defaults(options)) is not None:
                result.cases += 1
                result.failed += bool(findings)
                result.failures += map(Failure, findings)
        return [result] if result.cases else []

    def _compare_defaults(self, page: Class) -> list[Finding] | None:
        """None where one side lacks the class, or nothing can construct it."""
        constructors = [item for item in page.constructors if item.role in ("default", "values")]
        if not (
            constructors and all(hasattr(face.library, page.identifier) for face in (self.ours, self.oracle))
        ):
            return None
        params = min(constructors, key=lambda item: len(item.params)).params
        sides = []
        for face in (self.ours, self.oracle):
            samples = Samples(face.library, self._binding.api)
            try:
                arguments = [samples.of(param.value) for param in params]
            except NoSampleError:
                return None
            sides.append(option_values(getattr(face.library, page.identifier)(*arguments)))
        ours, theirs = sides
        return [
            Finding("defaults", f"{page.name}.{name}", ours.get(name, "is missing"), value)
            for name, value in theirs.items()
            if ours.get(name) != value
        ]
