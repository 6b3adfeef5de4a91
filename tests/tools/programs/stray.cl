kernel void stray(global int *x) {
    volatile local int ids[128];
    int id = __builtin_amdgcn_workitem_id_x(), all = id + 128 * __builtin_amdgcn_workgroup_id_x();
    ids[id] = id;
    __builtin_amdgcn_s_barrier();
    __asm__ volatile("v_mad_u32_u24 v40, %0, 3, 0x1000\n s_mov_b32 s30, 0xabc" ::"v"(id) : "v40", "s30");
    *(volatile global int *)(all == 70 ? (global int *)16 : x + all) = 7;
    __asm__ volatile("v_mov_b32 v40, 0" ::: "v40");
}
