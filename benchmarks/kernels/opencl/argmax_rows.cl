kernel void argmax_rows(global const float *x, global int *where, int width) {
  local float values[64];
  local int places[64];
  int me = get_local_id(0), row = get_group_id(0), place = 0;
  float best = -INFINITY;
  for (int k = me; k < width; k += 64)
    if (x[row * width + k] > best) best = x[row * width + k], place = k;
  values[me] = best, places[me] = place;
  for (int step = 32; step; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < step) {
      float other = values[me + step];
      if (other > values[me] || (other == values[me] && places[me + step] < places[me]))
        values[me] = other, places[me] = places[me + step];
    }
  }
  if (me == 0) where[row] = places[0];
}
