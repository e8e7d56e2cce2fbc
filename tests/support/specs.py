"""The checkout's own specs."""

from pagebind.backends.torch_api.specs import Specs
from pagebind.project.inputs import Inputs
from pagebind.project.library import default_library
from pagebind.project.locations import Locations

LIBRARY = default_library(Locations.find())
PROFILE = LIBRARY.profile


def own_specs(**arguments):
    return Specs(Inputs(Locations.find(), **arguments), with_cases=True)
