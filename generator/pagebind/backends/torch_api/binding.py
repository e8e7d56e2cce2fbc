"""What every binder starts from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pagebind.backends.torch_api.callables import Callables
from pagebind.model.api import Api, Class
from pagebind.semantics.entries import Semantics


@dataclass(frozen=True)
class Binding:
    package: str
    page_docs: bool
    api: Api
    """The classes to emit: all of the pages, or those of `--only` with what they need."""
    semantics: Semantics
    """Every entry."""
    selected: Semantics
    """The entries to emit: modules that have a page, with the operations that go with them."""
    pages: Mapping[str, Class]
    """The page of each selected module, by the name of its entry."""
    templates: frozenset[str]
    """The files under `templates/`."""

    @cached_property
    def callables(self) -> Callables:
        return Callables(self.semantics)
