// The maximum of each 2 by 2 block, on a one-dimensional grid.
kernel void flat_pool(global const float *image, global float *pooled, int width, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  global const float *corner = image + i / width * 4 * width + i % width * 2;
  pooled[i] = fmax(fmax(corner[0], corner[1]), fmax(corner[2 * width], corner[2 * width + 1]));
}
