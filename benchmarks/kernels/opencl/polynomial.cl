#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void polynomial(global const double *x, global const double *coefficients, global double *y, int degree, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  double sum = 0, at = x[i];
  for (int k = 0; k <= degree; k++) sum = fma(sum, at, coefficients[k]);
  y[i] = sum;
}
