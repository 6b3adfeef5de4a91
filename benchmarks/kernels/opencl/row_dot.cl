// A work-item for each row, so neighbours read far apart.
kernel void row_dot(global const float *matrix, global const float *x, global float *y, int n) {
  int row = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += matrix[row * n + k] * x[k];
  y[row] = sum;
}
