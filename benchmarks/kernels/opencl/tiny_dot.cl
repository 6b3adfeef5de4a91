kernel void tiny_dot(global const float *x, global const float *y, global float *out, int n) {
  local float sums[256];
  int me = get_local_id(0);
  sums[me] = me < n ? x[me] * y[me] : 0;
  for (int step = 1; step < 256; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me % (2 * step) == 0) sums[me] += sums[me + step];
  }
  if (me == 0) *out = sums[0];
}
