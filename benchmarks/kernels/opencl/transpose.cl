kernel void transpose(global const float *from, global float *to, int n) {
  local float tile[16][17];
  int x = get_local_id(0), y = get_local_id(1);
  int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  if (left + x < n && top + y < n) tile[y][x] = from[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (top + x < n && left + y < n) to[(left + y) * n + top + x] = tile[x][y];
}
