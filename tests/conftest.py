import pytest
from engines import ENGINES


@pytest.fixture(params=ENGINES)
def engine(request):
    """Each thing that can run a kernel in this process, in turn."""
    return ENGINES[request.param]
