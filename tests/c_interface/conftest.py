import pytest
from dispatching import Bench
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


@pytest.fixture
def bench(library):
    bench = Bench(library)
    yield bench
    library.shut_down()  # While the bench still holds the memory of whatever runs.
