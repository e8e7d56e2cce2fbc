"""What `--only` may name."""

import pytest

from pagebind.backends.kernels.backend import Kernels
from pagebind.model.diagnostics import InputError
from pagebind.project.inputs import Inputs
from pagebind.project.locations import Locations


def planned(*only):
    return {file.path for file in Kernels().plan(Inputs(Locations.find(), only=only), "few").files}


def test_a_function_is_selected_without_a_module():
    paths = planned("one_hot")
    assert "_ops/classification.py" in paths
    assert not {"_ops/loss.py", "nn/_classification.py"} & paths


def test_a_class_that_is_left_out_is_no_selection():
    with pytest.raises(InputError, match="nothing can be bound: OptimizerParamState is left out"):
        planned("OptimizerParamState")
