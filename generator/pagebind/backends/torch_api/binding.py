"""What every binder starts from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pagebind.backends.torch_api.callables import Callables
from pagebind.backends.torch_api.entries import TorchSemantics
from pagebind.backends.torch_api.table.pages import TensorPages
from pagebind.backends.torch_api.table.spellings import Table
from pagebind.model.api import Api, Class


@dataclass(frozen=True)
class Binding:
    package: str
    page_docs: bool
    api: Api
    """The classes to emit: all of the pages, or those of `--only` with what they need."""
    semantics: TorchSemantics
    """Every entry."""
    selected: TorchSemantics
    """The entries to emit: modules and optimizers, with the operations that go with them."""
    pages: Mapping[str, Class]
    """The page of each module that the pages' face can have, by the name of its entry."""
    only: tuple[str, ...] = ()
    library: Path = Path()
    """The folder of PyTorch's specs."""

    @cached_property
    def table(self) -> Table:
        return Table(self.semantics, TensorPages.read(self.library / "tensor"))

    @cached_property
    def callables(self) -> Callables:
        return Callables(self.semantics)
