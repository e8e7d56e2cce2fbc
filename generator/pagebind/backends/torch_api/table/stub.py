"""The runtime's `tensor/signatures.pyi`, which tells type checkers what the table gives Tensor and `ops`."""

from __future__ import annotations

from pagebind.backends.torch_api.specs import Specs
from pagebind.backends.torch_api.table.plan import imports_of
from pagebind.emit import render
from pagebind.model.plan import Plan, PlannedFile
from pagebind.project.inputs import Inputs
from pagebind.project.locations import Locations


def signatures_stub(inputs: Inputs) -> str:
    table = Specs(inputs).binding("").table
    context = {
        "imports": imports_of(table.functions.values(), table.members.values()),
        "functions": table.functions.values(),
        "function_names": {function.identifier for function in table.functions.values()},
        "members": table.members,
    }
    file = PlannedFile("signatures.pyi", "torch_api/table/signatures.pyi.j2", context)
    return render(Plan("", (file,)), inputs.locations.templates)[file.path]


if __name__ == "__main__":
    print(signatures_stub(Inputs(Locations.find())), end="")
