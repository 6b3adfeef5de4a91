// Prefix sums of each run of 256.
kernel void scan(global const int *x, global int *sums) {
  local int run[256];
  int me = get_local_id(0);
  run[me] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int distance = 1; distance < 256; distance *= 2) {
    int before = me >= distance ? run[me - distance] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    run[me] += before;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  sums[get_global_id(0)] = run[me];
}
