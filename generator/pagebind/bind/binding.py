"""What every binder starts from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pagebind.api import Api, Class
from pagebind.bind.library import Library
from pagebind.semantics.entries import Semantics

Backend = Literal["kernels", "libtorch"]


@dataclass(frozen=True)
class Binding:
    package: str
    backend: Backend
    page_docs: bool
    api: Api
    """The classes to emit: all of the pages, or those of `--only` with what they need."""
    semantics: Semantics
    """Every entry."""
    selected: Semantics
    """The entries to emit: modules that have a page, with the operations and templates that go with them."""
    pages: Mapping[str, Class]
    """The page of each selected module, by the name of its entry."""
    templates: frozenset[str]
    """The files under `templates/`."""

    @cached_property
    def library(self) -> Library:
        return Library(self.semantics)
