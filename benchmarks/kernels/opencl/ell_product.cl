kernel void ell_product(global const int *columns, global const float *values, global const float *x,
                        global float *y, int n, int depth) {
  int row = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += values[k * n + row] * x[columns[k * n + row]];
  y[row] = sum;
}
