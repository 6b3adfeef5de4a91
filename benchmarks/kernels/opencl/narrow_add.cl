// Run in groups only four wide.
kernel void narrow_add(global const int *matrix, global const int *bias, global int *out, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  out[y * n + x] = max(matrix[y * n + x] + bias[y], 0);
}
