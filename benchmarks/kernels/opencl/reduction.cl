kernel void reduction(global const float *x, global float *sums, int n) {
  local float partial[256];
  int i = get_global_id(0), me = get_local_id(0);
  partial[me] = i < n ? x[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int distance = get_local_size(0) / 2; distance > 0; distance /= 2) {
    if (me < distance) partial[me] += partial[me + distance];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (me == 0) sums[get_group_id(0)] = partial[0];
}
