import pytest
from engines import ENGINES

from hsapy.build.steps import build_in_place


@pytest.fixture(params=ENGINES)
def engine(request):
    """Each thing that can run a kernel in this process, in turn."""
    return ENGINES[request.param]


def pytest_sessionstart():
    build_in_place()
