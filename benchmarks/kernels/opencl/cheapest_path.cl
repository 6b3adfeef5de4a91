kernel void cheapest_path(global const int *costs, global int *out, int steps) {
  local int best[128];
  int me = get_local_id(0), x = get_global_id(0), n = get_global_size(0), own = 0;
  for (int step = 0; step < steps; step++) {
    best[me] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    own = costs[step * n + x] + min(own, min(best[max(me - 1, 0)], best[min(me + 1, 127)]));
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[x] = own;
}
