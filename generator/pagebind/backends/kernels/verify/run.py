"""One run of `verify` on a package of this back end."""

from __future__ import annotations

import importlib
from dataclasses import astuple

import click
from tqdm import tqdm

from pagebind.backends.kernels.verify.libtorch import LibtorchPairing, build_oracle
from pagebind.backends.kernels.verify.specs import verify_specs
from pagebind.backends.kernels.verify.torch import TorchPairing
from pagebind.backends.protocol import Trial
from pagebind.backends.torch_api.entries import page_names
from pagebind.backends.torch_api.specs import Specs
from pagebind.model.diagnostics import InputError, Position, raise_if_any
from pagebind.verify import report
from pagebind.verify.comparison import select, stale_differences
from pagebind.verify.subjects import stray_cases, subjects_of
from pagebind.verify.workers import examine_all


def agrees_with_specs(specs: Specs, trial: Trial) -> bool:
    found = verify_specs(importlib.import_module(trial.package), specs.binding(trial.package), trial.only)
    click.echo("\n".join([found.table(), *found.differences]))
    return not found.differences


def agrees_with_oracle(specs: Specs, trial: Trial) -> bool:
    package, against, only, seed, case = astuple(trial)
    binding = specs.binding(package)
    raise_if_any(stray_cases(specs.semantics, [TorchPairing.name, LibtorchPairing.name]))
    subjects = subjects_of(binding.selected, specs.semantics)
    covered = [subject for subject in subjects if against == "torch" or subject.is_module]
    chosen = select(covered, only, page_names)
    pairing = (
        TorchPairing(package)
        if against == "torch"
        else LibtorchPairing(binding, build_oracle(specs.inputs, package))
    )
    finished = tqdm(examine_all(chosen, pairing, seed, case), total=len(chosen), disable=None, leave=False)
    results = [result for _, result in sorted(finished)]
    if not only and case is None:
        results += pairing.compare_the_rest()
    if case is not None and not any(result.cases or result.skipped or result.failures for result in results):
        raise InputError.at(Position("--case"), f"there is no case {case}")
    repeat = f"pagebind verify --against {pairing.name}"
    repeat += f" --package {package}" * (package != specs.inputs.library.package) + f" --seed {seed}" * (
        seed != 0
    )
    click.echo("\n".join([*report.table(results), *report.failures(results, package, pairing.name, repeat)]))
    raise_if_any(fault for result in results for fault in result.faults)
    if case is None:
        for line in report.stale(stale_differences(covered, results, pairing.name)):
            click.echo(line, err=True)
    click.echo(f"\n{report.summary(results, pairing.name)}")
    return not any(result.failures for result in results)
