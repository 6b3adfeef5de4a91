kernel void smooth_rows(global const float *from, constant float *weights, global float *to, int n) {
  local float tile[4][80];
  int x = get_global_id(0), y = get_global_id(1), i = get_local_id(0), j = get_local_id(1);
  tile[j][i + 8] = from[y * n + x];
  if (i < 8) {
    tile[j][i] = x >= 8 ? from[y * n + x - 8] : 0;
    tile[j][i + 72] = x + 64 < n ? from[y * n + x + 64] : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int k = 0; k < 17; k++) sum += weights[k] * tile[j][i + k];
  to[y * n + x] = sum;
}
