kernel void naive_sgemm(global const float *a, global const float *b, global float *c, int n) {
  int column = get_global_id(0), row = get_global_id(1);
  if (row >= n || column >= n) return;
  float sum = 0;
  for (int k = 0; k < n; k++) sum = fma(a[row * n + k], b[k * n + column], sum);
  c[row * n + column] = sum;
}
