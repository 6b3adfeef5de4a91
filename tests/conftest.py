import pytest
from engines import ENGINES, Optimised
from gpu_engines import gpu_engines

from hsapy.build.steps import build_in_place

ENGINES.update(gpu_engines(ENGINES["quick"]))


@pytest.fixture(params=ENGINES)
def engine(request):
    """Each thing that can run a kernel in this process, in turn."""
    return ENGINES[request.param]


@pytest.fixture(scope="session", autouse=True)
def _own_kernel_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HSAPY_CACHE_DIR", str(tmp_path_factory.mktemp("kernel-cache")))
        yield


def pytest_addoption(parser):
    parser.addoption("--also-for", action="append", default=[], metavar="CPU", help="Compile kernels for this CPU too.")


def pytest_sessionstart(session):
    Optimised.other_cpus = session.config.getoption("--also-for")
    build_in_place()
