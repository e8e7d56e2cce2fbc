"""One run of `verify` on a package of this back end."""

from __future__ import annotations

import importlib
from dataclasses import astuple

import click
from tqdm import tqdm

from pagebind.backends.kernels.verify.libtorch import LibtorchPairing, build_oracle
from pagebind.backends.kernels.verify.specs import verify_specs
from pagebind.backends.kernels.verify.table.examine import TableExamination
from pagebind.backends.kernels.verify.table.subjects import table_subjects
from pagebind.backends.kernels.verify.torch import TorchPairing
from pagebind.backends.protocol import Trial
from pagebind.backends.torch_api.entries import page_names
from pagebind.backends.torch_api.specs import Specs
from pagebind.model.diagnostics import InputError, Position, raise_if_any
from pagebind.semantics.entries import ModuleEntry
from pagebind.verify import report
from pagebind.verify.comparison import select, stale_differences
from pagebind.verify.examine import Job, declared_differences
from pagebind.verify.subjects import Subject, stray_cases, subjects_of
from pagebind.verify.workers import Work, examine_all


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
    entries = table_subjects(binding.table) if against == "torch" else []
    names = {subject.name: _names(subject) for subject in covered} | {
        each.name: {each.name, each.entry.name, "tensor", f"tensor/{each.entry.family}.toml"}
        for each in entries
    }
    chosen = select(names, only)
    pairing = (
        TorchPairing(package)
        if against == "torch"
        else LibtorchPairing(binding, build_oracle(specs.inputs, package))
    )
    jobs: list[Work] = [Job(subject, pairing, seed, case) for subject in covered if subject.name in chosen]
    libraries = pairing.ours.library, pairing.oracle.library
    jobs += (TableExamination(each, *libraries, seed, case) for each in entries if each.name in chosen)
    finished = tqdm(examine_all(jobs), total=len(jobs), disable=None, leave=False)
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
    if case is None and seed == 0:  # another seed need not draw what a declaration is about
        declared = {subject.name: declared_differences(subject, pairing.name) for subject in covered}
        declared |= {each.name: list(each.section.differences) for each in entries}
        for line in report.stale(stale_differences(declared, results)):
            click.echo(line, err=True)
    click.echo(f"\n{report.summary(results, pairing.name)}")
    return not any(result.failures for result in results)


def _names(subject: Subject) -> set[str]:
    """It answers to its own name, its page's and its family's."""
    pages = page_names(subject.entry) if isinstance(subject.entry, ModuleEntry) else ()
    return {subject.name, f"{subject.entry.family}.toml", *pages}
