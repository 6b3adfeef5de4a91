"""Attributes of shared virtual memory."""

import ctypes
import mmap
import random

import pytest
from hsa_library import OUT, fails

from hsapy.abi.amd.svm import SvmAttribute, SvmAttributePair, SvmModel
from hsapy.abi.hsa.signals import SignalCondition, WaitState
from hsapy.abi.hsa.system import Status

PAGE = mmap.PAGESIZE
PAGES = 12


@pytest.fixture
def start(hsa):
    return hsa.allocate(PAGES * PAGE, hsa.host)


def put(hsa, start, size, attribute, value):
    hsa.amd_svm_attributes_set(start, size, [SvmAttributePair(attribute=attribute, value=value)], 1)


def get(hsa, start, size, attribute, value=0):
    pair = (ctypes.c_uint64 * 2)(attribute, value)
    hsa.amd_svm_attributes_get(start, size, pair, 1)
    return tuple(pair)


def test_ranges_behave_as_a_value_on_each_page(hsa, start):
    generator, pages = random.Random(1), [SvmModel.FINE_GRAINED] * PAGES
    for _ in range(100):
        first, last = sorted(generator.sample(range(PAGES + 1), 2))
        value = generator.choice([SvmModel.FINE_GRAINED, SvmModel.COARSE_GRAINED])
        put(hsa, start + first * PAGE + 1, (last - first) * PAGE - 2, SvmAttribute.GLOBAL_FLAG, value)
        pages[first:last] = [value] * (last - first)
        first, last = sorted(generator.sample(range(PAGES + 1), 2))
        expected = pages[first] if len(set(pages[first:last])) == 1 else SvmModel.INDETERMINATE
        assert get(hsa, start + first * PAGE, (last - first) * PAGE, SvmAttribute.GLOBAL_FLAG)[1] == expected


def test_access_and_preferred_location(hsa, start):
    put(hsa, start, PAGE, SvmAttribute.AGENT_ACCESSIBLE_IN_PLACE, hsa.gpu)
    put(hsa, start, PAGE, SvmAttribute.PREFERRED_LOCATION, hsa.gpu)
    assert get(hsa, start, PAGE, SvmAttribute.ACCESS_QUERY, hsa.gpu)[0] == SvmAttribute.AGENT_ACCESSIBLE_IN_PLACE
    assert get(hsa, start, 2 * PAGE, SvmAttribute.ACCESS_QUERY, hsa.gpu)[0] == SvmAttribute.AGENT_NO_ACCESS
    assert get(hsa, start, PAGE, SvmAttribute.PREFERRED_LOCATION)[1] == hsa.gpu
    assert get(hsa, start, 2 * PAGE, SvmAttribute.PREFERRED_LOCATION)[1] == 0


@pytest.mark.parametrize("operation", ["prefetch", "discard"])
def test_an_operation_completes_after_its_dependency(hsa, start, operation):
    gate, done = hsa.signal_create(1, 0, 0, OUT), hsa.signal_create(1, 0, 0, OUT)
    if operation == "prefetch":
        hsa.amd_svm_prefetch_async(start, PAGE, hsa.gpu, 1, [gate], done)
        assert get(hsa, start, PAGE, SvmAttribute.PREFETCH_LOCATION)[1] == hsa.gpu
    else:
        hsa.amd_svm_discard_batch_async([start], [PAGE], 1, 1, [gate], done)
    assert hsa.signal_load_relaxed(done) == 1
    hsa.signal_store_screlease(gate, 0)
    assert hsa.signal_wait_scacquire(done, SignalCondition.EQ, 0, 10**10, WaitState.BLOCKED) == 0


def test_bad_calls(hsa, start):
    twice = [SvmAttributePair(attribute=SvmAttribute.READ_ONLY)] * 2
    for status, call in (
        (Status.ERROR_INCOMPATIBLE_ARGUMENTS, lambda: hsa.amd_svm_attributes_set(start, PAGE, twice, 2)),
        (Status.ERROR_INVALID_ARGUMENT, lambda: put(hsa, start, PAGE, SvmAttribute.PREFETCH_LOCATION, hsa.gpu)),
        (Status.ERROR_INVALID_ARGUMENT, lambda: put(hsa, PAGE, PAGE, SvmAttribute.READ_ONLY, 1)),
        (Status.ERROR_INVALID_AGENT, lambda: put(hsa, start, PAGE, SvmAttribute.AGENT_ACCESSIBLE, 5)),
        (Status.ERROR_INVALID_ARGUMENT, lambda: get(hsa, start, PAGE, SvmAttribute.AGENT_ACCESSIBLE)),
        (Status.ERROR_INVALID_AGENT, lambda: hsa.amd_svm_prefetch_async(start, PAGE, 5, 0, 0, 0)),
        (Status.ERROR_INVALID_ARGUMENT, lambda: hsa.amd_svm_discard_batch_async([PAGE], [PAGE], 1, 0, 0, 0)),
    ):
        with fails(status):
            call()
