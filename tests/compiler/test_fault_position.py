"""When a kernel faults, its slice tells where it was. A forked child faults, with its slice in shared memory."""

import ctypes
import faulthandler
import mmap
import os
import resource
import signal

import engines
import numpy as np
import pytest

from hsapy.abi.launch import Slice
from hsapy.compiler.ir import Builder, Kernel
from hsapy.compiler.jobs import Site

GUILTY = 75  # The first work-item whose address is in the forbidden page.
ACCESSES = {
    "load": lambda b, address, mask: b.store("group", b.local_id(0), b.load("global", 32, address, mask)),
    "store": lambda b, address, mask: b.store("global", address, b.local_id(0), mask),
    "atomic": lambda b, address, mask: b.atomic("global", "add", address, b.local_id(0), mask),
}


def slice_at_fault(monkeypatch, kernel, *arguments):
    shared = Slice.from_buffer(mmap.mmap(-1, mmap.PAGESIZE))
    monkeypatch.setattr(engines, "Slice", lambda *fields: shared.__init__(*fields) or shared)
    assert engines.ENGINES["quick"].routines
    if (child := os.fork()) == 0:
        try:
            faulthandler.disable()
            signal.signal(signal.SIGSEGV, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            engines.ENGINES["quick"].run(kernel, *arguments, grid=128, group=128)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGSEGV
    return shared


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("stride", [4, 12])
@pytest.mark.parametrize("access", ACCESSES)
def test_the_quick_tier_names_the_site_and_the_work_item(monkeypatch, access, stride, masked):
    pages = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), "u1")
    forbidden = pages.ctypes.data + mmap.PAGESIZE
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(forbidden), mmap.PAGESIZE, 0) == 0
    b = Builder(Kernel("fault", wave_size=32, form="lane"))
    address = b.add(b.load("constant", 64, b.launch("kernarg")), b.resize(b.mul(b.local_id(0), stride), 64))
    b.locate(Site("the access"))
    ACCESSES[access](b, address, b.resize(b.local_id(0), 1) if masked else None)
    b.end()

    found = slice_at_fault(monkeypatch, b.kernel, np.uint64(forbidden - GUILTY * stride))
    assert found.site == 1
    assert found.item + ((forbidden - found.base) // 4 if found.base else 0) == GUILTY
