kernel void segment_max(global const int *values, global const int *segments, global int *most) {
  int i = get_global_id(0);
  atomic_max(&most[segments[i]], values[i]);
}
