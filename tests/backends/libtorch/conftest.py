import pytest


@pytest.fixture
def lt(libtorch_package):
    libtorch_package.manual_seed(0)
    return libtorch_package
