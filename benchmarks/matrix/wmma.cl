// C = A B for square row-major matrices, by RDNA 3's matrix instruction.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define WMMA __builtin_amdgcn_wmma_f32_16x16x16_f16_w32

// One wave for each tile of 16 by 16, straight from global memory.
kernel void simple(global const half *a, global const half *b, global float *c, int n) {
  int lane = get_local_id(0), own = lane % 16, left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  float8 sum = 0;
  for (int start = 0; start < n; start += 16) {
    half16 row, column;
    for (int k = 0; k < 16; k++) {
      row[k] = a[(top + own) * n + start + k];
      column[k] = b[(start + k) * n + left + own];
    }
    sum = WMMA(row, column, sum);
  }
  for (int i = 0; i < 8; i++) c[(top + 2 * i + lane / 16) * n + left + own] = sum[i];
}

// Four waves make a tile of 128 by 128 through local memory, and each keeps 16 sums.
kernel __attribute__((reqd_work_group_size(128, 1, 1))) void tiled(global const half *a, global const half *b,
                                                                   global float *c, int n) {
  local half a_tile[128][32 + 8] __attribute__((aligned(16))), b_tile[32][128 + 8] __attribute__((aligned(16)));
  int item = get_local_id(0), lane = item % 32, own = lane % 16, x = item / 32 % 2 * 64, y = item / 64 * 64;
  int left = get_group_id(0) * 128, top = get_group_id(1) * 128;
  float8 sums[4][4] = {{0}};
  for (int start = 0; start < n; start += 32) {
    for (int i = item; i < item + 512; i += 128) {
      *(local half8 *)&a_tile[i / 4][i % 4 * 8] = *(global const half8 *)&a[(top + i / 4) * n + start + i % 4 * 8];
      *(local half8 *)&b_tile[i / 16][i % 16 * 8] = *(global const half8 *)&b[(start + i / 16) * n + left + i % 16 * 8];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < 32; step += 16) {
      half16 rows[4], columns[4];
#pragma unroll
      for (int i = 0; i < 4; i++)
#pragma unroll
        for (int k = 0; k < 16; k++) {
          rows[i][k] = a_tile[y + 16 * i + own][step + k];
          columns[i][k] = b_tile[step + k][x + 16 * i + own];
        }
#pragma unroll
      for (int i = 0; i < 16; i++) sums[i / 4][i % 4] = WMMA(rows[i / 4], columns[i % 4], sums[i / 4][i % 4]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int i = 0; i < 16; i++)
#pragma unroll
    for (int j = 0; j < 8; j++)
      c[(top + y + i / 4 * 16 + 2 * j + lane / 16) * n + left + x + i % 4 * 16 + own] = sums[i / 4][i % 4][j];
}
