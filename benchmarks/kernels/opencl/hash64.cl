kernel void hash64(global ulong *out, int rounds, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  ulong state = i;
  for (int turn = 0; turn < rounds; turn++) {
    state += 0x9E3779B97F4A7C15ul;
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ul;
    state ^= state >> 27;
  }
  out[i] = state;
}
