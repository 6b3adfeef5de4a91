import pytest
from hsa_library import Hsa


@pytest.fixture
def library():
    """The library, not yet initialised by this test."""
    return Hsa()


@pytest.fixture
def hsa(library):
    library.init()
    yield library
    library.shut_down()
