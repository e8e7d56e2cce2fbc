"""What the pages of `Tensor`, `TensorBase` and `torch` say: which spellings exist, and what their parameters are."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pagebind.model.declarations import Method
from pagebind.read import Pages
from pagebind.read.declaration_page import method_names


@dataclass(frozen=True)
class TensorPages:
    methods: Mapping[str, list[Method]]
    """The overloads of each method of a Tensor."""
    functions: frozenset[str]

    @staticmethod
    @functools.cache
    def read(folder: Path) -> TensorPages:
        overloads = defaultdict(list)
        for cls in Pages([folder / "Tensor.txt", folder / "TensorBase.txt"]).all():
            for method in cls.methods:
                overloads[method.name].append(method)
        return TensorPages(
            dict(overloads), frozenset(method_names((folder / "torch.txt").read_text("utf-8")))
        )
