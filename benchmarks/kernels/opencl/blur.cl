kernel void blur(global const float *image, constant float *weights, global float *blurred, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++)
      sum += weights[(dy + 2) * 5 + dx + 2] * image[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
  blurred[y * n + x] = sum;
}
