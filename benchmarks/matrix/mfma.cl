// C = A B for square row-major matrices, by CDNA's matrix instructions.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// One wave for each tile of 16 by 16, straight from global memory.
kernel void simple(global const half *a, global const half *b, global float *c, int n) {
  int own = get_local_id(0) % 16, quarter = get_local_id(0) / 16;
  int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  float4 sum = 0;
  for (int start = 0; start < n; start += 16) {
    half4 row, column;
    for (int k = 0; k < 4; k++) {
      row[k] = a[(top + own) * n + start + 4 * quarter + k];
      column[k] = b[(start + 4 * quarter + k) * n + left + own];
    }
    sum = __builtin_amdgcn_mfma_f32_16x16x16f16(row, column, sum, 0, 0, 0);
  }
  for (int i = 0; i < 4; i++) c[(top + 4 * quarter + i) * n + left + own] = sum[i];
}

// Four waves make a tile of 128 by 128 through local memory, and each keeps 4 sums of 32 by 32.
kernel __attribute__((reqd_work_group_size(256, 1, 1))) void tiled(global const half *a, global const half *b,
                                                                   global float *c, int n) {
  local half a_tile[128][32 + 8] __attribute__((aligned(16))), b_tile[32][128 + 8] __attribute__((aligned(16)));
  int item = get_local_id(0), own = item % 32, upper = item / 32 % 2, x = item / 64 % 2 * 64, y = item / 128 * 64;
  int left = get_group_id(0) * 128, top = get_group_id(1) * 128;
  float16 sums[2][2] = {{0}};
  for (int start = 0; start < n; start += 32) {
    for (int i = item; i < item + 512; i += 256) {
      *(local half8 *)&a_tile[i / 4][i % 4 * 8] = *(global const half8 *)&a[(top + i / 4) * n + start + i % 4 * 8];
      *(local half8 *)&b_tile[i / 16][i % 16 * 8] = *(global const half8 *)&b[(start + i / 16) * n + left + i % 16 * 8];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < 32; step += 8) {
      half4 rows[2], columns[2];
#pragma unroll
      for (int i = 0; i < 2; i++)
#pragma unroll
        for (int k = 0; k < 4; k++) {
          rows[i][k] = a_tile[y + 32 * i + own][step + 4 * upper + k];
          columns[i][k] = b_tile[step + 4 * upper + k][x + 32 * i + own];
        }
#pragma unroll
      for (int i = 0; i < 4; i++)
        sums[i / 2][i % 2] = __builtin_amdgcn_mfma_f32_32x32x8f16(rows[i / 2], columns[i % 2], sums[i / 2][i % 2], 0, 0, 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int i = 0; i < 4; i++)
#pragma unroll
    for (int j = 0; j < 16; j++)
      c[(top + y + i / 2 * 32 + j / 4 * 8 + 4 * upper + j % 4) * n + left + x + i % 2 * 32 + own] = sums[i / 2][i % 2][j];
}
