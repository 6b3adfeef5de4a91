kernel void count_hits(global const float2 *points, global int *hits) {
  float2 point = points[get_global_id(0)];
  if (fabs(point.x) + fabs(point.y) < 0.5f) atomic_inc(hits);
}
