kernel void dct8(global const float *image, constant float *basis, global float *out, int n) {
  local float block[8][8], rows[8][8];
  int i = get_local_id(0), j = get_local_id(1), at = get_global_id(1) * n + get_global_id(0);
  float across = 0, down = 0;
  block[j][i] = image[at];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 8; k++) across += block[j][k] * basis[8 * i + k];
  rows[j][i] = across;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 8; k++) down += rows[k][i] * basis[8 * j + k];
  out[at] = down;
}
