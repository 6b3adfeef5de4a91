// Each kernel takes two arrays of 256 ints, and runs as two groups of 128. A comment marks the line of its bug.
#define KERNEL(name) kernel void name(global int *a, global int *b)
#define ID ((int)get_global_id(0))
#define LOCAL ((int)get_local_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)

KERNEL(write_past_the_end) {
    b[ID + 1] = a[ID];  // BUG write_past_the_end out-of-bounds global 255
}
KERNEL(read_before_the_start) {
    int left = a[ID - 1];  // BUG read_before_the_start out-of-bounds global 0
    b[ID] = left;
}
KERNEL(one_byte_too_far) {
    ((global char *)b)[4 * ID + 4] = 1;  // BUG one_byte_too_far out-of-bounds global 255
}
KERNEL(group_overrun) {
    local int tile[128];
    tile[LOCAL + a[1]] = 1;  // BUG group_overrun out-of-bounds group
    BARRIER;
    b[ID] = tile[1 + a[0]];
}
KERNEL(halo_never_loaded) {
    local int tile[129];
    tile[LOCAL] = a[ID];
    BARRIER;
    b[ID] = 3 * tile[LOCAL + 1];  // BUG halo_never_loaded uninitialised group
}
KERNEL(missing_barrier) {
    local int tile[128];
    tile[LOCAL] = 0;
    BARRIER;
    tile[LOCAL] = a[ID] + 1;  // BUG missing_barrier race group
    b[ID] = tile[127 - LOCAL];  // BUG missing_barrier race group
}
KERNEL(sum_without_atomics) {
    b[LOCAL] += a[ID] + 1;  // BUG sum_without_atomics race global
}
KERNEL(barrier_in_a_branch) {
    if (a[ID] % 128 < 100)
        BARRIER;  // BUG barrier_in_a_branch divergent-barrier None
    b[ID] = 1;
}

// The rest are right.
KERNEL(ends_before_the_barrier) {
    local int tile[128];
    if (a[ID] % 128 >= 70)
        return;
    tile[LOCAL] = a[ID];
    BARRIER;
    b[ID] = tile[69 - LOCAL];
}
KERNEL(all_set_one_flag) {
    b[0] = 1;
}
KERNEL(chooses_after_loading) {
    local int tile[128];
    if (LOCAL < 64)
        tile[LOCAL] = a[ID];
    BARRIER;
    int loaded = ((volatile local int *)tile)[LOCAL];
    b[ID] = LOCAL < 64 ? loaded : 7;
}
KERNEL(last_group_sums) {
    local int is_last;
    a[ID] += 1;
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    if (LOCAL == 0)
        is_last = atomic_fetch_add((global atomic_int *)b, 1) == 1;
    BARRIER;
    if (is_last)
        b[1 + LOCAL] = a[LOCAL] + a[128 + LOCAL];
}
KERNEL(neighbouring_bytes) {
    ((global char *)b)[2 * LOCAL + get_group_id(0)] = ID;
}
KERNEL(many_barriers) {
    local int tile[128];
    int value = a[ID];
    for (int turn = 0; turn < 9000; turn++) {
        tile[LOCAL] = value;
        BARRIER;
        value = tile[127 - LOCAL] + 1;
        BARRIER;
    }
    b[ID] = value;
}
