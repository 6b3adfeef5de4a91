kernel void nearest_centre(global const float *points, global const float *centres, global int *labels, int k) {
  size_t i = get_global_id(0);
  float x = points[3 * i], y = points[3 * i + 1], z = points[3 * i + 2], least = INFINITY;
  int best = 0;
  for (int c = 0; c < k; c++) {
    float distance = fabs(x - centres[3 * c]) + fabs(y - centres[3 * c + 1]) + fabs(z - centres[3 * c + 2]);
    if (distance < least) least = distance, best = c;
  }
  labels[i] = best;
}
