#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global int *counts, int n, float step, int limit) {
  int column = get_global_id(0), row = get_global_id(1);
  if (row >= n || column >= n) return;
  float real = column * step - 2.0f, imaginary = row * step - 1.5f, x = 0, y = 0;
  int count = 0;
  while (count < limit && x * x + y * y <= 4.0f) {
    float next = x * x - y * y + real;
    y = (x + x) * y + imaginary;
    x = next;
    count++;
  }
  counts[row * n + column] = count;
}
