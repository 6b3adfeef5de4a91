kernel void copy(global const uint *from, global uint *to, int n) {
  int i = get_global_id(0);
  if (i < n) to[i] = from[i];
}
