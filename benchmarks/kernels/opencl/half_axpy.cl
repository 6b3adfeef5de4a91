kernel void half_axpy(float a, global const half *x, global const half *y, global half *z, int n) {
  int i = get_global_id(0);
  if (i < n) vstore_half(a * vload_half(i, x) + vload_half(i, y), i, z);
}
