"""A fault names the very work-item whose address it is."""

import json
import sys

import pytest
from hsapy_command import command

# Reads cross from a mapped page into one that cannot be read. `faulthandler` replaces our handler before each.
PROGRAM = """
import ctypes, faulthandler, json, mmap, numpy as np, hsapy

@hsapy.kernel(checked=False)
def contiguous(x, index, out):
    out[hsapy.global_id(0)] = x[hsapy.global_id(0) + 1024 - 77]

@hsapy.kernel(checked=False)
def strided(x, index, out):
    out[hsapy.global_id(0)] = x[3 * hsapy.global_id(0) + 1024 - 3 * 255]

@hsapy.kernel(checked=False)
def gathered(x, index, out):
    out[hsapy.global_id(0)] = x[index[hsapy.global_id(0)]]

@hsapy.kernel(checked=False)
def in_a_partial_group(x, index, out):
    out[0] = x[1024 * (hsapy.global_id(0) == 18 and hsapy.global_id(1) == 5)]

@hsapy.kernel(checked=False)
def in_narrow_groups(x, index, out):
    out[hsapy.global_id(0)] = x[hsapy.global_id(0) + 64 * hsapy.global_id(1) + 1024 - 64 * 3 - 53]

@hsapy.kernel(checked=False)
def walking(x, index, out):
    total = 0
    for k in range(index[246]):
        total += x[hsapy.global_id(0) * index[240] + k + 1024 - 16 * 63 - 9]
    out[hsapy.global_id(0)] = total

@hsapy.kernel(checked=False)
def scattered(x, index, out):
    x[index[hsapy.global_id(0)]] = hsapy.global_id(0) * 3 // 7

pages = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), "i4")
ctypes.CDLL(None).mprotect(ctypes.c_void_p(pages.ctypes.data + mmap.PAGESIZE), mmap.PAGESIZE, 0)
x, index, found = pages[mmap.PAGESIZE // 4 - 1024 :], np.arange(256, 0, -1, dtype="i4"), []
index[141] = 1030
launches = (contiguous, 78, 64), (strided, 256, 64), (gathered, 256, 64), (in_a_partial_group, (21, 9), (16, 8))
launches += (in_narrow_groups, (64, 4), (8, 4)), (walking, 64, 64), (scattered, 256, 64)
for kernel, grid, group in launches:
    faulthandler.disable()
    faulthandler.enable()
    try:
        kernel(x, index, np.zeros(256, "i4"), grid=grid, group=group)
    except hsapy.MemoryFault as fault:
        found.append([*fault.work_item[:2], fault.lineno, "later one" in str(fault)])
print(json.dumps(found))
"""


@pytest.mark.parametrize("tier", ["quick", "optimised"])
def test_each_fault_has_its_work_item_and_line(tmp_path, tier):
    (tmp_path / "faults.py").write_text(PROGRAM)
    result = command("run", sys.executable, tmp_path / "faults.py", HSAPY_TIER=tier)
    assert result.stderr == ""
    assert json.loads(result.stdout) == [
        [77, 0, 6, False],
        [255, 0, 10, False],
        [141, 0, 14, False],
        [18, 5, 18, False],
        [53, 3, 22, False],
        [63, 0, 28, False],
        [141, 0, 33, False],
    ]
