"""Each kernel takes two arrays of 256 ints, and runs as two groups of 128. A comment marks the line of its bug."""

import hsapy
from hsapy import atomic_add, barrier, global_id, group_array, local_id


@hsapy.kernel
def missing_barrier(a, b):
    tile, i = group_array(128, "i4"), local_id(0)
    tile[i] = 0
    barrier()
    tile[i] = i + 1  # BUG missing_barrier race group
    b[global_id(0)] = tile[127 - i]  # BUG missing_barrier race group


@hsapy.kernel
def reads_counts_too_soon(a, b):
    counts, i = group_array(128, "i4"), local_id(0)
    counts[i] = 0
    barrier()
    atomic_add(counts, i % 4, 1)  # BUG reads_counts_too_soon race group
    b[global_id(0)] = counts[i]  # BUG reads_counts_too_soon race group


@hsapy.kernel
def counts_never_cleared(a, b):
    counts = group_array(4, "i4")
    atomic_add(counts, local_id(0) % 4, 1)  # BUG counts_never_cleared uninitialised group


@hsapy.kernel
def reads_half_a_tile(a, b):
    tile, i = group_array(128, "i1"), local_id(0)
    if i < 127:
        tile[i] = 1
    barrier()
    b[global_id(0)] = tile[i]  # BUG reads_half_a_tile uninitialised group


@hsapy.kernel
def groups_write_one_row(a, b):
    b[local_id(0)] = global_id(0)  # BUG groups_write_one_row race global


@hsapy.kernel
def barrier_in_an_uneven_loop(a, b):
    for _ in range(local_id(0) % 2 + 1):
        barrier()  # BUG barrier_in_an_uneven_loop divergent-barrier None
    b[global_id(0)] = 1


@hsapy.kernel
def barrier_for_one_wave(a, b):
    if local_id(0) < hsapy.WAVE_SIZE:
        barrier()  # BUG barrier_for_one_wave divergent-barrier None
    b[global_id(0)] = 1


@hsapy.kernel
def reads_a_fresh_buffer(a, b):
    b[global_id(0)] = a[global_id(0)]  # BUG reads_a_fresh_buffer uninitialised global


@hsapy.kernel
def counts_rightly(a, b):
    counts, i = group_array(128, "i4"), local_id(0)
    counts[i] = 0
    barrier()
    atomic_add(counts, i % 4, 1)
    barrier()
    atomic_add(b, i, counts[i])
