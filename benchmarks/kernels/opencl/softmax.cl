// A group of 128 for each row.
kernel void softmax(global const float *x, global float *y, int width) {
  local float shared[128];
  int me = get_local_id(0);
  global const float *row = x + get_group_id(0) * width;
  float most = -INFINITY, sum = 0;
  for (int i = me; i < width; i += 128) most = fmax(most, row[i]);
  shared[me] = most;
  for (int step = 64; barrier(CLK_LOCAL_MEM_FENCE), step > 0; step >>= 1)
    if (me < step) shared[me] = fmax(shared[me], shared[me + step]);
  most = shared[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = me; i < width; i += 128) sum += exp(row[i] - most);
  shared[me] = sum;
  for (int step = 64; barrier(CLK_LOCAL_MEM_FENCE), step > 0; step >>= 1)
    if (me < step) shared[me] += shared[me + step];
  for (int i = me; i < width; i += 128) y[get_group_id(0) * width + i] = exp(row[i] - most) / shared[0];
}
