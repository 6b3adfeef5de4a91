"""Launches kernels with random offsets and masks, and holds their findings to sets of indices worked out here."""

import functools
import random

import numpy as np

import hsapy
from hsapy import barrier, global_id, group_array, group_id, local_id

GROUP, TILE, WAVE, TRIES = 128, 300, 32, 60


@functools.cache
def in_group_memory(dtype, known_flip=0):
    """The compiler can see through a flip that it knows."""

    @hsapy.kernel
    def kernel(out, shift, written, low, high, flip, stride):
        tile, i = group_array(TILE, dtype), local_id(0)
        if i < written:
            tile[i + 64] = 1
        barrier()
        total = 0
        if low <= i < high:
            total += tile[(i ^ known_flip) + shift if known_flip else (i ^ flip) * stride + shift]
        barrier()
        if low <= i < high:
            total += tile[i + shift]
        if i < written and i & flip == 0:
            tile[i + 64] = 2
        out[i] = total

    return kernel


def try_butterflies(dtype, pick):
    return try_group_memory(dtype, pick, known_flip={"i2": 1, "i4": 37, "i8": 31}[dtype])


def try_group_memory(dtype, pick, known_flip=0):
    kernel, written = in_group_memory(dtype, known_flip), pick([128, 128, 100, 33])
    flip, stride = (known_flip, 1) if known_flip else (pick([0, 1, 8, 32, 65]), pick([1, 1, 1, 2]))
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


def try_global_memory(dtype, pick):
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
def scatters(x, out, reads, writes):
    i = global_id(0)
    out[i] = x[reads[i]]
    x[writes[i]] = group_id(0) // 2 + 1


def try_scattering(dtype, pick):
    """All places differ, but for one pair. Groups 0 and 1 write the same value."""
    places = np.random.default_rng(pick(range(1000))).permutation(9000)[: 8 * GROUP].reshape(2, -1)
    one, other = (pick(range(2)), pick(range(4 * GROUP))), (pick(range(2)), pick(range(4 * GROUP)))
    places[one] = places[other]
    kinds, groups = {one[0], other[0]}, {one[1] // GROUP, other[1] // GROUP}
    is_race = len(groups) == 2 and (kinds == {0, 1} or (kinds == {1} and groups not in ({0, 1}, {2, 3})))
    dtype = pick([dtype, dtype, "i1"])
    x, out = np.zeros(9001, dtype)[pick([0, 1]) :], np.zeros(4 * GROUP, dtype)
    return {"race"} if is_race else set(), scatters, 4 * GROUP, x, out, *places


@hsapy.kernel
def fills_rows(x, pitch):
    x[global_id(1) * pitch + global_id(0)] = group_id(0) + 8 * group_id(1) + 1


def try_narrow_groups(dtype, pick):
    """A row that is longer than the pitch runs into the next, which starts in the first group."""
    width, height, pitch = pick([4, 8, 32]), pick([32, 64, 96]), pick([8, 31, 32, 1024])
    owners = {}
    for row in range(height):
        for column in range(width):
            owners.setdefault(row * pitch + column, set()).add((column // 4, row // 32))
    expected = {"race"} if any(len(each) > 1 for each in owners.values()) else set()
    return expected, fills_rows, (width, height), np.zeros(height * pitch + width, dtype), pitch


@hsapy.kernel
def fills_and_reads(x, out, written, shift):
    i = local_id(0)
    if i < written:
        x[i + 32] = 1
    barrier()
    out[i] = x[i + shift]


def try_device_memory(dtype, pick):
    written, shift = pick([128, 128, 126, 96]), pick([32, 32, 30, 34, 0])
    expected = set() if (written, shift) == (GROUP, 32) else {"uninitialised"}
    x = hsapy.Buffer(hsapy.agent(), 256, dtype)
    return expected, fills_and_reads, GROUP, x, np.zeros(GROUP, dtype), written, shift


def kinds_found(kernel, grid, *arguments):
    try:
        kernel(*arguments, grid=grid, group=GROUP if isinstance(grid, int) else (4, 32))
    except hsapy.CheckError as error:
        return {finding["kind"] for finding in error.findings}
    return set()


hsapy.enable_checks()
chance = random.Random(1)
for make in (
    try_group_memory,
    try_global_memory,
    try_device_memory,
    try_butterflies,
    try_scattering,
    try_narrow_groups,
):
    seen = set()
    for element in ("i2", "i4", "i8"):
        for _ in range(TRIES):
            wanted, *launch = make(element, chance.choice)
            assert kinds_found(*launch) == wanted, (make.__name__, element, wanted, launch)
            seen.add("+".join(sorted(wanted)) or "nothing")
    print(*sorted(seen))
