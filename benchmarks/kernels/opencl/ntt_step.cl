#define PRIME 998244353u

kernel void ntt_step(global const uint *x, global const uint *roots, global uint *y, int span) {
  int i = get_global_id(0), k = i % span, at = 2 * (i - k) + k;
  uint a = x[at], b = (ulong)x[at + span] * roots[k] % PRIME;
  y[at] = a + b >= PRIME ? a + b - PRIME : a + b;
  y[at + span] = a < b ? a + PRIME - b : a - b;
}
