"""Plans the public modules of a package. Each only names what private modules and the runtime define."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pagebind_runtime
from pagebind.bind.runtime_source import public_names
from pagebind.plan import Facade, PlannedFile

_NO_DEVICE = {"is_available": "pagebind_runtime.cuda"}
_PARALLEL = {"DataParallel": "pagebind_runtime.module.parallel"}


def _from(module: str, *names: str) -> dict[str, str]:
    return dict.fromkeys(names, f"pagebind_runtime.{module}")


RUNTIME_FACADES = (
    Facade(
        "",
        "torch::nn on NumPy, with the API of the pages. `nn` spells it as PyTorch does.",
        exports=_from("kernels", "get_num_threads", "set_num_threads")
        | _from("backends", "set_float32_matmul_precision", "use_deterministic_algorithms"),
        runtime=("pagebind_runtime.namespace",),
    ),
    Facade("autograd", "Gradients, as in torch.autograd.", runtime=("pagebind_runtime.public_autograd",)),
    Facade("cuda", "Tells programs that ask that there is no GPU.", runtime=("pagebind_runtime.cuda",)),
    Facade(
        "accelerator",
        "Tells programs that ask that there is only the CPU.",
        _NO_DEVICE | _from("backends", "current_accelerator"),
    ),
    Facade("backends", "Switches for GPUs, which change nothing."),
    Facade("backends.cuda", "Switches for CUDA, which change nothing.", _from("backends", "matmul")),
    Facade(
        "backends.cudnn",
        "Switches for cuDNN, which change nothing.",
        _NO_DEVICE | _from("backends", "allow_tf32", "benchmark", "deterministic", "enabled"),
    ),
    Facade("backends.mps", "Tells programs that ask that there is no Apple GPU.", _NO_DEVICE),
    Facade(
        "distributions", "Distributions to sample and score.", runtime=("pagebind_runtime.distributions",)
    ),
    Facade(
        "random",
        "The seed and state of random numbers.",
        _from("random", "get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state"),
    ),
    Facade("linalg", "Norms, as in torch.linalg.", runtime=("pagebind_runtime.linalg",)),
    Facade(
        "nn",
        "Modules, spelled as in torch.nn.",
        exports=_from("module", "Module")
        | _from("tensor", "Parameter")
        | _from("module.bases", "RNNBase", "RNNCellBase")
        | _PARALLEL,
        runtime=("pagebind_runtime.containers",),
    ),
    Facade("nn.functional", "Operations, spelled as in torch.nn.functional."),
    Facade(
        "nn.init",
        "Initial values for parameters.",
        _from("init", "_calculate_fan_in_and_fan_out"),
        ("pagebind_runtime.init",),
    ),
    Facade("nn.parallel", "The home of DataParallel in torch.nn.", _PARALLEL),
    Facade(
        "nn.parameter", "The home of Parameter in torch.nn.", exports={"Parameter": "pagebind_runtime.tensor"}
    ),
    Facade("nn.utils", "Tools for parameters and gradients.", runtime=("pagebind_runtime.nn_utils",)),
    Facade("nn.utils.rnn", "Padded and packed sequences.", runtime=("pagebind_runtime.sequences",)),
    Facade("utils", "Tools around training."),
    Facade("utils.data", "Datasets and a single-process loader.", runtime=("pagebind_runtime.data",)),
    *(
        Facade(f"utils.data.{home}", "A longer path to utils.data.", runtime=("pagebind_runtime.data",))
        for home in ("dataloader", "dataset", "sampler")
    ),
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
