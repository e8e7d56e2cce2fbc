"""Plans the public modules of a package. Each only names what private modules and the runtime define."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pagebind_runtime
from pagebind.bind.runtime_source import public_names
from pagebind.plan import Facade, PlannedFile

RUNTIME_FACADES = (
    Facade(
        "",
        "torch::nn on NumPy, with the API of the pages. `nn` spells it as PyTorch does.",
        exports=dict.fromkeys(("get_num_threads", "set_num_threads"), "pagebind_runtime.kernels"),
        runtime=("pagebind_runtime.namespace",),
    ),
    Facade("autograd", "Gradients, as in torch.autograd.", runtime=("pagebind_runtime.public_autograd",)),
    Facade("cuda", "Tells programs that ask that there is no GPU.", runtime=("pagebind_runtime.cuda",)),
    Facade("linalg", "Norms, as in torch.linalg.", runtime=("pagebind_runtime.linalg",)),
    Facade(
        "nn",
        "Modules, spelled as in torch.nn.",
        exports={"Module": "pagebind_runtime.module", "Parameter": "pagebind_runtime.tensor"},
        runtime=("pagebind_runtime.containers",),
    ),
    Facade("nn.functional", "Operations, spelled as in torch.nn.functional."),
    Facade("nn.init", "Initial values for parameters.", runtime=("pagebind_runtime.init",)),
    Facade(
        "nn.parameter", "The home of Parameter in torch.nn.", exports={"Parameter": "pagebind_runtime.tensor"}
    ),
    Facade("nn.utils", "Tools for parameters and gradients.", runtime=("pagebind_runtime.nn_utils",)),
    Facade("nn.utils.rnn", "Padded and packed sequences.", runtime=("pagebind_runtime.sequences",)),
    Facade("utils", "Tools around training."),
    Facade("utils.data", "Datasets and a single-process loader.", runtime=("pagebind_runtime.data",)),
)


@dataclass(frozen=True)
class FacadePlan:
    doc: str
    is_root: bool
    exports: Mapping[str, str]
    submodules: tuple[str, ...]


def bind_facades(facades: Iterable[Facade], private_paths: Iterable[str]) -> list[PlannedFile]:
    """One file for each public module, joining what the binders put in it."""
    modules: dict[str, list[Facade]] = {}
    for facade in facades:
        modules.setdefault(facade.module, []).append(facade)
    folders = {path.rpartition("/")[0] for path in private_paths}
    files = []
    for module, parts in modules.items():
        submodules = tuple(
            name.rpartition(".")[2] for name in modules if name and name.rpartition(".")[0] == module
        )
        sources = [source for part in parts for source in part.runtime]
        passed_on = {name: source for source in reversed(sources) for name in public_names(source)}
        plan = FacadePlan(
            doc=next(part.doc for part in parts if part.doc),
            is_root=not module,
            exports=passed_on | {name: home for part in parts for name, home in part.exports.items()},
            submodules=submodules,
        )
        stem = module.replace(".", "/")
        is_folder = not module or submodules or stem in folders
        path = f"{stem}/__init__.py".lstrip("/") if is_folder else f"{stem}.py"
        files.append(PlannedFile(path, "python/facade.py.j2", {"facade": plan, "abi": pagebind_runtime.ABI}))
    return files
