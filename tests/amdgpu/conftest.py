"""These tests are about the translator, so by default they spare the slow engines.

HSAPY_TEST_THOROUGH=1 runs every one of them on every engine.
"""

import os

import pytest
from engines import ENGINES

THOROUGH = bool(os.environ.get("HSAPY_TEST_THOROUGH"))


@pytest.fixture(params=ENGINES if THOROUGH else [name for name in ENGINES if name in ("quick", "ptxas", "nvidia")])
def engine(request):
    return ENGINES[request.param]


@pytest.fixture(params=[name for name in ENGINES if THOROUGH or name != "evaluator"])
def tier(request):
    """For the tests whose IR is also a good trial of the optimiser."""
    return ENGINES[request.param]
