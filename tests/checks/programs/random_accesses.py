"""Launches kernels with random offsets and masks, and holds their findings to sets of indices worked out here."""

import random

import numpy as np

import hsapy
from hsapy import barrier, global_id, group_array, group_id, local_id

GROUP, TILE, WAVE, TRIES = 128, 300, 32, 60


def in_group_memory(dtype):
    @hsapy.kernel
    def kernel(out, shift, written, low, high, flip, stride):
        tile, i = group_array(TILE, dtype), local_id(0)
        if i < written:
            tile[i + 64] = 1
        barrier()
        total = 0
        if low <= i < high:
            total += tile[(i ^ flip) * stride + shift]
        barrier()
        if low <= i < high:
            total += tile[i + shift]
        if i < written and i & flip == 0:
            tile[i + 64] = 2
        out[i] = total

    return kernel


def try_group_memory(kernel, dtype, pick):
    written, flip, stride = pick([128, 128, 100, 33]), pick([0, 1, 8, 32, 65]), pick([1, 1, 1, 2])
    low, high, shift = pick([0, 0, 5, 32, 70]), pick([128, 96, 71, 31]), pick([64, 64, 64, 63, 65, 45, 32])
    if stride == 2:
        shift = 44
    writers = {i + 64: i for i in range(written)}
    readers = range(low, high)
    clashes = [(i, writers[i + shift]) for i in readers if i + shift in writers and not writers[i + shift] & flip]
    expected = {"race"} if any(a // WAVE != b // WAVE for a, b in clashes) else set()
    if {place for i in readers for place in ((i ^ flip) * stride + shift, i + shift)} - writers.keys():
        expected.add("uninitialised")
    return expected, kernel, GROUP, np.zeros(GROUP, "i4"), shift, written, low, high, flip, stride


@hsapy.kernel
def in_global_memory(x, out, write_step, read_step, shift, count):
    i, group = local_id(0), group_id(0)
    out[global_id(0)] = x[group * read_step + i + shift]
    if i < count:
        x[group * write_step + i] = group + 1


def try_global_memory(_, dtype, pick):
    groups, write_step, count = pick([2, 9, 40]), pick([128, 128, 127, 96, 200]), pick([128, 128, 96, 127])
    read_step, shift = pick([write_step, write_step, 0]), pick([0, 0, 0, 1, 32, 72, 8000, 8000])
    owners, expected = {}, set()
    for group in range(groups):
        for i in range(count):
            owners.setdefault(group * write_step + i, set()).add(group)
    reads = [(group * read_step + i + shift, group) for group in range(groups) for i in range(GROUP)]
    if any(len(each) > 1 for each in owners.values()) or any(owners.get(at, set()) - {group} for at, group in reads):
        expected.add("race")
    x, out = np.zeros(17000, dtype)[pick([0, 1, 2, 16]) :], np.zeros(groups * GROUP, dtype)
    return expected, in_global_memory, groups * GROUP, x, out, write_step, read_step, shift, count


@hsapy.kernel
def fills_and_reads(x, out, written, shift):
    i = local_id(0)
    if i < written:
        x[i + 32] = 1
    barrier()
    out[i] = x[i + shift]


def try_device_memory(_, dtype, pick):
    written, shift = pick([128, 128, 126, 96]), pick([32, 32, 30, 34, 0])
    expected = set() if (written, shift) == (GROUP, 32) else {"uninitialised"}
    x = hsapy.Buffer(hsapy.agent(), 256, dtype)
    return expected, fills_and_reads, GROUP, x, np.zeros(GROUP, dtype), written, shift


def kinds_found(kernel, grid, *arguments):
    try:
        kernel(*arguments, grid=grid, group=GROUP)
    except hsapy.CheckError as error:
        return {finding["kind"] for finding in error.findings}
    return set()


hsapy.enable_checks()
chance = random.Random(1)
for make in (try_group_memory, try_global_memory, try_device_memory):
    seen = set()
    for element in ("i2", "i4", "i8"):
        own = in_group_memory(element)
        for _ in range(TRIES):
            wanted, *launch = make(own, element, chance.choice)
            assert kinds_found(*launch) == wanted, (make.__name__, element, wanted, launch)
            seen.add("+".join(sorted(wanted)) or "nothing")
    print(*sorted(seen))
