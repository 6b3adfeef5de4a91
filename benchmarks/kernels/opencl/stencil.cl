kernel void stencil(global const float *from, global float *to, int n) {
  int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
    to[at] = 0.2f * (from[at] + from[at - 1] + from[at + 1] + from[at - n] + from[at + n]);
}
