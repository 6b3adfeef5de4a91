#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void heat3d(global const double *u, global double *next, int n) {
  int x = get_global_id(0) + 1, y = get_global_id(1) + 1, z = get_global_id(2) + 1, at = (z * n + y) * n + x;
  next[at] = 0.4 * u[at] + 0.1 * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + u[at - n * n] + u[at + n * n]);
}
