"""The cases that `verify` derives, for checks that run without an oracle."""

import functools
from collections import defaultdict

from pagebind.backends.kernels.verify.table.subjects import table_subjects
from pagebind.verify.arguments import Scope, UnmakeableError
from pagebind.verify.cases import basic_cases
from pagebind.verify.faces import NnFace
from pagebind.verify.subjects import subjects_of
from support.specs import own_specs


@functools.cache
def families():
    """The modules and functions of the committed specs, by family."""
    semantics = own_specs().semantics
    found = defaultdict(list)
    for subject in subjects_of(semantics, semantics):
        found[subject.entry.family].append(subject)
    return dict(found)


@functools.cache
def table_families():
    """The entries of the committed table, by family."""
    found = defaultdict(list)
    for subject in table_subjects(own_specs().binding("penlight").table):
        found[subject.entry.family].append(subject)
    return dict(found)


@functools.cache
def penlight():
    return NnFace("penlight")


def scope_of(subject, case):
    return Scope(subject, case, penlight().compute)


def basic_scopes(subject):
    for case in basic_cases(subject, functools.partial(scope_of, subject)):
        scope = scope_of(subject, case)
        try:
            _ = scope.arguments
        except UnmakeableError:
            continue
        yield scope


def is_random(scope):
    random = scope.subject.section.random
    return random is not None and scope.holds(random)
