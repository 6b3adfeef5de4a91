// Each work-item keeps a 4 by 4 block of the product in registers.
kernel void blocked_sgemm(global const float *a, global const float *b, global float *c, int n) {
  local float a_tile[16][64], b_tile[16][64];
  int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 64, top = get_group_id(1) * 64;
  float sums[4][4] = {{0}};
  for (int start = 0; start < n; start += 16) {
    for (int i = 0; i < 4; i++) {
      a_tile[x][y + 16 * i] = a[(top + y + 16 * i) * n + start + x];
      b_tile[y][x + 16 * i] = b[(start + y) * n + left + x + 16 * i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++)
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sums[i][j] = fma(a_tile[k][y + 16 * i], b_tile[k][x + 16 * j], sums[i][j]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) c[(top + y + 16 * i) * n + left + x + 16 * j] = sums[i][j];
}
